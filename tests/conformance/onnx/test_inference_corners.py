"""Inference against onnxruntime, on single nodes with odd sizes and attributes, and on contrib ops.

Each generator below makes one random node. Its tensor operands are given as shapes, and its
constant ones as arrays. Nodes that onnxruntime refuses are passed over.
"""

import math
import random
from dataclasses import dataclass, field

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from tests.conformance.onnx.runtime import session_of
from tests.conformance.onnx.test_inference import contradictions_with_results, infer, is_complete

COUNT = 80
BIG = [2**31 - 1, 2**63 - 1, -(2**31), -(2**63)]


@dataclass
class Fed:
    """An input of ones, or of `value`. If `as_shape`, the node reads the input's shape."""

    shape: list[int]
    dtype: type = np.float32
    value: int = 1
    as_shape: bool = False


@dataclass
class Node:
    op: str
    operands: list
    attributes: dict = field(default_factory=dict)
    outputs: int | list[int] = 1


def ints(values):
    return np.array(values, np.int64)


def dims(r, rank=None, low=0, high=4):
    return [r.randint(low, high) for _ in range(r.randint(1, 3) if rank is None else rank)]


def axes_of(r, rank, least=0):
    return [a - r.choice([0, rank]) for a in r.sample(range(rank), r.randint(least, rank))]


def some(r, **attributes):
    return {name: value for name, value in attributes.items() if r.random() < 0.6}


def window(r, rank):
    attributes = some(r, strides=dims(r, rank, 1, 3), dilations=dims(r, rank, 1, 2))
    if r.random() < 0.5:
        return attributes | {"pads": dims(r, 2 * rank, 0, 2)}
    return attributes | {"auto_pad": r.choice(["SAME_UPPER", "SAME_LOWER", "VALID"])}


def pool(r):
    attributes = window(r, 1) | some(r, ceil_mode=1) | {"kernel_shape": dims(r, 1, 1, 4)}
    op = r.choice(["MaxPool", "AveragePool", "LpPool"])
    return Node(op, [Fed([1, 2, r.randint(1, 9)])], attributes)


def convolution(r):
    return Node("Conv", [Fed([1, 2, r.randint(1, 9)]), Fed([3, 2, r.randint(1, 4)])], window(r, 1))


def transposed_convolution(r):
    attributes = window(r, 1) | some(r, output_padding=dims(r, 1, 0, 1))
    if r.random() < 0.3:
        attributes["output_shape"] = [r.randint(1, 9)]
    return Node(
        "ConvTranspose", [Fed([1, 2, *dims(r, 1, 1)]), Fed([2, 3, r.randint(1, 4)])], attributes
    )


def reshape(r):
    shape = dims(r, high=3)
    target = r.sample(shape, len(shape)) + r.choice([[], [1], [2]])
    if r.random() < 0.5:
        return Node("Reshape", [Fed(shape), Fed(target, as_shape=True)], some(r, allowzero=1))
    target = [r.choice([n, n, 0, -1]) for n in target]
    given = ints(target) if r.random() < 0.7 else Fed([len(target)], np.int64, r.randint(0, 2))
    return Node("Reshape", [Fed(shape), given], some(r, allowzero=1))


def slice_(r):
    def bound():
        return ints([r.choice(BIG) if r.random() < 0.3 else r.randint(-6, 6)])

    step = ints([r.choice([-3, -2, -1, 1, 2, 3, *BIG[1::2]])])
    return Node("Slice", [Fed(dims(r, 2)), bound(), bound(), ints([r.randint(-2, 1)]), step])


def split(r):
    count = r.randint(1, 4)
    return Node("Split", [Fed(dims(r, 2, 0, 9))], {"axis": -1, "num_outputs": count}, count)


def broadcast(r):
    a, b = dims(r, high=2), dims(r, high=2)
    op = r.choice(["Add", "PRelu", "Max", "MatMul", "Expand"])
    return Node(op, [Fed(a), Fed(b, as_shape=op == "Expand")])


def reduce(r):
    shape = dims(r)
    op = r.choice(["ReduceSum", "ReduceMax", "ReduceMean", "ReduceProd", "ReduceL2"])
    attributes = some(r, keepdims=0, noop_with_empty_axes=1)
    axes = axes_of(r, len(shape))
    # onnxruntime 1.24 is wrong here, which can be told only from static dims.
    is_static = 0 in shape and min(axes, default=-1) < 0
    return Node(op, [np.ones(shape, "f") if is_static else Fed(shape), ints(axes)], attributes)


