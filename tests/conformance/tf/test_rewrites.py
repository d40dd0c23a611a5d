"""Users' own rules on real graphs: the results import, keep their names and keep their values."""

import json

import pytest
import tensorflow as tf
from google.protobuf import text_format

from tests.conformance.tf.harness import CASES, save
from tests.conformance.tf.oracle.execution import Case
from tests.conformance.tf.oracle.graphs import Graph, read_message, wire
from tests.conformance.tf.oracle.judge import judge
from tests.support import regraft

v1 = tf.compat.v1
v1.disable_control_flow_v2()

DROP_IDENTITIES = "match Identity(x) as n where op(x) != 'Switch' rewrite x"
SUBTRACT = "match AddV2(a, b) rewrite Sub(a, Mul(b, -1))"
RENAME = "match _(*_) as n where not is_output(n) and inputs(n) and 'new/' not in name(n)"
RENAME += " set n.@name = 'new/' + name(n)"


def rewrite(rule, source, result, *flags, fetches, feeds=({},)):
    regraft("apply", "-e", rule, *flags, source, "-o", result)
    case = Case(feeds=list(feeds), fetches=fetches, values_only=True)
    assert judge("same", source, result, case) == ""
    return Graph(read_message(result))


@pytest.mark.parametrize("rule", [DROP_IDENTITIES, SUBTRACT, RENAME])
@pytest.mark.parametrize("name", ["function_library", "keras_lstm", "v1_loop_gradient"])
def test_edits_in_functions_and_loops(name, rule, tmp_path):
    folder = CASES / "roundtrip" / name
    source, case = next(folder.glob("input*")), json.loads((folder / "case.json").read_text())
    keep = [word for fetch in case["fetches"] for word in ("--keep", fetch)]
    feeds = case.get("feeds", [{}])
    after = rewrite(rule, source, tmp_path / "out.pb", *keep, fetches=case["fetches"], feeds=feeds)
    assert wire(after.proto) != wire(read_message(source))


def test_a_folded_value_stays_in_its_branch_and_its_loop(tmp_path):
    with tf.Graph().as_default() as graph:
        x, n = v1.placeholder(tf.float32, [], name="x"), v1.placeholder(tf.int32, [], name="n")

        def body(i, total):
            return i + 1, total + v1.cond(i > 0, lambda: total - total, lambda: x)

        tf.identity(v1.while_loop(lambda i, _: i < n, body, (0, x))[1], name="y")
    source = save(graph.as_graph_def(), tmp_path / "in.pb")
    rule, feeds = "match Sub(a, a) rewrite constant(0, f32)", [{"n": 0}, {"n": 3}]
    after = rewrite(rule, source, tmp_path / "out.pb", fetches=["y"], feeds=feeds)
    assert not after.having(["Sub"])


def test_kept_nodes_keep_their_names_and_colocations_follow(tmp_path):
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [2], name="x")
        inner = tf.negative(x, name="inner")
        middle = tf.negative(inner, name="middle")
        with v1.colocate_with(inner):
            tf.tanh(middle, name="y")
    source, result = save(graph.as_graph_def(), tmp_path / "in.pb"), tmp_path / "out.pb"
    rule = "match Neg(Neg(x)) rewrite x"
    assert list(rewrite(rule, source, result, fetches=["y"]).nodes) == ["x", "y"]
    with tf.Graph().as_default():
        tf.graph_util.import_graph_def(read_message(result))
    kept = rewrite(rule, source, result, "--keep", "middle", fetches=["y", "middle"])
    assert kept.op("middle") == "Identity"


def test_a_fetched_node_with_several_outputs_keeps_them_all(tmp_path):
    with tf.Graph().as_default() as graph:
        tf.unstack(v1.placeholder(tf.float32, [2], name="x"), name="y")
    source = save(graph.as_graph_def(), tmp_path / "in.pb")
    rule = "match Unpack(x) rewrite [Gather(x, constant(i, i32)) for i in [0, 1]]"
    after = rewrite(rule, source, tmp_path / "out.pb", fetches=["y:0", "y:1"])
    assert after.op("y") == "IdentityN"


@pytest.mark.parametrize(
    "dtype", ["float16", "bfloat16", "float32", "float64", "int8", "uint16", "int64", "uint64"]
)
def test_short_lists_of_elements_are_expanded(dtype, tmp_path):
    with tf.Graph().as_default() as graph:
        tf.identity(v1.constant([1, 2], dtype, shape=[2, 2]), name="y")
    source = save(graph.as_graph_def(), tmp_path / "in.pb")
    rule = "match Identity(constant(c)) rewrite constant(c, dtype(c))"
    assert rewrite(rule, source, tmp_path / "out.pb", fetches=["y"]).op("y") == "Const"


def test_the_greatest_float_survives_text(tmp_path):
    text = """node { name: "c" op: "Custom" attr { key: "f" value { f: 3.4028235e+38 } }
      attr { key: "t" value {
        tensor { float_val: -3.40282347e+38 double_val: 3.4028235e+38 } } } }"""
    (tmp_path / "in.pbtxt").write_text(text)
    regraft("apply", tmp_path / "in.pbtxt", "-o", tmp_path / "out.pb")
    assert read_message(tmp_path / "out.pb") == text_format.Parse(text, v1.GraphDef())


@pytest.mark.parametrize(
    "text",
    [
        """node { name: "c" op: "Custom" attr { key: "t" value {
          tensor { float_val: [nan, -nan, -0.0] double_val: [nan, -nan, 5e-324] } } } }""",
        # Debug info is proto2, in which a zero differs from an absent field.
        """debug_info { files: "f" frames_by_id { key: 0 value { file_index: 0 func: "" } }
          traces { key: "n" value { file_line_cols { line: 0 } file_line_cols {} } } }""",
        """library { function { signature { name: "f" }
          arg_attr { key: 0 value {} } resource_arg_unique_id { key: 0 value: 0 } } }""",
    ],
    ids=["signs", "presence", "zero_keys"],
)
def test_text_keeps_signs_and_zeros(text, tmp_path):
    (tmp_path / "in.pbtxt").write_text(text)
    for source, result in [("in.pbtxt", "out.pb"), ("out.pb", "out.pbtxt")]:
        regraft("apply", tmp_path / source, "-o", tmp_path / result)
        assert wire(read_message(tmp_path / result)) == wire(read_message(tmp_path / "in.pbtxt"))


def test_dependencies_are_listed():
    source = CASES / "collective-order" / "key_order_cycle" / "input.pbtxt"
    report = json.loads(regraft("analyze", "collective-dependencies", source).stdout)["collectives"]
    assert {c["instance_key"]: c["depends_on"] for c in report} == {1: [], 2: [], 3: [1]}
    assert all(len(c["nodes"]) == 2 for c in report)
