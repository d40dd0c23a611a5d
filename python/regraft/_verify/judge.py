"""The verdict on two graphs, in any runtime."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from regraft._errors import Error
from regraft._verify import Difference
from regraft._verify.compare import compare, count_elements, count_nans, describe, typical_magnitude
from regraft._verify.feeds import Feeds
from regraft._verify.program import Signature, Unreadable, Values
from regraft._verify.remote import LOAD_SECONDS, RemoteProgram
from regraft._verify.runtimes import Source
from regraft._verify.trials import Run, Trials
from regraft._verify.worker import Failed

_FIRST_SECONDS = 60.0
# The second graph hangs if it takes this long, and this many times as long as the first.
_SECOND_SECONDS = 20.0
_SLOWDOWN = 50
_NUDGES = 4
_MOST_REPEATS = 16
# An output that is random may seldom show it, as that of a dropout with a low ratio does.
_REPEATS_TO_BE_FIXED, _ELEMENTS_TO_BE_FIXED = 256, 4096


@dataclass(frozen=True)
class Options:
    inputs: Mapping[str, Any]
    outputs: Sequence[str]
    dims: Mapping[str, int]
    seed: int
    tolerance: float | None
    timeout: float | None


def judge(before: Source, after: Source, options: Options) -> list[Difference]:
    with ExitStack() as programs:
        with _blaming("load", before, "first"):
            seconds = max(LOAD_SECONDS, options.timeout or 0)
            old = programs.enter_context(RemoteProgram(*before, seconds))
        new: RemoteProgram | Failed
        with _blaming("load", after, "second"):
            try:
                seconds = max(
                    options.timeout or 0, _FIRST_SECONDS, min(seconds, _SLOWDOWN * old.took)
                )
                new = programs.enter_context(RemoteProgram(*after, seconds))
            except Unreadable:
                raise
            except Failed as refusal:
                new = refusal
        theirs = old.signature if isinstance(new, Failed) else new.signature
        outputs = list(options.outputs) or _shared_outputs(old.signature, theirs)
        if not outputs:
            raise Error("the first graph has no outputs to compare")

        echoes = {echo: name for echo, name in old.signature.echoes.items() if name in outputs}
        constants = old.signature.constants | theirs.constants
        feeds = Feeds(old.signature, options.inputs, options.dims, constants, options.seed)
        with _blaming("run", before, "first"):
            trials = Trials(old, feeds, [*outputs, *echoes], options.timeout or _FIRST_SECONDS)
            if missing := [name for name in outputs if name not in trials.first.results]:
                raise Failed(f"it has no output '{missing[0]}'")
            if isinstance(new, Failed):
                return [
                    _differs(name, f"the second graph does not load: {new}") for name in outputs
                ]
            if old.signature.orderings != theirs.orderings:
                trials.spare_nans()
            comparison = _Comparison(old, new, feeds, trials, options)
            found = comparison.complete()
            for echo, name in echoes.items():
                found[name] = _worse(found[name], replace(found.pop(echo), output=name))
            differences = list(found.values())
            if not options.outputs:
                differences += _interface_changes(old.signature, theirs)
            if all(one.ok for one in differences) and (blank := comparison.only_nans()):
                raise Failed(
                    f"it gives only NaNs for '{blank[0]}', so comparing would show nothing;"
                    " give inputs on which it does not, or choose other outputs"
                )
        return differences


class _Comparison:
    def __init__(
        self, old: RemoteProgram, new: RemoteProgram, feeds: Feeds, trials: Trials, options: Options
    ) -> None:
        self._old = old
        self._new = new
        self._feeds = feeds
        self._trials = trials
        self._options = options
        first = trials.first.results
        self._found = {name: Difference(name, 0.0, True) for name in first}
        # Where bold inputs make an output vanish, its rounding errors keep their usual size.
        self._scales = {name: typical_magnitude(value) for name, value in first.items()}
        self._random: dict[str, Run] = {}
        self._gave_nans: set[str] = set()
        self._gave_numbers: set[str] = set()

    def complete(self) -> dict[str, Difference]:
        for run in self._trials.runs(lambda: bool(self.only_nans())):
            pending = [name for name, one in self._found.items() if one.ok]
            seconds = self._options.timeout or max(_SECOND_SECONDS, _SLOWDOWN * self._old.took)
            try:
                got = self._new.run(run.inputs, pending, seconds)
                differences = [self._compare(name, run, got) for name in pending]
            except Failed as problem:
                note = f"the second graph does not run: {problem}"
                differences = [_differs(name, note) for name in pending]
            else:
                differences = self._reconsider(differences, run, got)
            for one in differences:
                if not one.ok and run.remark:
                    one = replace(one, note="; ".join(filter(None, [one.note, f"on {run.remark}"])))
                self._record(one, run)
            if not any(one.ok for one in self._found.values()):
                break
        for name, run in self._random.items():
            if self._found[name].ok and self._is_fixed(name, run):
                self._found[name] = _differs(name, "it is random in the first graph only")
        return self._found

    def _is_fixed(self, name: str, run: Run) -> bool:
        """Whether the second graph always gives one result where the first does not."""
        seconds = self._options.timeout or _FIRST_SECONDS
        with suppress(Failed):
            first = self._new.run(run.inputs, [name], seconds)[name]
            repeats = 2 + _ELEMENTS_TO_BE_FIXED // max(count_elements(first), 1)
            return all(
                compare(name, first, self._new.run(run.inputs, [name], seconds)[name], 0).ok
                for _ in range(min(repeats, _REPEATS_TO_BE_FIXED))
            )
        return False

    def only_nans(self) -> list[str]:
        return sorted(self._gave_nans - self._gave_numbers)

    def _record(self, difference: Difference, run: Run) -> None:
        name = difference.output
        want = run.results[name]
        nans = count_nans(want)
        is_evidence = nans < count_elements(want) and not (nans and run.leeway.by_largest)
        # A difference within the tolerance of huge results would only alarm.
        if not difference.ok or run.leeway == self._trials.first.leeway or difference.note:
            self._found[name] = _worse(self._found[name], difference)
        if nans:
            self._gave_nans.add(name)
        # Nor is the sum of no numbers.
        first = self._trials.first.inputs
        is_emptied = any(
            count_elements(first[n]) and not count_elements(run.inputs[n]) for n in first
        )
        if (is_evidence and not is_emptied) or not difference.ok:
            self._gave_numbers.add(name)

    def _compare(
        self, name: str, run: Run, got: Values, neighbours: Sequence[Values] = ()
    ) -> Difference:
        if name not in got:
            return _differs(name, "the second graph lacks it")
        is_narrow = any(one.dtype.itemsize < 4 for one in self._feeds.floats)
        leeway = replace(
            run.leeway,
            scale=self._scales[name],
            neighbours=[values[name] for values in neighbours],
            amplification=2 if is_narrow else 8,
        )
        want = run.results[name]
        difference = compare(name, want, got[name], self._options.tolerance, leeway)
        if name in self._random and describe(want) == describe(got[name]):
            return Difference(
                name, difference.largest, True, "random, so only its type is compared"
            )
        return difference

    def _reconsider(self, differences: list[Difference], run: Run, got: Values) -> list[Difference]:
        """Clears those that chance or rounding explains, by more runs of the first graph."""

        def suspects() -> list[str]:
            return [one.output for one in differences if not one.ok and not one.note]

        def again(inputs: Values) -> Values:
            return self._old.run(inputs, suspects(), self._options.timeout or _FIRST_SECONDS)

        def revised(neighbours: Sequence[Values] = ()) -> list[Difference]:
            names = suspects()
            return [
                self._compare(one.output, run, got, neighbours) if one.output in names else one
                for one in differences
            ]

        with suppress(Failed):
            for repeat in range(_MOST_REPEATS):
                # A few random bits may well come out the same twice.
                if all(repeat * count_elements(got[name]) >= _MOST_REPEATS for name in suspects()):
                    break
                for name, value in again(run.inputs).items():
                    if not compare(name, run.results[name], value, self._options.tolerance).ok:
                        self._random.setdefault(name, run)
                differences = revised()
        neighbours = []
        for pair, sign in ((pair, sign) for pair in range(_NUDGES) for sign in (1, -1)):
            if not suspects() or not self._feeds.floats:
                break
            with suppress(Failed):
                neighbours.append(again(self._feeds.nudge(run.inputs, pair, sign)))
                differences = revised(neighbours)
        return differences


def _shared_outputs(old: Signature, new: Signature) -> list[str]:
    theirs = set(new.outputs)
    return [name for name in old.outputs if name not in old.by_products or name in theirs]


def _interface_changes(old: Signature, new: Signature) -> list[Difference]:
    known = {*old.outputs, *old.inner, *new.by_products, *new.leftovers}
    changes = [
        _differs(name, "the first graph lacks it") for name in new.outputs if name not in known
    ]
    if old.nesting != new.nesting and len(old.outputs) == len(new.outputs):
        changes.append(_differs("result", f"{old.nesting} became {new.nesting}"))
    return changes


def _differs(output: str, note: str) -> Difference:
    return Difference(output, math.inf, False, note)


def _worse(a: Difference, b: Difference) -> Difference:
    return max(a, b, key=lambda one: (not one.ok, bool(one.note), one.largest))


@contextmanager
def _blaming(action: str, source: Source, role: str) -> Iterator[None]:
    try:
        yield
    except Failed as error:
        name = source[0] if isinstance(source[0], Path) else f"the {role} graph"
        raise Error(f"cannot {action} {name}: {error}") from None
