"""The models on which inference and onnx/simplify are tested."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

BACKEND = Path(onnx.__file__).parent / "backend" / "test" / "data"
EXPORTS = sorted((Path(__file__).parent / "exports").glob("*.onnx"))


def load_export(path: Path) -> onnx.ModelProto:
    model = onnx.load(path)
    random = np.random.default_rng(0)
    variances = {n.input[4] for n in model.graph.node if n.op_type == "BatchNormalization"}
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and not tensor.raw_data:
            low, high = (0.5, 1.5) if tensor.name in variances else (-0.3, 0.3)
            tensor.raw_data = random.uniform(low, high, tensor.dims).astype(np.float32).tobytes()
    for index, node in enumerate(node for graph in graphs_in(model.graph) for node in graph.node):
        node.name = f"{node.op_type}_{index}"
    return model


@dataclass
class BackendCase:
    """One of ONNX's backend tests. Its data is by name, and holds only the tensors."""

    name: str
    model: onnx.ModelProto
    inputs: dict[str, onnx.TensorProto]
    outputs: dict[str, np.ndarray]

    def with_constants(self, names: Iterable[str]) -> onnx.ModelProto:
        """A copy of the model in which these inputs are initializers."""
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        model.ir_version = max(model.ir_version, 4)
        for name in names:
            model.graph.initializer.add().CopyFrom(self.inputs[name])
            model.graph.initializer[-1].name = name
        constants = {tensor.name for tensor in model.graph.initializer}
        kept = [value for value in model.graph.input if value.name not in constants]
        model.graph.ClearField("input")
        model.graph.input.extend(kept)
        return model


def _tensors(
    folder: Path, kind: str, values: Iterable[onnx.ValueInfoProto]
) -> dict[str, onnx.TensorProto]:
    return {
        value.name: onnx.load_tensor(folder / f"{kind}_{index}.pb")
        for index, value in enumerate(values)
        if value.type.HasField("tensor_type")
    }


def backend_cases(kind: str = "*") -> Iterator[BackendCase]:
    for path in sorted(BACKEND.glob(f"{kind}/*/model.onnx")):
        model = onnx.load(path)
        data = path.parent / "test_data_set_0"
        weights = {tensor.name for tensor in model.graph.initializer}
        inputs = _tensors(data, "input", [v for v in model.graph.input if v.name not in weights])
        outputs = _tensors(data, "output", model.graph.output)
        arrays = {name: numpy_helper.to_array(tensor) for name, tensor in outputs.items()}
        yield BackendCase(path.parent.name, model, inputs, arrays)


def graphs_in(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    """The graph and all that are nested in it."""
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs_in(attribute.g)


def count_ops(model: onnx.ModelProto) -> int:
    """The nodes other than Constant, with those of subgraphs."""
    return sum(node.op_type != "Constant" for g in graphs_in(model.graph) for node in g.node)
