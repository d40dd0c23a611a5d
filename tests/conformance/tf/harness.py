"""Runs a shipped rule set over a graph, and has the oracle judge the result."""

import multiprocessing
from pathlib import Path

from tests.conformance.tf.oracle.execution import Case, require_same_values
from tests.conformance.tf.oracle.judge import judge
from tests.support import regraft

CASES = Path(__file__).with_name("cases")
RULES = {
    "collective-order": ["-r", "tf/order-collectives"],
    "partition": ["-r", "tf/partition"],
    "xla-fallback": ["-r", "tf/xla-fallback"],
    "same": [],
}


def apply(check: str, source: Path, result: Path, case: Case, status: int = 0):
    settings = [word for key, value in case.options.items() for word in ("--set", f"{key}={value}")]
    return regraft("apply", *RULES[check], *settings, source, "-o", result, status=status)


def assert_accepted(check: str, source: Path, result: Path, case: Case) -> None:
    apply(check, source, result, case)
    reason = judge(check, source, result, case)
    assert not reason, reason


def assert_same_values(before, variants, case: Case) -> None:
    """Runs them in a child, since the judge cannot fork a process that has run a session."""
    context = multiprocessing.get_context("fork")
    process = context.Process(target=require_same_values, args=(before, variants, case))
    process.start()
    process.join(120)
    process.kill()
    assert process.exitcode == 0


def save(graph_def, path: Path) -> Path:
    path.write_bytes(graph_def.SerializeToString())
    return path
