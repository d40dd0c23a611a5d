"""ONNX models.

chain     SIZE nodes for four.graft
mixed     SIZE nodes for mixed.graft
loops     SIZE pairs of a Loop and a Scan, of two trips each
siblings  SIZE nodes, half of which are pairs of MatMuls with one left operand
weights   SIZE megabytes of weights, and one double negation
folding   SIZE mebibytes of weights of 64 MiB, each behind a Transpose
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from bench.graphs.blocks import chain


class Builder:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.tensors: list[onnx.TensorProto] = []
        self.random = np.random.default_rng(0)

    def op(self, name: str, *inputs: str, **attributes: Any) -> str:
        index = len(self.nodes)
        self.nodes.append(helper.make_node(name, inputs, [f"v{index}"], f"n{index}", **attributes))
        return f"v{index}"

    def constant(self, name: str, value: Any) -> str:
        self.tensors.append(numpy_helper.from_array(np.asarray(value, np.float32), name))
        return name

    def weight(self, name: str, *shape: int) -> str:
        return self.constant(name, self.random.normal(0, 0.3, shape))

    def model(self, output: str, width: int) -> onnx.ModelProto:
        x, y = (
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["N", width])
            for name in ("x", output)
        )
        graph = helper.make_graph(self.nodes, "benchmark", [x], [y], self.tensors)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)


def chain_model(nodes: int) -> onnx.ModelProto:
    builder = Builder()
    for name, value in (("sqrt2", 2**0.5), ("one", 1), ("half", 0.5)):
        builder.constant(name, value)
    y = chain(
        builder.op, nodes, lambda i: (builder.weight(f"w{i}", 8, 8), builder.weight(f"b{i}", 8))
    )
    return onnx.shape_inference.infer_shapes(builder.model(y, 8))


def mixed_model(nodes: int) -> onnx.ModelProto:
    builder, x = Builder(), "x"
    op = builder.op
    builder.tensors.append(numpy_helper.from_array(np.array([0, 8], np.int64), "rows"))
    builder.weight("narrowing", 24, 8)
    for _ in range(nodes // 10):
        a, b = op("Softmax", x, axis=1), op("Softmax", x, axis=-1)
        total = op("Add", op("Sum", a, x, op("Sin", b)), op("Reshape", x, "rows"))
        wide = op("Concat", a, op("Concat", total, b, axis=1), axis=1)
        x = op("Tanh", op("MatMul", wide, "narrowing"))
    return builder.model(x, 8)


def siblings_model(nodes: int) -> onnx.ModelProto:
    builder, x = Builder(), "x"
    for block in range(nodes // 4):
        products = [builder.op("MatMul", x, builder.weight(f"{w}{block}", 8, 8)) for w in "ab"]
        x = builder.op("Tanh", builder.op("Add", *products))
    return builder.model(x, 8)


def loops_model(pairs: int) -> onnx.ModelProto:
    nodes = "".join(
        f"""y{i} = Loop(two, yes, x{i}) <body = step (int64 i, bool go, float[4] h)
                => (bool more, float[4] next) {{ more = Identity(go)  next = Mul(h, x0) }}>
            x{i + 1}, rows{i + 1} = Scan(y{i}, rows{i}) <num_scan_inputs = 1,
                body = total (float[4] h, float[4] row) => (float[4] next, float[4] seen) {{
                  next = Add(h, row)  seen = Neg(h) }}>
        """
        for i in range(pairs)
    )
    return onnx.parser.parse_model(f"""<ir_version: 9, opset_import: ["": 20]>
        g (float[4] x0, float[2, 4] rows0) => (float[4] x{pairs}, float[2, 4] rows{pairs})
        <int64 two = {{2}}, bool yes = {{1}}> {{ {nodes} }}""")


def weights_model(megabytes: int) -> onnx.ModelProto:
    builder = Builder()
    y = builder.op("Neg", builder.op("Neg", "x"))
    matrix = builder.random.normal(0, 1 / 32, (1000, 1000))
    for layer in range(megabytes // 4):
        y = builder.op("MatMul", y, builder.constant(f"w{layer}", np.roll(matrix, layer)))
    return builder.model(y, 1000)


def folding_model(mebibytes: int) -> onnx.ModelProto:
    builder, y = Builder(), "x"
    matrix = builder.random.normal(0, 1 / 64, (4096, 4096)).astype(np.float32)
    for layer in range(mebibytes // 64):
        weight = builder.constant(f"w{layer}", np.roll(matrix, layer))
        y = builder.op("MatMul", y, builder.op("Transpose", weight))
    return builder.model(y, 4096)


if __name__ == "__main__":
    make = {
        "chain": chain_model,
        "loops": loops_model,
        "mixed": mixed_model,
        "siblings": siblings_model,
        "weights": weights_model,
        "folding": folding_model,
    }[sys.argv[1]]
    Path(sys.argv[3]).write_bytes(make(int(sys.argv[2])).SerializeToString())
