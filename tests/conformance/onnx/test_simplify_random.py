"""onnx/simplify keeps the results of seeded random graphs.

One kind computes and uses dynamic shapes. The other has special values and odd attributes.
"""

import random

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from regraft._verify.onnx import Program

from tests.conformance.onnx import runtime
from tests.conformance.onnx.harness import simplify
from tests.conformance.onnx.judge import assert_close

INPUTS = {"x": ["a", "b", 6], "y": ["b", 1], "z": [None, "a"]}
# The sizes of a, b and the unnamed dim. The first is the one at which graphs are made to run.
SIZES = [(2, 3, 5), (1, 1, 1), (4, 1, 2), (1, 5, 3), (3, 3, 3), (0, 2, 3), (3, 0, 2), (2, 3, 0)]
LAST = np.iinfo(np.int64).max


def feeds(sizes):
    size_of = dict(zip(["a", "b", None], sizes, strict=True))
    shapes = {name: [size_of.get(dim, dim) for dim in dims] for name, dims in INPUTS.items()}
    return {n: np.arange(np.prod(s), dtype=np.float32).reshape(s) for n, s in shapes.items()}


def try_run(program, sizes):
    try:
        return program.run(feeds(sizes), program.outputs)
    except Exception:  # onnxruntime's errors share no base class
        return None


