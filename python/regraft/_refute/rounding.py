"""Telling a wrong result from one that is only rounded differently."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

import numpy as np

from regraft._refute.difference import ROUNDINGS, Array, Difference, distance, epsilon, wide
from regraft._verify.compare import leaves
from regraft._verify.program import Values
from regraft._verify.values import is_inexact, limits

# No sum, product or exponential of a few numbers up to this overflows, even in half precision.
_TAME = 10
_NUDGES = 4


def nudged(feeds: Values) -> list[Values]:
    """Pairs of feeds whose floats are a few roundings off, in opposite directions.

    The step depends on the magnitude alone, so that ties between elements stay.
    """
    return [
        {name: _nudge(value, turn, sign) for name, value in feeds.items()}
        for turn in range(_NUDGES)
        for sign in (1, -1)
    ]


@dataclass(frozen=True)
class Evidence:
    feeds: Values
    before: Values
    """Every value of the first graph."""
    after: Values
    runs: Sequence[tuple[Values, Values]]
    """Both graphs' results on the feeds, and then on each of `nudged(feeds)`."""

    def is_beyond_rounding(self, difference: Difference) -> bool:
        if difference.where is None:
            return True
        olds, news = (
            [list(leaves(run[side][difference.output]))[difference.leaf] for run in self.runs]
            for side in (0, 1)
        )
        floats = _floats([*self.feeds.values(), *self.before.values(), olds[0]])
        sizes = _magnitudes(floats)
        scale = sizes[np.isfinite(sizes)].max(initial=0)
        if scale > _TAME and np.isinf(sizes).any():
            return False  # The first graph may have overflowed, which a rule need not do too.

        if is_inexact(olds[0].dtype):
            counts, lasts = self._judge_floats(olds, news, scale)
            counts &= ~self._where_drifted(olds[0], None)
        elif self._may_absorb(scale):
            return False
        else:
            counts = ~self._where_drifted(olds[0], scale)
            lasts = _everywhere([a != b for a, b in _alike(olds, news)])
        # What a nudge takes away is a step, as at a bound. A rounding error may have crossed it.
        is_exact = self._where_exact(olds[0], news[0])
        return bool((difference.where & counts & (lasts | is_exact)).any())

    def _judge_floats(
        self, olds: Sequence[Array], news: Sequence[Array], scale: float
    ) -> tuple[Array, Array]:
        """Where the gap is too wide and too steady for a rounding error, and where it lasts."""
        coarsest = max(epsilon(one.dtype) for one in _floats([*self.feeds.values(), olds[0]]))
        old, new = wide(olds[0]), wide(news[0])
        gap = distance(old, new)
        # A sum loses as much as its largest term is rounded by, however small it comes out.
        counts = gap > ROUNDINGS * coarsest * scale
        # A rounding error does not survive a nudge. A step does so on one side.
        margin = np.where(np.isfinite(gap), gap, np.fmin(np.abs(old), np.abs(new))) / 8
        margin = np.nan_to_num(margin, nan=0, posinf=0)
        for results in (olds, news):
            if any(one.shape != results[0].shape for one in results):
                continue
            moves = [distance(wide(results[0]), wide(one)) for one in results[1:]]
            for up, down in zip(moves[::2], moves[1::2], strict=True):
                counts &= np.minimum(up, down) <= margin
        apart = [distance(wide(a), wide(b)) > margin for a, b in _alike(olds, news)]
        return counts, _everywhere(apart)

    def _where_drifted(self, result: Array, scale: float | None) -> Array:
        """The elements of a result for which the graphs round one inner value differently.

        With a `scale`, a value's error may be that of a larger term, and it bears on all elements
        unless it has the result's shape.
        """
        drifted = np.zeros(result.size, bool)
        ours, theirs = self._unshared()
        pairs = [
            *product(ours, _floats([*self.feeds.values(), *self.after.values()])),
            *product(_floats([*self.feeds.values(), *self.before.values()]), theirs),
        ]
        for a, b in _comparable(pairs):
            gaps = distance(wide(a), wide(b))
            sizes = np.nan_to_num(np.abs(wide(a)), posinf=0) if scale is None else scale
            if not (gaps <= ROUNDINGS * epsilon(a.dtype) * sizes).all():
                continue
            if a.shape == result.shape:
                drifted |= gaps > 0
            elif scale is not None:
                drifted |= gaps.any()
        return drifted

    def _may_absorb(self, scale: float) -> bool:
        """Whether the second graph computes new floats, and a sum could lose some wholly."""
        for value in _floats([*self.feeds.values(), *self.before.values()]):
            sizes = np.abs(wide(value))
            if ((sizes > 0) & (sizes < 2 * epsilon(value.dtype) * scale)).any():
                return bool(self._unshared()[1])
        return False

    def _where_exact(self, old: Array, new: Array) -> Array:
        """The elements of a result for which nothing that only one graph computes was rounded."""
        given = _magnitudes(_floats(self.feeds.values()))
        exact = np.ones(old.size, bool)
        ours, theirs = self._unshared()
        for value in (*ours, *theirs):
            if value.tobytes() not in (old.tobytes(), new.tobytes()):
                is_plain = _is_short(value) | np.isin(np.abs(wide(value)), given)
                exact &= is_plain if value.shape == old.shape else is_plain.all()
        return exact

    def _unshared(self) -> tuple[list[Array], list[Array]]:
        """The floats that only the first graph has, and those that only the second has."""
        ours, theirs = _floats(self.before.values()), _floats(self.after.values())
        shared = {one.tobytes() for one in ours} & {one.tobytes() for one in theirs}
        return (
            [one for one in ours if one.tobytes() not in shared],
            [one for one in theirs if one.tobytes() not in shared],
        )