def along_axis(r):
    shape = dims(r)
    axis = {"axis": r.randint(-len(shape), len(shape) - 1)}
    filled = [max(n, 1) for n in shape]  # Some kernels crash on an empty tensor.
    return r.choice(
        [
            Node("ArgMax", [Fed(filled)], axis | some(r, keepdims=0)),
            Node("Flatten", [Fed(shape)], axis),
            Node("Concat", [Fed(shape), Fed(shape)], axis),
            Node("Gather", [Fed(shape), Fed(dims(r, r.randint(0, 2)), np.int64, 0)], axis),
            Node("TopK", [Fed(filled), ints([r.randint(0, 2)])], axis, 2),
            Node("OneHot", [Fed(filled, np.int64), ints(3), ints([0, 1])], axis),
            Node("LayerNormalization", [Fed(shape), Fed(shape[axis["axis"] :])], axis, 3),
            Node("Unique", [Fed(filled)], some(r, **axis), 4),
            Node("Tile", [Fed(shape), ints(dims(r, len(shape), 0, 2))]),
            Node(
                "Pad",
                [Fed([n + 4 for n in shape]), ints(dims(r, 2, -2, 2)), None, ints([axis["axis"]])],
            ),
        ]
    )


def squeeze(r):
    shape = dims(r, high=2)
    return Node(r.choice(["Squeeze", "Unsqueeze"]), [Fed(shape), ints(axes_of(r, len(shape)))])


def resize(r):
    shape, axes = dims(r, 2, 1, 12), r.sample([0, 1], r.randint(1, 2))
    if r.random() < 0.6:
        scales = np.array([r.choice([0.1, 0.3, 0.5, 0.7, 1, 1.1, 5 / 3, 2]) for _ in axes], "f")
        return Node("Resize", [Fed(shape), None, scales], {"axes": axes})
    policy = some(r, keep_aspect_ratio_policy=r.choice(["not_larger", "not_smaller"]))
    return Node(
        "Resize", [Fed(shape), None, None, ints(dims(r, len(axes), 1))], {"axes": axes} | policy
    )


def range_(r):
    dtype, unit = r.choice([(np.int64, 1), (np.float32, 0.1), (np.float64, 0.3)])
    return Node("Range", [np.array(r.randint(-9, 9) * unit, dtype) for _ in range(3)])


def signal(r):
    shape = [1, r.randint(4, 12), r.randint(1, 2)]
    if r.random() < 0.5:
        operands = [Fed(shape), ints(r.randint(1, 4)), None, ints(r.randint(2, 4))]
        return Node("STFT", operands, some(r, onesided=r.randint(0, 1)))
    length = r.choice([None, ints(r.randint(2, 9))])
    return Node("DFT", [Fed(shape), length], some(r, onesided=1, inverse=1))


def einsum(r):
    equation = r.choice(["ij,jk", "Aj,jb", "...j,jk", "ij,jk->ki", "ij,ij->i", "ij,kl->"])
    a, b, c = dims(r, 3, 1)
    return Node("Einsum", [Fed([a, b]), Fed([r.choice([1, b]), c])], {"equation": equation})


def quantized(shape, dtype=np.uint8):
    return [Fed(shape, dtype), np.array(1, "f"), np.array(0, dtype)]


