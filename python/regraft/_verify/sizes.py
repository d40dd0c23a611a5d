"""Sizes for the dims and ranks that a graph leaves open."""

import contextlib
import math
import random
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from regraft._verify.dim_expression import DimExpression
from regraft._verify.program import Input
from regraft._verify.values import is_inexact

_RANKS = (2, 1, 3, 4, 0, 5)
_COMMON_SIZES = (4, 8, 16, 32, 1, 64, 12, 128, 224, 256, 512)
_MOST_HINTS = 12
_MOST_ALONE = 8
_LONGEST_PROBE = 300
_MOST_ELEMENTS = 1 << 22
_RANDOM_GUESSES = 100


@dataclass(frozen=True)
class Layout:
    sizes: Mapping[str, int]
    """Of each free dim."""
    ranks: Mapping[str, int]
    """Of each input whose rank is unknown."""


class Sizes:
    """`fixed` sizes dims by name, and unnamed ones as `x[0]` or, for all inputs, as `axis0`.

    `given` has the shapes of the inputs whose values are known.
    """

    def __init__(
        self, inputs: Sequence[Input], fixed: Mapping[str, int], given: Mapping[str, Sequence[int]]
    ) -> None:
        self._inputs = [one for one in inputs if one.name not in given]
        self._fixed = dict(fixed)
        for one in inputs:
            for dim, size in zip(one.shape or (), given.get(one.name, ()), strict=False):
                if isinstance(dim, str):
                    self._fixed.setdefault(dim, size)
        named = {dim for one in inputs for dim in one.shape or () if isinstance(dim, str)}
        self._expressions: dict[str, DimExpression] = {}
        for name in named - self._fixed.keys():
            with contextlib.suppress(ValueError):
                expression = DimExpression(name)
                is_hyphenated = "-" in name and named.isdisjoint(expression.names)
                if not name.isidentifier() and not is_hyphenated:
                    self._expressions[name] = expression

    def shapes(self, layout: Layout) -> dict[str, list[int]] | None:
        """Each input's shape, after its length if it is a sequence. None if there are none."""
        sizes = {**layout.sizes, **self._fixed}
        for name, expression in self._expressions.items():
            if expression.names and not sizes.keys() >= set(expression.names):
                continue  # Only a given input has it.
            if (size := expression.size(sizes)) is None:
                return None
            sizes[name] = size
        return {
            one.name: [
                sizes[dim] if isinstance(dim, str) else dim for dim in self._dims(one, layout.ranks)
            ]
            for one in self._inputs
        }

    def guesses(self, hints: Collection[int], seed: int) -> Iterator[Layout]:
        """Layouts that a graph may accept, the likely and telling ones first."""
        likely = sorted(size for size in hints if size > 1)[:_MOST_HINTS]
        yield from self._affordable(self._guesses(likely, random.Random(seed)), _MOST_ELEMENTS)

    def variations(self, base: Layout, constants: Collection[float]) -> Iterator[Layout]:
        """Layouts near an accepted one: with dims of 0 and 1, equal, unequal and longer."""
        yield from self._affordable(self._variations(base, constants), self._elements(base) * 256)

    def _guesses(self, hints: list[int], chance: random.Random) -> Iterator[Layout]:
        rankings = self._rankings()
        for ranks in rankings:
            yield from self._small(ranks)
        for size in (*_COMMON_SIZES, *hints):
            for ranks in rankings:
                axes = self._free(ranks)
                yield Layout({n: size if axis else 2 for n, axis in axes.items()}, ranks)
                yield Layout(dict.fromkeys(axes, size), ranks)
        # One dim is a weight's, or the sum of two others.
        for rest in (2, 16):
            for size in (*hints, 2 * rest, 1):
                axes = self._free(rankings[0])
                for name in list(axes)[:_MOST_ALONE]:
                    yield Layout(dict.fromkeys(axes, rest) | {name: size}, rankings[0])
        for _ in range(_RANDOM_GUESSES):
            ranks = {name: chance.choice(_RANKS) for name in rankings[0]}
            choices = [*hints, *chance.sample(_COMMON_SIZES, 2), 2]
            yield Layout({name: chance.choice(choices) for name in self._free(ranks)}, ranks)

    def _variations(self, base: Layout, constants: Collection[float]) -> Iterator[Layout]:
        def resized(sizes: Mapping[str, int]) -> Layout:
            return replace(base, sizes={**base.sizes, **sizes})

        axes = self._free(base.ranks)
        # Dims with different names may still have to be equal, so they also vary together.
        groups = [[name] for name in list(axes)[:_MOST_ALONE]] + [list(axes)]
        for key in (axes, base.sizes):
            groups += [[n for n in axes if key[n] == value] for value in sorted(set(key.values()))]
        for size in (1, 0):
            for group in groups:
                yield resized(dict.fromkeys(group, size))
        yield resized(dict.fromkeys(axes, max(base.sizes.values(), default=0)))
        for group in groups:
            yield resized({name: base.sizes[name] + 1 for name in group})
        yield resized({name: 2 * size for name, size in base.sizes.items()})
        # A slice that ends at a constant keeps everything until a dim is longer.
        longer = 1 + int(max([8, *(c for c in constants if 0 < c < _LONGEST_PROBE)]))
        for group in groups:
            if len({axes[name] for name in group}) == 1:
                yield resized({name: max(longer, base.sizes[name]) for name in group})
        for ranks in self._rankings() if base.ranks else []:
            yield from self._small(ranks)
            yield Layout(dict.fromkeys(self._free(ranks), 1), ranks)

    def _small(self, ranks: Mapping[str, int]) -> Iterator[Layout]:
        axes = self._free(ranks)
        yield Layout({name: 2 + index % 5 for index, name in enumerate(axes)}, ranks)
        yield Layout({name: 2 + axis for name, axis in axes.items()}, ranks)
        yield Layout(dict.fromkeys(axes, 3), ranks)

    def _rankings(self) -> list[dict[str, int]]:
        unranked = [one for one in self._inputs if one.shape is None]
        alike = [{one.name: rank for one in unranked} for rank in _RANKS]
        # What is not a float is often a flag, an axis or a count.
        mixed = [{one.name: r if is_inexact(one.dtype) else 0 for one in unranked} for r in _RANKS]
        return alike + mixed if unranked else [{}]

    def _dims(self, one: Input, ranks: Mapping[str, int]) -> list[int | str]:
        shape = (None,) * ranks[one.name] if one.shape is None else one.shape
        dims: list[int | str] = [f"len({one.name})"] if one.is_sequence else []
        for axis, dim in enumerate(shape):
            if dim is None:
                own = f"{one.name}[{axis}]"
                dim = own if own in self._fixed else self._fixed.get(f"axis{axis}", own)
            dims.append(dim)
        return dims

    def _free(self, ranks: Mapping[str, int]) -> dict[str, int]:
        """Each dim that is left to choose, and the first axis that has it."""
        axes: dict[str, int] = {}
        for one in self._inputs:
            for axis, dim in enumerate(self._dims(one, ranks)):
                if isinstance(dim, str):
                    for name in self._expressions[dim].names if dim in self._expressions else [dim]:
                        axes.setdefault(name, axis)
        return {name: axis for name, axis in axes.items() if name not in self._fixed}

    def _elements(self, layout: Layout) -> int:
        return sum(map(math.prod, (self.shapes(layout) or {}).values()))

    def _affordable(self, layouts: Iterator[Layout], most: int) -> Iterator[Layout]:
        """Without repeats, and without what is much larger than the first or than `most`."""
        seen: set[str] = set()
        for layout in layouts:
            if (shapes := self.shapes(layout)) is None or str(shapes) in seen:
                continue
            if not seen:
                most = max(min(most, _MOST_ELEMENTS), 4 * self._elements(layout))
            if self._elements(layout) <= most:
                seen.add(str(shapes))
                yield layout
