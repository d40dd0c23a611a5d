"""Loading rules, and applying them to a graph in any of its forms.

The native module is imported on first use, so that `verify` and the command do without it.
"""

from __future__ import annotations

import operator
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, overload

from regraft._errors import Error
from regraft._functions import interruptible
from regraft._graphs import Graph, Message, is_text, unpack

if TYPE_CHECKING:
    from regraft import _core

StrPath = str | os.PathLike[str]
Shape = Sequence[int | str | None]
MessageT = TypeVar("MessageT", bound=Message)


@dataclass(frozen=True)
class Rules:
    """A checked rule set, from `load`. It may be shared between threads."""

    _native: _core.Rules

    def without(self, *names: str) -> Rules:
        """The same rules with these rules and passes turned off."""
        return Rules(self._native.without(list(names)))


@dataclass(frozen=True)
class Report:
    """What `apply` did. `rules` and `skipped` count applications by rule."""

    nodes_before: int
    nodes_after: int
    rules: dict[str, int]
    skipped: dict[str, int]
    warnings: list[str]


@dataclass(frozen=True)
class Match:
    """The name of the node that a pattern matched, and what its variables bound, as plain data."""

    root: str
    bindings: dict[str, Any]


def load(source: StrPath, /, **settings: bool | int | float | str) -> Rules:
    """Loads rules by a shipped name, from a file, or from DSL or YAML text, and sets its params."""
    from regraft import _core

    pairs = [(key, str(value)) for key, value in settings.items()]
    if not isinstance(source, str) or not is_text(source):
        return Rules(_core.Rules.load(os.fspath(source), pairs))
    return Rules(_core.Rules.parse(source, pairs))


def load_plugin(library: StrPath, /) -> None:
    """Adds the builtins of a compiled plugin or a `.py` file, for the life of the process."""
    from regraft import _core

    _core.load_plugin(Path(library))


@overload
def apply(
    rules: Rules | StrPath | None,
    graph: Graph,
    output: StrPath,
    *,
    format: str | None = None,
    keep: Sequence[str] = (),
    skip: Sequence[str] = (),
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Shape] | None = None,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    rename: Mapping[str, str] | None = None,
) -> tuple[Path, Report]: ...
@overload
def apply(
    rules: Rules | StrPath | None,
    graph: str,
    *,
    format: str | None = None,
    skip: Sequence[str] = (),
) -> tuple[str, Report]: ...
@overload
def apply(
    rules: Rules | StrPath | None,
    graph: bytes,
    *,
    format: str,
    keep: Sequence[str] = (),
    skip: Sequence[str] = (),
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Shape] | None = None,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    rename: Mapping[str, str] | None = None,
) -> tuple[bytes, Report]: ...
@overload
def apply(
    rules: Rules | StrPath | None,
    graph: MessageT,
    *,
    keep: Sequence[str] = (),
    skip: Sequence[str] = (),
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Shape] | None = None,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    rename: Mapping[str, str] | None = None,
) -> tuple[MessageT, Report]: ...
def apply(
    rules: Rules | StrPath | None,
    graph: Graph,
    output: StrPath | None = None,
    *,
    format: str | None = None,
    keep: Sequence[str] = (),
    skip: Sequence[str] = (),
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Shape] | None = None,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    rename: Mapping[str, str] | None = None,
) -> tuple[Any, Report]:
    """Gives a rewritten graph of the kind that was passed, which is left as it was, and a report.

    With `output`, which a path needs, the graph is written there and that path is given back.
    `keep` names the nodes of a TensorFlow graph that will be fetched, and `skip` the rules and
    passes to turn off. The other options edit the interface before the rules, if any, run.
    """
    from regraft import _core

    source, format = unpack(graph, format)
    if isinstance(source, Path) and output is None:
        raise Error(f"{source} is taken as a path, so `output` must say where to write the result")
    if not isinstance(rules, Rules):
        rules = Rules(_core.Rules()) if rules is None else load(rules)
    rules = rules.without(*_names(skip))
    edits = (
        [(name, operator.index(size)) for name, size in (dims or {}).items()],
        [(name, _plain_dims(shape)) for name, shape in (shapes or {}).items()],
        _names(inputs),
        _names(outputs),
        list((rename or {}).items()),
    )
    model = _read(source, format, keep, edits)
    with interruptible():
        before, after, counts, warnings = model.apply(rules._native)
    applied: dict[str, int] = {}
    skipped: dict[str, int] = {}
    for rule, applications, skips in counts:
        applied[rule] = applied.get(rule, 0) + applications
        skipped[rule] = skipped.get(rule, 0) + skips
    report = Report(before, after, applied, skipped, warnings)

    if output is not None:
        model.write(Path(output))
        return Path(output), report
    data = model.to_bytes()
    if isinstance(graph, str | os.PathLike):
        return data.decode(errors="surrogateescape"), report
    return data if isinstance(graph, bytes) else type(graph).FromString(data), report


def find(
    pattern: str, graph: Graph, *, where: str | None = None, format: str | None = None
) -> list[Match]:
    """The nodes that match `pattern` and for which the expression `where`, if given, is true."""
    model = _read(*unpack(graph, format), keep=(), edits=([], [], [], [], []))
    with interruptible():
        return [Match(*match) for match in model.find(pattern, where or "")]


def _names(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _plain_dims(shape: Shape) -> list[int | str]:
    if isinstance(shape, str):
        raise Error(f"a shape is a sequence of dims, as in [1, 'length'], not {shape!r}")
    sizes = [-1 if dim is None else dim for dim in shape]
    dims = [dim if isinstance(dim, str) else operator.index(dim) for dim in sizes]
    if any(isinstance(dim, int) and dim < -1 for dim in dims):
        raise Error(f"the shape {list(shape)} has a negative size")
    return dims


def _read(
    source: Path | bytes, format: str | None, keep: Sequence[str], edits: _core._Edits
) -> _core.Model:
    from regraft import _core

    if isinstance(source, Path):
        return _core.Model.read(source, format or "", _names(keep), edits)
    return _core.Model.from_bytes(source, format or "", _names(keep), edits)
