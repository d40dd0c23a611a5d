"""Subgraphs and functions that rules build, as onnx checks them and onnxruntime runs them."""

import onnx
import pytest
from regraft import verify

from tests.support import regraft

MODEL = """
<ir_version: 10, opset_import: ["": 18, "mine": 1]>
g (float[n, 2] x) => (float[n, 2] y) <float[2] w = {1, 2}> {
  a = Mul(x, w)
  b = Relu(a)
  c = Neg(b)
  y = mine.Twice(c)
}
<domain: "mine", opset_import: ["": 18]>
Twice (p) => (r) { q = Add(p, p)  r = Neg(q) }
"""
RULES = {
    "a function with an initializer": """
        match Relu(Mul(_, w) as a) as b
        let f, xs, _ys = outline([a, b], copying=[w], name="layer")
        rewrite call(f, xs)""",
    "a function in a function": """
        match Add(p, p) rewrite call(graph(v: p) { call(graph(u: v) { Add(u, u) }, [v]) }, [p])""",
    "one graph as both branches": """
        match Neg(x)
        let branch = graph() { Sub(x, Add(x, x)) }
        rewrite If(constant(True), then_branch=branch, else_branch=branch)""",
    "a branch in a loop, which captures from both graphs around it": """
        match Relu(x)
        rewrite Loop(constant(2), constant(True), x, body=graph(_: i64[], go: bool[], v: x) {
          return [go, If(go, then_branch=graph() { Max(v, Max(x, 0)) }, else_branch=graph() { v })]
        })""",
    "a function as a branch": """
        match mine::Twice(x) as n
        rewrite If(constant(False), then_branch=graph() { x },
                   else_branch=graph() { inline(op(n), [x]) })""",
}


def apply(rule, model, folder):
    source, result, rules = folder / "in.onnx", folder / "out.onnx", folder / "rules.graft"
    onnx.save(onnx.parser.parse_model(model), source)
    rules.write_text(f"dialect onnx\nrule r {{ {rule} }}\npass main = once(r)")
    return source, result, regraft("apply", "--trace", "-r", rules, source, "-o", result).stderr


@pytest.mark.parametrize("name", RULES)
def test_the_result_is_valid_and_computes_the_same(name, tmp_path):
    source, result, trace = apply(RULES[name], MODEL, tmp_path)
    assert "applied r" in trace and "skipped" not in trace
    onnx.checker.check_model(result, full_check=True)
    verification = verify(source, result)
    assert verification, str(verification)


def test_a_model_too_old_for_functions_gets_none(tmp_path):
    model = (
        '<ir_version: 7, opset_import: ["": 13]> g (float[2] p) => (float[2] y) { y = Add(p, p) }'
    )
    source, result, trace = apply(RULES["a function in a function"], model, tmp_path)
    assert "IR version 7 can have no functions" in trace
    assert result.read_bytes() == source.read_bytes()
