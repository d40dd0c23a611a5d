"""Seeded values that tell ops apart."""

import importlib
import math
from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

_HUGE = 1e5
_FLAG_BITS = 3
_WORDS = ("a", "b", "c", "", "A", "a b", " é ")


class Floats(Enum):
    NORMAL = auto()
    FRACTIONS = auto()  # Within the domain of log, sqrt and asin.
    ABOVE_ONE = auto()
    NEGATIVE = auto()
    TINY = auto()  # Where an epsilon counts.
    LARGE = auto()  # Past the usual bounds, but the exponential is still finite.
    HUGE = auto()
    HUGE_POSITIVE = auto()
    TIED = auto()  # Halves, so that many are equal, zero, or midway between integers.
    SIGNS = auto()  # Only 1 and -1, so that even the largest are tied.
    CONSTANTS = auto()
    NANS = auto()
    INFINITIES = auto()


class Integers(Enum):
    """Booleans, masks and strings vary with these too."""

    POSITIVE = auto()  # Fit to be divisors, counts and most indices.
    BITS = auto()
    ONES = auto()
    ZEROS = auto()
    FLAT_SHAPE = auto()  # Ones and a last -1, to which anything can be reshaped.
    SIGNED = auto()  # Never zero.
    NEAR_ZERO = auto()
    CONSTANTS = auto()
    LARGE = auto()  # Of every magnitude, with the ends of the type.


def is_inexact(dtype: np.dtype[Any]) -> bool:
    return "float" in dtype.name or dtype.kind == "c"


def is_integer(dtype: np.dtype[Any]) -> bool:
    return "int" in dtype.name  # NumPy has no kind for the 4-bit ones.


def limits(dtype: np.dtype[Any]) -> Any:
    """The `finfo` or `iinfo` of a type, from the package that defines it."""
    package = importlib.import_module(dtype.type.__module__)
    return package.finfo(dtype) if is_inexact(dtype) else package.iinfo(dtype)


