"""Exported transformers, and how one is fed and compared with its rewritten form in onnxruntime.

Feeds follow from the inputs' names, which are those that Optimum gives.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]

FOLDER = Path(__file__).parent
# A share of each output's greatest magnitude.
TOLERANCE = 1e-4
_VOCABULARY = 32


@dataclass(frozen=True)
class Case:
    """Sizes, and what the masks hide of each row but the first: "left", "right" or "all"."""

    batch: int
    new: int
    past: int = 0
    padding: str = ""


CASES = [
    Case(1, 7),
    Case(2, 1),
    Case(2, 7, padding="right"),
    Case(2, 7, padding="left"),
    Case(3, 4, padding="all"),
]
CASES_WITH_CACHE = [
    Case(1, 1, 5),
    Case(1, 3, 5),
    Case(2, 3, 5),
    Case(2, 1, 5, "left"),
    Case(2, 2, 1, "all"),
]


def load(name: str) -> onnx.ModelProto:
    """The model of that name, with seeded weights under which attention is far from uniform."""
    model = onnx.load(FOLDER / f"{name}.onnx")
    random = np.random.default_rng(0)
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and not tensor.raw_data:
            shape = tuple(tensor.dims)
            mean, spread = (0.7, 0.3) if len(shape) == 1 else (0, max(shape) ** -0.5)
            tensor.raw_data = random.normal(mean, spread, shape).astype(np.float32).tobytes()
    for index, node in enumerate(model.graph.node):
        node.name = f"{node.op_type}_{index}"
    return model


def open_session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def _mask(case: Case, length: int) -> NDArray[np.int64]:
    mask = np.ones((case.batch, length), np.int64)
    hidden = {
        "": slice(0),
        "left": slice(length // 3),
        "right": slice(length - length // 3, None),
        "all": slice(None),
    }
    mask[1:, hidden[case.padding]] = 0
    return mask


def _feed(name: str, dims: list[Any], case: Case, source: int) -> NDArray[Any]:
    random = np.random.default_rng(list(name.encode()))
    mask = _mask(case, case.past + case.new)
    match name:
        case "input_ids":
            return random.integers(2, _VOCABULARY, (case.batch, case.new))
        case "token_type_ids":
            return random.integers(0, 2, (case.batch, case.new))
        case "attention_mask":
            return mask
        case "encoder_attention_mask":
            return _mask(case, source)
        case "position_ids":
            return np.ascontiguousarray(np.maximum(mask.cumsum(axis=1) - 1, 0)[:, case.past :])
        case "cache_position":
            return np.arange(case.past, case.past + case.new)
    length = source if "encoder" in name else case.past
    sizes = {"pixel_values": [3, 16, 16], "input_features": [80, 3000]}.get(name, [length] * 3)
    shape = [dim if isinstance(dim, int) else n for dim, n in zip(dims[1:], sizes, strict=False)]
    return random.standard_normal([case.batch, *shape], np.float32)


def feeds(session: onnxruntime.InferenceSession, case: Case, source: int = 12) -> Arrays:
    """`source` is the length of what an encoder has made."""
    return {one.name: _feed(one.name, one.shape, case, source) for one in session.get_inputs()}


def results(session: onnxruntime.InferenceSession, inputs: Arrays) -> Arrays:
    names = [one.name for one in session.get_outputs()]
    return dict(zip(names, session.run(names, inputs), strict=True))


def cases_for(session: onnxruntime.InferenceSession) -> list[Case]:
    has_cache = any(one.name.startswith("past") for one in session.get_inputs())
    return CASES + CASES_WITH_CACHE * has_cache


def _without_padding(name: str, result: NDArray[Any], case: Case) -> NDArray[Any]:
    axis = 2 if name.startswith("present") else 1
    if result.ndim < 3 or result.shape[axis] not in (case.new, case.past + case.new):
        return result
    is_token = _mask(case, case.past + case.new)[:, -result.shape[axis] :].astype(bool)
    return np.asarray(np.moveaxis(result, axis, 1)[is_token])


def faults(
    original: onnxruntime.InferenceSession,
    rewritten: onnxruntime.InferenceSession,
    cases: list[Case],
    *,
    of_padding: bool = True,
) -> Iterator[str]:
    """The outputs that differ. Unless `of_padding`, the results for padding tokens may."""
    for case in cases:
        inputs = feeds(original, case)
        got = results(rewritten, inputs)
        for name, want in results(original, inputs).items():
            if got[name].shape != want.shape:
                yield f"{name} has the shape {got[name].shape} in {case}"
                continue
            a, b = (x if of_padding else _without_padding(name, x, case) for x in (want, got[name]))
            if not (error := np.abs(a - b).max() / np.abs(a).max()) <= TOLERANCE:
                yield f"{name} is off by {error:.1e} in {case}"
