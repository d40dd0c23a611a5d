"""A shipped rule set, which the build may have prepared, does what its file does."""

import pytest

from tests.support import ROOT, regraft

MODEL = """<ir_version: 9, opset_import: ["" : 20]>
g (float[N, 2] x, float[2, 2] w, float[2] b) => (float[N, 2] y) {
  minus = Neg(x)
  plus = Neg(minus)
  turned = Transpose<perm = [1, 0]>(w)
  product = MatMul(plus, turned)
  sum = Add(product, b)
  y = Tanh(sum)
}"""


@pytest.fixture
def model(tmp_path):
    path = tmp_path / "model.onnxtxt"
    path.write_text(MODEL, encoding="utf-8")
    return path


def test_the_name_and_the_file_give_the_same_trace_and_bytes(model, tmp_path):
    outcomes = []
    for rules in ("onnx/simplify", ROOT / "rules" / "onnx" / "simplify.graft"):
        output = tmp_path / "out.onnx"
        done = regraft("apply", "-r", rules, model, "-o", output, "--trace")
        outcomes.append((done.stderr, output.read_bytes()))
    assert "6 -> 2 nodes" in outcomes[0][0]
    assert outcomes[0] == outcomes[1]


def test_a_file_of_the_same_name_comes_first(model, tmp_path):
    (tmp_path / "onnx").mkdir()
    (tmp_path / "onnx" / "simplify").write_text("rule mine { match Tanh(x) rewrite Sin(x) }")
    done = regraft("apply", "-r", "onnx/simplify", model, "--dry-run", cwd=tmp_path)
    assert "mine  1" in done.stderr
