"""`regraft refute` on rules for ONNX, and the command and the function themselves."""

from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import regraft as package

from tests.conformance.refutation import (
    assert_all_survive,
    assert_ops_can_be_sampled,
    assert_verdicts,
    refute,
)
from tests.support import REGRAFT, ROOT, WITH_PACKAGE, regraft

ROOT_OF_SQUARE = "dialect onnx\nrule root { match Sqrt(Mul(x, x)) rewrite x }\n"
# No graph that is built from the pattern alone has this operand.
NEEDS_AN_EXAMPLE = """dialect onnx
rule drop { match Relu(x) as n  where op(x) == "Soft" + "sign"  replace n with x }
"""


def saved(folder, text, name="rules.graft"):
    (folder / name).write_text(text)
    return folder / name


def test_wrong_rules_are_refuted_and_right_ones_survive(tmp_path):
    assert_verdicts(Path(__file__).with_name("refute.graft"), tmp_path, ".onnx", trials=100)


def test_every_op_can_be_sampled(tmp_path):
    assert_ops_can_be_sampled("onnx", "Identity", tmp_path)


def test_a_kernel_that_never_returns_costs_only_its_trial(tmp_path):
    text = """dialect onnx
    rule swap { match Conv(Neg(x), w, **attrs)  rewrite Conv(x, Neg(w), **attrs) }
    test "no channels" {
      input  x = f32[1, 0, 5, 3, 3]
      input  w = f32[3, 0, 2, 1, 3]
      given  Conv(Neg(x), w)
      expect Conv(x, Neg(w))
    }"""
    entry = refute(saved(tmp_path, text), "--seconds", 14, "--trials", 8, status=0)["swap"]
    assert entry["trials"] == 8


def test_the_shipped_rules_and_the_examples_survive():
    examples = sorted(ROOT.glob("examples/onnx/*.graft"))
    assert_all_survive("onnx/simplify", *examples, "--trials", 24)


def test_a_rule_that_a_param_turns_off_is_tried_as_its_test_sets_it(tmp_path):
    text = """dialect onnx
    param bold = False
    rule root { match Sqrt(Mul(x, x))  where bold  rewrite x }
    test "bold" {
      set    bold = True
      input  x = f32[3]
      given  Sqrt(Mul(x, x))
      expect x
    }"""
    rules = saved(tmp_path, text)
    entry = refute(rules, "--trials", 20, status=1)["root"]
    assert entry["outcome"] == "refuted"
    assert "set    bold = True" in entry["test"]
    entry = refute(rules, "--seconds", 0.5, "--set", "bold=false", status=1)["root"]
    assert entry["outcome"] == "unfired"


def test_an_opset_that_nothing_runs_refutes_no_rule():
    rule = "upgrade_hamming_window"
    entry = refute("onnx/upgrade", "--rule", rule, "--seconds", 1, status=1)[rule]
    assert entry["outcome"] == "unfired"
    assert "opset 29" in entry["details"]


def test_what_is_emitted_shows_the_fault_in_onnxruntime(tmp_path):
    rules = saved(tmp_path, ROOT_OF_SQUARE)
    refute(rules, "--trials", 20, "--emit", tmp_path, status=1)
    regraft("apply", "-r", rules, tmp_path / "root.onnx", "-o", tmp_path / "after.onnx")
    feeds = dict(np.load(tmp_path / "root.npz"))
    [before], [after] = (
        onnxruntime.InferenceSession(tmp_path / name).run(None, feeds)
        for name in ("root.onnx", "after.onnx")
    )
    assert before.size == 1
    assert before == -after != 0


def test_a_rule_that_never_fires_is_no_pass(tmp_path):
    rules = saved(tmp_path, "dialect onnx rule vast { match Neg(x) where rank(x) > 9 rewrite x }")
    entry = refute(rules, "--seconds", 0.2, status=1)["vast"]
    assert (entry["outcome"], entry["trials"]) == ("unfired", 0)
    assert "rank(x) > 9" in entry["details"]


