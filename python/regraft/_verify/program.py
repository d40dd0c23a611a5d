"""What the module of each runtime provides."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from regraft._verify.worker import Failed

Values = dict[str, Any]


class Unreadable(Failed):
    """There is no graph to judge, as opposed to one that the runtime refuses."""


@dataclass(frozen=True)
class Input:
    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | str | None, ...] | None
    """Each dim is a size, a name or unknown. None if the rank is unknown."""
    is_sequence: bool = False
    is_optional: bool = False
    alias: str | None = None
    """Another name by which a caller may give its value."""


@dataclass(frozen=True)
class Signature:
    inputs: Sequence[Input]
    outputs: Sequence[str]
    constants: frozenset[float] = frozenset()
    """Numbers that the graph mentions. Its behaviour is likely to change at them."""
    sizes: frozenset[int] = frozenset()
    """The dims of its weights. A dynamic dim may have to equal one."""
    nesting: str = ""
    """How the outputs are packed into tuples."""
    echoes: Mapping[str, str] = field(default_factory=dict)
    """Names that fetch an output by another route, each with that output."""
    orderings: frozenset[str] = frozenset()
    """Its ops that pick or sort elements, for which nothing says where a NaN comes."""

    # For a graph that does not declare its outputs:
    inner: frozenset[str] = frozenset()
    """What else can be fetched."""
    by_products: frozenset[str] = frozenset()
    """Outputs that another graph need not have."""
    leftovers: frozenset[str] = frozenset()
    """Outputs that depend on no input, and so add nothing to another graph's."""


class Program(Protocol):
    """A graph loaded into its runtime."""

    @property
    def signature(self) -> Signature: ...

    def run(self, inputs: Values, outputs: Sequence[str]) -> Values:
        """Those of `outputs` that the graph has."""
