"""The worker's side: runs trials, and decides which differences count."""

import functools
import importlib
import io
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from regraft._refute.difference import Difference, differences, first_difference, is_evidence
from regraft._refute.feeds import feeds_for
from regraft._refute.rounding import Evidence, nudged
from regraft._refute.runtime import Refusal, Result, Runtime
from regraft._refute.trials import Trial, Verdict
from regraft._verify.compare import count_nans, describe, leaves
from regraft._verify.program import Values

_MOST_SUSPECTS = 3
_ELEMENTS_SHOWN = 64


@functools.cache
def _runtime(name: str) -> Runtime:
    runtime: Runtime = importlib.import_module(f"regraft._refute.{name}").Runtime()
    return runtime


@np.errstate(all="ignore")
def examine(
    name: str, trials: Sequence[Trial], seed: int, numbers: Collection[float], thorough: bool
) -> list[Verdict]:
    """A verdict for each trial, up to the first with a fault."""
    runtime = _runtime(name)
    jobs = [(one, _feeds(one, seed, numbers, thorough)) for one in map(runtime.prepared, trials)]
    results = runtime.run([job for job in jobs if job[1]])
    verdicts = []
    for trial, rounds in jobs:
        if not rounds:
            verdicts.append(Verdict(refusal="an input is of a type that cannot be fed"))
            continue
        verdicts.append(_verdict(runtime, trial, rounds, next(results)))
        if verdicts[-1].fault:
            break
    return verdicts


def presume_fatal(
    name: str, trial: Trial, seed: int, numbers: Collection[float], thorough: bool, cause: str
) -> list[tuple[int, Verdict]]:
    """For each set of feeds that the first graph takes, the verdict if the second dies of it."""
    runtime = _runtime(name)
    trial = runtime.prepared(trial)
    rounds = _feeds(trial, seed, numbers, thorough)
    return [
        (index, _fault(runtime, trial, rounds[index], old, Refusal(cause), None))
        for index, old in enumerate(runtime.run_one(trial.before, rounds))
        if not isinstance(old, Refusal)
    ]


def run_after(
    name: str, trial: Trial, seed: int, numbers: Collection[float], thorough: bool, index: int
) -> None:
    runtime = _runtime(name)
    trial = runtime.prepared(trial)
    runtime.run_one(trial.after, [_feeds(trial, seed, numbers, thorough)[index]])


def _feeds(trial: Trial, seed: int, numbers: Collection[float], thorough: bool) -> list[Values]:
    try:
        return feeds_for(trial, seed, numbers, thorough)
    except (KeyError, TypeError):
        return []


def _verdict(
    runtime: Runtime,
    trial: Trial,
    rounds: Sequence[Values],
    results: Sequence[tuple[Result, Result]],
) -> Verdict:
    if obstacle := runtime.obstacle(trial):
        return Verdict(refusal=obstacle)
    refusal, has_evidence = "every result is NaN", False
    suspects = []
    for feeds, (old, new) in zip(rounds, results, strict=True):
        if isinstance(old, Refusal):
            refusal = old.message
            continue
        has_evidence = has_evidence or is_evidence(old)
        if trial.orders_values and count_nans(list(feeds.values())):
            continue
        if isinstance(new, Refusal) or first_difference(old, new):
            suspects.append((feeds, old, new))
    for feeds, old, new in suspects[:_MOST_SUSPECTS]:
        found = None if isinstance(new, Refusal) else _confirm(runtime, trial, feeds, old, new)
        if (found or isinstance(new, Refusal)) and not runtime.is_to_blame(trial, feeds, old, new):
            return _fault(runtime, trial, feeds, old, new, found)
    return Verdict(refusal="" if has_evidence else refusal)


def _confirm(
    runtime: Runtime, trial: Trial, feeds: Values, old: Values, new: Values
) -> Difference | None:
    """A difference that the trial shows again by itself, and that rounding does not explain."""
    runs: list[tuple[Values, Values]] = []
    for first, second in next(runtime.run([(trial, [feeds, *nudged(feeds)])])):
        if isinstance(first, Refusal) or isinstance(second, Refusal):
            if not runs:
                return None
            first, second = runs[0]
        runs.append((first, second))
    if first_difference(old, runs[0][0]) or first_difference(new, runs[0][1]):
        return None  # The results are random, or are memory that a kernel never wrote.
    before, after = (_inner_values(runtime, graph, feeds) for graph in (trial.before, trial.after))
    if trial.orders_values and count_nans([*feeds.values(), *before.values()]):
        return None
    named = feeds | before
    if not all(np.isfinite(named[name]).all() for name in trial.assumed_finite if name in named):
        return None
    evidence = Evidence(feeds, before, after, runs)
    return next((d for d in differences(old, new) if evidence.is_beyond_rounding(d)), None)


def _inner_values(runtime: Runtime, graph: bytes, feeds: Values) -> Values:
    values = runtime.inner_values(graph, feeds)
    return {} if isinstance(values, Refusal) else values


def _fault(
    runtime: Runtime,
    trial: Trial,
    feeds: Values,
    old: Values,
    new: Result,
    difference: Difference | None,
) -> Verdict:
    output = difference.output if difference else next(iter(old))
    rows = [(name, _shown(value)) for name, value in feeds.items()]
    rows.append(("before", _shown(old[output])))
    if isinstance(new, Refusal):
        rows.append(("after", f"does not run: {new.message}"))
    else:
        rows.append(("after", _shown(new[output]) if output in new else f"lacks {output}"))
    width = max(len(name) for name, _ in rows) + 1
    fault = "\n".join(name.ljust(width) + t.replace("\n", "\n" + " " * width) for name, t in rows)

    archive = io.BytesIO()
    np.savez(archive, **runtime.stored_feeds(feeds))
    files = {runtime.suffix: runtime.stored(trial.before), ".npz": archive.getvalue()}
    return Verdict(fault=fault, files=files)


def _shown(value: Any) -> str:
    texts = [
        " ".join(np.array2string(leaf, separator=", ", threshold=_ELEMENTS_SHOWN).split())
        for leaf in leaves(value)
    ]
    return f"{describe(value)} {', '.join(texts)}"
