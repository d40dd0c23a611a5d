"""The installed package, beside TensorFlow."""

import regraft
import tensorflow as tf

UNDO = "dialect tf rule undo { match Neg(Neg(x)) rewrite x }"


def graph_def(*devices):
    with tf.Graph().as_default() as graph:
        value = tf.compat.v1.placeholder(tf.float32, [None, 3], "x")
        for device in devices:
            with tf.device(device):
                value = -value
        tf.sin(value, "y")
    return graph.as_graph_def()


def test_a_graph_def_comes_back_as_one():
    before = graph_def("/cpu:0", "/cpu:0")
    after, report = regraft.apply(UNDO, before)
    assert [node.op for node in after.node] == ["Placeholder", "Sin"]
    assert report.rules == {"undo": 1}
    assert regraft.verify(before, after)
    assert not regraft.verify(before, graph_def("/cpu:0"))


def test_a_kept_node_can_be_fetched():
    before = graph_def("/cpu:0", "/cpu:0")
    after, _ = regraft.apply(UNDO, before, keep=["Neg"])
    assert regraft.verify(before, after, outputs=["Neg", "y"])


def test_a_shipped_rule_set():
    before = graph_def("/cpu:0", "/cpu:1")
    after, _ = regraft.apply("tf/partition", before)
    assert regraft.find("_Send(_)", after)
    assert regraft.verify(before, after)


def test_a_saved_model(tmp_path):
    module = tf.Module()
    module.weight = tf.Variable([1.0, 2.0])
    module.f = tf.function(
        lambda x: tf.negative(-x) * module.weight, input_signature=[tf.TensorSpec([2])]
    )
    tf.saved_model.save(module, str(tmp_path / "in"))
    for rules, is_right in ((UNDO, True), (UNDO.replace("rewrite x", "rewrite Abs(x)"), False)):
        output, _ = regraft.apply(rules, tmp_path / "in", tmp_path / str(is_right))
        assert bool(regraft.verify(tmp_path / "in", output)) == is_right
