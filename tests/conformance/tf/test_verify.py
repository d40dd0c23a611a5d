from pathlib import Path

import tensorflow as tf
from google.protobuf import text_format
from regraft import verify
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from tests.conformance.verify_pairs import assert_verdict, pairs


def saved_model(source, folder):
    tf.train.Checkpoint().write(str(folder / "variables" / "variables"))
    model = text_format.Parse(source.read_text(), SavedModel())
    (folder / "saved_model.pb").write_bytes(model.SerializeToString())
    return folder


def graph_def(function, shape=(None, 3), dtype=tf.float32):
    with tf.Graph().as_default() as graph:
        tf.identity(function(tf.compat.v1.placeholder(dtype, shape, "x")), "y")
    return graph.as_graph_def()


@pairs(Path(__file__).with_name("verify"), ".pbtxt")
def test_pair(files, case, tmp_path):
    if case.get("saved_model"):
        files = [saved_model(file, tmp_path / file.stem) for file in files]
    assert_verdict(verify(*files), case)


def test_only_a_computed_tensor_is_an_added_output():
    relu = graph_def(tf.nn.relu)
    assert verify(relu, graph_def(lambda x: [tf.constant(1), tf.maximum(x, 0)][1]))
    assert not verify(relu, graph_def(lambda x: [tf.sin(x), tf.nn.relu(x)][1]))


def test_an_unused_output_of_a_used_op_may_go():
    split = graph_def(lambda x: tf.split(x, 3, axis=1)[0])
    assert verify(split, graph_def(lambda x: x[:, :1]))


def test_inputs_of_other_kinds():
    for dtype in (tf.bfloat16, tf.string, tf.complex64, tf.uint8, tf.bool):
        transposed = graph_def(tf.transpose, None, dtype)
        assert verify(transposed, transposed)
        assert not verify(transposed, graph_def(tf.identity, None, dtype))


def test_a_saved_model_starts_each_run_from_its_checkpoint(tmp_path):
    def save(step):
        module = tf.Module()
        module.total = tf.Variable(1.0)
        module.f = tf.function(
            lambda x: x * module.total.assign_add(step), input_signature=[tf.TensorSpec([None])]
        )
        tf.saved_model.save(module, str(tmp_path / str(step)))
        return tmp_path / str(step)

    one, two = save(1.0), save(2.0)
    assert verify(one, one)
    for name in ("serving_default/x", "serving_default_x"):
        (difference,) = verify(one, two, inputs={name: [5]}).outputs
        assert (difference.output, difference.largest) == ("serving_default/output_0", 5)
        assert not difference.ok
