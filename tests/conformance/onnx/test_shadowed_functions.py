"""A function that is named like a standard op stays in the model, so what it calls must too."""

import onnx

from tests.support import regraft

MODEL = """
<ir_version: 10, opset_import: ["" : 18, "local" : 1]>
g (float[2] x) => (float[2] y) { a = Identity(x)  y = Softsign(a) }
<domain: "", opset_import: ["" : 18, "local" : 1]>
Softsign (p) => (q) { q = local.Helper(p) }
<domain: "local", opset_import: ["" : 18]>
Helper (p) => (q) { q = Relu(p) }
"""


def test_a_shadowed_function_keeps_its_callees_and_their_imports(tmp_path):
    before, after = tmp_path / "before.onnx", tmp_path / "after.onnx"
    onnx.save(onnx.parser.parse_model(MODEL), before)
    rule = "match Identity(x) rewrite x"
    regraft("apply", "-e", rule, before, "-o", after)

    model = onnx.load(after)
    assert [node.op_type for node in model.graph.node] == ["Softsign"]
    assert [function.name for function in model.functions] == ["Softsign", "Helper"]
    assert [entry.domain for entry in model.opset_import] == ["", "local"]