def contrib(r):
    b, s, t, past = dims(r, 4, 1, 3)
    x, row, scale = Fed([b, s, 16]), Fed([16]), quantized([])[1:]
    weights, ids, cache = Fed([16, 48]), Fed([b, s], np.int32), Fed([b, 2, past, 8])
    image, heads = [b, 4, 5, 4], {"num_heads": 2}
    lengths = [Fed([b], np.int32, past), np.array(past + 1, np.int32)]
    groups = heads | {"kv_num_heads": 1}
    step, kv_cache = Fed([b, 1, 8]), Fed([b, 1, past, 8])
    last = {"channels_last": r.randint(0, 1)}
    flips = some(r, transA=1, transB=1, transBatchA=1, transBatchB=1)
    side, table = r.randint(2, 3), np.ones((9, 16), "f")
    bytes_, codes = Fed([16, 48], np.uint8), table.astype(np.uint8)
    return [
        *[Node(op, [x]) for op in ("Gelu", "FastGelu", "QuickGelu")],
        Node("BiasGelu", [x, row]),
        Node("Inverse", [np.eye(3, dtype="f")]),
        Node("Trilu", [x]),
        Node("SkipLayerNormalization", [x, Fed([1, s, 16]), row], {}, [0, 3]),
        Node("SkipSimplifiedLayerNormalization", [x, x, row], {}, [0, 3]),
        Node("SimplifiedLayerNormalization", [x, row]),
        Node(
            "EmbedLayerNormalization",
            [ids, None, table, table, None, table[0], table[0], ids],
            {},
            3,
        ),
        Node(
            "QEmbedLayerNormalization",
            [
                ids,
                None,
                codes,
                codes,
                None,
                codes[0],
                codes[0],
                None,
                *[scale[0]] * 2,
                None,
                *[scale[0]] * 2,
                *[scale[1]] * 2,
                None,
                *[scale[1]] * 2,
            ],
            {},
            2,
        ),
        Node("Attention", [x, weights, Fed([48])], heads),
        Node("Attention", [x, weights, Fed([48])], heads | {"qkv_hidden_sizes": [12, 12, 24]}),
        Node("Attention", [x, weights, Fed([48]), None, Fed([2, b, 2, past, 8])], heads, 2),
        Node(
            "QAttention", [Fed([b, s, 16], np.uint8), bytes_, Fed([48]), scale[0], scale[0]], heads
        ),
        Node("MultiHeadAttention", [x, Fed([b, t, 16]), Fed([b, t, 6])], heads),
        Node("MultiHeadAttention", [x, cache, cache], heads),
        Node("MultiHeadAttention", [x, x, x, None, None, None, cache, cache], heads, 3),
        Node(
            "GroupQueryAttention",
            [Fed([b, 1, 16]), step, step, kv_cache, kv_cache, *lengths],
            groups,
            3,
        ),
        Node(
            "GroupQueryAttention",
            [Fed([b, 1, 32]), None, None, kv_cache, kv_cache, *lengths],
            groups,
            3,
        ),
        Node("RotaryEmbedding", [x, Fed([b, s], np.int64), Fed([9, 4]), Fed([9, 4])]),
        Node("FusedMatMul", [Fed([side] * 3), Fed([side] * 3)], flips),
        Node(
            "FusedMatMul",
            [Fed([5, b, s]), Fed([t, b, 5])],
            dict.fromkeys(["transA", "transB", "transBatchA", "transBatchB"], 1),
        ),
        Node("TransposeMatMul", [x, Fed([t, 16])], {"transB": 1}),
        Node("FusedGemm", [Fed([b, 16]), weights, Fed([48])], {"activation": "Relu"}),
        Node("FusedConv", [Fed(image), Fed([3, 4, 2, 2])], {"activation": "Relu"}),
        Node(
            "MatMulNBits",
            [x, Fed([3, 1, 8], np.uint8), Fed([3])],
            {"K": 16, "N": 3, "bits": 4, "block_size": 16},
        ),
        Node(
            "MatMulBnb4",
            [x, Fed([24], np.uint8), Fed([3])],
            {"K": 16, "N": 3, "quant_type": 1, "block_size": 16},
        ),
        Node("DynamicQuantizeMatMul", [x, bytes_, scale[0]]),
        Node("MatMulIntegerToFloat", [Fed([b, 16], np.uint8), bytes_, scale[0], scale[0]]),
        Node(
            "QGemm",
            quantized([b, 16]) + quantized([t, 16]) + r.choice([[], [None, *scale]]),
            {"transB": 1},
        ),
        *[
            Node(op, quantized([b, 1]) + quantized([t]) + scale)
            for op in ("QLinearAdd", "QLinearMul")
        ],
        *[Node(op, quantized(image) + scale) for op in ("QLinearSigmoid", "QLinearLeakyRelu")],
        Node("QLinearSoftmax", quantized(image) + scale, {"opset": 13}),
        Node("QLinearGlobalAveragePool", quantized(image) + scale, last),
        Node("QLinearAveragePool", quantized(image) + scale, {"kernel_shape": [2, 2]}),
        Node("QLinearConv", quantized(image) + quantized([3, 4, 2, 2]) + scale),
        Node("QLinearConcat", scale + quantized([b, s]) + quantized([b, t]), {"axis": -1}),
        Node("QLinearWhere", [Fed([b, 1], np.bool_), *quantized([t]), *quantized([1]), *scale]),
        Node("QuantizeLinear", [x, *scale]),
        Node("DequantizeLinear", quantized(image)),
        Node(
            "DynamicQuantizeLSTM",
            [
                x,
                Fed([1, 16, 8], np.uint8),
                Fed([1, 2, 8], np.uint8),
                *[None] * 5,
                *[Fed([1]), Fed([1], np.uint8)] * 2,
            ],
            {"hidden_size": 2},
            3,
        ),
    ]