def _floats(values: Iterable[object]) -> list[Array]:
    return [leaf for leaf in leaves(list(values)) if is_inexact(leaf.dtype)]


def _magnitudes(arrays: Iterable[Array]) -> Array:
    return np.concatenate([np.empty(0), *(np.abs(wide(one)) for one in arrays)])


def _comparable(pairs: Iterable[tuple[Array, Array]]) -> Iterator[Sequence[Array]]:
    """Those of one type in which one broadcasts to the other, at that shape."""
    for a, b in pairs:
        with suppress(ValueError):
            if a.dtype == b.dtype and np.broadcast_shapes(a.shape, b.shape) in (a.shape, b.shape):
                yield np.broadcast_arrays(a, b)


def _alike(olds: Sequence[Array], news: Sequence[Array]) -> list[tuple[Array, Array]]:
    """The runs in which a nudge has not changed the result's shape."""
    return [(a, b) for a, b in zip(olds, news, strict=True) if a.shape == b.shape == olds[0].shape]


def _everywhere(masks: Sequence[Array]) -> Array:
    return np.asarray(np.all([np.ravel(one) for one in masks], axis=0))


def _is_short(value: Array) -> Array:
    """Elements that need at most half of their type's digits, as a rounded one hardly does."""
    mantissas, _ = np.frexp(np.nan_to_num(np.abs(wide(value)), posinf=0))
    return np.asarray(mantissas * 2.0 ** (limits(value.dtype).nmant // 2 + 1) % 1 == 0)


def _nudge(value: Array, turn: int, sign: int) -> Array:
    if not is_inexact(value.dtype):
        return value
    elements = wide(value)
    mantissas, exponents = np.frexp(np.nan_to_num(np.abs(elements)))
    steps = 1 + np.floor(3 * (1 + np.sin(1e4 * (turn + 1) * (mantissas + exponents))))
    moved = elements * (1 + sign * steps * float(limits(value.dtype).eps))
    return np.asarray(moved.astype(value.dtype).reshape(value.shape))
