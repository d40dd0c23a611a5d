"""Takes a serialized `HloModuleProto` to text and back, mending what XLA loses on the way."""

import re
import struct
from collections.abc import Callable, Iterator

from regraft._errors import Error

# Strings and comments come first, so that nothing within them is taken for a number.
_NEGATIVE_ZERO = re.compile(r"""("[^"\\]*(?:\\.[^"\\]*)*"|/\*.*?\*/)|(?<=[ ({])-0(?=[ ,)}])""")
_COMPLEX_NAN = re.compile(r"\(-?nan[,(]|, -?nan(\(\w+\))?\)")
_NAME_OR_ROUNDED = re.compile(
    r"""("[^"\\]*(?:\\.[^"\\]*)*")|%(?P<name>\S+) = """
    r"|\b(?P<key>epsilon|[ar]tol)=(?P<value>[\d.e+-]+)"
)
_INTERFACE = re.compile(r"entry_computation_layout=\{.*?->.*?\}(?=, [a-z_]+=|\n)")

# Field numbers: of a module, of a computation, and two of an instruction.
_COMPUTATIONS, _INSTRUCTIONS, _NAME, _LITERAL = 3, 2, 1, 8
# Of an HloProto, its module; and of a module, a field that an HloProto lacks.
_MODULE, _ENTRY_NAME = 1, 2
# Of a module, what its text leaves out: its id, profiles, devices and flags,
_UNPRINTED = {5, 11, 13, 15, 16}
# and the prefetches and partitioned shardings of its parameters and results.
_UNPRINTED_OF_INTERFACE = {10, 12, 14}
# Of an instruction, the numbers that are printed with six digits, by their paths and layouts.
_ROUNDED = {"epsilon": ([24], "<f"), "atol": ([91, 2, 1], "<d"), "rtol": ([91, 2, 2], "<d")}
_VARINT, _DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


def to_text(module: bytes) -> str:
    from jaxlib import _hlo

    options = _hlo.HloPrintOptions()
    options.print_large_constants = True
    parsed = _hlo.HloModule.from_serialized_hlo_module_proto(module)
    text = _with_float_zeros(parsed.to_string(options))
    if ", epsilon=" in text or "{atol=" in text:
        return _with_all_digits(text, parsed.as_serialized_hlo_module_proto())
    return text


def from_text(text: str, original: bytes, original_text: str) -> bytes:
    """The module that `text` spells, which is a rewrite of `original`."""
    module = _parse(_with_float_zeros(text))
    if not _COMPLEX_NAN.search(original_text):
        return module
    # A complex number with a NaN in it does not survive, so untouched constants are restored.
    exact, parsed = _literals(original), _literals(_parse(original_text))

    def restore(instruction: bytes) -> bytes:
        name = next(_values(instruction, _NAME))
        return _edit(
            instruction,
            _LITERAL,
            lambda literal: exact.get(name, literal) if literal == parsed.get(name) else literal,
        )

    return _edit(module, _COMPUTATIONS, lambda body: _edit(body, _INSTRUCTIONS, restore))


def unprinted(original: bytes, original_text: str, text: str) -> bytes:
    """The fields of `original` that text has no place for, to append to its rewrite `text`."""
    numbers = set(_UNPRINTED)
    if _INTERFACE.findall(original_text) == _INTERFACE.findall(text):
        numbers |= _UNPRINTED_OF_INTERFACE
    return b"".join(
        original[begin:end] for number, begin, _, _, end in _fields(original) if number in numbers
    )


def unwrapped(proto: bytes) -> bytes:
    """The module itself, or the one in an `HloProto`, which is what XLA dumps."""
    try:
        return proto if any(_spans(proto, _ENTRY_NAME)) else next(_values(proto, _MODULE))
    except (LookupError, StopIteration):
        raise Error("it is neither an HloModuleProto nor an HloProto") from None


def wrapped(module: bytes) -> bytes:
    return _varint(_MODULE << 3 | _DELIMITED) + _varint(len(module)) + module


def _with_float_zeros(text: str) -> str:
    """XLA prints -0.0 as `-0`, and then parses that as an integer, which has no sign."""
    return _NEGATIVE_ZERO.sub(lambda found: found[1] or "-0.0", text) if "-0" in text else text


def _with_all_digits(text: str, module: bytes) -> str:
    instructions = {
        next(_values(instruction, _NAME)).decode(): instruction
        for computation in _values(module, _COMPUTATIONS)
        for instruction in _values(computation, _INSTRUCTIONS)
    }
    current = b""

    def exact(found: re.Match[str]) -> str:
        nonlocal current
        if found["name"]:
            current = instructions.get(found["name"], b"")
        if not found["key"]:
            return found[0]
        path, layout = _ROUNDED[found["key"]]
        value = current
        for number in path:
            value = next(_values(value, number), b"")
        if not value or value == struct.pack(layout, float(found["value"])):
            return found[0]
        return f"{found['key']}={struct.unpack(layout, value)[0]!r}"

    return _NAME_OR_ROUNDED.sub(exact, text)


def _parse(text: str) -> bytes:
    from jaxlib import _hlo

    return bytes(_hlo.hlo_module_from_text(text).as_serialized_hlo_module_proto())


def _literals(module: bytes) -> dict[bytes, bytes]:
    return {
        next(_values(instruction, _NAME)): literal
        for computation in _values(module, _COMPUTATIONS)
        for instruction in _values(computation, _INSTRUCTIONS)
        for literal in _values(instruction, _LITERAL)
    }


# JAX does not depend on protobuf, and has no classes for these messages.


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] & 0x80:
        value, shift, at = value | (data[at] & 0x7F) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def _fields(message: bytes) -> Iterator[tuple[int, int, int, int, int]]:
    """For each field its number, where its key and its length start, and its value's ends."""
    at = 0
    while at < len(message):
        key, after_key = _read_varint(message, at)
        start = after_key
        if key & 7 == _DELIMITED:
            size, start = _read_varint(message, after_key)
            end = start + size
        elif key & 7 == _VARINT:
            _, end = _read_varint(message, start)
        else:
            end = start + _FIXED_SIZES[key & 7]
        yield key >> 3, at, after_key, start, end
        at = end


def _spans(message: bytes, number: int) -> Iterator[tuple[int, int, int]]:
    return (field[2:] for field in _fields(message) if field[0] == number)


def _values(message: bytes, number: int) -> Iterator[bytes]:
    return (message[start:end] for _, start, end in _spans(message, number))


def _edit(message: bytes, number: int, change: Callable[[bytes], bytes]) -> bytes:
    pieces, copied = [], 0
    for length_at, start, end in _spans(message, number):
        value = change(message[start:end])
        pieces += [message[copied:length_at], _varint(len(value)), value]
        copied = end
    return b"".join([*pieces, message[copied:]])
