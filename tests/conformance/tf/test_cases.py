"""Every graph under cases/, with the options in its case.json."""

import json
import re

import pytest

from tests.conformance.tf.harness import CASES, apply, assert_accepted
from tests.conformance.tf.oracle.execution import Case
from tests.conformance.tf.oracle.graphs import Graph, read_message, wire
from tests.conformance.tf.oracle.judge import judge
from tests.support import regraft


def load(folder):
    check = "same" if folder.parent.name == "roundtrip" else folder.parent.name
    case = Case(**json.loads((folder / "case.json").read_text()))
    return check, next(folder.glob("input*")), case


def folders(pattern="*/*", refused=False, having="case.json"):
    found = [path.parent for path in sorted(CASES.glob(f"{pattern}/{having}"))]
    chosen = [folder for folder in found if bool(load(folder)[2].refuse) == refused]
    return pytest.mark.parametrize("folder", chosen, ids=lambda f: f"{f.parent.name}/{f.name}")


@folders()
def test_the_oracle_accepts_the_result(folder, tmp_path):
    check, source, case = load(folder)
    assert_accepted(check, source, tmp_path / source.name, case)


@folders(refused=True)
def test_a_refusal_names_a_node_and_writes_nothing(folder, tmp_path):
    check, source, case = load(folder)
    message = apply(check, source, tmp_path / source.name, case, status=2).stderr
    assert (
        set(re.findall(r"(?:'|at node )([\w/]+)", message))
        & Graph(read_message(source)).nodes.keys()
    )
    assert not list(tmp_path.iterdir())


@folders(having="tf_flawed.pbtxt")
def test_the_oracle_rejects_what_tensorflow_gets_wrong(folder):
    check, source, case = load(folder)
    case.timeout = 1
    assert judge(check, source, folder / "tf_flawed.pbtxt", case) != ""


@folders()
def test_a_second_run_changes_nothing(folder, tmp_path):
    check, source, case = load(folder)
    once, twice = tmp_path / source.name, tmp_path / f"twice_{source.name}"
    apply(check, source, once, case)
    apply(check, once, twice, case)
    assert once.read_bytes() == twice.read_bytes()


@folders("roundtrip/*")
def test_text_and_binary_hold_the_same_message(folder, tmp_path):
    check, source, case = load(folder)
    other = tmp_path / source.with_suffix(".pb" if source.suffix == ".pbtxt" else ".pbtxt").name
    if folder.name == "unknown_parts":
        assert "text cannot hold" in apply(check, source, other, case, status=2).stderr
        return
    apply(check, source, other, case)
    apply(check, other, tmp_path / source.name, case)
    for result in (other, tmp_path / source.name):
        assert wire(read_message(result)) == wire(read_message(source))


@pytest.mark.parametrize("rules", ["tf/order-collectives", "tf/partition", "tf/xla-fallback"])
def test_the_rule_sets_own_tests_pass_and_fire_every_rule(rules):
    assert "no test fires" not in regraft("test", rules).stdout