def add_node(graph, node, domain, is_symbolic):
    """Adds the node with its operands, and gives their feed. Equal sizes get equal names."""
    prefix, names, feed = f"n{len(graph.node)}_", [], {}
    for index, operand in enumerate(node.operands):
        name = "" if operand is None else f"{prefix}in{index}"
        if isinstance(operand, Fed):
            feed[name] = np.full(operand.shape, operand.value, operand.dtype)
            is_named = is_symbolic and operand.dtype is not np.int64
            shape = [f"size{n}" if is_named else n for n in operand.shape]
            dtype = helper.np_dtype_to_tensor_dtype(feed[name].dtype)
            graph.input.append(helper.make_tensor_value_info(name, dtype, shape))
            if operand.as_shape:
                graph.node.append(helper.make_node("Shape", [name], [name := f"{name}_shape"]))
        elif operand is not None:
            graph.initializer.append(numpy_helper.from_array(operand, name))
        names.append(name)
    kept = range(node.outputs) if isinstance(node.outputs, int) else node.outputs
    outputs = [f"{prefix}out{i}" if i in kept else "" for i in range(max(kept) + 1)]
    domain = "" if node.op == "SimplifiedLayerNormalization" else domain
    graph.node.append(helper.make_node(node.op, names, outputs, domain=domain, **node.attributes))
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs if name)
    return feed


def model_of(nodes, opset, domain, is_symbolic):
    imports = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(onnx.GraphProto(name="g"), opset_imports=imports, ir_version=10)
    feeds = [add_node(model.graph, node, domain, is_symbolic) for node in nodes]
    return model, feeds


def real_results(node, opset, domain):
    model, (feed,) = model_of([node], opset, domain, True)
    return session_of(model).run(None, feed)


def compare(ran, opset, domain, is_symbolic):
    """Asserts that nothing inferred is wrong. Gives the nodes whose first type is incomplete."""
    model, _ = model_of([node for node, _ in ran], opset, domain, is_symbolic)
    names = iter(output.name for output in model.graph.output)
    inferred = infer(model)
    sizes = {f"size{n}": n for n in range(64)}
    problems, incomplete = [], []
    for node, arrays in ran:
        results = {next(names): array for array in arrays}
        problems += [f"{node}: {p}" for p in contradictions_with_results(results, inferred, sizes)]
        first = inferred[next(iter(results))]
        if not is_complete(first, sizes) or first.element_type is None:
            incomplete.append(node)
    assert not problems, "\n".join(problems[:8])
    return incomplete


@pytest.mark.parametrize("opset", [19, 22])
@pytest.mark.parametrize(
    "generate",
    [pool, convolution, transposed_convolution, reshape, slice_, split, broadcast, reduce,
     along_axis, squeeze, resize, range_, signal, einsum],
)  # fmt: skip
def test_standard_op(generate, opset):
    r, ran = random.Random(opset), []
    for node in [generate(r) for _ in range(COUNT)]:
        try:
            ran.append((node, real_results(node, opset, "")))
        except Exception:  # onnxruntime's errors share no narrower base
            continue
    assert len(ran) >= COUNT / 5
    assert len(compare(ran, opset, "", False)) <= math.ceil(0.6 * len(ran))
    compare(ran, opset, "", True)


@pytest.mark.parametrize("seed", range(3))
def test_contrib_ops(seed):
    ran = [(node, real_results(node, 17, "com.microsoft")) for node in contrib(random.Random(seed))]
    for is_symbolic in (False, True):
        assert not compare(ran, 17, "com.microsoft", is_symbolic)
