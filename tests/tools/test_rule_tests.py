"""`regraft test`: above all, that it fails when it should."""

import os
import re

import onnx
import pytest

from tests.cli.helpers import HLO, refused, write
from tests.support import regraft

INPUTS = "input x = f32[2, 2] input y = f32[2, 2]"


def run(dialect, body, rules="", status=0):
    write("t.graft", f'dialect {dialect}\n{rules}\ntest "t" {{ {INPUTS} {body} }}\n')
    return regraft("test", "t.graft", status=status).stdout


@pytest.mark.parametrize(
    ("dialect", "body"),
    [
        ("onnx", "given Softmax(x, axis=-1) expect Softmax(x)"),
        ("onnx", "given Abs(x, @name='a') expect Abs(x, @name='b')"),
        (
            "onnx",
            "let two = constant(2.0, f32) given Add(Mul(x, two), two) expect Add(Mul(x, 2), 2)",
        ),
        ("hlo", "let b = Abs(y) let a = Abs(x) given Add(a, b) expect Add(Abs(x), Abs(y))"),
        ("tf", "given MatMul(x, y, transpose_a=False) expect MatMul(x, y)"),
    ],
)
def test_graphs_that_are_the_same(dialect, body):
    assert run(dialect, body) == "t.graft: 1 passed, 0 failed\n"


@pytest.mark.parametrize("dialect", ["hlo", "tf", "onnx"])
@pytest.mark.parametrize(
    "body",
    [
        "given Abs(x) expect Tanh(x)",
        "given Abs(x) expect Abs(y)",
        "given Abs(x) expect Abs(Abs(x))",
        "given Add(x, y) expect Add(y, x)",
        "given x expect y",
        "let a = Abs(x) given Add(a, a) expect Add(Abs(x), Abs(x))",
        "given Abs(constant(1.0, f32)) expect Abs(constant(2.0, f32))",
        "given Abs(constant(1.0, f32)) expect Abs(constant([1.0], f32))",
        "given Abs(constant(0.0, f32)) expect Abs(constant(-0.0, f32))",
    ],
)
def test_graphs_that_differ(dialect, body):
    assert "0 passed, 1 failed" in run(dialect, body, status=1)


@pytest.mark.parametrize(
    ("dialect", "rule", "body", "reason"),
    [
        ("onnx", "", "given Softmax(x, axis=0) expect Softmax(x)", "attributes"),
        ("onnx", "", "given [Abs(x), Tanh(x)] expect [Tanh(x), Abs(x)]", "the outputs"),
        ("tf", "", "given Abs(x, @device='/cpu:0') expect Abs(x)", "device"),
        ("hlo", "", "given Convert(x, @type=f16[2, 2]) expect Convert(x, @type=f64[2, 2])", "type"),
        (
            "hlo",
            "rule r { match Add(Abs(_) as a, Tanh(_) as b) order a before b }",
            "given Add(Abs(x), Tanh(y)) expect Add(Abs(x), Tanh(y))",
            "edges",
        ),
        ("onnx", "rule r { match Abs(x) rewrite x }", "given Abs(x) expect unchanged", "unchanged"),
        ("onnx", "", "given Abs(x) expect error 'no'", "expected an error"),
        (
            "onnx",
            "rule r { match Abs(_) fail 'one' }",
            "given Abs(x) expect error 'two'",
            "but got",
        ),
        (
            "onnx",
            "rule r { match Abs(_) fail 'one' }",
            "given Abs(x) expect x",
            "ended in an error",
        ),
        ("hlo", "", f"given file '{HLO}' expect file 'missing.hlo'", "cannot read"),
    ],
)
def test_reasons(dialect, rule, body, reason):
    assert reason in run(dialect, body, rule, status=1)


def test_bodies_are_compared():
    def module(op):
        return f'''text """HloModule m
        f {{ p = f32[] parameter(0)  ROOT q = f32[] {op}(p) }}
        ENTRY e {{ x = f32[] parameter(0)  ROOT c = f32[] call(x), to_apply=f }}"""'''

    rule = "rule r { match Abs(x) rewrite Tanh(x) }"
    run("hlo", f"given {module('abs')} expect {module('tanh')}", rule)
    run("hlo", f"given {module('abs')} expect {module('abs')}", rule, status=1)


def test_failure_shows_expected_beside_actual():
    text = run("onnx", "given Abs(x) expect Relu(x)", "rule r { match Abs(x) rewrite Neg(x) }", 1)
    assert re.search("expected +actual", text)
    assert "v1 = Relu(x)  # f32[2, 2]  |  v1 = Neg(x)  # f32[2, 2]" in text
    assert text.startswith("t.graft:3:") and "applied r at" in text


def test_unfired_rules_are_reported():
    rules = "rule used { match Abs(_) fail 'no' }\nrule idle { match Neg(x) rewrite x }"
    text = run("onnx", "given Abs(x) expect error 'no'", rules)
    assert "no test fires rule idle" in text and "used" not in text


def test_settings_hold_for_one_test():
    write(
        "t.graft",
        """dialect onnx
        param on = False
        rule r { match Abs(x) where on rewrite Neg(x) }
        test "on" { input x = f32[2] set on = True given Abs(x) expect Neg(x) }
        test "off" { input x = f32[2] given Abs(x) expect unchanged }""",
    )
    regraft("test", "t.graft")
    assert '"off"' in regraft("test", "t.graft", "--set", "on=true", status=1).stdout


def test_invalid_file_is_an_error_and_not_a_failure():
    write("t.graft", "dialect onnx test 't' { given Nope() expect unchanged }")
    assert "t.graft:1:" in refused("test", "t.graft")


def test_emit_writes_real_files_under_safe_names():
    body = "{ input x = f32[2] given Abs(x) expect Neg(x) }"
    write(
        "t.graft",
        f"dialect onnx rule r {{ match Abs(x) rewrite Neg(x) }}"
        f" test '../Up' {body} test 'up?' {body}",
    )
    regraft("test", "t.graft", "--emit", "new/folder")
    ops = {}
    for name in os.listdir("new/folder"):
        model = onnx.load(f"new/folder/{name}")
        onnx.checker.check_model(model, full_check=True)
        ops[name] = model.graph.node[0].op_type
    assert ops == {
        "t-up.before.onnx": "Abs",
        "t-up.after.onnx": "Neg",
        "t-up-2.before.onnx": "Abs",
        "t-up-2.after.onnx": "Neg",
    }
