"""`regraft analyze buffer-symbols`, and the same classes as rules see them."""

import json
import re

import onnx
import pytest
from onnx import helper

from tests.builtin import nested_graphs
from tests.builtin.probe import spell
from tests.support import ROOT, regraft

TWO_CALLERS = """HloModule m
twice { p = f32[4] parameter(0)  ROOT d = f32[4] add(p, p) }
unused { q = f32[4] parameter(0)  ROOT n = f32[4] negate(q) }
ENTRY main {
  x = f32[4] parameter(0)
  c1 = f32[4] call(x), to_apply=twice
  c2 = f32[4] call(c1), to_apply=twice
  t = (f32[4], f32[4]) tuple(x, c2)
  g = f32[4] get-tuple-element(t), index=1
  ROOT b = f32[2,2] bitcast(g)
}
"""


def save(folder, model, name="m.hlo"):
    if isinstance(model, str):
        (folder / name).write_text(model)
        return folder / name
    onnx.save(model, folder / "m.onnx")
    return folder / "m.onnx"


def parse_onnx(graph, opset=17):
    return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}]> {graph}')


def classes(path, *options):
    printed = json.loads(regraft("analyze", "buffer-symbols", *options, path).stdout)
    return sorted(map(sorted, printed["classes"]))


def partition(*texts):
    return sorted(sorted(text.split()) for text in texts)


def refusal(path):
    return regraft("analyze", "buffer-symbols", path, status=2).stderr


def node(name, op, *inputs, **attributes):
    parts = [f'name: "{name}" op: "{op}"', *(f'input: "{source}"' for source in inputs)]
    parts += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attributes.items()]
    return f"{{ {' '.join(parts)} }}"


def graphdef(*nodes, **functions):
    """Each function has the argument `a`, gives it back, and has these nodes."""
    lines = [f"node {text}" for text in (node("x", "Placeholder"), *nodes)] + ["library {"]
    for name, body in functions.items():
        lines += [
            f'function {{ signature {{ name: "{name}" input_arg {{ name: "a" type: DT_FLOAT }}',
            'output_arg { name: "r" type: DT_FLOAT } } ret { key: "r" value: "a" }',
            *(f"node_def {text}" for text in body),
            "}",
        ]
    return "\n".join([*lines, "}"])


def ref(name, source, index="i: 0", operand="x"):
    indices = {"_ref_from_index": index} if index else {}
    return node(name, "Neg", operand, _ref_from_node=f's: "{source}"', **indices)


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize(
    ("generator", "name"),
    [
        (nested_graphs.Onnx, "m.onnx"),
        (nested_graphs.TensorFlow, "m.pbtxt"),
        (nested_graphs.Hlo, "m.hlo"),
    ],
)
def test_agrees_with_a_naive_reference(tmp_path, generator, name, seed):
    graph, model = generator(seed).model()
    assert classes(save(tmp_path, model, name)) == nested_graphs.naive_classes(graph)


def test_each_call_has_its_own_copy(tmp_path):
    assert classes(save(tmp_path, TWO_CALLERS)) == partition(
        "x.out0 c1.in0 c1/p.out0 c1/d.in0 c1/d.in1 t.in0 t.out0 g.in0",
        "c1/d.out0 c1/return.in0 c1.out0 c2.in0 c2/p.out0 c2/d.in0 c2/d.in1",
        "c2/d.out0 c2/return.in0 c2.out0 t.in1 t.out1 g.in1 g.out0 b.in0 b.out0 return.in0",
    )


def test_a_loop_carries_values_and_stacks_the_rest(tmp_path):
    model = parse_onnx("""g (int64 M, bool c, float s, float k) => (float L, float[?] stack) {
        L, stack = Loop(M, c, s) <body = b (int64 i, bool ci, float si)
                                         => (bool co, float t, float e) {
          t = Add(si, k)  co = Identity(ci)  e = Neg(t) }> }""")
    assert classes(save(tmp_path, model)) == partition(
        "M.out0 L.in0",
        "L/i.out0",
        "k.out0 L/t.in1",
        "L/e.out0 L/return.in2",
        "L.out1 return.in1",
        "c.out0 L.in1 L/ci.out0 L/co.in0 L/co.out0 L/return.in0",
        "s.out0 L.in2 L/si.out0 L/t.in0 L/t.out0 L/e.in0 L/return.in1 L.out0 return.in0",
    )


def test_a_scan_of_opset_8_shares_nothing(tmp_path):
    graph = """g (float[1] s, float[1, 3] xs) => (float[1] S) {
        S = Scan(s, s, xs) <num_scan_inputs = 1,
          body = b (float a, float x) => (float t) { t = Add(a, x) }> }"""
    model = parse_onnx(graph, opset=8)
    model.graph.node[0].input[0] = ""
    assert classes(save(tmp_path, model)) == partition(
        "s.out0 S.in1",
        "xs.out0 S.in2",
        "S.out0 return.in0",
        "S/a.out0 S/t.in0",
        "S/x.out0 S/t.in1",
        "S/t.out0 S/return.in0",
    )


def test_a_ref_is_looked_up_in_its_own_graph_then_outwards_then_anywhere(tmp_path):
    text = graphdef(
        node("twin", "Neg", "x"),
        node("c", "f", "x"),
        ref("far", "inside"),
        f=[
            node("twin", "Neg", "a"),
            node("inside", "Neg", "a"),
            ref("near", "twin", operand="a"),
            ref("out", "far", operand="a"),
        ],
    )
    found = classes(save(tmp_path, text, "m.pbtxt"))
    assert ["c/near.out0", "c/twin.out0"] in found
    assert ["c/inside.out0", "c/out.out0", "far.out0"] in found


