"""Telling a wrong result from one that is only rounded differently."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regraft._verify.compare import describe, leaves
from regraft._verify.program import Values
from regraft._verify.values import is_inexact, limits

Array = NDArray[Any]

# Runtimes compute some functions of doubles, and hold all float attributes, in single precision.
_FINEST_EPSILON = 2.0**-23
_LEAST_TOLERANCE = 1e-3
_ROUNDINGS = 16
# No sum, product or exponential of a few numbers up to this overflows, even in half precision.
_TAME = 10
_NUDGES = 4


@dataclass(frozen=True)
class Difference:
    output: str
    leaf: int = 0
    where: Array | None = None
    """Which elements differ. None if the types do."""


def first_difference(old: Values, new: Values) -> Difference | None:
    return next(differences(old, new), None)


def differences(old: Values, new: Values) -> Iterator[Difference]:
    for name, value in old.items():
        if name not in new or describe(value) != describe(new[name]):
            yield Difference(name)
            continue
        for index, (a, b) in enumerate(zip(leaves(value), leaves(new[name]), strict=True)):
            if a.tobytes() != b.tobytes() and (where := _apart(a, b)).any():
                yield Difference(name, index, where)


def is_evidence(results: Values) -> bool:
    """Two graphs that give nothing but NaN agree on nothing."""
    arrays = [leaf for leaf in leaves(list(results.values())) if leaf.size]
    return not arrays or not all((leaf != leaf).all() for leaf in arrays)


def nudged(feeds: Values) -> list[Values]:
    """Pairs of feeds whose floats are a few roundings off, in opposite directions.

    The step depends on the magnitude alone, so that ties between elements stay.
    """
    return [
        {name: _nudge(value, turn, sign) for name, value in feeds.items()}
        for turn in range(_NUDGES)
        for sign in (1, -1)
    ]


def is_beyond_rounding(
    difference: Difference, feeds: Values, inner: Values, runs: Sequence[tuple[Values, Values]]
) -> bool:
    """`runs` are both graphs' results on the feeds, and then on each of `nudged(feeds)`."""
    if difference.where is None:
        return True
    olds, news = (
        [list(leaves(run[side][difference.output]))[difference.leaf] for run in runs]
        for side in (0, 1)
    )
    if not is_inexact(olds[0].dtype):
        return True
    inputs = [leaf for leaf in feeds.values() if is_inexact(leaf.dtype)]
    floats = inputs + [leaf for leaf in leaves(list(inner.values())) if is_inexact(leaf.dtype)]
    sizes = np.concatenate([np.abs(_wide(leaf)) for leaf in [*floats, olds[0]]])
    scale = sizes[np.isfinite(sizes)].max(initial=0)
    if scale > _TAME and np.isinf(sizes).any():
        return False  # The first graph may have overflowed, which a rule need not do too.

    epsilon = max(_epsilon(leaf.dtype) for leaf in [*inputs, olds[0]])
    old, new = _wide(olds[0]), _wide(news[0])
    gap = _distance(old, new)
    # A sum loses as much as its largest term is rounded by, however small it comes out.
    counts = difference.where & (gap > _ROUNDINGS * epsilon * scale)
    # A rounding error does not survive a nudge. A step, as at a bound, does so on one side.
    margin = np.where(np.isfinite(gap), gap, np.fmin(np.abs(old), np.abs(new))) / 8
    for results in (olds, news):
        if any(one.shape != results[0].shape for one in results):
            continue
        moves = [_distance(_wide(results[0]), _wide(one)) for one in results[1:]]
        for up, down in zip(moves[::2], moves[1::2], strict=True):
            counts &= np.minimum(up, down) <= np.nan_to_num(margin, nan=0, posinf=0)
    return bool(counts.any())


def _apart(a: Array, b: Array) -> Array:
    if not is_inexact(a.dtype):
        return np.asarray(a != b).ravel()
    tolerance = max(_LEAST_TOLERANCE, 2 * _ROUNDINGS * _epsilon(a.dtype))
    old, new = _wide(a), _wide(b)
    sizes = np.where(np.isfinite(old), np.abs(old), 0)
    finite = sizes[np.isfinite(old)]
    typical = np.median(finite) if finite.size else 0
    # Dividing by zeros of different signs gives infinities of different signs.
    return np.asarray(
        (_distance(old, new) > tolerance * (sizes + typical)) & ~(np.isinf(old) & np.isinf(new))
    )


def _epsilon(dtype: np.dtype[Any]) -> float:
    return max(_FINEST_EPSILON, float(limits(dtype).eps))


def _wide(array: Array) -> Array:
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64).ravel()


def _distance(a: Array, b: Array) -> Array:
    same = (a == b) | (np.isnan(a) & np.isnan(b))
    return np.where(same, 0, np.nan_to_num(np.abs(a - b), nan=np.inf, posinf=np.inf))


def _nudge(value: Array, turn: int, sign: int) -> Array:
    if not is_inexact(value.dtype):
        return value
    wide = _wide(value)
    mantissas, exponents = np.frexp(np.nan_to_num(np.abs(wide)))
    steps = 1 + np.floor(3 * (1 + np.sin(1e4 * (turn + 1) * (mantissas + exponents))))
    moved = wide * (1 + sign * steps * float(limits(value.dtype).eps))
    return np.asarray(moved.astype(value.dtype).reshape(value.shape))
