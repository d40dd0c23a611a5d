#!/usr/bin/env python3
"""Prints the op table of the installed TensorFlow.

"$(scripts/python-env tf)/bin/python" scripts/generate_tf_ops.py |
    build/regraft fmt - >rules/tf/ops/registry.graft
"""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.framework import op_def_pb2, types_pb2
from tensorflow.python.client import pywrap_tf_session
from tensorflow.python.framework import test_ops

# Applied in turn to the name of a DataType, in lower case and without its "dt_".
DTYPE_SPELLINGS = [
    (r"^float$", "f32"),
    (r"^double$", "f64"),
    (r"^half$", "f16"),
    (r"float(\d+)_?", r"f\1"),
    (r"complex", "c"),
    (r"uint", "u"),
    (r"int", "i"),
]

# The registry calls these stateless, yet none may be merged, folded or dropped: they are fed, they
# delimit a loop, or they reach state through a handle that is a string.
IMPURE = re.compile(
    r"Placeholder.*|Enter|Exit|NextIteration|LoopCond|ControlTrigger|TensorArray.*|Stack.*"
)


def dtype(number: int) -> str:
    name: str = types_pb2.DataType.Name(number).lower().removeprefix("dt_")
    for pattern, replacement in DTYPE_SPELLINGS:
        name = re.sub(pattern, replacement, name)
    return name


def port(arg: Any) -> str:
    variadic = "*" if arg.number_attr or arg.type_list_attr else ""
    ref = "ref " if arg.is_ref else ""
    count = f"[{arg.number_attr}]" if arg.number_attr else ""
    element = arg.type_attr or arg.type_list_attr or dtype(arg.type)
    return f"{variadic}{arg.name}: {ref}{element}{count}"


def literal(field: str, value: Any) -> str:
    """One value of an AttrValue's field, as a rule spells it."""
    match field:
        case "s":
            return json.dumps(value.decode(), ensure_ascii=False)
        case "f":
            return str(np.float32(value)) if math.isfinite(value) else f'float("{value}")'
        case "type":
            return dtype(value)
        case "shape":
            return '"unknown"' if value.unknown_rank else str([dim.size for dim in value.dim])
        case _:
            return str(value)


def attribute(attr: Any) -> str:
    kind = re.sub(r"list\((\w+)\)", r"\1s", attr.type)
    if not attr.HasField("default_value"):
        return f"attr {attr.name}: {kind}"
    field = attr.default_value.WhichOneof("value")
    value = getattr(attr.default_value, field)
    if field in ("tensor", "func") or (field == "type" and value == types_pb2.DT_INVALID):
        return f"attr {attr.name}?: {kind}"
    if field != "list":
        return f"attr {attr.name}: {kind} = {literal(field, value)}"
    elements = [literal(f.name, element) for f, values in value.ListFields() for element in values]
    return f"attr {attr.name}: {kind} = [{', '.join(elements)}]"


def is_pure(op: Any) -> bool:
    mutates = any(arg.is_ref for arg in [*op.input_arg, *op.output_arg])
    is_only_an_effect = not op.output_arg and op.name != "NoOp"
    return not (op.is_stateful or mutates or is_only_an_effect or IMPURE.fullmatch(op.name))


def body(op: Any) -> Iterator[str]:
    if is_pure(op):
        yield "pure"
    if op.is_commutative and len(op.input_arg) == 2:
        yield "commutative"
    for attr in op.attr:
        if allowed := attr.allowed_values.list.type:
            yield f"type {attr.name} in [{', '.join(dict.fromkeys(map(dtype, allowed)))}]"
    yield from map(attribute, op.attr)


def main() -> None:
    registry = pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList())
    print(f"# Generated from TensorFlow {tf.__version__} by scripts/generate_tf_ops.py.")
    print("dialect tf")
    for op in sorted(op_def_pb2.OpList.FromString(registry).op, key=lambda op: op.name):
        is_for_tests = hasattr(test_ops, op.name) and not hasattr(tf.raw_ops, op.name)
        if is_for_tests or op.name == "None" or not re.fullmatch(r"_?[A-Z]\w*", op.name):
            continue
        operands, outputs = (", ".join(map(port, args)) for args in (op.input_arg, op.output_arg))
        lines = "".join(f"  {line}\n" for line in body(op))
        print(f"\nop {op.name}({operands}) -> ({outputs}) {{\n{lines}}}")


if __name__ == "__main__":
    main()
