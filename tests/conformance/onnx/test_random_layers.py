"""onnx/simplify keeps the values of seeded random graphs made of what its patterns look for."""

import random

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from regraft._verify.compare import compare
from regraft._verify.onnx import Program

from tests.conformance.onnx.harness import simplify

END = np.iinfo(np.int64).max
# From this opset on, the op takes these attributes as operands.
OPERANDS_SINCE = {
    "Slice": (10, ["starts", "ends", "axes", "steps"]),
    "Pad": (11, ["pads", "value"]),
    "Clip": (11, ["min", "max"]),
    **dict.fromkeys(["Squeeze", "Unsqueeze", "ReduceSum"], (13, ["axes"])),
    "Split": (13, ["split"]),
    **dict.fromkeys(["ReduceMean", "ReduceMax"], (18, ["axes"])),
}


class RandomLayers:
    """Grows by a few related ops at a time, and drops each step that does not run."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.pick = self.random.choice
        self.opset = self.pick([9, 11, 13, 17, 18, 20, 23])
        shape = [self.pick([1, 2, 2, 3, 4]) for _ in range(self.pick([2, 2, 3, 4]))]
        self.dims = [self.pick([d, d, d, f"d{axis}", None]) for axis, d in enumerate(shape)]
        self.values = {"x": self.normal(shape)}
        self.nodes = []

    def normal(self, shape):
        return self.numbers.normal(size=shape).astype(np.float32)

    def model(self, outputs):
        x = helper.make_tensor_value_info("x", TensorProto.FLOAT, self.dims)
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self.nodes, "random", [x], results)
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, ir_version=10, opset_imports=opsets).SerializeToString()

    def run(self, name):
        program = Program(self.model([name]))
        return program.run({"x": self.values["x"]}, [name])[name]

    def shape(self, name):
        if name not in self.values:
            self.values[name] = self.run(name)
        return list(self.values[name].shape)

    def op(self, op_type, *operands, outputs=1, **attributes):
        since, moved = OPERANDS_SINCE.get(op_type, (0, []))
        if self.opset >= since:
            operands = [*operands, *(attributes.pop(name, None) for name in moved)]
        inputs = [self.operand(operand) for operand in operands]
        while inputs and not inputs[-1]:
            inputs.pop()
        names = [f"v{len(self.nodes)}_{i}" for i in range(outputs)]
        self.nodes.append(helper.make_node(op_type, inputs, names, **attributes))
        return names[0] if outputs == 1 else names

    def operand(self, value):
        if value is None or isinstance(value, str):
            return value or ""
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        return self.op("Constant", value=numpy_helper.from_array(array))

    def axis(self, rank):
        return self.random.randrange(-rank if self.opset >= 11 else 0, rank)

    def broadcastable(self, x):
        """A constant that may vary along any axes of `x`, and may broadcast it up."""
        shape = [self.pick([1, 1, d, d if d > 1 else 2]) for d in [1, *self.shape(x)]]
        shape = shape[self.random.randrange(len(shape) + 1) :]
        return self.pick([np.zeros, np.ones, self.normal, self.normal])(shape)

    def elementwise(self, x):
        other = self.pick([self.broadcastable(x), self.broadcastable(x), x])
        wrapped = self.pick(
            [
                lambda: x,
                lambda: self.op("Neg", x),
                lambda: self.op("Identity", x),
                lambda: self.op("Dropout", x),
                lambda: self.op("Reciprocal", self.op("Exp", x)),
                lambda: self.op("Expand", x, np.array(self.broadcastable(x).shape, np.int64)),
            ]
        )()
        return self.op(self.pick(["Add", "Sub", "Mul"]), *self.random.sample([wrapped, other], 2))

    def cast(self, x):
        types = [TensorProto.DOUBLE, TensorProto.INT32, TensorProto.INT64, TensorProto.BOOL]
        for to in self.random.choices([*types, TensorProto.FLOAT], k=self.pick([1, 2, 3])):
            x = self.op("Cast", x, to=to)
        return self.op("Cast", x, to=TensorProto.FLOAT)

    def transpose(self, x):
        rank = len(self.shape(x))
        return self.op(
            "Transpose", x, perm=self.pick([None, self.random.sample(range(rank), rank)])
        )

    def view(self, x):
        shape = self.shape(x)
        target = self.pick([shape, self.random.sample(shape, len(shape)), [-1, *shape[2:]]])
        target = [self.pick([d, d, d, 0, -1]) for d in target]
        ones = [axis for axis, d in enumerate(shape) if d == 1]
        return self.pick(
            [
                lambda: self.op("Reshape", x, target),
                lambda: self.op("Flatten", x, axis=self.axis(len(shape))),
                lambda: self.op("Unsqueeze", x, axes=[self.axis(len(shape) + 1)]),
                lambda: self.op("Squeeze", x, axes=[self.pick(ones) - self.pick([0, len(shape)])]),
            ]
        )()

    def slice(self, x):
        start, end = self.pick([0, 0, 1, 2, -1, -3]), self.pick([END, END, 1, 2, 3, -1, -END])
        steps = self.pick([None, [1], [2], [-1]]) if self.opset >= 10 else None
        axes = [self.axis(len(self.shape(x)))]
        return self.op("Slice", x, starts=[start], ends=[end], axes=axes, steps=steps)

    def regroup(self, x):
        shape = self.shape(x)
        axis = self.axis(len(shape))
        if shape[axis] > 1 and self.pick([True, False]):
            parts = self.op("Split", x, split=[1, shape[axis] - 1], axis=axis, outputs=2)
        else:
            bounds = [(0, self.pick([1, 1, 2, -1])), (self.pick([1, 1, 2, -1]), END)]
            parts = [self.op("Slice", x, starts=[a], ends=[b], axes=[axis]) for a, b in bounds]
        parts = self.pick([parts, parts[::-1], [self.op("Concat", *parts, axis=axis), x]])
        # onnxruntime does not check the other dims of an empty part, and reads garbage for it.
        other = self.axis(len(shape)) if shape[axis] > 2 else axis
        return self.op("Concat", *parts, axis=self.pick([axis, other]))

    def reduce(self, x):
        rank, keepdims = len(self.shape(x)), self.pick([0, 1])
        axis = self.axis(rank)
        op_type = self.pick(["ReduceSum", "ReduceMean", "ReduceMax"])
        x = self.op(op_type, x, axes=[axis], keepdims=keepdims)
        axes = [self.pick([axis, self.axis(rank)])]
        return self.op("Squeeze" if keepdims else "Unsqueeze", x, axes=axes)

    def bound(self, x):
        low, high = (self.pick([None, -1.0, -0.3, 0.0, 0.4, 2.0]) for _ in range(2))
        return self.pick(
            [
                lambda: self.op("Relu", x),
                lambda: self.op("Clip", x, min=low, max=high),
                lambda: self.op(self.pick(["Min", "Max"]), x, self.pick([-0.5, 0.5, [0.1]])),
            ]
        )()

    def window(self, x):
        _, channels, *space = self.shape(x)
        pads = [self.pick([0] * 9 + [1]) for _ in range(4)]
        amounts = [[self.pick([0, 1, 1, 2, -1]) for _ in space] for _ in range(2)]
        pooling = self.pick([None, None, "MaxPool", "AveragePool"])
        fill = self.pick([None, 0.0, -np.inf if pooling == "MaxPool" else 0.0, 1.0])
        x = self.op("Pad", x, pads=pads[:2] + amounts[0] + pads[2:] + amounts[1], value=fill)
        kernel = [self.pick([1, 2, 3]) for _ in space]
        attributes = {"pads": self.pick([None, [self.pick([0, 1]) for _ in space * 2]])}
        attributes["strides"] = [self.pick([1, 2]) for _ in space]
        if pooling == "AveragePool":
            attributes["count_include_pad"] = self.pick([0, 1])
        if pooling:
            attributes["ceil_mode"] = self.pick([None, None, 1])
            return self.op(pooling, x, kernel_shape=kernel, **attributes)
        op_type = self.pick(["Conv", "Conv", "ConvTranspose"])
        weights = self.normal([channels, channels, *kernel])
        bias = self.pick([None, self.normal(channels), np.zeros(channels)])
        return self.per_channel(self.op(op_type, x, weights, bias, **attributes))

    def per_channel(self, x):
        if self.pick([True, False]):
            return self.op(self.pick(["Add", "Mul"]), x, self.broadcastable(x))
        scale, shift, mean, variance = self.normal([4, self.shape(x)[1]])
        return self.op("BatchNormalization", x, scale, shift, mean, abs(variance), epsilon=0.1)

    def product(self, x):
        shape = self.shape(x)
        rows = self.op("Reshape", x, [-1, shape[-1]])
        weights = self.normal([shape[-1]] * 2)
        if self.pick([True, False]):
            rows, weights = self.op("Transpose", rows), rows
        if self.pick([True, False]):
            return self.per_channel(self.op("MatMul", rows, weights))
        flags = {"transA": [0, 0, 1], "transB": [0, 1], "alpha": [1.0, 2.0], "beta": [1.0, 0.5]}
        attributes = {name: self.pick([None, *choices]) for name, choices in flags.items()}
        bias = self.pick([None, self.normal(shape[-1]), self.normal([1, 1])])
        y = self.op("Gemm", rows, weights, bias, **attributes)
        return self.op("Reshape", y, shape) if self.pick([True, False]) else self.per_channel(y)

    def normalize(self, x):
        shape = self.shape(x)
        axes = self.pick([[-1], [len(shape) - 1], [-2, -1], [self.axis(len(shape))]])
        if self.pick([True, True, False]):
            x = self.op("Sub", x, self.op("ReduceMean", x, axes=self.pick([axes, axes, [-1]])))
        mean = self.op("ReduceMean", self.op("Pow", x, self.pick([2.0, 2.0, 4.0])), axes=axes)
        x = self.op("Div", x, self.op("Sqrt", self.op("Add", mean, 0.5)))
        for op_type in self.pick([["Mul", "Add"], ["Add", "Mul"], ["Mul"]]):
            x = self.op(op_type, x, self.pick([self.normal(shape[-1]), self.broadcastable(x)]))
        return x

    def gelu(self, x):
        curve = self.op("Erf", self.op("Div", x, self.pick([2**0.5, 2**0.5, 1.5])))
        a, b, c = self.random.sample([x, self.op("Add", curve, 1.0), 0.5], 3)
        return self.op("Mul", self.op("Mul", a, b), c)

    def grow(self):
        steps = [self.elementwise, self.cast, self.transpose, self.view, self.view, self.slice]
        steps += [self.regroup, self.reduce, self.bound, self.window, self.per_channel]
        step = self.pick([*steps, self.product, self.normalize, self.gelu])
        for _ in range(self.pick([1, 2, 3])):
            length, values = len(self.nodes), dict(self.values)
            try:
                name = step(list(values)[-1])
                value = self.run(name)
            except Exception:  # onnxruntime's errors share no base class
                value = np.empty(0)
            if value.ndim and 0 < value.size < 2000 and abs(value).max() < 30:
                self.values = values | {name: value}
            else:
                self.values = values
                del self.nodes[length:]


def check(seed):
    graph = RandomLayers(seed)
    while len(graph.values) < 8:
        graph.grow()
    names = list(graph.values)[1:]
    outputs = sorted({names[-1], graph.pick(names)})
    before = graph.model(outputs)
    after = simplify(before)
    listing = "\n".join(onnx.printer.to_text(onnx.load_from_string(m)) for m in (before, after))

    assert simplify(after) == after, listing
    wanted, got = (Program(m).run({"x": graph.values["x"]}, outputs) for m in (before, after))
    for name in outputs:
        difference = compare(name, wanted[name], got[name], 1e-3)
        assert difference.ok, f"{difference}\n{listing}"


@pytest.mark.parametrize("seed", range(200))
def test_random_layers(seed):
    check(seed)
