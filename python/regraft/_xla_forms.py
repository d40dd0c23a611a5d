"""XLA programs as `HloModuleProto` ("hlo.pb") or StableHLO ("mlir"), to HLO text and back.

jaxlib does the converting. What it would drop without a word is put back, or refused.
"""

import contextlib
import functools
import io
import re
from collections.abc import Iterator
from typing import Any

from regraft import _hlo_text
from regraft._errors import Error

_BYTECODE_MARK = b"ML\xefR"
# A StableHLO module's attributes, by their names in the first line of HLO text.
_DEVICE_COUNTS = {"num_partitions": "mhlo.num_partitions", "replica_count": "mhlo.num_replicas"}
_NOT_IN_STABLEHLO = {
    r", control-predecessors=\{": "control edges",
    r"\A.*, is_scheduled=true": "a schedule",
    r" fusion\(": "fusions",
}
_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')


def to_text(format: str, data: bytes) -> bytes:
    with _converting():
        return _read(format, data)[1].encode()


def from_text(format: str, text: bytes, original: bytes) -> bytes:
    """`original` is what the text was made from, if that had this format."""
    with _converting():
        new = text.decode()
        old_module, old = _read(format, original) if original else (b"", "")
        if new == old:
            return original
        module = _hlo_text.from_text(new, old_module, old)
        if format == "mlir":
            return _to_stablehlo(module, new, original)
        module += _hlo_text.unprinted(old_module, old, new)
        is_wrapped = original and old_module != original
        return _hlo_text.wrapped(module) if is_wrapped else module


@contextlib.contextmanager
def _converting() -> Iterator[None]:
    try:
        import jax  # noqa: F401
    except ImportError as error:
        raise Error(
            f"this format needs JAX ({error}); install it with: pip install 'regraft[jax]'"
        ) from error
    try:
        yield
    except Error:
        raise
    except Exception as error:  # jaxlib's and MLIR's have no common base.
        raise Error(f"jaxlib cannot convert it: {str(error).strip()}") from error


@functools.lru_cache(maxsize=1)
def _read(format: str, data: bytes) -> tuple[bytes, str]:
    """The program as a serialized module, and as text."""
    if format != "mlir":
        module = _hlo_text.unwrapped(data)
        return module, _hlo_text.to_text(module)
    from jaxlib import _jax

    with _parsed(data) as parsed:
        code, counts = _bytecode(parsed), ""
        for ours, theirs in _DEVICE_COUNTS.items():
            attributes = parsed.operation.attributes
            if theirs in attributes and attributes[theirs].value != 1:
                counts += f", {ours}={attributes[theirs].value}"
        if others := _other_entries(parsed):
            raise Error(
                f"HLO has only one entry, so the public function @{others[0]} would be lost"
            )
    module = _jax.mlir.mlir_module_to_xla_computation(code).as_serialized_hlo_module_proto()
    return module, _hlo_text.to_text(module).replace("\n", counts + "\n", 1)


@contextlib.contextmanager
def _parsed(data: bytes) -> Iterator[Any]:
    from jax.extend.mlir import deserialize_portable_artifact, ir
    from jax.interpreters.mlir import make_ir_context

    with make_ir_context() as context, ir.Location.unknown():
        if _is_portable(data):
            yield deserialize_portable_artifact(data, context)
        else:
            yield ir.Module.parse(data.removeprefix(b"\xef\xbb\xbf"))


def _is_portable(data: bytes) -> bool:
    return data.startswith(_BYTECODE_MARK) and b"StableHLO_v" in data[:32]


def _bytecode(module: Any) -> bytes:
    stream = io.BytesIO()
    module.operation.write_bytecode(stream)
    return stream.getvalue()


def _public_functions(module: Any) -> dict[str, Any]:
    return {
        op.attributes["sym_name"].value: op
        for op in module.body.operations
        if op.operation.name == "func.func"
        and ("sym_visibility" not in op.attributes or op.visibility.value == "public")
    }