def test_a_users_op_states_its_own_aliases(tmp_path):
    rules = tmp_path / "ops.graft"
    rules.write_text("""dialect tf
        op AddInPlace { refs = [[0, 0]] }
        op Repeat { subgraphs = [["body", self.body, [1], [0], [[0, 0]]]] }""")
    text = graphdef(
        node("y", "Placeholder"),
        node("sum", "AddInPlace", "x", "y"),
        node("r", "Repeat", "y", "sum", body='func { name: "f" }'),
        f=[],
    )
    assert classes(save(tmp_path, text, "m.pbtxt"), "-r", rules) == partition(
        "x.out0 sum.in0 sum.out0 r.in1 r/a.out0 r/return.in0 r.out0", "y.out0 sum.in1 r.in0"
    )


CALL = {"Tin": "list { type: DT_FLOAT }", "Tout": "list { type: DT_FLOAT }"}
FAULTS = {
    "no source index": graphdef(ref("bad", "x", index=None)),
    "'nowhere', is missing": graphdef(ref("bad", "nowhere")),
    "has no output 3": graphdef(ref("bad", "x", index="i: 3")),
    "is ambiguous": graphdef(
        node("c1", "f", "x"), node("c2", "f", "x"), ref("bad", "n"), f=[node("n", "Neg", "a")]
    ),
    "no function 'g'": graphdef(
        node("bad", "PartitionedCall", "x", f='func { name: "g" }', **CALL)
    ),
    "is missing": graphdef(node("bad", "PartitionedCall", "x", **CALL)),
    "parameter 0 of its subgraph 'f' has no counterpart": graphdef(node("bad", "f"), f=[]),
    "is recursive": graphdef(node("c", "f", "x"), f=[node("bad", "f", "a")]),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_names_its_node(tmp_path, message):
    stderr = refusal(save(tmp_path, FAULTS[message], "m.pbtxt"))
    assert message in stderr
    assert "'bad'" in stderr


def test_a_result_needs_a_counterpart(tmp_path):
    model = parse_onnx("""g (bool p, float x) => (float y) {
        y = If(p) <then_branch = t () => (float a) { a = Neg(x) },
                   else_branch = e () => (float b) { b = Abs(x) }> }""")
    branch = model.graph.node[0].attribute[0].g
    branch.output.append(helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, []))
    assert "'y': result 1 of its subgraph 'then' has no counterpart" in refusal(
        save(tmp_path, model)
    )


def call_chain(length, calls):
    lines = ["HloModule m", "f0 { ROOT p = f32[] parameter(0) }"]
    for i in range(1, length + 1):
        body = " ".join(f"c{j} = f32[] call(p), to_apply=f{i - 1}" for j in range(calls))
        lines.append(f"{'ENTRY ' * (i == length)}f{i} {{ p = f32[] parameter(0) {body} }}")
    return "\n".join(lines)


def test_copies_are_limited(tmp_path):
    assert "past the limit" in refusal(save(tmp_path, call_chain(60, calls=2)))


def test_a_long_chain_of_calls_is_one_class(tmp_path):
    assert len(classes(save(tmp_path, call_chain(500, calls=1)))) == 1


@pytest.mark.parametrize(
    ("pattern", "expression", "printed"),
    [
        ("Tuple(x, c) as t", "symbol(t) == [symbol(x), symbol(c)]", "True"),
        ("Bitcast(g) as b", "same_buffer(g, b)", "True"),
        ("Call(Call(x) as c)", "same_buffer(x, c)", "False"),
        ("Add(p, _) as d", "[symbol(p), len(unique(symbols(p)))]", "[unknown, 2]"),
        ("Add(p, _) as d", "[same_buffer(p, p), same_buffer(p, d)]", "[True, False]"),
        ("Negate(q) as n", "[symbol(q), symbols(q), same_buffer(q, n)]", "[unknown, [], unknown]"),
        ("Bitcast(g)", "symbol(Copy(g))", "unknown"),
    ],
)
def test_rules_see_the_symbols(tmp_path, pattern, expression, printed):
    assert spell(save(tmp_path, TWO_CALLERS), pattern, [expression]) == [printed]


def test_the_example_writes_the_symbols_that_analyze_prints(tmp_path):
    _, text = nested_graphs.TensorFlow(3).model()
    source, annotated = save(tmp_path, text, "m.pbtxt"), tmp_path / "out.pbtxt"
    regraft("apply", "-r", ROOT / "examples/write-buffer-symbols.graft", source, "-o", annotated)

    written = {}
    top = annotated.read_text().split("library {")[0]
    for block in top.split("node {")[1:]:
        name = re.search(r'name: "(\w+)"', block)[1]
        for side, numbers in re.findall(r'"_(in|out)put_symbols"[^}]*?list {([^}]*)}', block):
            for i, number in enumerate(re.findall(r"\d+", numbers)):
                written[f"{name}.{side}{i}"] = int(number)
    printed = json.loads(regraft("analyze", "buffer-symbols", source).stdout)["classes"]
    symbols = {end: symbol for symbol, ends in enumerate(printed) for end in ends}
    assert written == {end: symbol for end, symbol in symbols.items() if "/" not in end}
