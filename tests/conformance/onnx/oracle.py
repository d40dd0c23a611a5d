"""Judges a model that Regraft wrote against the one that it read."""

import hashlib
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError, Message
from google.protobuf.unknown_fields import UnknownFieldSet
from onnx import helper, numpy_helper
from regraft import verify

GROWTH_SLACK_BYTES = 64 * 1024
FIRST_IR_WITH_OVERRIDES = 4  # before it, every initializer had to be listed as an input


class WrongModel(AssertionError):
    def __init__(self, kind: str, reason: object) -> None:
        super().__init__(f"{kind}: {reason}")


def load(path: Path) -> onnx.ModelProto:
    """Parse a model, leaving its external data on disk."""
    model = onnx.ModelProto()
    try:
        model.ParseFromString(path.read_bytes())
    except (OSError, DecodeError) as error:
        raise WrongModel("unreadable", f"{path}: {error}") from error
    return model


def descendants(message: Message) -> Iterator[Message]:
    """Yield a message and every message nested in it, stopping at tensors."""
    yield message
    if isinstance(message, onnx.TensorProto):
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for child in [value] if isinstance(value, Message) else value:
                yield from descendants(child)


def tensors(model: onnx.ModelProto) -> list[onnx.TensorProto]:
    return [m for m in descendants(model) if isinstance(m, onnx.TensorProto)]


def is_external(tensor: onnx.TensorProto) -> bool:
    return bool(tensor.data_location == onnx.TensorProto.EXTERNAL)


def external_span(tensor: onnx.TensorProto, folder: Path) -> tuple[Path, int, int]:
    """Return the file, offset and length that hold an external tensor."""
    entries = {entry.key: entry.value for entry in tensor.external_data}
    location = Path(entries.get("location", ""))
    file = folder / location
    if location.is_absolute() or ".." in location.parts or not file.is_file():
        raise WrongModel("unreadable", f"tensor {tensor.name!r}: no data file {location}")
    size = file.stat().st_size
    offset = int(entries.get("offset", 0))
    length = int(entries.get("length", size - offset))
    if offset < 0 or length < 0 or offset + length > size:
        raise WrongModel("unreadable", f"tensor {tensor.name!r} runs outside {location}")
    return file, offset, length


def external_chunks(tensor: onnx.TensorProto, folder: Path) -> Iterator[bytes]:
    file, offset, length = external_span(tensor, folder)
    step = 1 << 24
    with file.open("rb") as stream:
        stream.seek(offset)
        for done in range(0, length, step):
            yield stream.read(min(step, length - done))


def unknown_fields(message: Message) -> list[Any]:
    def flatten(fields: Any) -> list[Any]:
        return [
            (f.field_number, f.data if isinstance(f.data, int | bytes) else flatten(f.data))
            for f in fields
        ]

    return flatten(UnknownFieldSet(message))


def digest_tensor_bytes(model: onnx.ModelProto, folder: Path) -> None:
    """Replace raw tensor bytes by their hash, so that where they lie is immaterial."""
    for tensor in tensors(model):
        if is_external(tensor):
            digest = hashlib.sha256()
            for chunk in external_chunks(tensor, folder):
                digest.update(chunk)
            tensor.ClearField("external_data")
        elif tensor.HasField("raw_data"):
            digest = hashlib.sha256(tensor.raw_data)
        else:
            continue
        tensor.raw_data = b"sha256:" + digest.hexdigest()[:32].encode()
        tensor.ClearField("data_location")


