"""More kinds of what faults/ holds, on graphs that TensorFlow builds."""

from collections import Counter

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.python.framework.function import Defun

from tests.conformance.tf.harness import save
from tests.conformance.tf.oracle.control import ancestors, open_session, read_graph
from tests.support import regraft

v1 = tf.compat.v1
v1.disable_control_flow_v2()

INLINE = "match _(*xs) as n where has_function(op(n)) rewrite inline(op(n), xs)"
FEEDS = {"x:0": [1.0, -2.0]}


def run(graph, fetches):
    with tf.Graph().as_default(), open_session() as session:
        tf.graph_util.import_graph_def(graph, name="")
        return [session.run(fetch, FEEDS) for fetch in fetches]


@pytest.fixture
def rewrite(tmp_path):
    """Checks that the fetches, run in turn, keep their values. Gives the new graph."""

    def apply(rule, graph, fetches=("y:0",)):
        source, result = save(graph, tmp_path / "in.pb"), tmp_path / "out.pb"
        keep = [word for fetch in fetches for word in ("--keep", fetch)]
        regraft("apply", "-e", rule, *keep, source, "-o", result)
        for want, got in zip(run(graph, fetches), run(read_graph(result), fetches), strict=True):
            np.testing.assert_equal(got, want)
        return read_graph(result)

    return apply


def build(body):
    with tf.Graph().as_default() as graph:
        tf.identity(body(v1.placeholder(tf.float32, [2], name="x")), name="y")
    return graph.as_graph_def()


def ops(graph):
    return Counter(node.op for node in graph.node)


def test_no_identity_is_added_where_the_value_is_in_the_loop_anyway(rewrite):
    graph = build(lambda x: v1.while_loop(lambda v: v[0] < 9, lambda v: (v + 2.0) * 1.0, [x]))
    after = rewrite("match Mul(x, 1.0) rewrite x", graph)
    assert ops(after)["Mul"] == 0
    assert ops(after)["Identity"] == ops(graph)["Identity"]


def test_a_check_deep_in_a_dropped_operand_still_runs(rewrite):
    def body(x):
        with tf.control_dependencies([tf.raw_ops.Assert(condition=x[0] > 0, data=[x], name="a")]):
            checked = tf.identity(x)
        return tf.raw_ops.ZerosLike(x=tf.tanh(tf.sin(checked)))

    after = rewrite("match ZerosLike(_) rewrite constant([0, 0], f32)", build(body))
    assert "a" in ancestors(after, ["y"])
    assert ops(after)["Tanh"] == ops(after)["Sin"] == 0


@pytest.mark.parametrize("shield", [lambda t: tf.negative(-t), lambda t: tf.raw_ops.DeepCopy(x=t)])
def test_a_write_in_place_does_not_reach_another_value(rewrite, shield):
    def body(x):
        kept = tf.sin(x)
        view = tf.reshape(shield(kept), [2, 1])
        return tf.raw_ops.InplaceAdd(x=view, i=[0], v=[[100.0]])[:, 0] - kept

    after = rewrite("match Neg(Neg(x)) | DeepCopy(x) rewrite x", build(body))
    assert ops(after)["Neg"] == 0


def test_a_reference_is_still_read_where_it_was(rewrite):
    def body(x):
        variable = tf.raw_ops.VariableV2(shape=[2], dtype=tf.float32)
        tf.raw_ops.Assign(ref=variable, value=[3.0, 4.0], name="init")
        return tf.negative(-variable) + x

    after = rewrite("match Neg(Neg(x)) rewrite x", build(body), ["init:0", "y:0"])
    (add,) = [node for node in after.node if node.op == "AddV2"]
    assert ops(after)["Neg"] == 0
    assert "VariableV2" not in add.input


def test_a_function_with_a_loop_is_inlined_twice(rewrite):
    function = build(lambda x: v1.while_loop(lambda v: v[0] < 9, lambda v: v + 2.0, [x]))

    def body(x):
        @Defun(tf.float32)
        def loop(a):
            return tf.graph_util.import_graph_def(function, {"x:0": a}, ["y:0"])[0]

        return loop(x) + loop(x * 0.5)

    after = rewrite(INLINE, build(body))
    frames = {node.attr["frame_name"].s for node in after.node if node.op == "Enter"}
    assert len(frames) == 2


GENERIC = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "y" op: "Negated" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
library { function {
  signature { name: "Negated" input_arg { name: "a" type_attr: "T" }
              output_arg { name: "b" type_attr: "T" } attr { name: "T" type: "type" } }
  node_def { name: "n" op: "Neg" input: "a" attr { key: "T" value { placeholder: "T" } } }
  ret { key: "b" value: "n:y:0" } } }
