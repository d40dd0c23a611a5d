"""Each op's inferred shape, with all, some or nothing known of its operands."""

import os
import random

import numpy as np
import pytest
import tensorflow as tf

from tests.conformance.tf.shapes.comparison import compare, inferred_shapes, real_shapes, tensors_of

ops = tf.raw_ops
v1 = tf.compat.v1
SEEDS = int(os.environ.get("REGRAFT_SEEDS", "1"))


class Operands:
    """Makes placeholders that tell part of their shape, and integers that may be hidden."""

    def __init__(self, seed, secrecy):
        self.random, self.secrecy, self.feeds = random.Random(seed), secrecy, {}

    def hides(self, factor=1.0):
        return self.random.random() < self.secrecy * factor

    def fed(self, value):
        dims = None if self.hides(0.5) else [None if self.hides() else n for n in value.shape]
        placeholder = v1.placeholder(value.dtype, dims)
        self.feeds[placeholder] = value
        return placeholder

    def __call__(self, *dims, dtype=np.float32):
        return self.fed(np.zeros(dims, dtype))

    def ints(self, value):
        value = np.array(value, np.int32)
        if self.hides(0.6):
            return self.fed(value)
        if value.ndim == 1 and value.size and self.hides():
            return tf.stack([self.fed(n) if self.hides() else n for n in value])
        return tf.constant(value)

    def indices(self, *dims):
        return self(*dims, dtype=np.int32)

    def pick(self, *choices):
        return self.random.choice(choices)

    def dims(self, rank, least=1):
        return [self.random.randint(least, 5) for _ in range(rank)]


def elementwise(x):
    for a, b in [((2, 1, 3), (4, 1)), ((), (3,)), ((1,), (0,)), ((2, 3), (2, 3)), ((1, 1), (1,))]:
        x.pick(tf.add, tf.multiply, tf.less, tf.equal, tf.math.squared_difference)(x(*a), x(*b))
        tf.where(x(*a, dtype=bool), x(*b), x(*a))
        tf.cast(tf.math.erf(x(*a)), tf.int32)
    for other in [(3,), (2,)]:
        ops.Equal(x=x(2, 3), y=x(*other), incompatible_shape_error=False)
    ops.Select(condition=x(2, dtype=bool), x=x(2, 3), y=x(2, 3))
    ops.ClipByValue(t=x(2, 3), clip_value_min=x(), clip_value_max=x())
    ops.ReluGrad(gradients=x(2, 3), features=x(2, 3))
    tf.add_n([x(2, 3), x(2, 3), x(2, 3)])


def rearranging(x):
    for target in [[6, -1], [-1], [2, 3, 4], [1, -1, 2, 2]]:
        ops.Reshape(tensor=x(4, 6), shape=x.ints(target))
    ops.Reshape(tensor=x(0, 6), shape=x.ints([-1, 3]))
    ops.Reshape(tensor=x(0, 6), shape=x.ints([0, -1]))
    ops.Reshape(tensor=x(1, 1), shape=x.ints([]))
    for axis in range(-3, 3):
        ops.ExpandDims(input=x(2, 3), axis=x.ints(axis))
        ops.Pack(values=[x(2, 3), x(2, 3)], axis=axis)
        ops.Unpack(value=x(2, 2, 2), num=2, axis=axis)
        ops.Split(axis=x.ints(axis), value=x(2, 4, 6), num_split=2)
        ops.SplitV(value=x(4, 5, 6), size_splits=x.ints([1, -1, 2]), axis=x.ints(axis), num_split=3)
        other = [2, 3, 4]
        other[axis] = 5
        ops.ConcatV2(values=[x(2, 3, 4), x(*other)], axis=x.ints(axis))
        ops.OneHot(
            indices=x.indices(2, 3), depth=x.ints(4), on_value=1, off_value=0, axis=axis % 4 - 1
        )
    for axes in [[], [0], [-2], [0, 2]]:
        ops.Squeeze(input=x(1, 3, 1, 2), axis=axes)
    ops.Transpose(x=x(2, 3, 4), perm=x.ints([2, 0, 1]))
    ops.Tile(input=x(2, 3), multiples=x.ints([2, 0]))
    ops.BroadcastTo(input=x(1, 3), shape=x.ints([4, 2, 3]))
    ops.Pad(input=x(2, 3), paddings=x.ints([[1, 0], [2, 3]]))
    ops.MirrorPad(input=x(2, 3), paddings=x.ints([[1, 0], [2, 1]]), mode="REFLECT")
    ops.ReverseV2(tensor=x(2, 3), axis=x.ints([1]))
    ops.Cumsum(x=x(2, 3), axis=x.ints(-1))
    ops.IRFFT(input=ops.RFFT(input=x(2, 9), fft_length=x.ints([6])), fft_length=x.ints([7]))


