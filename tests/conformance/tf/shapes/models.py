"""The shapes that are inferred in whole models, through calls, branches, loops and variables."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers
from tensorflow.python.framework import function
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from tests.conformance.tf.shapes.comparison import compare, inferred_shapes, real_shapes, tensors_of

v1 = tf.compat.v1


def chain(x, *steps):
    for step in steps:
        x = step(x)
    return x


def convnet(image):
    x = chain(
        image,
        layers.Rescaling(0.5),
        layers.ZeroPadding2D(((1, 2), (0, 1))),
        layers.Conv2D(4, 3, strides=2, activation="relu"),
        layers.BatchNormalization(),
        layers.Conv2D(4, 2, dilation_rate=2, padding="same", groups=2),
        layers.PReLU(),
    )
    y = chain(x, layers.DepthwiseConv2D(3, dilation_rate=2, padding="same"), layers.ReLU(6.0))
    x = chain(
        layers.Concatenate()([x, layers.Add()([x, y])]),
        layers.SeparableConv2D(4, 2),
        layers.MaxPooling2D(),
        layers.UpSampling2D(),
        layers.UpSampling2D(interpolation="bilinear"),
        layers.Conv2DTranspose(4, 3, strides=2),
        layers.Cropping2D(((1, 2), (3, 0))),
        layers.GroupNormalization(2),
        layers.AveragePooling2D(3, padding="same"),
    )
    heads = [layers.Flatten()(x), layers.GlobalAveragePooling2D()(x)]
    return chain(heads, layers.Concatenate(), layers.Dense(3, activation="softmax"))


def transformer(tokens):
    x = layers.Embedding(10, 8)(tokens)
    attended = layers.MultiHeadAttention(2, 4)(x, x, use_causal_mask=True)
    x = layers.LayerNormalization()(x + attended)
    x = x + layers.GroupQueryAttention(4, 4, 2)(x, x)
    y = chain(x, layers.Dense(16, activation="gelu"), layers.Dropout(0.1), layers.Dense(8))
    x = layers.Attention()([x, layers.LayerNormalization()(x + y)])
    return chain(x, layers.GlobalAveragePooling1D(), layers.Dense(2))


def sequences(signal):
    return chain(
        signal,
        layers.Conv1D(4, 3, padding="causal", dilation_rate=2),
        layers.MaxPooling1D(),
        layers.UpSampling1D(),
        layers.Permute((2, 1)),
        layers.LSTM(3, return_sequences=True),
        layers.Bidirectional(layers.GRU(2)),
        layers.RepeatVector(4),
        layers.Reshape((2, 2, 2, -1)),
        layers.Conv3D(2, 2, padding="same"),
        layers.UnitNormalization(),
    )


MODELS = {
    "convnet": (convnet, (12, 14, 3), "float32"),
    "transformer": (transformer, (6,), "int32"),
    "sequences": (sequences, (8, 3), "float32"),
}


def share(shapes, is_known):
    return sum(map(is_known, shapes)) / len(shapes)


@pytest.mark.parametrize("batch", [2, None])
@pytest.mark.parametrize("name", MODELS)
def test_a_frozen_keras_model(name, batch):
    body, dims, dtype = MODELS[name]
    start = keras.Input(dims, dtype=dtype)
    model = keras.Model(start, body(start))
    traced = tf.function(lambda x: model(x), autograph=False).get_concrete_function(
        tf.TensorSpec([batch, *dims], dtype)
    )
    frozen = convert_variables_to_constants_v2(traced, lower_control_flow=False)
    graph_def = frozen.graph.as_graph_def()
    for node in [*graph_def.node, *(n for f in graph_def.library.function for n in f.node_def)]:
        node.attr.pop("_output_shapes", None)
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")

    ours, tensors = inferred_shapes(graph_def), tensors_of(graph)
    real = real_shapes(graph, tensors, {"x:0": np.zeros([2, *dims], dtype)})
    found = compare(tensors, ours, real)
    assert found.wrong == []
    assert found.vaguer == []
    shapes = [ours[tensor.name] for tensor in tensors]
    assert share(shapes, lambda shape: shape.rank is not None) == 1
    assert not batch or share(shapes, tf.TensorShape.is_fully_defined) == 1


def shapes_at(build, fed=(2, 3)):
    """The inferred shapes of the tensors that `build` makes of f32[2, 3], checked by a run."""
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [2, 3])
        results = [tf.identity(result) for result in tf.nest.flatten(build(x))]
    ours = inferred_shapes(graph.as_graph_def())
    for name, actual in real_shapes(graph, results, {x: np.ones(fed)}).items():
        assert ours[name].is_compatible_with(actual), name
    return [ours[t.name].as_list() if ours[t.name].rank is not None else None for t in results]


def traced(body, *shapes):
    specs = [tf.TensorSpec(shape) for shape in shapes]
    return tf.function(body, input_signature=specs, autograph=False)


def doubled(x):
    return tf.concat([x, x], 0)


def test_each_call_has_the_shapes_of_its_own_arguments():
    inner = traced(doubled, None)
    outer = traced(lambda x: inner(inner(x)), [None, None])
    by_name = function.Defun(tf.float32)(doubled)
    found = shapes_at(lambda x: [outer(x), outer(tf.transpose(x)), inner(x[0]), by_name(x)])
    assert found == [[8, 3], [12, 2], [6], [4, 3]]


@pytest.fixture(params=["functional", "switch and merge"])
def has_functions(request):
    if request.param != "functional":
        v1.disable_control_flow_v2()
    yield request.param == "functional"
    v1.enable_control_flow_v2()


@pytest.mark.usefixtures("has_functions")
def test_branches_give_what_they_have_in_common():
    def build(x):
        return tf.cond(x[0, 0] > 0, lambda: [x, x, x], lambda: [-x, doubled(x), x[0]])

    assert shapes_at(build) == [[2, 3], [None, 3], None]


def test_a_loop_whose_state_grows(has_functions):
    def build(x):
        invariants = [tf.TensorShape(dims) for dims in ([], [None, 3], [None, None], None, None)]
        return tf.while_loop(
            lambda i, *_: i < 3,
            lambda i, a, _, c, d: [i + 1, doubled(a), a, c[None], d],
            [0, x, x, x, x],
            invariants,
        )

    changing = [[], [None, 3], [None, 3], None] if has_functions else [None] * 4
    assert shapes_at(build) == [*changing, [2, 3]]


def test_a_loop_that_states_no_shapes():
    """TensorFlow's own inference takes its state to keep the shapes that it starts with."""

    def build(x):
        test = traced(lambda a, _: tf.size(a) < 20, None, None).get_concrete_function()
        body = traced(lambda a, b: [doubled(a), -b], None, None).get_concrete_function()
        return tf.raw_ops.While(input=[x, x], cond=test, body=body)

    assert shapes_at(build) == [[None, 3], [2, 3]]


