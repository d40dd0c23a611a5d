#!/usr/bin/env python3
"""Prints the messages that a SavedModel can hold, as a C++ string of a FileDescriptorProto.

Run it in the tf environment, and save its output as formats/tf/text_codec/schema.inc.

A map becomes the list of its entries, which keeps their order, and a string becomes bytes, which
need not be UTF-8. A proto2 scalar, whose zero differs from its absence, gets a oneof to itself.
None of these changes the binary or the text form.
"""

from collections.abc import Iterator
from typing import Any

import tensorflow as tf
from google.protobuf.descriptor_pb2 import FieldDescriptorProto
from tensorflow.core.framework.variable_pb2 import VariableDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

ANY = "google.protobuf.Any"


def flat_name(descriptor: Any) -> str:
    name: str = descriptor.full_name
    return name if name == ANY else name.removeprefix("tensorflow.").replace(".", "_")


def declaration(field: Any, oneof: int | None = None) -> str:
    parts = [f'name: "{field.name}" number: {field.number}']
    if field.label == field.LABEL_REPEATED:
        parts.append("label: LABEL_REPEATED")
    if named := field.message_type or field.enum_type:
        parts.append(f'type_name: "{flat_name(named)}"')
    else:
        number = field.TYPE_BYTES if field.type == field.TYPE_STRING else field.type
        parts.append(f"type: {FieldDescriptorProto.Type.Name(number)}")
    if oneof is not None:
        parts.append(f"oneof_index: {oneof}")
    return f"field {{ {' '.join(parts)} }}"


def message_body(message: Any) -> Iterator[str]:
    oneofs = {oneof.name: list(oneof.fields) for oneof in message.oneofs}
    for field in message.fields:
        if field.containing_oneof:
            continue
        if field.has_presence and not field.message_type:
            oneofs[f"_{field.name}"] = [field]
        else:
            yield declaration(field)
    # The members of a oneof must stand together.
    for index, members in enumerate(oneofs.values()):
        yield from (declaration(field, index) for field in members)
    yield from (f'oneof_decl {{ name: "{name}" }}' for name in oneofs)


def print_block(keyword: str, descriptor: Any, lines: Iterator[str]) -> None:
    print(f'{keyword} {{ name: "{flat_name(descriptor)}"', *lines, sep="\n  ", end="\n}\n")


def main() -> None:
    print(f"// Generated from TensorFlow {tf.__version__} by scripts/generate_tf_schema.py.")
    print('R"schema(name: "tf.proto" syntax: "proto3" package: "regraft.tf"')
    print('dependency: "any.proto"')
    messages, enums = [SavedModel.DESCRIPTOR, VariableDef.DESCRIPTOR], []
    for message in messages:
        print_block("message_type", message, message_body(message))
        for field in message.fields:
            inner = field.message_type
            if inner and inner not in messages and inner.full_name != ANY:
                messages.append(inner)
            if field.enum_type and field.enum_type not in enums:
                enums.append(field.enum_type)
    for enum in enums:
        values = (f'value {{ name: "{v.name}" number: {v.number} }}' for v in enum.values)
        print_block("enum_type", enum, values)
    print(')schema"')


if __name__ == "__main__":
    main()