def making(x):
    ops.Fill(dims=x.ints([2, 0, 3]), value=1.0)
    ops.RandomUniform(shape=x.ints([2, 3]), dtype=tf.float32)
    tf.random.stateless_normal(x.ints([2, 3]), seed=[1, 2])
    for bounds in [(0, 7, 2), (5, -3, -3), (2, 2, 1)]:
        ops.Range(**dict(zip(["start", "limit", "delta"], map(x.ints, bounds), strict=True)))
        tf.range(*map(float, bounds))
    ops.LinSpace(start=0.0, stop=1.0, num=x.ints(5))
    ops.Multinomial(logits=x(2, 3), num_samples=x.ints(4))


def indexing(x):
    ops.Slice(input=x(4, 5, 6), begin=x.ints([1, 2, 0]), size=x.ints([2, -1, 0]))
    for axis, batch in [(0, 0), (-1, 0), (1, 1), (-1, 1), (2, 2), (2, -1)]:
        ops.GatherV2(
            params=x(2, 3, 4), indices=x.indices(2, 3, 5), axis=x.ints(axis), batch_dims=batch
        )
    ops.GatherV2(params=x(2, 3), indices=x.indices(), axis=x.ints(1))
    ops.GatherNd(params=x(2, 3, 4), indices=x.indices(5, x.pick(1, 2, 3)))
    ops.ScatterNd(indices=x.indices(5, 1), updates=x(5, 3), shape=x.ints([2, 3]))
    ops.TopKV2(input=x(2, 5), k=x.ints(3))
    ops.Where(condition=x(2, 3, dtype=bool))
    ops.Unique(x=x(4))
    ops.UnsortedSegmentSum(data=x(2, 3, 4), segment_ids=x.indices(2, 3), num_segments=x.ints(5))
    ops.SegmentSum(data=x(2, 3), segment_ids=x.indices(2))


def strided_slices(x):
    for _ in range(60):
        dims = x.dims(x.random.randint(1, 4), least=2)
        kinds = [x.pick("range", "range", "index") for _ in range(x.random.randint(1, len(dims)))]
        for extra in ["new", "new", "ellipsis"]:
            if x.pick(True, False):
                kinds.insert(x.random.randint(0, len(kinds)), extra)

        def mask(*wanted, kinds=kinds):
            return sum(2**i for i, kind in enumerate(kinds) if kind in wanted)

        def bounds(kinds=kinds):
            return x.ints([x.random.randint(*(-2, 1) if k == "index" else (-7, 7)) for k in kinds])

        ops.StridedSlice(
            input=x(*dims),
            begin=bounds(),
            end=bounds(),
            strides=x.ints([x.pick(1, 1, 2, -1, -3) if k == "range" else 1 for k in kinds]),
            begin_mask=x.random.getrandbits(8) & ~mask("index"),
            end_mask=x.random.getrandbits(8),
            ellipsis_mask=mask("ellipsis"),
            new_axis_mask=mask("new", x.pick("ellipsis", None)),
            shrink_axis_mask=mask("index", x.pick("new", None)),
        )


