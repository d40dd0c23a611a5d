"""The ways in which a caller can hand over a graph."""

import os
from pathlib import Path
from typing import Protocol, Self

from regraft._errors import Error


class Message(Protocol):
    """A protobuf message, such as an `onnx.ModelProto` or a `GraphDef`."""

    def SerializeToString(self) -> bytes: ...

    @classmethod
    def FromString(cls, serialized: bytes, /) -> Self: ...


Graph = str | os.PathLike[str] | bytes | Message

_MESSAGE_FORMATS = {"ModelProto": "onnx", "GraphDef": "pb", "MetaGraphDef": "meta"}


def is_text(string: str) -> bool:
    """Whether a string is the text of a graph or of rules, and not the name of a file."""
    looks_like_text = "\n" in string or string.startswith("dialect ") or "{" in string
    return looks_like_text and not os.path.exists(string)


def unpack(graph: Graph, format: str | None) -> tuple[Path | bytes, str | None]:
    """The graph's path or bytes, and its format, which for a path may be left to its name."""
    if isinstance(graph, str) and is_text(graph):
        return graph.encode(errors="surrogateescape"), format or "hlo"
    if isinstance(graph, str | os.PathLike):
        return Path(graph), format
    if isinstance(graph, bytes):
        if format is None:
            raise Error('bytes do not tell their format: pass format="onnx", "hlo", "pb" or so')
        return graph, format
    kind = type(graph).__name__
    if kind not in _MESSAGE_FORMATS:
        raise TypeError(f"expected a path, bytes, HLO text, a ModelProto or a GraphDef, not {kind}")
    return graph.SerializeToString(), _MESSAGE_FORMATS[kind]
