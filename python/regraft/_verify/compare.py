"""How far apart two results are."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regraft._verify import Difference
from regraft._verify.values import is_inexact

_TOLERANCE_BY_BYTES = {1: 0.25, 2: 1e-2, 4: 1e-4, 8: 1e-9}
# Larger magnitudes are the fillers of masks, and say nothing about a tensor's scale.
_LARGEST_TYPICAL = 1e8
# A change of more than this share of a tensor's largest magnitude is a jump.
_STEEPEST = 0.01

Array = NDArray[Any]


@dataclass(frozen=True)
class Leeway:
    """What two right results may differ by, beyond the tolerance."""

    excused: Callable[[Array, Array], Any] = lambda want, got: False
    """Which floats are not compared."""
    scale: float = 0.0
    """The least that a tensor's typical magnitude is taken to be."""
    by_largest: bool = False
    """The largest magnitude is the typical one, and not the median."""
    neighbours: Sequence[Any] = ()
    """What the first graph gives if its inputs move by a rounding error."""
    amplification: float = 1.0
    """An element may be off by this many times its distance from a neighbour."""
    jumps: bool = True
    """That holds across a step too, as of a comparison. Not so where a tie was intended."""


STRICT = Leeway()


def leaves(value: Any) -> Iterator[Array]:
    """The arrays in a tensor, a sequence, a map or an absent value."""
    if isinstance(value, dict):
        keys = sorted(value)
        yield np.array(keys)
        yield np.array([value[key] for key in keys])
    elif isinstance(value, list | tuple):
        for element in value:
            yield from leaves(element)
    elif value is not None:
        yield np.asarray(value)


def describe(value: Any) -> str:
    """The type and shape of a value."""
    if isinstance(value, list | tuple):
        return f"sequence({', '.join(map(describe, value))})"
    arrays = ", ".join(
        f"{'string' if leaf.dtype.kind in 'OSU' else leaf.dtype}{list(leaf.shape)}"
        for leaf in leaves(value)
    )
    return f"map({arrays})" if isinstance(value, dict) else arrays or "nothing"


def count_nans(value: Any) -> int:
    return sum(int(np.isnan(_widen(a)).sum()) for a in leaves(value) if is_inexact(a.dtype))


def count_elements(value: Any) -> int:
    return sum(leaf.size for leaf in leaves(value))


def typical_magnitude(value: Any) -> float:
    """The median of the floats that are neither zero nor fillers; 0 if there are none."""
    floats = [np.abs(_widen(leaf)) for leaf in leaves(value) if is_inexact(leaf.dtype)]
    sizes = np.concatenate([np.empty(0), *floats])
    sizes = sizes[(sizes > 0) & (sizes < _LARGEST_TYPICAL)]
    return float(np.median(sizes)) if sizes.size else 0.0


def default_tolerance(dtype: np.dtype[Any]) -> float:
    return _TOLERANCE_BY_BYTES[dtype.itemsize // (2 if dtype.kind == "c" else 1)]


def compare(
    output: str, want: Any, got: Any, tolerance: float | None = None, leeway: Leeway = STRICT
) -> Difference:
    """An element may be off by `tolerance` times its own magnitude plus the tensor's median one."""
    type_ = describe(want)
    if type_ != describe(got):
        return Difference(output, math.inf, False, f"{type_} became {describe(got)}")
    near = [leaves(value) for value in leeway.neighbours if describe(value) == type_]
    with np.errstate(all="ignore"):
        gaps = [
            _float_gap(a, b, others, tolerance, leeway)
            if is_inexact(a.dtype)
            else _exact_gap(a, b, others if leeway.jumps and tolerance != 0 else [])
            for a, b, *others in zip(leaves(want), leaves(got), *near, strict=True)
        ]
    largest = max((gap for gap, _ in gaps), default=0.0)
    return Difference(output, largest, all(ok for _, ok in gaps))


def _widen(array: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64).ravel()


def _exact_gap(want: Array, got: Array, near: list[Array]) -> tuple[float, bool]:
    differs = np.asarray(want != got)
    for other in near:
        differs &= other == want
    if not differs.any():
        return 0.0, True
    if want.dtype.kind in "OSU":
        return math.inf, False
    pairs = zip(want[differs].tolist(), got[differs].tolist(), strict=True)
    return float(max(abs(a - b) for a, b in pairs)), False


def _float_gap(
    want: Array, got: Array, near: list[Array], tolerance: float | None, leeway: Leeway
) -> tuple[float, bool]:
    usual = default_tolerance(want.dtype)
    tolerance = usual if tolerance is None else tolerance
    want, got = _widen(want), _widen(got)
    gaps = np.where(leeway.excused(want, got), 0, _distance(want, got))
    if not gaps.any():
        return 0.0, True

    sizes = np.where(np.isfinite(want), np.abs(want), 0)
    typical = sizes.max() if leeway.by_largest else typical_magnitude(want)
    allowed = tolerance * (sizes + (max(typical, leeway.scale) or 1.0))
    if near and tolerance:
        noise = np.max([_distance(want, _widen(other)) for other in near], axis=0)
        # Who asks for less than the usual tolerance gets less of this too.
        noise *= leeway.amplification * min(1, tolerance / usual)
        allowed += noise if leeway.jumps else np.minimum(noise, _STEEPEST * sizes.max())
    return float(gaps[np.isfinite(allowed)].max(initial=0)), bool((gaps <= allowed).all())


def _distance(a: Array, b: Array) -> Array:
    """Zero between NaNs, and infinite between one and a number."""
    same = (a == b) | (np.isnan(a) & np.isnan(b))
    return np.where(same, 0, np.nan_to_num(np.abs(a - b), nan=np.inf, posinf=np.inf))