def reductions(x):
    for axes in [0, -1, [], [1], [0, -1], [2, 1, 0]]:
        for keep in (False, True):
            ops.Mean(input=x(2, 1, 4), axis=x.ints(axes), keep_dims=keep)
    tf.reduce_sum(x(2, 3))
    ops.ArgMax(input=x(2, 3, 4), dimension=x.ints(-2))


def products(x):
    for a, b in [(False, False), (True, False), (False, True), (True, True)]:
        left, right = [3, 2] if a else [2, 3], [4, 3] if b else [3, 4]
        ops.MatMul(a=x(*left), b=x(*right), transpose_a=a, transpose_b=b)
        ops.BatchMatMulV2(x=x(5, 1, *left), y=x(6, *right), adj_x=a, adj_y=b)
    for equation, *shapes in [
        ("abc,cde->abde", (2, 3, 4), (4, 5, 6)),
        ("...ij,...jk->...ik", (5, 1, 2, 3), (6, 3, 4)),
        ("a...b,b->...a", (2, 5, 6, 3), (3,)),
        ("i...,...i->i...", (2,), (4, 2)),
        ("ii->i", (3, 3)),
        ("ij->", (2, 3)),
        (",a->a", (), (3,)),
    ]:
        ops.Einsum(inputs=[x(*dims) for dims in shapes], equation=equation)


