"""Runs two graphs in their real runtime and compares what they compute.

NumPy and the runtimes are optional, so nothing here imports them before it is called.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from regraft._errors import Error
from regraft._graphs import Graph
from regraft._verify.runtimes import RUNTIME_BY_FORMAT, locate, missing_runtime


@dataclass(frozen=True)
class Difference:
    """How one output differs between two graphs, over all runs."""

    output: str
    largest: float
    """The largest absolute difference; infinite if the values cannot be subtracted."""
    ok: bool
    note: str = ""

    def __str__(self) -> str:
        verdict = "ok" if self.ok else "DIFFERS"
        note = f" ({self.note})" if self.note else ""
        return f"{verdict:8}{self.output}: largest difference {self.largest:.3g}{note}"


@dataclass(frozen=True)
class Verification:
    """True if every output agrees."""

    outputs: list[Difference]

    def __bool__(self) -> bool:
        return all(output.ok for output in self.outputs)

    def __str__(self) -> str:
        return "\n".join(map(str, self.outputs))


def verify(
    before: Graph,
    after: Graph,
    *,
    format: str | None = None,
    inputs: Mapping[str, Any] | None = None,
    outputs: Sequence[str] | None = None,
    dims: Mapping[str, int] | None = None,
    seed: int = 0,
    tolerance: float | None = None,
    timeout: float | None = None,
) -> Verification:
    """Runs both graphs on the same seeded inputs and reports each output's largest difference.

    `inputs` gives values in place of random ones, `outputs` chooses what to compare, and `dims`
    sizes named dimensions. `tolerance` is relative; by default it follows the element type.
    `timeout` is the seconds that one run of a graph may take.
    """
    if seed < 0:
        raise Error("the seed must not be negative")
    if timeout is not None and not 0 < timeout < 1e9:
        raise Error("the timeout must be a positive number of seconds")
    if tolerance is not None and not 0 <= tolerance <= math.inf:
        raise Error("the tolerance must not be negative")
    for name, size in (dims or {}).items():
        if not hasattr(size, "__index__") or size < 0:
            raise Error(f"the size of '{name}' must be a whole number, not {size!r}")
    old, new = locate(before, format), locate(after, format)
    if RUNTIME_BY_FORMAT[old[1]] != RUNTIME_BY_FORMAT[new[1]]:
        raise Error(f"cannot compare a graph in format {old[1]} with one in format {new[1]}")
    try:
        from regraft._verify.judge import Options, judge
    except ImportError as error:
        raise Error(missing_runtime(old[1], error)) from error
    options = Options(inputs or {}, outputs or [], dims or {}, seed, tolerance, timeout)
    return Verification(judge(old, new, options))
