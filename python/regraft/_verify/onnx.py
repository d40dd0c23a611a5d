"""ONNX models in onnxruntime."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
import onnxruntime

from regraft._errors import Error
from regraft._verify.sampler import Sampler

_FATAL = 4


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
            source = source.read_bytes()
        model = onnx.ModelProto.FromString(source)
        graph = model.graph
        self.outputs = [value.name for value in graph.output]
        defaults = {tensor.name for tensor in graph.initializer}
        defaults |= {tensor.values.name for tensor in graph.sparse_initializer}
        self._inputs = [value for value in graph.input if value.name not in defaults]
        _pin_cast_chains(graph)
        self._session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )

    def sample(self, sampler: Sampler) -> dict[str, Any]:
        return {value.name: _sample(sampler, value.name, value.type) for value in self._inputs}

    def run(self, inputs: dict[str, Any], outputs: Sequence[str]) -> dict[str, Any]:
        names = [name for name in outputs if name in self.outputs]
        return dict(zip(names, self._session.run(names, inputs), strict=True)) if names else {}


def _pin_cast_chains(graph: Any) -> None:
    """Even unoptimised, onnxruntime shortens a lossy cast chain unless its middle is fetched."""
    casts = [node for node in graph.node if node.op_type == "Cast"]
    middles = {node.output[0] for node in casts} & {node.input[0] for node in casts}
    for name in sorted(middles - {value.name for value in graph.output}):
        graph.output.add(name=name)


def _sample(sampler: Sampler, name: str, type_: Any) -> Any:
    if type_.HasField("optional_type"):
        return _sample(sampler, name, type_.optional_type.elem_type)
    if type_.HasField("sequence_type"):
        return [_sample(sampler, name, type_.sequence_type.elem_type) for _ in range(2)]
    if not type_.HasField("tensor_type"):
        raise Error(f"input '{name}' is not a tensor or a sequence of them")
    shape = [
        dim.dim_value
        if dim.HasField("dim_value") and dim.dim_value >= 0
        else sampler.size(dim.dim_param or f"{name}[{axis}]", axis)
        for axis, dim in enumerate(type_.tensor_type.shape.dim)
    ]
    dtype = onnx.helper.tensor_dtype_to_np_dtype(type_.tensor_type.elem_type)
    return sampler.array(name, shape, dtype)