class Sampler:
    """Draws arrays. `constants` are the numbers that the graphs mention.

    What cannot all fit into a small array is dealt out over successive values of `turn`.
    """

    def __init__(
        self, seed: int | Sequence[int], turn: int = 0, constants: Collection[float] = ()
    ) -> None:
        self._random = np.random.default_rng(seed)
        self._turn = turn
        self._constants = sorted(filter(math.isfinite, constants), key=lambda c: (abs(c), c))
        self._flags = 0

    def flag(self) -> bool:
        """Flags count in binary from turn to turn, so that every branch is taken."""
        self._flags += 1
        return bool(self._turn >> (self._flags - 1) % _FLAG_BITS & 1)

    def array(
        self, shape: Sequence[int], dtype: np.dtype[Any], floats: Floats, integers: Integers
    ) -> NDArray[Any]:
        count = math.prod(shape)
        if is_inexact(dtype):
            elements = self._floats(count, dtype, floats)
            if dtype.kind == "c":
                elements = elements + 0j
                elements.imag = self._floats(count, dtype, floats)
        elif is_integer(dtype):
            elements = self._integers(count, dtype, integers)
        elif dtype.kind == "b":
            elements = self._booleans(count, integers)
        else:
            words = _WORDS if integers is Integers.POSITIVE else ("0", "1", "2")
            elements = self._random.choice(words, count)
        with np.errstate(all="ignore"):
            return elements.astype(dtype).reshape(shape)

    def mask(self, shape: Sequence[int], dtype: np.dtype[Any], integers: Integers) -> NDArray[Any]:
        """Zeros and ones. At first it hides the end of each row but never all, as padding does."""
        if integers is Integers.POSITIVE and shape and shape[-1] > 1:
            ends = self._random.integers(0, shape[-1], [*shape[:-1], 1])
            return np.asarray(np.arange(shape[-1]) <= ends).astype(dtype)
        return self._booleans(math.prod(shape), integers).astype(dtype).reshape(shape)

    def _booleans(self, count: int, kind: Integers) -> NDArray[Any]:
        if count == 1:
            return np.array([self.flag()])
        if kind in (Integers.ONES, Integers.SIGNED):
            return np.ones(count, bool)
        if kind in (Integers.ZEROS, Integers.LARGE):
            return np.zeros(count, bool)
        return self._random.random(count) < 0.5

    def _floats(self, count: int, dtype: np.dtype[Any], kind: Floats) -> NDArray[Any]:
        random = self._random
        # A product of a few must not overflow, or the order of factors would matter.
        top = min(_HUGE, max(8, float(limits(dtype).max) ** 0.25))
        match kind:
            case Floats.NORMAL:
                return random.standard_normal(count)
            case Floats.FRACTIONS:
                return random.uniform(0.25, 1, count)
            case Floats.ABOVE_ONE:
                return random.uniform(1, 4, count)
            case Floats.NEGATIVE:
                return random.uniform(-1, -0.25, count)
            case Floats.TINY:
                return random.normal(0, max(1e-3, 1 / top), count)
            case Floats.LARGE:
                return random.uniform(-min(30, top), min(30, top), count)
            case Floats.HUGE:
                return np.asarray(top ** random.random(count) * random.choice([-1, 1], count))
            case Floats.HUGE_POSITIVE:
                return np.asarray(top ** random.random(count))
            case Floats.TIED:
                return self._plant(random.integers(-6, 7, count) / 2, [0, 0.5, 1, -0.5, -0.0, 2.5])
            case Floats.SIGNS:
                return np.asarray(random.choice([-1.0, 1.0], count))
            case Floats.CONSTANTS:
                bound = min(_HUGE**2, float(limits(dtype).max) / 2)
                marks = [c * k for k in (1, 2) for c in self._constants if 0 < abs(c) < bound]
                return self._plant(random.standard_normal(count), marks)
            case Floats.NANS:
                return self._plant(random.standard_normal(count), [np.nan], sparsely=True)
            case Floats.INFINITIES:
                return self._plant(random.standard_normal(count), [np.inf, -np.inf], sparsely=True)

    def _integers(self, count: int, dtype: np.dtype[Any], kind: Integers) -> NDArray[Any]:
        random = self._random
        # The least integer is left out: it has no negation, and dividing it by -1 traps.
        high = int(limits(dtype).max)
        low = -high if limits(dtype).min else 0
        wide = np.int64 if low else np.uint64
        signs = random.choice([-1, 1] if low else [1], count).astype(wide)
        small = random.integers(1, min(8, high + 1), count, wide)
        match kind:
            case Integers.POSITIVE:
                return small
            case Integers.BITS:
                return random.integers(0, 2, count)
            case Integers.ONES:
                return np.ones(count, wide)
            case Integers.ZEROS:
                return np.zeros(count, wide)
            case Integers.FLAT_SHAPE:
                return np.where(np.arange(count) == count - 1, max(low, -1), 1)
            case Integers.SIGNED:
                return self._plant(small * signs, [-1] if low else [])
            case Integers.NEAR_ZERO:
                return self._plant(random.integers(0, min(3, high + 1), count, wide), [0, 1])
            case Integers.CONSTANTS:
                marks = [int(c) + step for step in (0, 1, -1) for c in self._constants]
                return self._plant(small, [mark for mark in marks if low <= mark <= high])
            case Integers.LARGE:
                shifts = random.integers(0, high.bit_length(), count, wide)
                values = random.integers(high // 2 + 1, high, count, wide, endpoint=True) >> shifts
                return self._plant(values * signs, [high, low] if low else [high], sparsely=True)

    def _plant(
        self, elements: NDArray[Any], marks: Sequence[float], sparsely: bool = False
    ) -> NDArray[Any]:
        """Puts each mark in one place. `sparsely` leaves room for other values, in some turn."""
        room = elements.size // 2 if sparsely else elements.size
        if elements.size == 1 and self._random.random() < 0.5:
            room = 1
        places = self._random.choice(elements.size, min(room, len(marks)), replace=False)
        for index, place in enumerate(places, self._turn * len(places)):
            elements[place] = marks[index % len(marks)]
        return elements
