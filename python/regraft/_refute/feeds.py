"""The values that a trial's graphs are fed."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

from regraft._refute.trials import Feed, Trial
from regraft._verify.program import Values
from regraft._verify.values import Floats, Integers, Sampler, is_inexact, is_integer, limits

_KINDS = {"i": "int", "u": "uint", "f": "float", "c": "complex"}


@dataclass(frozen=True)
class _Style:
    floats: Floats
    integers: Integers
    power: float = 0
    """Floats are scaled by the type's largest value to this power."""
    has_least: bool = False
    """Some integers are the least of their type."""
    is_tied: bool = False
    """Inputs of one type are equal."""


# The plainest come first, since the first that shows a fault is the one reported.
_STYLES: tuple[_Style, ...] = (
    _Style(Floats.TIED, Integers.SIGNED),
    _Style(Floats.FRACTIONS, Integers.POSITIVE),
    _Style(Floats.TIED, Integers.NEAR_ZERO),
    _Style(Floats.NORMAL, Integers.SIGNED),
    _Style(Floats.TIED, Integers.SIGNED, is_tied=True),
    _Style(Floats.NEGATIVE, Integers.BITS),
    _Style(Floats.CONSTANTS, Integers.CONSTANTS),
    _Style(Floats.LARGE, Integers.LARGE),
    _Style(Floats.ABOVE_ONE, Integers.POSITIVE, has_least=True),
    _Style(Floats.HUGE, Integers.LARGE),
    _Style(Floats.TINY, Integers.SIGNED),
    _Style(Floats.HUGE_POSITIVE, Integers.LARGE),
    # Beyond what narrower types hold, yet a product of three does not overflow.
    _Style(Floats.NORMAL, Integers.LARGE, power=0.25),
    _Style(Floats.NORMAL, Integers.NEAR_ZERO, power=-0.25),
    _Style(Floats.INFINITIES, Integers.CONSTANTS),
    _Style(Floats.NANS, Integers.ZEROS),
)


def numpy_type(name: str) -> np.dtype[Any]:
    if name[1:].isdigit():
        return np.dtype(_KINDS[name[0]] + name[1:])
    others: dict[str, type] = {"bool": bool, "bf16": ml_dtypes.bfloat16, "string": object}
    return np.dtype(others[name])


def feeds_for(trial: Trial, seed: int, numbers: Collection[float], thorough: bool) -> list[Values]:
    """Every style, or else the first and a third of the others, in turn."""
    styles = _STYLES if thorough else _STYLES[:1] + _STYLES[1 + trial.number % 3 :: 3]
    if all(feed.data is not None for feed in trial.feeds):
        styles = styles[:1]
    rounds = []
    for turn, style in enumerate(styles):
        sampler = Sampler([seed, trial.number, turn], trial.number + turn, numbers)
        drawn: dict[object, Any] = {}
        values = {}
        for feed in trial.feeds:
            key = (feed.dtype, feed.shape, feed.data) if style.is_tied else feed.name
            if key not in drawn:
                drawn[key] = _draw(feed, style, sampler, trial.number + len(drawn))
            values[feed.name] = drawn[key]
        rounds.append(values)
    return rounds


def _draw(feed: Feed, style: _Style, sampler: Sampler, turn: int) -> Any:
    dtype = numpy_type(feed.dtype)
    if feed.data is not None:
        return np.frombuffer(feed.data, dtype).reshape(feed.shape)
    array = sampler.array(feed.shape, dtype, style.floats, style.integers)
    if style.power and is_inexact(dtype):
        array = np.asarray(array * float(limits(dtype).max) ** style.power).astype(dtype)
    if style.has_least and is_integer(dtype):
        array.flat[turn % 2 :: 2] = limits(dtype).min
    return array