def _other_entries(module: Any) -> list[str]:
    """JAX leaves the computations of some custom calls public, but they are no entries."""
    from jax.extend.mlir import ir

    others = [name for name in _public_functions(module) if name != "main"]
    called: set[str] = set()

    def note(op: Any) -> Any:
        if "called_computations" in op.attributes:
            called.update(symbol.value for symbol in op.attributes["called_computations"])
        return ir.WalkResult.ADVANCE

    if others:
        module.operation.walk(note)
    return [name for name in others if name not in called]


def _to_stablehlo(module: bytes, text: str, original: bytes) -> bytes:
    from jax.extend.mlir import hlo_to_stablehlo, ir, serialize_portable_artifact

    code = _STRING.sub("", text)
    for pattern, what in _NOT_IN_STABLEHLO.items():
        if re.search(pattern, code):
            raise Error(f"the module has {what}, which StableHLO cannot hold")
    with _parsed(hlo_to_stablehlo(module)) as new:
        for ours, theirs in _DEVICE_COUNTS.items():
            if found := re.match(rf".*, {ours}=(\d+)", code):
                number = ir.IntegerAttr.get(ir.IntegerType.get_signless(32), int(found[1]))
                new.operation.attributes[theirs] = number
        new.operation.walk(_drop_stale_sharding_rule)
        if original:
            _restore_interface(new, original)
        if _is_portable(original):
            version = re.search(rb"StableHLO_v([\d.]+)", original)
            assert version
            return bytes(serialize_portable_artifact(_bytecode(new), version[1].decode(), True))
        if original.startswith(_BYTECODE_MARK):
            return _bytecode(new)
        return str(new.operation.get_asm(enable_debug_info=True)).encode()


def _drop_stale_sharding_rule(op: Any) -> Any:
    """Several results come back as one tuple, which Shardy's hint for them does not fit."""
    from jax.extend.mlir import ir

    key = "mhlo.frontend_attributes"
    values = [*op.operands, *op.results] if key in op.attributes else []
    if any(isinstance(value.type, ir.TupleType) for value in values):
        hints = _entries(op.attributes[key])
        hints.pop("xla.sdy.sharding_rule", None)
        op.attributes[key] = ir.DictAttr.get(hints)
    return ir.WalkResult.ADVANCE


def _entries(attributes: Any) -> dict[str, Any]:
    return {attributes[i].name: attributes[i].attr for i in range(len(attributes))}


def _restore_interface(new: Any, original: bytes) -> None:
    """Rules leave it alone, but HLO has no place for its attributes, such as JAX's donations."""
    from jax.extend.mlir import ir

    def kept(attributes: Any) -> dict[str, str]:
        # Shardy's have become attributes that XLA knows, and would name meshes that are gone.
        return {k: str(v) for k, v in _entries(attributes).items() if not k.startswith("sdy.")}

    with _parsed(original) as old:
        main = _public_functions(old)["main"]
        signature, of_module = str(main.type), kept(old.operation.attributes)
        # A function's own attributes have no dialect's name before them.
        of_main = {name: value for name, value in kept(main.attributes).items() if "." in name}
        of_ports = {
            side: [kept(ir.DictAttr(port)) for port in main.attributes[side]]
            for side in ("arg_attrs", "res_attrs")
            if side in main.attributes
        }
    main = _public_functions(new)["main"]
    if str(main.type) != signature:
        raise Error(f"the type of @main would change from {signature} to {main.type}")
    for name, value in of_module.items():
        new.operation.attributes[name] = ir.Attribute.parse(value)
    for name, value in of_main.items():
        main.attributes[name] = ir.Attribute.parse(value)
    for side, ports in of_ports.items():
        present = main.attributes[side] if side in main.attributes else [None] * len(ports)
        merged = [
            (kept(ir.DictAttr(now)) if now is not None else {}) | before
            for now, before in zip(present, ports, strict=True)
        ]
        main.attributes[side] = ir.ArrayAttr.get(
            [ir.DictAttr.get({k: ir.Attribute.parse(v) for k, v in one.items()}) for one in merged]
        )