def differences(old: Any, new: Any, where: str) -> Iterator[str]:
    """Describe each place where two protobuf values differ."""
    if isinstance(old, Message):
        old_fields = {field.name: value for field, value in old.ListFields()}
        new_fields = {field.name: value for field, value in new.ListFields()}
        for name in old_fields | new_fields:
            if name not in new_fields:
                yield f"{where}.{name} was lost"
            elif name not in old_fields:
                yield f"{where}.{name} was added"
            else:
                yield from differences(old_fields[name], new_fields[name], f"{where}.{name}")
        if unknown_fields(old) != unknown_fields(new):
            yield f"{where}: unknown fields changed"
    elif isinstance(old, float):
        if struct.pack("d", old) != struct.pack("d", new):
            yield f"{where}: {old!r} became {new!r}"
    elif isinstance(old, int | str | bytes):
        if old != new:
            yield f"{where}: {old!r:.80} became {new!r:.80}"
    elif len(old) != len(new):
        yield f"{where}: {len(old)} entries became {len(new)}"
    else:
        for index, (a, b) in enumerate(zip(old, new, strict=True)):
            yield from differences(a, b, f"{where}[{index}]")


def assert_same(source: Path, result: Path) -> None:
    """Presence, order, float bits and unknown fields count; where raw bytes lie does not."""
    old, new = load(source), load(result)
    digest_tensor_bytes(old, source.parent)
    digest_tensor_bytes(new, result.parent)
    if old.SerializeToString(deterministic=True) != new.SerializeToString(deterministic=True):
        raise WrongModel("differs", next(differences(old, new, "model"), "the encodings differ"))


def checker_complaint(path: Path) -> str | None:
    try:
        onnx.checker.check_model(path, full_check=True)
    except Exception as error:  # the checker raises several unrelated types
        return str(error)
    return None


def initializer_names(model: onnx.ModelProto) -> set[str]:
    dense = {tensor.name for tensor in model.graph.initializer}
    return dense | {sparse.values.name for sparse in model.graph.sparse_initializer}


def required_inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    defaults = initializer_names(model)
    return [value for value in model.graph.input if value.name not in defaults]


def refines(old: onnx.TypeProto, new: onnx.TypeProto, input_symbols: set[str]) -> bool:
    """Whether an output's new type says everything that its old type said."""
    kind = old.WhichOneof("value")
    if kind != new.WhichOneof("value"):
        return False
    if kind in ("sequence_type", "optional_type"):
        return refines(getattr(old, kind).elem_type, getattr(new, kind).elem_type, input_symbols)
    if kind != "tensor_type":
        return bool(old == new)
    a, b = old.tensor_type, new.tensor_type
    if a.elem_type != b.elem_type:
        return False
    if not a.HasField("shape"):
        return True
    if not b.HasField("shape") or len(a.shape.dim) != len(b.shape.dim):
        return False
    return all(
        (x.dim_value, x.dim_param) == (y.dim_value, y.dim_param)
        for x, y in zip(a.shape.dim, b.shape.dim, strict=True)
        if x.HasField("dim_value") or x.dim_param in input_symbols
    )


def check_interface(old: onnx.ModelProto, new: onnx.ModelProto) -> None:
    if old.ir_version < FIRST_IR_WITH_OVERRIDES:
        old_inputs, new_inputs = required_inputs(old), required_inputs(new)
    else:
        old_inputs, new_inputs = list(old.graph.input), list(new.graph.input)
    for what, before, after in (
        ("inputs", old_inputs, new_inputs),
        ("inputs without a default", required_inputs(old), required_inputs(new)),
        ("outputs", list(old.graph.output), list(new.graph.output)),
    ):
        old_names, new_names = [v.name for v in before], [v.name for v in after]
        if old_names != new_names:
            raise WrongModel("interface", f"{what} {old_names} became {new_names}")
    symbols = {d.dim_param for v in old_inputs for d in v.type.tensor_type.shape.dim} - {""}
    changed = [(a, b) for a, b in zip(old_inputs, new_inputs, strict=True) if a.type != b.type]
    changed += [
        (a, b)
        for a, b in zip(old.graph.output, new.graph.output, strict=True)
        if not refines(a.type, b.type, symbols)
    ]
    if changed:
        was, now = (helper.printable_value_info(value) for value in changed[0])
        change = f"became {now}" if was != now else "changed in a detail, such as a denotation"
        raise WrongModel("interface", f"{was} {change}")


