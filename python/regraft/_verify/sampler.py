"""Seeded inputs for a graph."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

# A graph does not say which inputs it accepts, so each level is tamer than the one before. Zero is
# left out at first because an integer may be a divisor, and small ones may be indices or counts.
_INTEGER_RANGES = ((1, 8), (0, 2), (1, 2))
CAUTION_LEVELS = range(len(_INTEGER_RANGES))


class Sampler:
    def __init__(self, seed: int, run: int, caution: int, dims: Mapping[str, int]) -> None:
        self._random = np.random.default_rng([seed, run])
        self._run = run
        self._caution = caution
        self._sizes = dict(dims)
        self._flags = 0

    def size(self, name: str, axis: int) -> int:
        """The size of a dynamic dimension. Different names get different sizes, if they can."""
        offset = (len(self._sizes) % 5, axis, 0)[self._caution]
        return self._sizes.setdefault(name, 2 + self._run + offset)

    def array(self, name: str, shape: list[int], dtype: np.dtype[Any]) -> NDArray[Any]:
        return np.asarray(self._elements(name, shape, dtype)).astype(dtype)

    def _elements(self, name: str, shape: list[int], dtype: np.dtype[Any]) -> Any:
        random = self._random
        if "mask" in name.lower() and shape:
            # An attention mask hides the end of each row, but never all of it.
            return np.arange(shape[-1]) <= random.integers(0, shape[-1] or 1, [*shape[:-1], 1])
        if dtype.kind == "b" and np.prod(shape) == 1:
            # Flags count in binary from run to run, so that both sides of a branch are taken.
            self._flags += 1
            return np.full(shape, self._run >> ((self._flags - 1) % 2) & 1)
        if dtype.kind == "b":
            return random.random(shape) < 0.5
        if dtype.kind in "OSU":
            return random.choice(["a", "b", "c", ""], shape)
        if "int" in dtype.name:  # NumPy has no kind for the 4-bit ones.
            return random.integers(*_INTEGER_RANGES[self._caution], shape)
        if self._caution == CAUTION_LEVELS[-1]:
            return random.uniform(0.25, 1, shape)
        values = random.standard_normal(shape)
        return values + 1j * random.standard_normal(shape) if dtype.kind == "c" else values