def windows(x, layout="NHWC"):
    def laid(batch, sizes, channels):
        return [batch, channels, *sizes] if layout == "NCHW" else [batch, *sizes, channels]

    for padding in ["SAME", "VALID", "EXPLICIT"] * 3:
        image, kernel = laid(2, x.dims(2, least=5), 4), x.dims(2)
        image[2] += 6
        stride, rates = x.pick(1, 2, 3), [1, 1]
        margins = np.ravel(laid([0, 0], [[0, kernel[0] - 1], [kernel[1] // 2, 0]], [0, 0])).tolist()
        common = {"strides": laid(1, [stride] * 2, 1), "padding": padding, "data_format": layout}
        padded = common | {"explicit_paddings": margins if padding == "EXPLICIT" else []}
        ops.MaxPool(input=x(*image), ksize=laid(1, kernel, 1), **padded)
        ops.DepthwiseConv2dNative(input=x(*image), filter=x(*kernel, 4, 2), **padded)
        if padding != "EXPLICIT":
            ops.AvgPool(value=x(*image), ksize=laid(1, kernel, 1), **common)
        if stride == 1 and max(kernel) < 4:
            rates = [2, 2]
        padded["dilations"] = laid(1, rates, 1)
        ops.Conv2D(input=x(*image), filter=x(*kernel, 4, 6), **padded)
    window = {"strides": laid(1, [2, 2], 1), "padding": "SAME", "data_format": layout}
    for sizes in [laid(2, [5, 6], 3), [5, 6]]:
        result = x(*laid(2, [3, 3], 4))
        ops.Conv2DBackpropInput(
            input_sizes=x.ints(sizes), filter=x(3, 3, 3, 4), out_backprop=result, **window
        )
    image = laid(2, [4, 6], 8)
    ops.BiasAddGrad(
        out_backprop=ops.BiasAdd(value=x(*image), bias=x(8), data_format=layout), data_format=layout
    )
    ops.DepthToSpace(input=x(*image), block_size=2, data_format=layout)
    ops.SpaceToDepth(input=x(*image), block_size=2, data_format=layout)
    for training in (False, True):
        vectors = {name: x(8) for name in ["scale", "offset", "mean", "variance"]}
        ops.FusedBatchNormV3(x=x(*image), **vectors, is_training=training, data_format=layout)


def other_layers(x):
    for padding in ["SAME", "VALID"]:
        cube = {"strides": [1, 2, 1, 3, 1], "padding": padding}
        ops.Conv3D(input=x(2, 5, 6, 7, 3), filter=x(2, 3, 2, 3, 4), **cube)
        ops.MaxPool3D(input=x(2, 5, 6, 7, 3), ksize=[1, 2, 3, 2, 1], **cube)
        plane = {"strides": [1, 2, 1, 1], "padding": padding}
        ops.MaxPoolWithArgmax(input=x(2, 5, 6, 3), ksize=[1, 2, 3, 1], **plane)
        ops.ExtractImagePatches(
            images=x(2, 7, 6, 3), ksizes=[1, 2, 3, 1], rates=[1, 2, 2, 1], **plane
        )
        ops.Dilation2D(input=x(2, 7, 6, 3), filter=x(2, 3, 3), rates=[1, 2, 2, 1], **plane)
        window = x.ints([1, 2, 2, 1])
        ops.MaxPoolV2(input=x(2, 5, 6, 3), ksize=window, strides=window, padding=padding)
    ops.Conv2D(input=x(2, 5, 5, 4), filter=x(2, 2, 2, 6), strides=[1] * 4, padding="VALID")
    blocks, margins = [2, 3], x.ints([[1, 0], [0, 2]])
    batched = ops.SpaceToBatchND(input=x(2, 5, 4, 3), block_shape=blocks, paddings=margins)
    ops.BatchToSpaceND(input=batched, block_shape=blocks, crops=margins)
    ops.ResizeBilinear(images=x(2, 3, 4, 5), size=x.ints([6, 7]))
    ops.CropAndResize(
        image=x(2, 3, 4, 5), boxes=x(6, 4), box_ind=x.indices(6), crop_size=x.ints([2, 7])
    )
    ops.SoftmaxCrossEntropyWithLogits(features=x(2, 3), labels=x(1, 3))
    ops.SparseSoftmaxCrossEntropyWithLogits(features=x(2, 3), labels=x.indices(2))


def shape_arithmetic(x):
    data = x(2, 3, 4)
    dims = tf.shape(data)
    a, b, c = tf.unstack(dims, num=3)
    for target in [
        [dims[0], dims[1] * dims[2]],
        [tf.reduce_prod(tf.gather(dims, [0, 2])), -1],
        tf.concat([dims[:1], [1], dims[2:0:-1]], 0),
        tf.cast(tf.shape(data, tf.int64)[-2:] * [2, 1], tf.int32),
        [tf.size(data) // c, tf.maximum(a, b) + 1 - a % 2],
        tf.concat(tf.split(tf.tile([1], [2]), 2) + tf.shape_n([data, x()]), 0),
        tf.concat([tf.slice(dims, [1], [-1]), tf.fill([2], 1), tf.reshape(a, [1])], 0),
    ]:
        tf.reshape(data, target)
    tf.transpose(data, tf.range(tf.rank(data) - 1, -1, -1))
    tf.zeros(tf.broadcast_dynamic_shape(dims, tf.shape(x(5, 1, 1, 1))))
    tf.pad(data, [[0, a], [b, 0], [0, 0]])
    tf.tensordot(data, x(4, 5), 1)


def build(family, seed, secrecy, **options):
    with tf.Graph().as_default() as graph:
        operands = Operands(seed, secrecy)
        family(operands, **options)
    return graph, operands.feeds


FAMILIES = [
    *(elementwise, rearranging, making, indexing, strided_slices),
    *(reductions, products, windows, other_layers, shape_arithmetic),
]


@pytest.mark.parametrize("secrecy", [0, 0.25])
@pytest.mark.parametrize("family", FAMILIES)
def test_shapes_are_right(family, secrecy):
    for seed in range(SEEDS):
        graph, feeds = build(family, f"{seed} {secrecy}", secrecy)
        tensors = tensors_of(graph)
        real = real_shapes(graph, tensors, feeds)
        found = compare(tensors, inferred_shapes(graph.as_graph_def()), real)
        assert found.wrong == []
        if not secrecy:
            assert found.vaguer == []


@pytest.mark.parametrize("secrecy", [0, 0.4])
def test_channels_first_agrees_with_tensorflow(secrecy):
    """Most of these have no kernel for a CPU."""
    graph, _ = build(windows, 0, secrecy, layout="NCHW")
    found = compare(tensors_of(graph), inferred_shapes(graph.as_graph_def()), {})
    assert found.wrong == []
    assert secrecy or found.vaguer == []
