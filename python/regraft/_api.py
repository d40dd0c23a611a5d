"""Loading rules, and applying them to a graph in any of its forms.

The native module is imported on first use, so that `verify` and the command do without it.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, overload

from regraft._errors import Error
from regraft._graphs import Graph, Message, is_text, unpack

if TYPE_CHECKING:
    from regraft import _core

StrPath = str | os.PathLike[str]
MessageT = TypeVar("MessageT", bound=Message)


@dataclass(frozen=True)
class Rules:
    """A checked rule set, from `load`. It may be shared between threads."""

    _native: _core.Rules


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
    """Adds a plugin's builtins to those that rules can call, for the life of the process."""
    from regraft import _core

    _core.load_plugin(Path(library))


@overload
def apply(
    rules: Rules | StrPath,
    graph: Graph,
    output: StrPath,
    *,
    format: str | None = None,
    keep: Sequence[str] = (),
) -> tuple[Path, Report]: ...
@overload
def apply(rules: Rules | StrPath, graph: str) -> tuple[str, Report]: ...
@overload
def apply(
    rules: Rules | StrPath, graph: bytes, *, format: str, keep: Sequence[str] = ()
) -> tuple[bytes, Report]: ...
@overload
def apply(
    rules: Rules | StrPath, graph: MessageT, *, keep: Sequence[str] = ()
) -> tuple[MessageT, Report]: ...
def apply(
    rules: Rules | StrPath,
    graph: Graph,
    output: StrPath | None = None,
    *,
    format: str | None = None,
    keep: Sequence[str] = (),
) -> tuple[Any, Report]:
    """Gives a rewritten graph of the kind that was passed, which is left as it was, and a report.

    With `output`, which a path needs, the graph is written there and that path is given back.
    `keep` names the nodes of a TensorFlow graph that will be fetched.
    """
    source, format = unpack(graph, format)
    if isinstance(source, Path) and output is None:
        raise Error(f"{source} is taken as a path, so `output` must say where to write the result")
    loaded = rules if isinstance(rules, Rules) else load(rules)
    model = _read(source, format, keep)
    before, after, counts, warnings = model.apply(loaded._native)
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
    model = _read(*unpack(graph, format), keep=())
    return [Match(*match) for match in model.find(pattern, where or "")]


def _read(source: Path | bytes, format: str | None, keep: Sequence[str]) -> _core.Model:
    from regraft import _core

    names = [keep] if isinstance(keep, str) else list(keep)
    if isinstance(source, Path):
        return _core.Model.read(source, format or "", names)
    return _core.Model.from_bytes(source, format or "", names)
