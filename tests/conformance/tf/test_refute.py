"""`regraft refute` on rules for TensorFlow."""

from pathlib import Path

from tests.conformance.refutation import (
    assert_all_survive,
    assert_ops_can_be_sampled,
    assert_verdicts,
)
from tests.support import ROOT


def test_wrong_rules_are_refuted_and_right_ones_survive(tmp_path):
    assert_verdicts(Path(__file__).with_name("refute.graft"), tmp_path, ".pbtxt", trials=40)


def test_every_op_can_be_sampled(tmp_path):
    assert_ops_can_be_sampled("tf", "Identity", tmp_path)


def test_the_example_that_keeps_values_survives():
    assert_all_survive(ROOT / "examples/tf/pin_to_host.graft", "--trials", 12)


def test_the_placeholders_of_a_test_with_a_function_are_fed():
    assert_all_survive("tf/xla-fallback", "--set", "lazy=false", "--trials", 1)
