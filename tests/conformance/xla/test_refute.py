"""`regraft refute` on rules for HLO."""

from pathlib import Path

from tests.conformance.refutation import (
    assert_all_survive,
    assert_ops_can_be_sampled,
    assert_verdicts,
)
from tests.support import ROOT


def test_wrong_rules_are_refuted_and_right_ones_survive(tmp_path):
    assert_verdicts(Path(__file__).with_name("refute.graft"), tmp_path, ".hlo", trials=60)


def test_every_op_can_be_sampled(tmp_path):
    assert_ops_can_be_sampled("hlo", "Copy", tmp_path)


def test_the_shipped_rules_survive_on_several_devices():
    assert_all_survive("hlo/all-to-all", "--trials", 6)


def test_the_examples_survive():
    examples = [*ROOT.glob("examples/hlo/*.graft"), *ROOT.glob("examples/jax/*.graft")]
    assert_all_survive(*sorted(examples), "--trials", 24)


def test_a_fusion_of_several_results_refutes_no_rule():
    assert_all_survive("hlo/fuse-elementwise", "--seed", 1, "--trials", 110)
