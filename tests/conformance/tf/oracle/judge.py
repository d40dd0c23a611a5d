"""Decides, with real TensorFlow, whether one graph is a right rewrite of another."""

from __future__ import annotations

import multiprocessing
import os
import sys
import tempfile
import warnings
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

from tests.conformance.tf.oracle.collectives import check_collective_order
from tests.conformance.tf.oracle.execution import Case
from tests.conformance.tf.oracle.graphs import (
    Graph,
    Wrong,
    read_message,
)
from tests.conformance.tf.oracle.partition import check_partition
from tests.conformance.tf.oracle.same import check_same
from tests.conformance.tf.oracle.xla import check_xla_fallback

CHECKS: dict[str, Callable[[Graph, Graph, Case], None]] = {
    "collective-order": check_collective_order,
    "partition": check_partition,
    "xla-fallback": check_xla_fallback,
    "same": check_same,
}
STARTUP_ALLOWANCE = 120  # Seconds a pair may spend outside Session.run.


def send_verdict(check: str, source: Path, result: Path, case: Case, reply: Connection) -> None:
    """Sends '' if the pair passes, else the reason. Runs in a process of its own."""
    with tempfile.TemporaryFile() as noise:  # Print nodes and TensorFlow's logging.
        os.dup2(noise.fileno(), sys.stderr.fileno())
    try:
        CHECKS[check](Graph(read_message(source)), Graph(read_message(result)), case)
        reply.send("")
    except Wrong as error:
        reply.send(str(error))
    except Exception as error:  # A graph too malformed to inspect is a failure too.
        reply.send(f"malformed graph: {error!r}")


def judge(check: str, source: Path, result: Path, case: Case) -> str:
    """Why `result` is not a right rewrite of `source`; empty if it is.

    Forks, so that TensorFlow is imported once yet a crash or hang costs one pair.
    """
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=send_verdict, args=(check, source, result, case, sender))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        process.start()
    sender.close()
    try:
        if not receiver.poll(STARTUP_ALLOWANCE + case.timeout * len(case.feeds)):
            return "TensorFlow hangs and does not answer cancellation"
        return " ".join(receiver.recv().split())[:400]
    except EOFError:
        process.join()
        return f"TensorFlow crashed (status {process.exitcode})"
    finally:
        process.kill()
        process.join()