def check_notes(old: Any, new: Any, where: str) -> None:
    """Doc strings and metadata entries must survive; new entries may be added."""
    if old.doc_string and old.doc_string != new.doc_string:
        raise WrongModel("metadata", f"{where}: doc_string was not kept")
    kept = {(entry.key, entry.value) for entry in new.metadata_props}
    for entry in old.metadata_props:
        if (entry.key, entry.value) not in kept:
            raise WrongModel("metadata", f"{where}: metadata_props[{entry.key!r}] was not kept")


def check_metadata(old: onnx.ModelProto, new: onnx.ModelProto) -> None:
    for name in ("producer_name", "producer_version", "domain", "model_version"):
        was, now = getattr(old, name), getattr(new, name)
        if was and was != now:
            raise WrongModel("metadata", f"{name} {was!r} became {now!r}")
    if new.ir_version not in (old.ir_version, max(old.ir_version, FIRST_IR_WITH_OVERRIDES)):
        raise WrongModel("metadata", f"ir_version {old.ir_version} became {new.ir_version}")
    versions = {opset.domain or "ai.onnx": opset.version for opset in new.opset_import}
    for opset in old.opset_import:
        domain = opset.domain or "ai.onnx"
        if versions.get(domain, opset.version) != opset.version:
            raise WrongModel(
                "metadata", f"{domain} opset {opset.version} became {versions[domain]}"
            )
    if old.graph.name != new.graph.name:
        raise WrongModel("metadata", f"graph name {old.graph.name!r} became {new.graph.name!r}")
    if unknown_fields(old) != unknown_fields(new):
        raise WrongModel("metadata", "the model's unknown fields were not kept")
    check_notes(old, new, "model")
    check_notes(old.graph, new.graph, "graph")
    values = {value.name: value for value in (*new.graph.input, *new.graph.output)}
    for value in (*required_inputs(old), *old.graph.output):
        check_notes(value, values[value.name], f"value {value.name!r}")
    nodes = {(n.op_type, *n.input, None, *n.output): n for n in new.graph.node}
    for node in old.graph.node:
        if untouched := nodes.get((node.op_type, *node.input, None, *node.output)):
            check_notes(node, untouched, f"untouched {node.op_type} node {node.name!r}")


def stored_bytes(model: onnx.ModelProto, path: Path) -> int:
    files = {external_span(t, path.parent)[0] for t in tensors(model) if is_external(t)}
    return sum(file.stat().st_size for file in {path, *files})


def overrides(model: onnx.ModelProto, folder: Path) -> dict[str, Any]:
    """Values, unlike the defaults, for the initializers that a caller may replace."""
    inputs = {value.name for value in model.graph.input}
    feeds = {}
    for tensor in model.graph.initializer:
        if model.ir_version >= FIRST_IR_WITH_OVERRIDES and tensor.name in inputs:
            default = numpy_helper.to_array(tensor, str(folder))
            other = ~default if default.dtype.kind == "b" else default * 2 + 1
            feeds[tensor.name] = np.asarray(other, default.dtype)
    return feeds


def assert_same_values(source: Path, result: Path) -> None:
    """The result is valid if the source was, and onnxruntime computes the same from both."""
    if (complaint := checker_complaint(result)) and checker_complaint(source) is None:
        raise WrongModel("invalid", complaint)
    replaced = overrides(load(source), source.parent)
    for inputs in [{}, replaced] if replaced else [{}]:
        if not (verification := verify(source, result, inputs=inputs)):
            raise WrongModel("values", verification)


def assert_equivalent(source: Path, result: Path) -> None:
    """As `assert_same_values`; the interface and metadata are kept too, and nothing is bloated."""
    old, new = load(source), load(result)
    check_interface(old, new)
    check_metadata(old, new)
    assert_same_values(source, result)
    old_size, new_size = stored_bytes(old, source), stored_bytes(new, result)
    if new_size > 2 * old_size + GROWTH_SLACK_BYTES:
        raise WrongModel("size", f"{old_size} bytes became {new_size}")
