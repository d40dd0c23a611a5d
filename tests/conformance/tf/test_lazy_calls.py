"""TensorFlow puts the functions of an If or a While in their place, and runs only what is needed.

So a check upstream of an operand runs only if the result that is fetched depends on that operand.
"""

import pytest
import tensorflow as tf
from tensorflow.python.ops import cond_v2, while_v2

from tests.conformance.tf.harness import save
from tests.conformance.tf.oracle.control import all_nodes, open_session, read_graph
from tests.support import regraft

v1 = tf.compat.v1
CANCEL = "match Sub(AddV2(a, b), b) rewrite a"


def cancelled(a, b):
    return (a + b) - b


def branch(x, body):
    return cond_v2.cond_v2(x[1] < 9, body, body)


def loop(body, *state):
    step = lambda i, *values: (i + 1, *body(*values))  # noqa: E731
    return while_v2.while_loop(lambda i, *_: i < 2, step, (0, *state))[1:]


BODIES = {
    "in a branch": lambda x, checked: branch(x, lambda: cancelled(x, checked)),
    "in an inner branch": lambda x, checked: branch(
        x, lambda: branch(x, lambda: cancelled(x, tf.sin(checked)))
    ),
    "in a loop": lambda x, checked: loop(lambda a, b: (cancelled(a, b), b), x, checked)[0],
    "another output of an If": lambda x, checked: cancelled(
        *branch(x, lambda: (tf.sin(x), tf.sin(checked)))
    ),
    "an operand that the If passes elsewhere": lambda x, checked: cancelled(
        branch(x, lambda: (tf.sin(x), tf.sin(checked)))[0], checked
    ),
}


def build(body, is_checked=True):
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [2], name="x")
        checks = [tf.raw_ops.Assert(condition=x[0] > 0, data=[x])] if is_checked else []
        with tf.control_dependencies(checks):
            checked = tf.cos(x)
        tf.identity(body(x, checked), name="y")
    return graph.as_graph_def()


def runs_the_check(graph):
    with tf.Graph().as_default(), open_session() as session:
        tf.graph_util.import_graph_def(graph, name="")
        session.run("y:0", {"x:0": [1, 2]})
        try:
            session.run("y:0", {"x:0": [-1, 2]})
        except tf.errors.InvalidArgumentError as error:
            return "assertion failed" in error.message
    return False


def rewritten(graph, folder, *rules):
    regraft("apply", *rules, save(graph, folder / "in.pb"), "-o", folder / "out.pb")
    result = read_graph(folder / "out.pb")
    assert "Sub" not in {node.op for node in all_nodes(result)}
    return result


@pytest.mark.parametrize("place", BODIES)
def test_a_check_before_a_dropped_operand_still_runs(place, tmp_path):
    graph = build(BODIES[place])
    assert runs_the_check(graph)
    assert runs_the_check(rewritten(graph, tmp_path, "-e", CANCEL))


def test_a_check_that_an_earlier_rule_adds_counts_too(tmp_path):
    rules = tmp_path / "rules.graft"
    rules.write_text("""dialect tf
        rule look_inside { match Identity(x) where in_function(x) rewrite Snapshot(x) }
        rule add_check {
          match Cos(x) as n
          let checked = Cos(x)
          order Assert(All(Greater(x, 0.0), constant([0], i32)), x) before checked
          rewrite checked
        }
        rule cancel { match Sub(AddV2(a, b), b) rewrite a }
        pass main = sequence(once(look_inside), once(add_check), cancel)""")
    graph = build(lambda x, y: branch(x, lambda: cancelled(x, tf.identity(y))), is_checked=False)
    assert runs_the_check(rewritten(graph, tmp_path, "-r", rules))


def test_no_edge_is_added_where_no_caller_waits_for_anything(tmp_path):
    result = rewritten(build(BODIES["in a branch"], is_checked=False), tmp_path, "-e", CANCEL)
    assert [name for node in all_nodes(result) for name in node.input if name[0] == "^"] == []
