"""Runs two graphs in their real runtime and compares what they compute.

NumPy and the runtimes are optional, so nothing here imports them before it is called.
"""

import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from regraft._errors import Error
from regraft._graphs import Graph, unpack

_FORMAT_BY_SUFFIX = {
    ".hlo": "hlo",
    ".txt": "hlo",
    ".onnx": "onnx",
    ".pb": "pb",
    ".pbtxt": "pbtxt",
    ".meta": "meta",
}
# Each is both a module of this package and the extra that installs what it imports.
_RUNTIME_BY_FORMAT = {
    "hlo": "jax",
    "onnx": "onnx",
    "pb": "tensorflow",
    "pbtxt": "tensorflow",
    "meta": "tensorflow",
    "savedmodel": "tensorflow",
}


@dataclass(frozen=True)
class Difference:
    """How one output differs between two graphs, over all runs."""

    output: str
    largest: float
    """The largest absolute difference; infinite if the values cannot be subtracted."""
    ok: bool
    note: str = ""

    def __str__(self) -> str:
        verdict = "ok" if self.ok else "DIFFERS"
        note = f" ({self.note})" if self.note else ""
        return f"{verdict:8}{self.output}: largest difference {self.largest:.3g}{note}"


@dataclass(frozen=True)
class Verification:
    """True if every output agrees."""

    outputs: list[Difference]

    def __bool__(self) -> bool:
        return all(output.ok for output in self.outputs)

    def __str__(self) -> str:
        return "\n".join(map(str, self.outputs))


def verify(
    before: Graph,
    after: Graph,
    *,
    format: str | None = None,
    inputs: Mapping[str, Any] | None = None,
    outputs: Sequence[str] | None = None,
    dims: Mapping[str, int] | None = None,
    seed: int = 0,
    tolerance: float | None = None,
) -> Verification:
    """Runs both graphs on the same seeded inputs and reports each output's largest difference.

    `inputs` gives values in place of random ones, `outputs` chooses what to compare, and `dims`
    sizes named dimensions. `tolerance` is relative; by default it follows the element type.
    """
    if seed < 0:
        raise Error("the seed must not be negative")
    old, new = _locate(before, format), _locate(after, format)
    runtime = _RUNTIME_BY_FORMAT[old[1]]
    if runtime != _RUNTIME_BY_FORMAT[new[1]]:
        raise Error(f"cannot compare a graph in format {old[1]} with one in format {new[1]}")
    try:
        backend = importlib.import_module(f"{__name__}.{runtime}")
    except ImportError as error:
        raise Error(
            f"verifying {old[1]} graphs needs its runtime ({error}); "
            f"install it with: pip install 'regraft[{runtime}]'"
        ) from error

    from regraft._verify.trials import Trials

    trials = Trials(inputs or {}, dims or {}, seed, tolerance)
    return Verification(trials.compare(backend.Program, old, new, outputs))


def _locate(graph: Graph, format: str | None) -> tuple[Path | bytes, str]:
    source, format = unpack(graph, format)
    if isinstance(source, Path):
        if not source.exists():
            raise Error(f"cannot read {source}: No such file or directory")
        if source.stem == "saved_model" and source.suffix in (".pb", ".pbtxt"):
            source = source.parent
        suffix = source.suffix.lower()
        format = format or ("savedmodel" if source.is_dir() else _FORMAT_BY_SUFFIX.get(suffix))
    if format not in _RUNTIME_BY_FORMAT:
        known = ", ".join(_RUNTIME_BY_FORMAT)
        problem = f"unknown format '{format}'" if format else f"cannot tell the format of {graph!s}"
        raise Error(f"{problem}; the formats are {known}")
    return source, format
