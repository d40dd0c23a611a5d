"""The functions that ask about nodes, edges, the match and the model."""

import json
import re

import onnx
import pytest

from tests.builtin.probe import spell
from tests.support import ROOT, regraft

GRAPHDEF = """
node { name: "x" op: "Placeholder" device: "/cpu:0" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "first" op: "NoOp" }
node { name: "n" op: "Neg" input: ["x", "^first"] attr { key: "T" value { type: DT_FLOAT } } }
node { name: "sum" op: "AddV2" input: ["n", "n"] device: "/cpu:1"
       attr { key: "T" value { type: DT_FLOAT } } }
node { name: "last" op: "NoOp" input: "^n" device: "/cpu:2" }
library { function {
  signature { name: "f" input_arg { name: "a" type: DT_FLOAT }
              output_arg { name: "r" type: DT_FLOAT } }
  node_def { name: "inner" op: "Abs" input: "a" attr { key: "T" value { type: DT_FLOAT } } }
  ret { key: "r" value: "inner:y:0" }
} }
"""

HLO = """HloModule m, replica_count=4
fused { p = f32[2,3]{0,1} parameter(0)  ROOT n = f32[2,3]{0,1} negate(p) }
ENTRY main {
  x = f32[2,3]{0,1} parameter(0)
  f = f32[2,3]{0,1} fusion(x), kind=kLoop, calls=fused
  ROOT t = (f32[2,3]{0,1}) tuple(f)
}
"""

ONNX = """<ir_version: 8, opset_import: ["": 17, "com.microsoft": 1]>
g (float[4] x, bool p) => (float[2] right, float[2] y, float[4] alone, float[4] shared) {
  left, right = Split(x)
  y = If(p) <then_branch = t () => (float[2] a) { a = Relu(left) },
             else_branch = e () => (float[2] b) { b = Tanh(left) }>
  private = Neg(x)
  alone = Abs(private)
  shared = Neg(x)
  unread = Abs(shared)
}"""


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    (folder / "m.pbtxt").write_text(GRAPHDEF)
    (folder / "m.hlo").write_text(HLO)
    onnx.save(onnx.parser.parse_model(ONNX), folder / "m.onnx")
    return folder


CASES = {
    ("m.pbtxt", "Neg(x) as n"): {
        "[name(n), op(n), attrs(n), device(x)]": '["n", "Neg", {"T": f32}, "/cpu:0"]',
        "[inputs(n), outputs(n), producer(x)]": "[[x], [n], x]",
        "[users(n), uses(n), single_use(n), single_use(x)]": (
            "[[sum], [n -> sum, n -> sum], False, True]"
        ),
        "[[position(e), producer(e), consumer(e), device(e)] for e in uses(n)][1]": (
            '[1, n, sum, "/cpu:1"]'
        ),
        "[control_inputs(n), control_users(n), control_uses(n)]": "[[first], [last], [^n -> last]]",
        "device(control_uses(n)[0])": '"/cpu:2"',
        "[users(users(n)[0]), is_output(users(n)[0]), is_output(n)]": "[[], True, False]",
        "[has_side_effects(n), is_top_level(n), in_function(n)]": "[False, True, False]",
        '[has_function("f"), has_function("g"), name(func("f", attrs(n)))]': '[True, False, "f"]',
        '[parameters("f"), results(func("f"))]': "[[a], [inner]]",
    },
    ("m.pbtxt", "Abs(a) as n"): {
        "[is_top_level(n), in_function(n), is_output(n), called_as(n)]": "[False, True, True, []]",
    },
    ("m.hlo", "Negate(p) as n"): {
        "called_as(n)": '["calls"]',
        '[module_attr("replica_count", 1), module_attr("num_partitions", 1)]': "[4, 1]",
        "with_shape(type(n), [2, 3]) == type(n)": "True",
        "tensor(f32, [2, 3]) == type(n)": "False",
        "with_shape(type(n), [6]) == f32[6]": "True",
    },
    ("m.hlo", "Tuple(f) as t"): {
        "[is_tuple(t), is_tuple(f), type(t)[0] == type(f)]": "[True, False, True]",
        "called_as(t)": "[]",
    },
    ("m.onnx", "Split(x) as s"): {
        '[opset(), opset("com.microsoft")]': "[17, 1]",
        "[value_name(s[1]), position(s[1]), is_output(s[0]), is_output(s)]": (
            '["right", 1, False, True]'
        ),
        "[sorted([op(n) for n in users(s[0])]), single_use(s[1])]": '[["Relu", "Tanh"], True]',
    },
    ("m.onnx", "Relu(x) as n"): {
        "[called_as(n), is_top_level(n), in_function(n)]": '[["then_branch"], False, False]',
    },
}


@pytest.mark.parametrize(("model", "pattern"), CASES)
def test_functions(models, model, pattern):
    cases = CASES[model, pattern]
    assert dict(zip(cases, spell(models / model, pattern, cases), strict=True)) == cases


def test_a_graph_output_is_a_use_outside_the_match(models):
    found = regraft("find", "Abs(Neg(x))", models / "m.onnx", "--where", "exclusive()", "--json")
    assert [match["root"] for match in json.loads(found.stdout)] == ["alone"]


def test_a_control_edge_is_a_use_outside_the_match(models):
    search = ["find", "AddV2(Neg(x) as n, n)", models / "m.pbtxt", "--where"]
    regraft(*search, "not exclusive()")
    regraft(*search, "exclusive()", status=1)


def test_every_function_of_the_core_is_in_the_manual():
    manual = (ROOT / "docs/functions.md").read_text()
    paths = [*ROOT.glob("builtin/core/*.cpp"), *ROOT.glob("builtin/structure/*.cpp")]
    sources = "".join(path.read_text() for path in paths)
    names = re.findall(r'registry\.function\(\s*"\.?(\w+)\(', sources)
    assert len(names) > 50
    assert [name for name in names if not re.search(rf"[` .]{name}[` (]", manual)] == []
