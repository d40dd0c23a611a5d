"""Library functions that rules build or abandon, as TensorFlow loads and runs them."""

import tensorflow as tf

from tests.conformance.tf.harness import assert_same_values, save
from tests.conformance.tf.oracle.execution import Case
from tests.conformance.tf.oracle.graphs import Graph, read_message
from tests.support import regraft

v1 = tf.compat.v1


def apply(rule, proto, folder):
    source, result, rules = save(proto, folder / "in.pb"), folder / "out.pb", folder / "rules.graft"
    rules.write_text(f"dialect tf\nrule r {{ {rule} }}\npass main = once(r)")
    assert "skipped" not in regraft("apply", "--trace", "-r", rules, source, "-o", result).stderr
    before, after = Graph(read_message(source)), Graph(read_message(result))
    runs = Case(feeds=[{}, {}], fetches=["y"])
    assert_same_values(before, {"the result": after.proto}, runs)
    return after


def test_a_loop_is_built_of_new_functions(tmp_path):
    with tf.Graph().as_default() as graph:
        tf.multiply(v1.placeholder(tf.float32, [2], name="x"), 8.0, name="y")
    rule = """
        match Mul(x, 8.0)
        rewrite StatelessWhile(constant(0, i32), x,
          cond=graph(i: i32[], _: x) { Less(i, 3) },
          body=graph(i: i32[], v: x) {
            [AddV2(i, 1), call(graph(a: v) { AddV2(a, a) }, [v])]
          })[1]"""
    assert len(apply(rule, graph.as_graph_def(), tmp_path).functions) == 3


def test_an_outlined_effect_still_happens_before_what_waited_for_it(tmp_path):
    with tf.Graph().as_default() as graph:
        handle = tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[2], shared_name="v")
        value = tf.negative(v1.placeholder(tf.float32, [2], name="x"))
        with tf.control_dependencies([tf.raw_ops.AssignVariableOp(resource=handle, value=value)]):
            tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float32, name="y")
    rule = """
        match AssignVariableOp(_, value) as assign
        let f, xs, _ys = outline([value, assign])
        do StatefulPartitionedCall(*xs, f=f, Tout=[])"""
    after = apply(rule, graph.as_graph_def(), tmp_path)
    assert not after.having(["AssignVariableOp", "Neg"])


def test_a_function_goes_with_its_last_caller_unless_a_gradient_names_it(tmp_path):
    def sine(x):
        return tf.sin(x)

    def cosine(x):
        return tf.cos(x)

    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [2], name="x")
        tf.identity(tf.function(cosine)(tf.function(sine)(x)), name="y")
    proto = graph.as_graph_def()
    [named] = [f.signature.name for f in proto.library.function if "cosine" in f.signature.name]
    proto.library.registered_gradients.add(registered_op_type="Mine", gradient_func=named)
    rule = "match PartitionedCall(*xs, f=f) rewrite inline(f, xs)"
    assert list(apply(rule, proto, tmp_path).functions) == [named]
