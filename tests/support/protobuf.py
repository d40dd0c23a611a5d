"""Protobuf bytes that no library would write: too large, too deep, or without a schema."""


def length_prefix(number, size):
    """The key and the length of a length-delimited field."""
    groups = [size >> shift & 0x7F for shift in range(0, size.bit_length() or 1, 7)]
    return bytes([number << 3 | 2, *(group | 0x80 for group in groups[:-1]), groups[-1]])


def field(number, payload):
    return length_prefix(number, len(payload)) + payload
