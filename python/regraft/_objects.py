"""What a builtin that is written in Python is given, and what it may give back.

NumPy is imported only when there is a tensor.
"""

from __future__ import annotations

import sys
from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from regraft._errors import Error

if TYPE_CHECKING:
    from regraft import _core

_NUMPY_NAMES = {
    "bool": "bool",
    "bf16": "bfloat16",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"c{bits}": f"complex{bits}" for bits in (64, 128)},
    **{f"f8{kind}": f"float8_{kind}" for kind in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz")},
}
_OUR_NAMES = {theirs: ours for ours, theirs in _NUMPY_NAMES.items()}


class DType(str):
    """An element type, which equals its name in rules, such as `"f32"`."""

    __slots__ = ()


class Node:
    """A node of the graph, or one of its outputs. It can be read only during the call."""

    __slots__ = ("_handle", "_identity")

    def __init__(self, handle: _core.Handle) -> None:
        self._handle = handle
        self._identity = handle.identify()

    @property
    def op(self) -> str:
        return str(self._handle.ask("op"))

    @property
    def name(self) -> str:
        return str(self._handle.ask("name"))

    @property
    def attrs(self) -> Mapping[str, Any]:
        """Those that are present; defaults are not filled in."""
        return MappingProxyType(self._handle.ask("attrs"))

    @property
    def inputs(self) -> tuple[Node | None, ...]:
        return tuple(self._handle.ask("inputs"))

    @property
    def outputs(self) -> tuple[Node, ...]:
        return tuple(self._handle.ask("outputs"))

    @property
    def users(self) -> tuple[Node, ...]:
        return tuple(self._handle.ask("users"))

    @property
    def dtype(self) -> DType | None:
        dtype: DType | None = self._handle.ask("dtype")
        return dtype

    @property
    def shape(self) -> tuple[int | str | None, ...] | None:
        """A dynamic dim is its name or `None`, and an unknown rank is `None`."""
        dims = self._handle.ask("shape")
        return None if dims is None else tuple(dims)

    @property
    def constant(self) -> Any:
        """A constant's NumPy array; `None` for any other value."""
        return self._handle.ask("tensor_of")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __repr__(self) -> str:
        return f"<{self.op} {self.name}>"


def as_key(value: Any) -> Any:
    return tuple(map(as_key, value)) if isinstance(value, list) else value


def to_array(dtype: str, shape: list[int], elements: bytes | list[str]) -> Any:
    try:
        import numpy as np

        if dtype.startswith(("bf", "f8")):
            import ml_dtypes  # noqa: F401  It teaches NumPy their names.
    except ImportError as error:
        raise Error(f"a tensor of {dtype} needs {error.name}, which pip installs") from error
    if isinstance(elements, list):
        return np.array(elements, object).reshape(shape)
    if dtype not in _NUMPY_NAMES:
        raise Error(f"NumPy has no arrays of {dtype}; cast the tensor in the rule")
    return np.frombuffer(elements, _NUMPY_NAMES[dtype]).reshape(shape)


def tensor_parts(value: Any) -> tuple[str, list[int], bytes | list[str]] | None:
    """An array's element type, shape and elements; `None` for any other object."""
    numpy = sys.modules.get("numpy")
    if numpy is None or not isinstance(value, numpy.ndarray):
        return None
    if hasattr(value, "mask"):
        raise Error("it gave a masked array, which no tensor holds; use its filled()")
    if value.dtype.kind in "OSU":
        elements = value.ravel().tolist()
        if all(isinstance(element, str | bytes) for element in elements):
            return "string", list(value.shape), elements
    if value.dtype.name not in _OUR_NAMES:
        raise Error(f"it gave an array of {value.dtype}, which no tensor holds")
    native = value.astype(value.dtype.newbyteorder("="), copy=False)
    return _OUR_NAMES[value.dtype.name], list(value.shape), native.tobytes()


def simplified(value: Any) -> Any:
    """Something that rules have a kind of data for."""
    numpy = sys.modules.get("numpy")
    if isinstance(value, Node):
        return value._handle
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    if numpy is not None and isinstance(value, numpy.dtype) and value.name in _OUR_NAMES:
        return DType(_OUR_NAMES[value.name])
    if numpy is not None and isinstance(value, numpy.generic) and value.dtype.kind not in "mM":
        return float(value) if isinstance(value, numpy.floating) else value.item()
    raise Error(f"it gave a {type(value).__name__}, which rules cannot use")