versions { producer: 2129 }
"""


def test_an_inlined_node_gets_the_attributes_of_the_call(tmp_path):
    source = save(text_format.Parse(GENERIC, GraphDef()), tmp_path / "in.pb")
    regraft("apply", "-e", INLINE, source, "-o", tmp_path / "out.pb")
    after = read_graph(tmp_path / "out.pb")
    # Python cannot import a function whose types are attributes.
    after.ClearField("library")
    np.testing.assert_equal(run(after, ["y:0"]), [[-1.0, 2.0]])


def test_a_saved_constant_stays_a_constant(tmp_path):
    module = tf.Module()
    module.gain = tf.constant([0.5, 2.0])
    module.serve = tf.function(lambda x: x * module.gain, [tf.TensorSpec([2])])
    tf.saved_model.save(module, str(tmp_path / "in"))
    rule = "match Const(dtype=f32) rewrite Cast(constant([0.5, 2.0], f16), DstT=f32)"
    regraft("apply", "-e", rule, tmp_path / "in", "-o", tmp_path / "out")
    assert list(tf.saved_model.load(str(tmp_path / "out")).serve([1.0, 1.0])) == [0.5, 2.0]


def control_edges(graph):
    return sum(name.startswith("^") for node in graph.node for name in node.input)


def test_a_value_of_the_same_branch_needs_no_edge(rewrite):
    def body(x):
        other = x + 1.0
        return v1.cond(x[0] > 0, lambda: tf.unstack(tf.stack([x, other]))[0], lambda: other)

    graph = build(body)
    after = rewrite("match Unpack(Pack(a, b)) rewrite [a, b]", graph)
    assert ops(after)["Pack"] == 0
    assert control_edges(after) == control_edges(graph)


@pytest.mark.parametrize("has_effects", [False, True])
def test_a_wide_call_is_inlined_with_few_edges(rewrite, has_effects):
    width = 40

    @Defun(*[tf.float32] * width)
    def wide(*xs):
        return [tf.debugging.check_numerics(x, "") if has_effects else -x for x in xs]

    graph = build(
        lambda x: tf.add_n(wide(*[tf.debugging.check_numerics(x, "") for _ in range(width)]))
    )
    after = rewrite(INLINE, graph)
    assert ops(after)[wide.name] == 0
    assert control_edges(after) <= 6 * width
    assert sum("CheckNumerics" in name for name in ancestors(after, ["y"])) >= width


@pytest.mark.parametrize("results", [0, 1, 2])
def test_a_call_that_is_inlined_with_replace_acts_once(tmp_path, results):
    class Counting(tf.Module):
        def __init__(self):
            self.count = tf.Variable(0.0)

        @tf.function
        def bump(self, x):
            self.count.assign_add(1.0)
            return [x + i for i in range(results)]

        @tf.function(input_signature=[tf.TensorSpec([])])
        def twice(self, x):
            return sum(self.bump(x) + self.bump(x)) + self.count

    tf.saved_model.save(Counting(), str(tmp_path / "in"))
    rule = """match StatefulPartitionedCall(*xs, f=f) as n
              let new = inline(f, xs)
              for i, old in enumerate(outputs(n)) { replace old with new[i] }"""
    regraft("apply", "-e", rule, tmp_path / "in", "-o", tmp_path / "out")
    before, after = (tf.saved_model.load(str(tmp_path / name)) for name in ("in", "out"))
    assert after.twice(0.5) == before.twice(0.5)
    assert after.count.numpy() == 2


def with_reference(body):
    def whole(x):
        variable = v1.Variable([1.0, 2.0], use_resource=False, name="v")
        return body(variable, x)

    return build(whole)


@pytest.mark.parametrize("late", [False, True])
def test_what_is_computed_from_a_reference_does_not_change_with_it(rewrite, late):
    def body(variable, x):
        negated = -variable
        old = None if late else -negated
        update = v1.assign_add(variable, (negated if late else old) * x)
        with tf.control_dependencies([update]):
            return (-negated if late else old) + x

    rewrite("match Neg(Neg(x)) rewrite x", with_reference(body), ["v/Assign", "y:0"])


def test_a_reference_that_is_only_initialized_is_not_copied(rewrite):
    graph = with_reference(lambda variable, x: variable * 1.0 + x)
    after = rewrite("match Mul(x, 1.0) rewrite x", graph, ["v/Assign", "y:0"])
    assert ops(after)["Mul"] == ops(after)["DeepCopy"] == 0
