"""The search for inputs that the first graph accepts and that may tell it from another."""

import hashlib
import pickle
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from regraft._verify.compare import STRICT, Leeway, count_elements, count_nans, describe
from regraft._verify.feeds import Feeds, Trial
from regraft._verify.program import Values
from regraft._verify.remote import RemoteProgram
from regraft._verify.values import Floats, Integers, is_integer
from regraft._verify.worker import Failed, Stopped, TimedOut

_TAME = (Integers.POSITIVE, Integers.BITS, Integers.ONES, Integers.ZEROS, Integers.FLAT_SHAPE)
_DOMAINS = (Floats.FRACTIONS, Floats.ABOVE_ONE, Floats.NEGATIVE, Floats.TINY, Floats.HUGE_POSITIVE)
_MIXED_DOMAINS = 32
_MOST_ALONE = 8
_MOST_STOPS = 4
_MOST_TURNS = 12
_ENOUGH_ELEMENTS = 32
_LONGEST_SHAPE = 8

# Equal graphs need not overflow alike, and an overflow anywhere in a tensor taints the rest.
_FAR = Leeway(lambda want, _: not np.isfinite(want).all(), by_largest=True)
_AT_EDGES = Leeway(lambda want, _: ~np.isfinite(want), jumps=False)
_BOLD_FLOATS = {
    Floats.FRACTIONS: STRICT,
    Floats.LARGE: _FAR,
    Floats.TIED: _AT_EDGES,
    Floats.SIGNS: _AT_EDGES,
    Floats.CONSTANTS: replace(_AT_EDGES, by_largest=True),
    Floats.HUGE: _FAR,
    Floats.TINY: replace(_AT_EDGES, jumps=True),
    Floats.NANS: Leeway(lambda want, got: ~np.isfinite(want) & ~np.isfinite(got)),
    # Whether infinities meet and give a NaN depends on the order of a sum.
    Floats.INFINITIES: Leeway(lambda want, got: ~np.isfinite(want) | np.isnan(got)),
}
_BOLD_INTEGERS = {
    Integers.SIGNED: STRICT,
    Integers.NEAR_ZERO: replace(_AT_EDGES, jumps=True),
    Integers.CONSTANTS: _FAR,
    Integers.LARGE: _FAR,
}


@dataclass(frozen=True)
class Run:
    """Inputs that the first graph accepted, and what it gave."""

    inputs: Values
    results: Values
    leeway: Leeway
    remark: str
    """What is special about the inputs."""


