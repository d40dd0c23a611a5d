"""ONNX models in onnxruntime."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from google.protobuf.message import DecodeError

from regraft._verify.program import Input, Signature, Unreadable, Values

_FATAL = 4
_FEW = 4
_ORDERING_OPS = {
    *("ArgMax", "ArgMin", "GlobalMaxPool", "Hardmax", "MaxPool"),
    *("ReduceMax", "ReduceMin", "TopK", "Unique"),
}


class Program:
    """A model on one CPU thread, with onnxruntime's own rewrites off."""

    def __init__(self, source: Path | bytes, format: str = "onnx") -> None:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        options.log_severity_level = _FATAL
        if isinstance(source, Path):
            options.add_session_config_entry(
                "session.model_external_initializers_file_folder_path", str(source.parent.resolve())
            )
        try:
            data = source.read_bytes() if isinstance(source, Path) else source
            model = onnx.ModelProto.FromString(data)
        except (OSError, DecodeError) as error:
            raise Unreadable(str(error)) from error
        if not model.HasField("graph"):
            raise Unreadable("it has no graph")
        graph = model.graph
        self.outputs = [value.name for value in graph.output]
        defaults = {tensor.name for tensor in graph.initializer}
        defaults |= {tensor.values.name for tensor in graph.sparse_initializer}
        inputs = [value for value in graph.input if value.name not in defaults]
        # Copies, since a part of the model would keep all of it in memory.
        self._inputs = [onnx.ValueInfoProto.FromString(v.SerializeToString()) for v in inputs]
        self._numbers = _numbers_in(model)
        self._orderings = _orderings(graph)
        self._narrow_inputs = _widen(graph, inputs, is_input=True)
        self._narrow_outputs = _widen(graph, list(graph.output), is_input=False)
        _pin_cast_chains(graph)
        self._session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )

    @property
    def signature(self) -> Signature:
        inputs = [_as_input(value) for value in self._inputs]
        return Signature(inputs, self.outputs, *self._numbers, orderings=self._orderings)

    def run(self, inputs: Values, outputs: Sequence[str]) -> Values:
        names = [name for name in outputs if name in self.outputs]
        if not names:
            return {}
        feeds = dict(inputs)
        for name in self._narrow_inputs.keys() & feeds.keys():
            value, dtype = feeds.pop(name), self._narrow_inputs[name]
            if value.dtype != dtype:
                raise TypeError(f"input '{name}' is {dtype}, not {value.dtype}")
            feeds[_wide_name(name)] = value.astype(np.float32)
        narrow = self._narrow_outputs
        values = self._session.run([_wide_name(n) if n in narrow else n for n in names], feeds)
        return {
            name: value.astype(narrow[name]) if name in narrow else value
            for name, value in zip(names, values, strict=True)
        }


def _wide_name(name: str) -> str:
    return f"{name} as float"


def _widen(graph: Any, values: list[Any], is_input: bool) -> dict[str, np.dtype[Any]]:
    """onnxruntime exchanges only NumPy's own types, so the others cross as floats.

    Gives the type of each value that does.
    """
    narrow = {}
    for value in values:
        name, element = value.name, value.type.tensor_type.elem_type
        if element < onnx.TensorProto.BFLOAT16:
            continue
        narrow[name] = onnx.helper.tensor_dtype_to_np_dtype(element)
        wide = _wide_name(name)
        if is_input:
            value.name, value.type.tensor_type.elem_type = wide, onnx.TensorProto.FLOAT
            graph.node.insert(0, onnx.helper.make_node("Cast", [wide], [name], to=element))
        else:
            graph.node.append(
                onnx.helper.make_node("Cast", [name], [wide], to=onnx.TensorProto.FLOAT)
            )
            graph.output.add(name=wide)
    return narrow


def _pin_cast_chains(graph: Any) -> None:
    """Even unoptimised, onnxruntime shortens a lossy cast chain unless its middle is fetched."""
    casts = [node for node in graph.node if node.op_type == "Cast"]
    middles = {node.output[0] for node in casts} & {node.input[0] for node in casts}
    for name in sorted(middles - {value.name for value in graph.output}):
        graph.output.add(name=name)


def _as_input(value: Any) -> Input:
    type_ = value.type
    if is_optional := type_.HasField("optional_type"):
        type_ = type_.optional_type.elem_type
    if is_sequence := type_.HasField("sequence_type"):
        type_ = type_.sequence_type.elem_type
    if not type_.HasField("tensor_type"):
        raise Unreadable(f"input '{value.name}' is not a tensor or a sequence of them")
    tensor = type_.tensor_type
    shape = tuple(
        dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else _dim_name(dim)
        for dim in tensor.shape.dim
    )
    dtype = np.dtype(onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))
    known = shape if tensor.HasField("shape") else None
    return Input(value.name, dtype, known, is_sequence, is_optional)


def _dim_name(dim: Any) -> str | None:
    return None if dim.dim_param in ("", "?", "-1", "None") else str(dim.dim_param)


def _orderings(graph: Any) -> frozenset[str]:
    """Each with its attributes and the op before it, so that a rewrite around it shows."""
    producers = {name: node.op_type for node in graph.node for name in node.output}
    return frozenset(
        f"{node.op_type} {[producers.get(name) for name in node.input[:1]]} {node.attribute}"
        for node in graph.node
        if node.op_type in _ORDERING_OPS
    )


def _numbers_in(model: Any) -> tuple[frozenset[float], frozenset[int]]:
    """The small constants, and the dims of all."""
    constants: set[float] = set()
    sizes: set[int] = set()
    tensors = list(model.graph.initializer)
    for attribute in _attributes([model.graph, *model.functions]):
        tensors += attribute.g.initializer
        if attribute.HasField("t"):
            tensors.append(attribute.t)
        elif attribute.HasField("f"):
            constants.add(attribute.f)
        elif attribute.name == "value_int":
            constants.add(attribute.i)
    for tensor in tensors:
        sizes.update(tensor.dims)
        if np.prod(tensor.dims) <= _FEW and not tensor.external_data:
            # The runtime has the better words for a broken tensor.
            with suppress(KeyError, TypeError, ValueError):
                elements = onnx.numpy_helper.to_array(tensor).ravel().tolist()
                constants.update(x for x in elements if isinstance(x, int | float))
    return frozenset(constants), frozenset(sizes)


def _attributes(graphs: Sequence[Any]) -> Iterator[Any]:
    for graph in graphs:
        for node in graph.node:
            for attribute in node.attribute:
                yield attribute
                if attribute.HasField("g"):
                    yield from _attributes([attribute.g])
