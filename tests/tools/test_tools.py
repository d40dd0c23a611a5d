"""find, explain, check, list, show and diff."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.cli.helpers import GRAPHS, HLO, ONNX, TF, hlo_module, refused, write
from tests.support import regraft

BRANCHES = """<ir_version: 8, opset_import: ["" : 17]>
g (bool c, float[4] x) => (float[2] y) {
  a, b = Split<axis = 0>(x)
  y = If(c) <
    then_branch = t () => (float[2] p) { p = Relu(a) },
    else_branch = e () => (float[2] q) { q = Neg(b) }
  >
}
"""

ORDERED = hlo_module(
    "x = f32[2] parameter(0)",
    "a = f32[2] negate(x)",
    "b = f32[2] sqrt(x), control-predecessors={a}",
    "ROOT sum = f32[2] add(a, b)",
)


def found(*arguments, status=0):
    return json.loads(regraft("find", *arguments, "--json", status=status).stdout)


def test_find_gives_bindings_and_a_count():
    text = regraft("find", "AllToAll(x, dimensions=[d])", HLO).stdout
    assert text.startswith("all_to_all.6\n  x = copy  # f32[8, 4]\n  d = 0\n")
    assert text.endswith("\n2 matches\n")


def test_find_json_holds_plain_data():
    assert found("TopKV2(x, constant(k), sorted=s, T=t, @device=d)", TF) == [
        {
            "root": "best",
            "bindings": {"x": "Log", "k": 2, "s": True, "t": "f32", "d": "/device:GPU:0"},
        }
    ]
    (match,) = found("MatMul(_, constant(w))", ONNX, "--where", "shape(w)[0] == 2")
    assert match["bindings"]["w"] == [[0.5, -1.0, 0.25, 2.0], [1.5, 0.75, -0.5, -2.0]]


def test_find_without_a_match():
    assert found("Tanh(_)", ONNX, status=1) == []
    assert regraft("find", "Tanh(_)", ONNX, status=1).stdout.startswith("0 matches\n")
    assert "did you mean 'Tanh'?" in refused("find", "Tanhh(_)", ONNX)


@pytest.mark.parametrize(
    ("graph", "clauses", "underlined", "reason"),
    [
        (ONNX, "match Softmax(x, axis=1)", "1", "axis is -1, not 1"),
        (ONNX, "match Softmax(Relu(x))", "Relu(x)", "HardSwish, not Relu"),
        (ONNX, "match Erf(x) where shape(x)[0] > 1", "shape(x)[0]", "not known"),
        (TF, "match MatMul(a, b, transpose_a=True)", "True", "transpose_a is False, not True"),
        (HLO, "match Sqrt(x) where rank(x) == 3", "rank(x) == 3", "rank(x) is 2"),
        (HLO, "match Sqrt(Add(a, _)) as n replace a with n", None, "cycle"),
        (HLO, "match Tanh(x)", "Tanh(x)", "no node"),
    ],
)
def test_explain_underlines_and_gives_the_reason(graph, clauses, underlined, reason):
    text = regraft("explain", "-e", clauses, graph, status=1).stdout
    assert reason in text
    if underlined:
        line, margin, marks = re.search(r"^(.*)\n([ |]*)(\^~*)$", text, re.M).groups()
        assert line[len(margin) :][: len(marks)].endswith(underlined)


def test_explain_groups_and_puts_the_nearest_first():
    text = regraft("explain", "-e", "match Copy(Copy(x)) where rank(x) == 3", HLO, status=1).stdout
    assert "0 matches, 6 misses" in text
    assert text.index("rank(x) is 2") < text.index("Parameter, not Copy (2 nodes)")


def test_explain_one_rule_at_one_node():
    write(
        "r.graft",
        "dialect onnx rule one { match Erf(x) rewrite x } rule two { match Mul(x, 0.5) rewrite x }",
    )
    options = ("explain", "-r", "r.graft", ONNX, "--rule", "two", "--at")
    text = regraft(*options, "active").stdout
    assert "x = gated" in text and "rule one" not in text
    assert "0 matches, 1 miss" in regraft(*options, "gated", status=1).stdout
    assert "did you mean 'active'?" in refused(*options, "activ")
    assert "did you mean 'two'?" in refused("explain", "-r", "r.graft", ONNX, "--rule", "twoo")


def test_explain_sums_up_the_rules_that_cannot_start():
    rules = ("-r", "onnx/simplify", "-e", "match Erf(x) rewrite x")
    text = regraft("explain", *rules, ONNX, "--at", "erf").stdout
    assert "rule -e: 1 match" in text and "rules have another op at their root" in text
    assert len(text.splitlines()) < 40


def test_check_reports_everything_in_every_file():
    write("bad.graft", "dialect onnx\nrule r {\n  match Rleu(x)\n  rewrite Abs(y)\n}\n")
    write("odd.graft", "dialect onnx rule r { match Add(x, unused) rewrite x }")
    done = regraft("check", "bad.graft", "missing.graft", "odd.graft", "tf/partition", status=2)
    assert "bad.graft:3:9" in done.stderr and "bad.graft:4:15" in done.stderr
    assert done.stdout.endswith("odd.graft: 0 errors, 1 warning\ntf/partition: ok\n")
    regraft("check", "odd.graft")


def test_list_leaves_out_files_that_are_only_imported():
    names = re.findall(r"^  (\w+/\S+)", regraft("list").stdout, re.M)
    assert {"onnx/simplify", "onnx/gemm", "tf/partition"} <= set(names)
    assert "onnx/common" not in names


def test_dims_that_inference_derives_read_as_unknown():
    write(
        "m.onnxtxt",
        """g (float[n, 2] x) => (float[?, 2] y) {
          twice = Concat<axis = 0>(x, x)
          parts = SequenceConstruct(twice)
          y = Neg(twice)
        }""",
    )
    text = regraft("show", "m.onnxtxt").stdout
    assert 'x: f32["n", 2]' in text and "twice = Concat(x, x, axis=0)  # f32[None, 2]" in text
    text += regraft("show", "m.onnxtxt", "-o", "-").stdout
    text += regraft("find", "Neg(x)", "m.onnxtxt").stdout
    assert "2*n" not in text


def test_show_starts_with_a_summary():
    text = regraft("show", ONNX).stdout
    assert text.startswith('# onnx, opset 17, 9 nodes\n# inputs:\n#   x: f32["batch", 2]\n')
    assert "# ops: MatMul 2, Mul 2, Add 1," in text


@pytest.mark.parametrize("graph", [*GRAPHS, "branches.onnxtxt"])
def test_what_show_prints_can_be_pasted(graph):
    write("branches.onnxtxt", BRANCHES)
    calls = re.findall(r"^(\w+)[\w, ]* = ([A-Z].*\))  #", regraft("show", graph).stdout, re.M)
    assert len(calls) > 3
    for variable, call in calls:
        whole = regraft("show", graph, "--around", variable, "--depth", 9).stdout.split("match ")[1]
        roots = {match["root"] for match in found(whole, graph)}
        assert roots and roots <= {match["root"] for match in found(call, graph)}


def test_an_unknown_op_can_be_pasted():
    write("odd.pbtxt", 'node { name: "n" op: "VendorOp" }')
    pattern = regraft("show", "odd.pbtxt", "--around", "n").stdout.split("match ")[1]
    assert found(pattern, "odd.pbtxt") == [{"root": "n", "bindings": {}}]


def test_show_around():
    text = regraft("show", ONNX, "--around", "erf", "--depth", 1).stdout
    assert re.findall(r"^(\w+) = ", text, re.M) == ["scaled", "erf", "shifted"]
    assert text.endswith("match Erf(Div(hidden, 1.4142135))\n")


def test_pictures_have_clusters_and_dashed_control_edges():
    dot = regraft("show", write("branches.onnxtxt", BRANCHES), "-o", "-").stdout
    assert dot.count("subgraph cluster") == 2 and "then_branch of y" in dot
    regraft("show", write("ordered.hlo", ORDERED), "-o", "ordered.dot")
    assert Path("ordered.dot").read_text().count("dashed") == 1


def test_pictures_that_cannot_be_drawn():
    assert ".dot or .svg" in refused("show", HLO, "-o", HLO)
    assert "Graphviz" in refused("show", HLO, "-o", "p.svg", env=os.environ | {"PATH": "."})
    chain = (f"n{i + 1} = f32[] negate(n{i})" for i in range(2000))
    write("long.hlo", hlo_module("n0 = f32[] parameter(0)", *chain))
    assert "--around" in refused("show", "long.hlo", "-o", "p.svg")


@pytest.mark.parametrize(("graph", "copy"), [(HLO, "c.hlo"), (TF, "c.pb"), (ONNX, "c.onnx")])
def test_a_copy_has_no_differences(graph, copy):
    regraft("apply", graph, "-o", copy)
    assert regraft("diff", graph, copy).stdout == "no differences\n"


@pytest.mark.parametrize(
    ("graph", "old", "new", "aspect"),
    [
        (ONNX, "axis = -1", "axis = 0", "axis"),
        (ONNX, "0.25, 2.0", "0.25, 2.5", "value"),
        (ONNX, "float[batch, 2] x", "float[7, 2] x", "type"),
        (ONNX, "Mul(hidden, shifted)", "Mul(shifted, hidden)", "operands"),
        (HLO, "constant(1)", "constant(2)", "literal|value"),
        (HLO, "sqrt(%add.7)", "sqrt(%add.7), control-predecessors={%copy}", "control inputs"),
        (TF, '"Softmax"\n  device: "/device:GPU', '"Softmax"\n  device: "/device:CPU', "device"),
        (TF, "1.5", "1.25", "value"),
    ],
)
def test_diff_names_what_changed(graph, old, new, aspect):
    other = write(f"other/{graph}", Path(graph).read_text().replace(old, new))
    text = regraft("diff", graph, other, status=1).stdout
    assert re.search(f"differs in ({aspect})\n0 removed, 0 added, 1 changed\n$", text)


@pytest.mark.parametrize("other", ["<float[1] gain = {3}>", ""])
def test_diff_sees_an_inputs_default(other):
    model = "g (float[1] gain) => (float[1] y) %s { y = Neg(gain) }"
    write("a.onnxtxt", model % "<float[1] gain = {2}>")
    regraft("diff", "a.onnxtxt", "a.onnxtxt")
    text = regraft("diff", "a.onnxtxt", write("b.onnxtxt", model % other), status=1).stdout
    assert text.endswith("differs in default\n0 removed, 0 added, 1 changed\n")


def test_diff_in_a_subgraph_draws_only_that_part():
    write("a.onnxtxt", BRANCHES)
    regraft("apply", "-e", "match Relu(x) rewrite Abs(x)", "a.onnxtxt", "-o", "b.onnx")
    text = regraft("diff", "a.onnxtxt", "b.onnx", "-o", "d.dot", status=1).stdout
    assert text.startswith("# then_branch of y\n- p = Relu(a)")
    assert re.search(r"^\+ \w+ = Abs\(a\)", text, re.M) and "1 removed, 1 added" in text
    dot = Path("d.dot").read_text()
    assert re.search("Relu.*#ffdcdc", dot) and re.search("Abs.*#d5f5d5", dot) and "Neg" not in dot


def test_diff_needs_one_dialect():
    assert "cannot compare" in refused("diff", HLO, TF)
