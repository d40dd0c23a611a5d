"""Regraft reads ONNX's text form as onnx.parser does."""

import onnx
import pytest

from tests.conformance.onnx.corpus import BACKEND
from tests.conformance.onnx.oracle import descendants, load
from tests.support import regraft

EVERYTHING = """
<ir_version: 10, opset_import: ["": 21, "my.ops": 1], producer_name: "a \\"b\\"", domain: "d",
 model_version: 3, doc_string: "é", metadata_props: ["k": "v"]>
# A comment.
g (float[N, ?, 3] x, int64[] "a/b", seq(float[2]) s, optional(bool) o, map(int64, float) m,
   sparse_tensor(float[4]) p, double[2] d = {1.5, -2e-3}) => (y, float z)
   <string[2] names = {"a", ""}, uint64 big = {18446744073709551615}, float16[1] h = {15360},
    float[N] v> {
  [first] y, , v = my.ops.F:fast <i = -1, f = -inf, s = "x", is = [1, 2], fs = [0.5, 1.0],
    ss = ["a"], none: ints = [], t = int32[2] named = {1, 2}, whole: float = 2.0> (x, , "a/b")
  z = If(o) <then_branch = a () => (float t) { t = Constant<value = float {1}>() },
             else_branch = b () => (float e) { e = Constant<value_float = 2.0>() }>
}
<domain: "my.ops", opset_import: ["": 21], overload: "fast", doc_string: "f">
F <alpha, beta: float = 0.5> (float[2] a, b, c) => (u, w, r) <float[2] u> {
  u = LeakyRelu<alpha: float = @alpha>(a)
  w = Neg(b)
  r = Neg(c)
}
"""


def read(text, tmp_path, status=0):
    (tmp_path / "in.onnxtxt").write_bytes(text.encode())
    done = regraft("apply", tmp_path / "in.onnxtxt", "-o", tmp_path / "out.onnx", status=status)
    return done.stderr if status else load(tmp_path / "out.onnx")


@pytest.mark.parametrize("text", [EVERYTHING, "\ufeff" + EVERYTHING.replace("\n", "\r\n")])
def test_every_construct(text, tmp_path):
    assert read(text, tmp_path) == onnx.parser.parse_model(EVERYTHING)


def test_printed_backend_models(tmp_path):
    for path in sorted(BACKEND.glob("node/*/model.onnx"))[::10]:
        text = onnx.printer.to_text(load(path))
        try:
            expected = onnx.parser.parse_model(text)
        except onnx.parser.ParseError:  # onnx cannot print every tensor.
            continue
        # Given `alpha: float = 2`, onnx's parser fills the int field as well.
        for part in descendants(expected):
            if isinstance(part, onnx.AttributeProto) and part.type == part.FLOAT:
                part.ClearField("i")
        assert read(text, tmp_path) == expected, path


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("g (float x) => (float y) {\n  y = Neg(x\n}", "in.onnxtxt:3:1: expected ')'"),
        ('g (float "x) => () {}', "1:10: this string never ends"),
        ("g () => () { y = A<k = []>() }", "an empty list needs a type"),
        ("g () => () <float[n] w = {1}> {}", "fixed dims"),
        ("g (int64[99999999999999999999] x) => () {}", "does not fit in 64 bits"),
        ("g (" + "seq(" * 100_000, "nested more than 100 deep"),
        ("g () => () {" + "y = If<a = g () => () {" * 100_000, "nested more than 100 deep"),
    ],
    ids=range(7),
)
def test_errors_name_the_place(text, message, tmp_path):
    assert message in read(text, tmp_path, status=2)