class RandomGraph:
    """Grows a step at a time, and drops each step that does not run."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.opset = self.random.choice([14, 18])
        self.nodes = []
        self.shapes = {name: array.shape for name, array in feeds(SIZES[0]).items()}

    def model(self, outputs):
        inputs = [helper.make_tensor_value_info(n, 1, dims) for n, dims in INPUTS.items()]
        results = [helper.make_tensor_value_info(name, 1, None) for name in outputs]
        graph = helper.make_graph(self.nodes, "random", inputs, results)
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, ir_version=8, opset_imports=opsets).SerializeToString()

    def op(self, op_type, *operands, **attributes):
        names = [x if isinstance(x, str) else self.constant(x) for x in operands]
        self.nodes.append(helper.make_node(op_type, names, [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, value):
        return self.op("Constant", value=numpy_helper.from_array(np.array(value, np.int64)))

    def tensor(self):
        return self.random.choice(list(self.shapes)[-5:])

    def axis(self, x):
        return self.random.randrange(-len(self.shapes[x]), len(self.shapes[x]))

    def dim(self, x, axis):
        """A dim of `x`, or one that has its size for now, as a vector of one element."""
        size = self.shapes[x][axis]
        if self.random.random() < 0.4:
            x, axis = self.random.choice(
                [(t, i) for t, dims in self.shapes.items() for i, d in enumerate(dims) if d == size]
            )
        shape = self.op("Shape", x)
        if self.random.random() < 0.5:
            return self.op("Unsqueeze", self.op("Gather", shape, axis), [0])
        return self.op("Slice", shape, [axis], [axis + 1 or LAST])

    def number(self, depth=2):
        kind = self.random.random()
        if kind < 0.3:
            return self.constant([self.random.randint(-3, 4)])
        if kind < 0.7 or depth == 0:
            x = self.tensor()
            return self.dim(x, self.axis(x))
        a, b = self.number(depth - 1), self.number(depth - 1)
        op_type = self.random.choice(["Add", "Sub", "Mul", "Min", "Max", "Div", "Mod", "Where"])
        if op_type == "Where":
            comparison = self.random.choice(["Equal", "Less", "GreaterOrEqual"])
            return self.op("Where", self.op(comparison, a, b), self.number(0), a)
        return self.op(op_type, a, [self.random.randint(1, 3)] if op_type in ("Div", "Mod") else b)

    def reshape(self, x):
        parts = [self.dim(x, axis) for axis in range(len(self.shapes[x]))]
        i = self.random.randrange(len(parts))
        change = self.random.choice(["merge", "split", "swap", "insert", "none"])
        if change == "merge" and i > 0:
            parts[i - 1 : i + 1] = [self.op("Mul", parts[i - 1], parts[i])]
        elif change == "split":
            parts[i : i + 1] = [[2], self.op("Div", parts[i], [2])]
        elif change == "swap":
            parts[0], parts[i] = parts[i], parts[0]
        elif change == "insert":
            parts.insert(i, [1])
        allowzero = self.random.randint(0, 1)
        if self.random.random() < 0.5:
            parts[self.random.randrange(len(parts))] = [self.random.choice([-1, -1, 0])]
        return self.op("Reshape", x, self.op("Concat", *parts, axis=0), allowzero=allowzero)

    def expand(self, x):
        parts = [self.number() if d == 1 else self.dim(x, i) for i, d in enumerate(self.shapes[x])]
        return self.op("Expand", x, self.op("Concat", *parts, axis=0))

    def slice(self, x, axis):
        start, end = (self.random.choice([[0], [LAST], [-LAST], self.number()]) for _ in range(2))
        step = self.random.choice([1, 1, 1, 2, -1, -2])
        if step < 0 and end == [LAST]:
            end = [-LAST]  # onnxruntime and the specification disagree on the other.
        return self.op("Slice", x, start, end, [axis], [step])

    def cut(self, x):
        return self.slice(x, self.axis(x))

    def concat(self, x):
        """Parts that always fit, since onnxruntime gives garbage for an empty one that does not."""
        axis = self.axis(x)
        return self.op("Concat", x, self.slice(x, axis), axis=axis)

    def other(self, x):
        rank = len(self.shapes[x])
        makers = [
            lambda: self.op("Add", x, self.tensor()),
            lambda: self.concat(x),
            lambda: self.op("Transpose", x, perm=self.random.sample(range(rank), rank)),
            lambda: self.op("Flatten", x, axis=self.axis(x)),
            lambda: self.op("Unsqueeze", x, [self.axis(x)]),
            lambda: self.op("Squeeze", x, [self.axis(x)]),
            lambda: self.op("Cast", self.op("Range", *map(self.scalar, range(2)), 1), to=1),
            lambda: self.op(
                "Cast", self.op("Concat", self.op("Shape", x), self.number(), axis=0), to=1
            ),
        ]
        return self.random.choice(makers)()

    def scalar(self, depth):
        return self.op("Squeeze", self.number(depth))

    def grow(self):
        length = len(self.nodes)
        step = self.random.choice([self.reshape, self.expand, self.cut, self.other, self.other])
        result = step(self.tensor())
        try:
            shape = try_run(Program(self.model([result])), SIZES[0])[result].shape
        except Exception:  # onnxruntime's errors share no base class
            shape = ()
        if shape and 0 < np.prod(shape) < 5000:
            self.shapes[result] = shape
        else:
            del self.nodes[length:]


def check(seed):
    graph = RandomGraph(seed)
    while len(graph.shapes) < len(INPUTS) + 6:
        graph.grow()
    before = graph.model(list(graph.shapes)[-3:])
    after = simplify(before)
    assert simplify(after) == after

    old, new = Program(before), Program(after)
    for sizes in SIZES:
        if (wanted := try_run(old, sizes)) is None:
            continue
        got = try_run(new, sizes)
        assert got and all(np.array_equal(wanted[name], got[name]) for name in wanted), (
            f"at sizes {sizes}:\n"
            + "\n".join(onnx.printer.to_text(onnx.load_from_string(m)) for m in (before, after))
        )


@pytest.mark.parametrize("seed", range(200))
def test_random_graph(seed):
    check(seed)


NUMBERS = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, np.inf, -np.inf, np.nan]
FLAGS = [0, 1, 2, -1]
MATRICES = [
    np.array(rows, np.float32)
    for rows in ([[1, -2], [0.5, 4]], [[0.0, -0.0], [-0.0, 1]], [[np.inf, -np.inf], [np.nan, -1]])
]


class OddChain(RandomGraph):
    """A chain of ops on a 2 by 2 matrix, which is an input or a constant."""

    def __init__(self, seed):
        super().__init__(seed)
        self.opset = self.random.choice([13, 17, 21])

    def model(self, outputs):
        inputs = [helper.make_tensor_value_info("x", 1, [2, 2])]
        results = [helper.make_tensor_value_info(name, 1, None) for name in outputs]
        graph = helper.make_graph(self.nodes, "odd", inputs, results)
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, ir_version=8, opset_imports=opsets).SerializeToString()

    def floats(self, *shape, among=NUMBERS):
        values = np.reshape(self.random.choices(among, k=int(np.prod(shape))), shape)
        return self.op("Constant", value=numpy_helper.from_array(values.astype(np.float32)))

    def bound(self):
        return self.random.choice(["", self.floats(), self.floats()])

    def gemm(self, x):
        pick = self.random.choice
        flags = {"transA": pick(FLAGS), "transB": pick(FLAGS)}
        factors = {"alpha": pick([1.0, 1.0, 0.0, -2.0]), "beta": pick([1.0, 0.0, 0.5])}
        weights = self.floats(2, 2, among=[1, -1, 2, 4])
        return self.op("Gemm", x, weights, pick(["", self.floats(2)]), **flags, **factors)

    def normalize(self, x):
        statistics = [self.floats(2, among=[1, 4]) for _ in range(2)]
        scale, shift = self.floats(2, among=[1, -2, 0.5]), self.floats(2)
        return self.op("BatchNormalization", x, scale, shift, *statistics, epsilon=0.0)

    def total(self, x):
        keepdims = self.random.choice(FLAGS)
        summed = self.op("ReduceSum", x, [1], keepdims=keepdims)
        return self.op("Sub", x, summed if keepdims == 1 else self.op("Unsqueeze", summed, [1]))

    def step(self, x):
        pick = self.random.choice
        makers = [
            lambda: self.op(pick(["Add", "Sub", "Mul", "Div"]), x, self.floats()),
            lambda: self.op(pick(["Add", "Mul"]), self.floats(2), x),
            lambda: self.op(pick(["Min", "Max"]), x, self.floats()),
            lambda: self.op("Clip", x, self.bound(), self.bound()),
            lambda: self.op(pick(["Relu", "Neg", "Sign", "Abs", "Transpose"]), x),
            lambda: self.op("Reciprocal", x),
            lambda: self.op("Where", self.op("Not", self.op("Less", x, self.floats())), x, "x"),
            lambda: self.op("Trilu", x, upper=pick(FLAGS)) if self.opset > 13 else x,
            lambda: self.gemm(x),
            lambda: self.normalize(x),
            lambda: self.total(x),
        ]
        return pick(makers)()


def check_odd_chain(seed):
    graph = OddChain(seed)
    value = graph.random.choice(["x", "x", graph.floats(2, 2)])
    for _ in range(4):
        value = graph.step(value)
    before = graph.model([graph.op("Identity", value)])
    feeds = [{"x": matrix} for matrix in MATRICES]
    assert_close(runtime.run(simplify(before), feeds), runtime.run(before, feeds))


@pytest.mark.parametrize("seed", range(100))
def test_odd_chain(seed):
    check_odd_chain(seed)