class Trials:
    def __init__(
        self, program: RemoteProgram, feeds: Feeds, outputs: Sequence[str], seconds: float
    ) -> None:
        """Finds the first run, or raises the `Failed` of the likeliest inputs."""
        self._program = program
        self._feeds = feeds
        self._outputs = outputs
        self._seconds = seconds
        self._seen: set[bytes] = set()
        self._refused: set[tuple[str, Integers]] = set()
        self._left_out: set[Floats] = set()
        self._sizes_follow_values = False
        self._base, self.first = self._find_accepted()
        # A bold integer may be a trip count, which is not worth waiting for.
        self._bold_seconds = min(seconds, max(2, 20 * program.took))

    def spare_nans(self) -> None:
        """Leaves out the inputs that are there to bring NaNs about."""
        self._left_out |= {Floats.NANS, Floats.INFINITIES}

    def runs(self, lacks_evidence: Callable[[], bool]) -> Iterator[Run]:
        yield self.first
        for layout in self._feeds.sizes.variations(self._base.layout, self._feeds.constants):
            yield from self._vary_sizes(replace(self._base, layout=layout))
        for turn in range(self._turns()):
            trial = replace(self._base, turn=turn)
            if turn != self._base.turn:
                yield from self._attempt(trial)
            yield from self._vary_integers(trial)
            yield from self._vary_floats(trial)
        for trial in self._domains():
            if not lacks_evidence():
                break
            yield from self._attempt(trial)

    def _find_accepted(self) -> tuple[Trial, Run]:
        problems: list[Failed] = []
        deadline = time.monotonic() + self._seconds
        for trial in self._guesses():
            inputs = self._feeds.draw(trial)
            if not self._is_new(inputs):
                continue
            try:
                results = self._program.run(inputs, self._outputs, self._seconds)
                return trial, Run(inputs, results, STRICT, "")
            except Failed as problem:
                problems.append(problem)
            stops = sum(isinstance(problem, Stopped) for problem in problems)
            if stops >= _MOST_STOPS or time.monotonic() > deadline:
                break
        raise problems[0] if problems else Failed("its dims have no sizes that fit their names")

    def _guesses(self) -> Iterator[Trial]:
        signature = self._program.signature
        hints = {*signature.sizes, *(int(c) for c in signature.constants if 1 < c < 1024)}
        hints |= {d for one in signature.inputs for d in one.shape or () if isinstance(d, int)}
        for layout in self._feeds.sizes.guesses(hints, self._feeds.seed):
            for turn, integers in enumerate(_TAME if self._feeds.discrete else _TAME[:1]):
                yield Trial(layout, integers, turn=turn)
        for layout in self._feeds.sizes.guesses(hints, self._feeds.seed):
            # The graph may assert something of its floats.
            yield from (Trial(layout, Integers.ONES, floats) for floats in _DOMAINS)
            break

    def _turns(self) -> int:
        """Enough to take each branch, and to deal a small graph a fair number of values."""
        inputs, results = self.first.inputs, self.first.results
        flags = sum(
            one.is_optional or (not is_integer(one.dtype) and count_elements(inputs[one.name]) == 1)
            for one in self._feeds.drawn
            if one.is_optional or one in self._feeds.discrete
        )
        largest = max(map(count_elements, [*inputs.values(), *results.values()]), default=0)
        return max(1 << min(flags, 3), min(_MOST_TURNS, _ENOUGH_ELEMENTS // max(largest, 1)))

    def _vary_sizes(self, trial: Trial) -> Iterator[Run]:
        shapes = self._feeds.sizes.shapes(trial.layout) or {}
        remark = ", ".join(f"{name}{shape}" for name, shape in list(shapes.items())[:_MOST_ALONE])
        runs = self._attempt(trial, STRICT, remark)
        if not runs and any(is_integer(one.dtype) for one in self._feeds.discrete):
            # No other index fits a dim of 1.
            runs = self._attempt(replace(trial, integers=Integers.ZEROS), STRICT, remark)
        yield from runs

    def _vary_floats(self, trial: Trial) -> Iterator[Run]:
        if not self._feeds.floats:
            return
        kinds = dict(_BOLD_FLOATS)
        if not self._feeds.constants:
            del kinds[Floats.CONSTANTS]
        if any(map(count_nans, self.first.results.values())):
            kinds |= {Floats.ABOVE_ONE: STRICT, Floats.HUGE_POSITIVE: _FAR}
        for kind, leeway in kinds.items():
            yield from self._attempt(replace(trial, floats=kind), leeway, _remark("floats", kind))

    def _vary_integers(self, trial: Trial) -> Iterator[Run]:
        """All inputs at once, or else each alone: one may be an index, and another not."""
        for kind, leeway in _BOLD_INTEGERS.items():
            if kind is Integers.CONSTANTS and not self._feeds.constants:
                continue
            names = [
                one.name
                for one in self._feeds.discrete
                if (one.name, kind) not in self._refused
                and not (leeway is _FAR and self._may_be_shape(one.name))
            ]
            runs = self._embolden(trial, names, kind) if names else []
            if not runs and len(names) > 1:
                for name in names[:_MOST_ALONE]:
                    runs += self._embolden(trial, [name], kind)
            yield from runs

    def _embolden(self, trial: Trial, names: list[str], kind: Integers) -> list[Run]:
        inputs = self._feeds.draw(replace(trial, exceptions=dict.fromkeys(names, kind)))
        if not self._is_new(inputs):
            return []
        try:
            results = self._program.run(inputs, self._outputs, self._bold_seconds, frugal=True)
        except Stopped as problem:  # Too costly to repeat.
            if len(names) == 1:
                self._refused.add((names[0], kind))
                if isinstance(problem, TimedOut):
                    self._refused.add((names[0], Integers.LARGE))
            return []
        except Failed:
            return []
        self._sizes_follow_values |= any(
            describe(value) != describe(self.first.results[name]) for name, value in results.items()
        )
        return [Run(inputs, results, _BOLD_INTEGERS[kind], _remark("integers", kind))]

    def _may_be_shape(self, name: str) -> bool:
        value = self.first.inputs[name]
        return self._sizes_follow_values and count_elements(value) <= _LONGEST_SHAPE

    def _domains(self) -> Iterator[Trial]:
        """For an output that has been nothing but NaN."""
        yield from (replace(self._base, floats=floats) for floats in _DOMAINS)
        chance = random.Random(self._feeds.seed)
        for turn in range(_MIXED_DOMAINS):
            kinds: dict[str, Floats | Integers] = {
                one.name: chance.choice(_DOMAINS[:-1]) for one in self._feeds.floats
            }
            yield replace(self._base, exceptions=kinds, turn=turn)

    def _attempt(self, trial: Trial, leeway: Leeway = STRICT, remark: str = "") -> list[Run]:
        """The run, if the inputs are new and the graph accepts them."""
        inputs = self._feeds.draw(trial)
        if trial.floats in self._left_out or not self._is_new(inputs):
            return []
        try:
            results = self._program.run(inputs, self._outputs, self._bold_seconds, frugal=True)
        except Failed as problem:
            if isinstance(problem, Stopped) and trial.floats is not self._base.floats:
                self._left_out.add(trial.floats)
            return []
        return [Run(inputs, results, leeway, remark)]

    def _is_new(self, inputs: Values) -> bool:
        digest = hashlib.sha256(pickle.dumps(inputs)).digest()
        is_new = digest not in self._seen
        self._seen.add(digest)
        return is_new


def _remark(what: str, kind: Floats | Integers) -> str:
    return f"{what}: {kind.name.lower().replace('_', ' ')}"
