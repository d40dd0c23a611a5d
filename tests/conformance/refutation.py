"""What the tests of `refute` ask of every dialect."""

import json
import re

from tests.support import ROOT, WITH_PACKAGE, regraft


def refute(*arguments, status=None):
    """Each rule's entry in the report."""
    done = regraft("refute", *arguments, "--json", status=status, env=WITH_PACKAGE, timeout=900)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)["rules"]


def assert_all_survive(*arguments):
    report = refute(*arguments)
    assert report
    assert {name: one for name, one in report.items() if one["outcome"] != "survived"} == {}


def assert_verdicts(rules, scratch, suffix, trials):
    """Rules named wrong_* are refuted, each with a test that fails, and the others survive."""
    report = refute(rules, "--trials", trials, "--emit", scratch, status=1)
    wrong = [name for name in report if name.startswith("wrong_")]
    outcomes = {name: one["outcome"] for name, one in report.items()}
    assert outcomes == {name: "refuted" if name in wrong else "survived" for name in report}
    emitted = {path.name for path in scratch.iterdir()}
    assert emitted == {name + end for name in wrong for end in (suffix, ".npz")}

    pasted = scratch / "pasted.graft"
    pasted.write_text("\n".join([rules.read_text(), *(report[name]["test"] for name in wrong)]))
    failures = regraft("test", pasted, status=1).stdout
    assert failures.count("the graph was expected to stay unchanged") == len(wrong), failures


def assert_ops_can_be_sampled(dialect, identity, scratch):
    """Each op that has sampling facts gives a graph that the runtime runs."""
    table = (ROOT / "rules" / dialect / "ops/sampling.graft").read_text()
    ops = sorted(set(re.findall(r"^op ([\w.:]+)", table, re.M)) - {"AnyOp"})
    rules = [
        f"rule at_{op.split(':')[-1]} {{ match {op}(*_) as n  replace n with {identity}(n) }}"
        for op in ops
    ]
    (scratch / "ops.graft").write_text("\n".join([f"dialect {dialect}", *rules]))
    assert_all_survive(scratch / "ops.graft", "--trials", 1)
