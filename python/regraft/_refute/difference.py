"""Where two graphs' results differ."""

from collections.abc import Iterator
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
ROUNDINGS = 16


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


def _apart(a: Array, b: Array) -> Array:
    if not is_inexact(a.dtype):
        return np.asarray(a != b).ravel()
    tolerance = max(_LEAST_TOLERANCE, 2 * ROUNDINGS * epsilon(a.dtype))
    old, new = wide(a), wide(b)
    sizes = np.where(np.isfinite(old), np.abs(old), 0)
    finite = sizes[np.isfinite(old)]
    typical = np.median(finite) if finite.size else 0
    # An infinity's sign may be that of a zero divisor, and whether two of them meet and give a NaN
    # depends on how sums and products are grouped.
    has_number = np.isfinite(old) | np.isfinite(new)
    return np.asarray((distance(old, new) > tolerance * (sizes + typical)) & has_number)


def epsilon(dtype: np.dtype[Any]) -> float:
    return max(_FINEST_EPSILON, float(limits(dtype).eps))


def wide(array: Array) -> Array:
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64).ravel()


def distance(a: Array, b: Array) -> Array:
    same = (a == b) | (np.isnan(a) & np.isnan(b))
    return np.where(same, 0, np.nan_to_num(np.abs(a - b), nan=np.inf, posinf=np.inf))
