"""The inputs of one run."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from regraft._errors import Error
from regraft._verify.compare import default_tolerance
from regraft._verify.program import Input, Signature, Values
from regraft._verify.sizes import Layout, Sizes
from regraft._verify.values import Floats, Integers, Sampler, is_inexact, limits


@dataclass(frozen=True)
class Trial:
    """What to draw."""

    layout: Layout
    integers: Integers
    floats: Floats = Floats.NORMAL
    exceptions: Mapping[str, Floats | Integers] = field(default_factory=dict)
    """Inputs that are drawn otherwise than the rest."""
    turn: int = 0


def is_mask(one: Input) -> bool:
    return "mask" in one.name.lower() and one.shape != () and one.dtype.kind not in "OSU"


class Feeds:
    """Draws the inputs that the caller has not given."""

    def __init__(
        self,
        signature: Signature,
        given: Mapping[str, Any],
        dims: Mapping[str, int],
        constants: Collection[float],
        seed: int,
    ) -> None:
        self.constants = constants
        self.seed = seed
        self._draws = 0
        self._given = dict(given)
        shapes = {}
        for one in signature.inputs:
            name = one.name if one.name in given else one.alias or one.name
            if name in given:
                self._given.pop(name, None)
                value = self._given[one.name] = _convert(one, given[name])
                shapes[one.name] = value.shape if isinstance(value, np.ndarray) else ()
        self.drawn = [one for one in signature.inputs if one.name not in shapes]
        self.sizes = Sizes(signature.inputs, dims, shapes)

    def draw(self, trial: Trial) -> Values:
        self._draws += 1
        sampler = Sampler([self.seed, self._draws], trial.turn, self.constants)
        shapes = self.sizes.shapes(trial.layout) or {}
        drawn = {one.name: _draw(one, shapes[one.name], trial, sampler) for one in self.drawn}
        return drawn | self._given

    def nudge(self, inputs: Values, pair: int, sign: int) -> Values:
        """The inputs with each drawn float moved by a few rounding errors, one way or the other."""
        random = np.random.default_rng([self.seed, pair])

        def moved(value: Any) -> Any:
            if isinstance(value, list):
                return [moved(element) for element in value]
            if value is None or value.dtype.itemsize == 1:
                return value
            step = max(float(limits(value.dtype).eps), default_tolerance(value.dtype) / 200)
            steps = random.uniform(0.5, 1.5, value.shape) * random.choice([-1, 1], value.shape)
            with np.errstate(all="ignore"):
                return np.asarray(value * (1 + sign * step * steps)).astype(value.dtype)

        return inputs | {one.name: moved(inputs[one.name]) for one in self.floats}

    @property
    def floats(self) -> list[Input]:
        return [one for one in self.drawn if is_inexact(one.dtype) and not is_mask(one)]

    @property
    def discrete(self) -> list[Input]:
        return [one for one in self.drawn if not is_inexact(one.dtype) or is_mask(one)]


def _draw(one: Input, shape: list[int], trial: Trial, sampler: Sampler) -> Any:
    own = trial.exceptions.get(one.name)
    floats = own if isinstance(own, Floats) else trial.floats
    integers = own if isinstance(own, Integers) else trial.integers
    if one.is_optional and sampler.flag():
        return None
    if one.is_sequence:
        return [sampler.array(shape[1:], one.dtype, floats, integers) for _ in range(shape[0])]
    if is_mask(one):
        return sampler.mask(shape, one.dtype, integers)
    return sampler.array(shape, one.dtype, floats, integers)


def _convert(one: Input, value: Any) -> Any:
    try:
        if value is None and one.is_optional:
            return None
        if one.is_sequence:
            return [np.asarray(element, one.dtype) for element in value]
        return np.asarray(value, one.dtype)
    except (OverflowError, TypeError, ValueError) as error:
        raise Error(f"the value of input '{one.name}' is not {one.dtype}: {error}") from error
