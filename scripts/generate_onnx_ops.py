#!/usr/bin/env python3
"""Write the op tables in rules/onnx/ops from the schemas of the onnx package.

Usage: $(scripts/python-env onnx-newest)/bin/python scripts/generate_onnx_ops.py [FOLDER]
Then run `regraft fmt` on them.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx.defs import OpSchema

FILES = {
    "": "standard",
    "ai.onnx.ml": "ml",
    "ai.onnx.preview": "preview",
    "ai.onnx.preview.training": "training",
}

# ONNX's names for element types, and ours.
DTYPES = {
    "bool": "bool",
    **{f"int{bits}": f"i{bits}" for bits in (2, 4, 8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (2, 4, 8, 16, 32, 64)},
    "float4e2m1": "f4e2m1fn",
    **{f"float8{form}": f"f8{form}" for form in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz")},
    "float8e8m0": "f8e8m0fnu",
    "float16": "f16",
    "bfloat16": "bf16",
    "float": "f32",
    "double": "f64",
    "complex64": "c64",
    "complex128": "c128",
    "string": "string",
}

# Schemas do not hold the facts below. Whether a Dropout is random depends on its operands, so the
# dialect decides that; Gradient reads other values by name.
IMPURE = {
    *("RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"),
    *("Bernoulli", "Multinomial", "Gradient"),
}
COMMUTATIVE = {
    *("Add", "Mul", "Sum", "Mean", "Max", "Min", "Equal"),
    *("And", "Or", "Xor", "BitwiseAnd", "BitwiseOr", "BitwiseXor"),
}
DTYPE_ATTRIBUTES = {"to", "dtype", "output_dtype", "output_datatype"}
# Ints that are true unless they are 0.
FLAG_ATTRIBUTES = {
    *("transA", "transB", "broadcast", "is_test", "count_include_pad", "select_last_index"),
    *("detect_negative", "detect_positive", "upper", "linear_before_reset"),
}
# Ints that should be 0 or 1. Runtimes disagree on any other number: to onnxruntime, 2 is false.
BIT_ATTRIBUTES = {
    *("keepdims", "noop_with_empty_axes", "allowzero", "ceil_mode", "storage_order", "new_axis"),
    *("exclusive", "reverse", "fmod", "largest", "sorted", "training_mode", "spatial", "saturate"),
    *("align_corners", "antialias", "exclude_outside", "inverse", "onesided", "periodic"),
    *("center_point_box", "input_forget", "interleaved", "is_causal", "is_case_sensitive"),
}
INT_KINDS = {
    **dict.fromkeys(DTYPE_ATTRIBUTES, "dtype"),
    **dict.fromkeys(FLAG_ATTRIBUTES, "int_flag"),
    **dict.fromkeys(BIT_ATTRIBUTES, "int_bit"),
}


def tensor_dtypes(types: Any) -> list[str]:
    return [ours for theirs, ours in DTYPES.items() if f"tensor({theirs})" in types]


def port_type(port: Any, schema: OpSchema) -> str | None:
    """An element type if only one will do, else the variable that ties the port to others."""
    dtypes = tensor_dtypes(port.types)
    if len(dtypes) == len(port.types) == 1:
        return dtypes[0]
    variables = {constraint.type_param_str for constraint in schema.type_constraints}
    return str(port.type_str) if port.type_str in variables and port.is_homogeneous else None


def port_text(port: Any, schema: OpSchema) -> str:
    name = re.sub(r"\W", "", port.name)
    if name in schema.attributes:
        name += "_"
    text = {"Single": name, "Optional": f"{name}?", "Variadic": f"*{name}"}[port.option.name]
    type_ = port_type(port, schema)
    return f"{text}: {type_}" if type_ else text


def literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, bytes):
        return json.dumps(value.decode())
    return str(np.float32(value) if isinstance(value, float) else value)


def attribute_text(attribute: Any) -> str:
    kind = attribute.type.name.lower()
    if kind == "int":
        kind = INT_KINDS.get(attribute.name, kind)
    if not attribute.default_value.type:
        return f"attr {attribute.name}{'' if attribute.required else '?'}: {kind}"
    default = onnx.helper.get_attribute_value(attribute.default_value)
    if kind == "dtype" and default:
        text = DTYPES[onnx.TensorProto.DataType.Name(default).lower()]
    else:
        text = literal(default)
    return f"attr {attribute.name}: {kind} = {text}"


def body_lines(schema: OpSchema) -> Iterator[str]:
    facts = [f"since {schema.since_version}"]
    if schema.name not in IMPURE:
        facts.append("pure")
    # Before opset 7 only the second operand could broadcast.
    if schema.name in COMMUTATIVE and "broadcast" not in schema.attributes:
        facts.append("commutative")
    yield "  ".join(facts)
    used = {port_type(port, schema) for port in (*schema.inputs, *schema.outputs)}
    for constraint in schema.type_constraints:
        dtypes = tensor_dtypes(constraint.allowed_type_strs)
        if dtypes and constraint.type_param_str in used:
            yield f"type {constraint.type_param_str} in [{', '.join(dtypes)}]"
    for name in sorted(schema.attributes):
        yield attribute_text(schema.attributes[name])


def declaration(schema: OpSchema) -> str:
    name = f"{schema.domain}::{schema.name}" if schema.domain else schema.name
    if schema.deprecated:
        return f"op {name} {{ since {schema.since_version}  removed }}\n"
    inputs, outputs = (
        ", ".join(port_text(port, schema) for port in ports)
        for ports in (schema.inputs, schema.outputs)
    )
    body = "".join(f"  {line}\n" for line in body_lines(schema))
    return f"op {name}({inputs}) -> ({outputs}) {{\n{body}}}\n"


def table(domain: str) -> str:
    schemas = [s for s in onnx.defs.get_all_schemas_with_history() if s.domain == domain]
    schemas.sort(key=lambda schema: (schema.name, schema.since_version))
    head = f"# Generated from onnx {onnx.__version__} by scripts/generate_onnx_ops.py.\n"
    return f"{head}dialect onnx\n\n" + "".join(map(declaration, schemas))


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "rules/onnx/ops"
    for domain, name in FILES.items():
        (folder / f"{name}.graft").write_text(table(domain))


if __name__ == "__main__":
    main()
