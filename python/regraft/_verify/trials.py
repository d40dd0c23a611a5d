"""The part of verification that every runtime shares."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from regraft._errors import Error
from regraft._verify import Difference
from regraft._verify.compare import compare, describe, is_inexact, leaves
from regraft._verify.sampler import CAUTION_LEVELS, Sampler

RUNS = 4

Values = dict[str, Any]
Source = tuple[Path | bytes, str]


class Program(Protocol):
    """A graph loaded into its runtime."""

    outputs: list[str]

    def sample(self, sampler: Sampler) -> Values:
        """A value for each input that needs one."""

    def run(self, inputs: Values, outputs: Sequence[str]) -> Values:
        """Those of `outputs` that the graph has."""


@contextmanager
def _blaming(action: str, source: Source, role: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The runtimes' errors share no narrower base.
        name = source[0] if isinstance(source[0], Path) else f"the {role} graph"
        raise Error(f"cannot {action} {name}: {' '.join(str(error).split())[:800]}") from error


@dataclass(frozen=True)
class Trials:
    inputs: Mapping[str, Any]
    dims: Mapping[str, int]
    seed: int
    tolerance: float | None

    def compare(
        self,
        load: Callable[[Path | bytes, str], Program],
        before: Source,
        after: Source,
        chosen: Sequence[str] | None,
    ) -> list[Difference]:
        with _blaming("load", before, "first"):
            old = load(*before)
        with _blaming("load", after, "second"):
            new = load(*after)
        outputs = list(chosen or old.outputs)
        if not outputs:
            raise Error("the first graph has no outputs to compare")

        found: list[list[Difference]] = []
        for run in range(RUNS):
            with _blaming("run", before, "first"):
                inputs, want = self._accepted_run(old, run, outputs)
                again = old.run(inputs, outputs)
            with _blaming("run", after, "second"):
                got = new.run(inputs, outputs)
            found.append([self._judge(name, want[name], again[name], got) for name in outputs])
        return [
            max(runs, key=lambda one: (not one.ok, one.largest, bool(one.note)))
            for runs in zip(*found, strict=True)
        ]

    def _accepted_run(self, old: Program, run: int, outputs: list[str]) -> tuple[Values, Values]:
        """Inputs on which the graph runs and gives more than NaNs, and what it gives."""
        problem: Exception
        for caution in CAUTION_LEVELS:
            inputs = old.sample(Sampler(self.seed, run, caution, self.dims))
            for name, value in self.inputs.items():
                like = inputs.get(name)
                is_array = isinstance(like, np.ndarray)
                inputs[name] = (
                    np.asarray(value, getattr(like, "dtype", None)) if is_array else value
                )
            try:
                values = old.run(inputs, outputs)
            except Exception as error:
                problem = error
                continue
            if missing := [name for name in outputs if name not in values]:
                raise Error(f"it has no output '{missing[0]}'")
            arrays = [array for array in leaves(list(values.values())) if array.size]
            if not arrays or not all(is_inexact(a) and (a != a).all() for a in arrays):
                return inputs, values
            problem = Error("it gives only NaNs, so comparing would show nothing")
        raise problem

    def _judge(self, name: str, want: Any, again: Any, got: Values) -> Difference:
        if name not in got:
            return Difference(name, math.inf, False, "the second graph lacks it")
        difference = compare(name, want, got[name], self.tolerance)
        is_random = not difference.ok and not compare(name, want, again, self.tolerance).ok
        if is_random and describe(want) == describe(got[name]):
            return Difference(
                name, difference.largest, True, "random, so only its type is compared"
            )
        return difference