def test_tests_are_varied(tmp_path):
    test = 'test "t" { input x = f32[2]  given Relu(Softsign(Abs(x)))  expect Softsign(Abs(x)) }'
    other = 'test "u" { input x = f32[2]  given Relu(Softsign(x))  expect unchanged }'
    right = refute(saved(tmp_path, NEEDS_AN_EXAMPLE + test), "--trials", 4, status=0)
    assert right["drop"]["trials"] == 4
    wrong = refute(saved(tmp_path, NEEDS_AN_EXAMPLE + other), "--trials", 4, status=1)
    assert wrong["drop"]["outcome"] == "refuted"


def test_the_matches_in_a_model_are_varied_at_small_sizes(tmp_path):
    text = """<ir_version: 8, opset_import: ["" : 17]>
    g (float[N, 4096, 4096] x) => (float[N, 4096, 4096] y) { s = Softsign(x)  y = Relu(s) }"""
    model = saved(tmp_path, text, "model.onnxtxt")
    entry = refute(saved(tmp_path, NEEDS_AN_EXAMPLE), "--model", model, "--trials", 4)["drop"]
    assert entry["outcome"] == "refuted"
    assert "Softsign" in entry["test"]


def test_a_small_model_is_tried_as_it_is(tmp_path):
    rule = "dialect onnx\nrule drop { match Relu(x) where shape(x) == [7, 13, 3] rewrite x }"
    text = """<ir_version: 8, opset_import: ["" : 17]>
    g (float[273] x) => (float[7, 13, 3] y) <int64[3] to = {7, 13, 3}, bool c = {1}> {
      y = If(c) <then_branch = a () => (float[7, 13, 3] t) { r = Reshape(x, to)  t = Relu(r) },
                 else_branch = b () => (float[7, 13, 3] e) { e = Reshape(x, to) }> }"""
    rules, model = saved(tmp_path, rule), saved(tmp_path, text, "model.onnxtxt")
    entry = refute(rules, "--model", model, "--trials", 1)["drop"]
    assert entry["outcome"] == "refuted"
    assert f'given file "{model}"' in entry["test"]
    rules.write_text(f"{rule}\n{entry['test']}")
    assert "1 failed" in regraft("test", rules, status=1).stdout


def test_the_function_gives_one_outcome_for_one_seed(monkeypatch):
    monkeypatch.setenv("REGRAFT_PROGRAM", str(REGRAFT))
    first, second = (package.refute(ROOT_OF_SQUARE, trials=20, seed=7) for _ in range(2))
    assert not first
    assert first.rules["root"].outcome == "refuted"
    assert first.rules["root"].test == second.rules["root"].test
    assert first.rules["root"].details == second.rules["root"].details


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--rule", "rot"], "no rule is named 'rot'; did you mean 'root'?"),
        (["--seconds", "0"], "more than 0"),
        (["--model", "absent.onnx"], "absent.onnx"),
        (["--model", ROOT / "examples/hlo/experts.hlo"], "no rule is for that"),
        (["--set", "a=1"], "'a'"),
    ],
)
def test_bad_arguments(arguments, message, tmp_path):
    rules = saved(tmp_path, ROOT_OF_SQUARE)
    assert message in regraft("refute", rules, *arguments, status=2, env=WITH_PACKAGE).stderr


@pytest.mark.parametrize(("assumed", "outcome"), [("x", "survived"), ("y", "refuted")])
def test_only_the_value_that_is_assumed_finite_is(assumed, outcome, tmp_path):
    rule = f"""dialect onnx
    rule cancel {{
      match   Add(y, Sub(x, x))
      where   type(x) == type(y) and dtype(x) == f32 and assume_finite({assumed})
      rewrite y
    }}"""
    report = refute(saved(tmp_path, rule), "--trials", 40, status=int(outcome == "refuted"))
    assert report["cancel"]["outcome"] == outcome


def test_a_bias_that_the_runtime_reads_past_the_end_of_refutes_no_rule():
    assert_all_survive("onnx/no-ops", "--rule", "drop_zero_bias", "--seed", 1, "--trials", 150)