def test_a_default_says_nothing_of_what_is_fed():
    def build(x):
        target = v1.placeholder_with_default([1, 6], [2])
        return [v1.placeholder_with_default(x, [None, 3]), tf.reshape(x, target)]

    assert shapes_at(build) == [[None, 3], [None, None]]


def test_sizes_that_wrap_around_are_unknown():
    def build(x):
        wide = tf.size(x, tf.int64) * 2**31 + 1
        narrow = tf.cast(tf.size(x) * 43, tf.uint8)
        return [tf.zeros([tf.cast(n, tf.int32)]) for n in (wide, narrow)]

    assert shapes_at(build) == [[None], [None]]


def test_variables():
    def build(x):
        handle = tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[None, 3], shared_name="v")
        fixed, loose = (tf.raw_ops.VariableV2(shape=[2, 3], dtype=tf.float32) for _ in range(2))
        writes = [
            tf.raw_ops.AssignVariableOp(resource=handle, value=x),
            v1.assign(fixed, x),
            v1.assign(loose, x[0], validate_shape=False),
        ]
        with tf.control_dependencies(writes):
            read = tf.raw_ops.ReadVariableOp(resource=tf.identity(handle), dtype=tf.float32)
            rows = tf.raw_ops.ResourceGather(resource=handle, indices=[0] * 4, dtype=tf.float32)
            return [read, rows, tf.identity(fixed), tf.identity(loose)]

    assert shapes_at(build) == [[None, 3], [4, 3], [2, 3], None]


@pytest.mark.parametrize("add_shapes", [False, True])
def test_a_variable_that_is_resized_through_another_reference(add_shapes):
    """TensorFlow's own inference, and so `_output_shapes`, keep the shape that it starts with."""
    with tf.Graph().as_default() as graph:
        variable = tf.raw_ops.VariableV2(shape=[2], dtype=tf.float32)
        write = v1.assign(v1.assign(variable, [1.0, 2.0]), [1.0, 2.0, 3.0], validate_shape=False)
        with tf.control_dependencies([write]):
            y = tf.negative(variable)
    assert real_shapes(graph, [y], {}) == {y.name: (3,)}
    assert inferred_shapes(graph.as_graph_def(add_shapes=add_shapes))[y.name].rank is None
