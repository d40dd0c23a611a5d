"""--inputs, --outputs, --shape and --rename on a GraphDef."""

import multiprocessing

import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from tests.support import regraft

X = np.array([[1, 2, 3, 4]], np.float32)


@pytest.fixture(scope="module")
def graph_def():
    with tf.Graph().as_default() as graph:
        x = tf.placeholder(tf.float32, [None, 4], "x")
        gain = tf.placeholder(tf.float32, [], "gain")
        double = tf.add(x, x, "double")
        left, right = tf.split(double, 2, axis=1, name="halves")
        with tf.control_dependencies([double]), tf.colocate_with(double):
            gap = tf.subtract(right, left, "gap")
        tf.multiply(gap, gain, "y")
        tf.disable_control_flow_v2()
        tf.while_loop(lambda v: v < 9, lambda v: tf.add(v, v, "grow"), [gain], name="loop")
    return graph.as_graph_def(add_shapes=True)


def apply(graph_def, options, status=0):
    arguments = ["apply", *options.split(), "--format", "pb", "-", "-o", "-"]
    done = regraft(*arguments, input=graph_def.SerializeToString(), text=False, status=status)
    return done.stderr.decode() if status else tf.GraphDef.FromString(done.stdout)


def run_session(graph_def, tensor, feed):
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(graph_def, name="")
        return session.run(tensor, feed).tolist()


def fetch(*arguments):
    """In a child, since the judge of later tests cannot fork a process that has run a session."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(run_session, arguments).get(120)


def test_a_cut_drops_the_colocation_and_keeps_the_control_edge(graph_def):
    result = apply(graph_def, "--inputs double:0 --outputs gap")
    assert {node.name for node in result.node} == {"double", "halves", "halves/split_dim", "gap"}
    assert fetch(result, "gap:0", {"double:0": X}) == [[2, 2]]


def test_one_output_of_several_is_fed(graph_def):
    result = apply(graph_def, "--inputs halves:1 --outputs y --rename halves:1=right")
    assert fetch(result, "y:0", {"x:0": X, "right:0": X[:, :2], "gain:0": 3}) == [[-3, -6]]


def test_each_output_of_a_node_gets_its_own_name(graph_def):
    result = apply(graph_def, "--outputs halves --rename halves:1=right --rename halves:0=left")
    assert fetch(result, "left:0", {"x:0": X}) == [[2, 4]]
    assert fetch(result, "right:0", {"x:0": X}) == [[6, 8]]


def test_a_loop_stays_whole(graph_def):
    assert fetch(apply(graph_def, "--outputs loop/Exit"), "loop/Exit:0", {"gain:0": 3}) == 12


def test_names_swap_and_a_shape_is_set(graph_def):
    result = apply(graph_def, "--rename x=y --rename y=x --shape x=1,4")
    assert fetch(result, "x:0", {"y:0": X, "gain:0": 3}) == [[12, 12]]
    with pytest.raises(ValueError, match="Cannot feed value of shape"):
        fetch(result, "x:0", {"y:0": np.tile(X, (2, 1)), "gain:0": 3})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--outputs gapp", "did you mean 'gap'"),
        ("--inputs halves:2", "no tensor 'halves:2'"),
        ("--inputs loop/grow", "in a loop"),
        ("--dim batch=1", "no named dims"),
        ("--shape x=1,5", "cannot be f32[1, 5]"),
        ("--shape gap=1,2", "no input"),
        ("--rename x=gap", "taken"),
        ("--rename x=a:b", "no valid name"),
    ],
)
def test_a_wrong_edit_is_refused(graph_def, options, message):
    assert message in apply(graph_def, options, status=2)
