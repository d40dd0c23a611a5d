"""TensorFlow inlines the functions of an If, a While or a call, and runs only what is needed.

So a check upstream of an operand runs only if the result that is fetched depends on that operand.
"""

import pytest
import tensorflow as tf
from tensorflow.python.ops import cond_v2, while_v2

from tests.conformance.tf.harness import save
from tests.conformance.tf.oracle.control import all_nodes, read_graph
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
    """With TensorFlow's default options, under which plain calls are inlined too."""
    config = v1.ConfigProto(use_per_session_threads=True)
    with tf.Graph().as_default(), v1.Session(config=config) as session:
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


def two(p, q):
    return tf.identity(p), tf.identity(q)


def after(node, value):
    with tf.control_dependencies([node]):
        return tf.exp(value)


def times_one_after_a_checking_branch(x, _):
    def body():
        check = tf.raw_ops.Assert(condition=x[0] > 0, data=[x])
        v1.get_default_graph().control_outputs.append(check)
        return tf.sin(x)

    result = branch(x, body).op.inputs[0]
    with tf.control_dependencies([result.op]):
        one = tf.constant(1.0)
    return result * one


def outputs_of_a_branch(x, checked):
    return branch(x, lambda: two(checked * 1, x))[0].op.inputs[0]


FIRST = "graph(p: a, q: b) { Identity(p) }"
EDITS = {
    "a control edge beside a read": (
        times_one_after_a_checking_branch,
        "match Mul(x, 1.0) rewrite x",
    ),
    "a new call": (
        cancelled,
        f"match Sub(AddV2(a, b), b) rewrite PartitionedCall(a, b, f={FIRST}, Tout=[f32])",
    ),
    "a new call of a new operand": (
        cancelled,
        f"match Sub(AddV2(a, b), b) rewrite PartitionedCall(a, Neg(b), f={FIRST}, Tout=[f32])",
    ),
    "another function": (
        lambda x, checked: tf.function(cancelled, autograph=False)(x, checked),
        f"match PartitionedCall(a, b) as n where not n._done set n.f = {FIRST} set n._done = True",
    ),
    "a new call that is awaited": (
        lambda x, checked: after(tf.square(checked), x),
        """match Square(a) where not in_function(a)
           rewrite PartitionedCall(a, f=graph(p: a) { Mul(p, p) }, Tout=[f32])""",
    ),
    "an outline that is awaited": (
        lambda x, checked: after(tf.square(checked), x),
        """match Square(_) as n where not in_function(n)
           let g, xs, ys = outline([n])
           do PartitionedCall(*xs, f=g, Tout=[dtype(y) for y in ys])""",
    ),
    "one output for another": (
        outputs_of_a_branch,
        "match StatelessIf(*_) as c where len(uses(c[0])) > 1 replace c[0] with c[1]",
    ),
    "one output for what is made of another": (
        outputs_of_a_branch,
        "match StatelessIf(*_) as c where len(uses(c[0])) > 1 replace c[0] with Snapshot(c[1])",
    ),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_of_a_call_keeps_a_check(edit, tmp_path):
    body, rule = EDITS[edit]
    graph = build(body)
    source, result = save(graph, tmp_path / "in.pb"), tmp_path / "out.pb"
    assert "no rule applied" not in regraft("apply", "-e", rule, source, "-o", result).stderr
    assert runs_the_check(graph)
    assert runs_the_check(read_graph(result))


def test_the_graph_of_a_rule_test_is_built_as_written(tmp_path):
    rules = tmp_path / "rules.graft"
    rules.write_text("""dialect tf
        rule awaits { match PartitionedCall(_) as n where control_inputs(n) fail "an edge" }
        test "a call of a value that has an effect" {
          let    noise = RandomUniform(constant([2], i32), dtype=f32)
          given  PartitionedCall(Neg(noise), f=graph(a: f32[2]) { Abs(a) }, Tout=[f32])
          expect unchanged
        }""")
    assert "1 passed" in regraft("test", rules).stdout
