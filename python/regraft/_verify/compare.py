"""How far apart two results are."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regraft._verify import Difference

_TOLERANCE_BY_BYTES = {1: 0.25, 2: 1e-2, 4: 1e-4, 8: 1e-9}
# Larger magnitudes are the fillers of masks, and say nothing about a tensor's scale.
_LARGEST_TYPICAL = 1e8


def leaves(value: Any) -> Iterator[NDArray[Any]]:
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


def is_inexact(array: NDArray[Any]) -> bool:
    return "float" in array.dtype.name or array.dtype.kind == "c"


def describe(value: Any) -> str:
    return ", ".join(f"{leaf.dtype}{list(leaf.shape)}" for leaf in leaves(value)) or "nothing"


def compare(output: str, want: Any, got: Any, tolerance: float | None = None) -> Difference:
    """An element may be off by `tolerance` times its own magnitude plus the tensor's median one."""
    if describe(want) != describe(got):
        return Difference(output, math.inf, False, f"{describe(want)} became {describe(got)}")
    gaps = [_gap(*pair, tolerance) for pair in zip(leaves(want), leaves(got), strict=True)]
    largest = max((gap for gap, _ in gaps), default=0.0)
    return Difference(output, largest, all(ok for _, ok in gaps))


def _gap(want: NDArray[Any], got: NDArray[Any], tolerance: float | None) -> tuple[float, bool]:
    if not is_inexact(want):
        differs = want != got
        if not differs.any():
            return 0.0, True
        if want.dtype.kind in "OSU":
            return math.inf, False
        pairs = zip(want[differs].tolist(), got[differs].tolist(), strict=True)
        return float(max(abs(a - b) for a, b in pairs)), False

    is_complex = want.dtype.kind == "c"
    if tolerance is None:
        tolerance = _TOLERANCE_BY_BYTES[want.dtype.itemsize // (2 if is_complex else 1)]
    want, got = (x.astype(np.complex128 if is_complex else np.float64).ravel() for x in (want, got))
    sizes = np.abs(want)
    sizes = sizes[(sizes > 0) & (sizes < _LARGEST_TYPICAL)]
    typical = float(np.median(sizes)) if sizes.size else 1.0

    differs = (want != got) & ~(np.isnan(want) & np.isnan(got))
    want, got = want[differs], got[differs]
    if not (np.isfinite(want).all() and np.isfinite(got).all()):
        return math.inf, False
    gaps = np.abs(want - got)
    return float(gaps.max(initial=0)), bool((gaps <= tolerance * (np.abs(want) + typical)).all())
