"""Inferred types never contradict onnx.shape_inference, or the shapes that really come out."""

import math
import re
from dataclasses import dataclass

import numpy as np
import onnx
import pytest
from regraft._verify.onnx import Program

from tests.conformance.onnx.corpus import EXPORTS, backend_cases, graphs_in, load_export
from tests.support import regraft

RECORD_TYPES = """
    match _(*_) as n
    where op(n) != "Constant"
    set n._types = [str(type(v)) if known(str(type(v))) else "unknown" for v in outputs(n)]
"""
ELEMENT_TYPES = {
    **{"f16": "FLOAT16", "bf16": "BFLOAT16", "f32": "FLOAT", "f64": "DOUBLE"},
    **{"c64": "COMPLEX64", "c128": "COMPLEX128"},
    **{"f8e8m0fnu": "FLOAT8E8M0", "f4e2m1fn": "FLOAT4E2M1"},
}
FORMULA_FUNCTIONS = {
    "min": min,
    "max": max,
    "floordiv": lambda a, b: a // b,
    "broadcast": lambda a, b: b if a == 1 else a,
    "nonzero_or": lambda a, b: a or b,
    "windows": lambda slack, stride: int(slack / stride) + 1,
}


@dataclass
class Inferred:
    element_type: int | None
    dims: list[int | str | None] | None


def element_type(name):
    prefixes = {"i": "INT", "u": "UINT", "f": "FLOAT"}
    spelt = re.sub(r"^[iuf](?=\d)", lambda letter: prefixes[letter[0]], name).upper()
    return None if name == "?" else onnx.TensorProto.DataType.Value(ELEMENT_TYPES.get(name, spelt))


def parse_type(text):
    if container := re.fullmatch(r"(?:sequence|optional)\(\[(.*)\]\)", text):
        return parse_type(container[1])
    tensor = re.fullmatch(r"([\w?]+)\[(.*)\]", text)
    if not tensor:
        return Inferred(None, None)
    dims = [
        None if dim == "None" else int(dim) if dim.isdigit() else dim.strip('"')
        for dim in re.findall(r'"[^"]*"|\w+', tensor[2])
    ]
    return Inferred(element_type(tensor[1]), None if tensor[2] == "..." else dims)


def tensor_type(type_):
    """The type of a tensor, or of those in a sequence or an optional."""
    kind = type_.WhichOneof("value")
    if kind in ("sequence_type", "optional_type"):
        return tensor_type(getattr(type_, kind).elem_type)
    return type_.tensor_type


def forget_stated_shapes(model):
    for graph in graphs_in(model.graph):
        graph.ClearField("value_info")
    for value in model.graph.output:
        value.ClearField("type")
    return model


def infer(model):
    """What Regraft infers for each node's outputs, by name."""
    arguments = ["apply", "-e", RECORD_TYPES, "--format", "onnx", "-", "-o", "-"]
    done = regraft(*arguments, input=model.SerializeToString(), text=False)
    return {
        name: parse_type(text.decode())
        for graph in graphs_in(onnx.load_from_string(done.stdout).graph)
        for node in graph.node
        if node.op_type != "Constant"
        for name, text in zip(
            node.output, onnx.helper.get_node_attr_value(node, "_types"), strict=True
        )
    }


def evaluate(dim, sizes):
    """The size of an inferred dim, given those of the inputs' dims. None if they do not tell."""
    if not isinstance(dim, str):
        return dim
    try:
        return eval(dim.removeprefix("="), {"__builtins__": FORMULA_FUNCTIONS}, sizes)
    except NameError:
        return None


def contradicts(inferred, dtype, shape, sizes):
    """Whether a tensor of that type, in which None is unknown, cannot have the inferred one."""
    if dtype and inferred.element_type not in (None, dtype):
        return True
    if shape is None or inferred.dims is None:
        return False
    ours = [evaluate(dim, sizes) for dim in inferred.dims]
    return len(ours) != len(shape) or any(
        a is not None and b is not None and a != b for a, b in zip(ours, shape, strict=True)
    )


def contradictions_with_onnx(model, inferred, sizes):
    theirs = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    for value in (*theirs.value_info, *theirs.output):
        tensor = tensor_type(value.type)
        shape = [
            dim.dim_value if dim.HasField("dim_value") else sizes.get(dim.dim_param)
            for dim in tensor.shape.dim
        ]
        ours = inferred.get(value.name)
        if ours and contradicts(
            ours, tensor.elem_type, shape if tensor.HasField("shape") else None, sizes
        ):
            yield f"{value.name}: {ours}, but ONNX infers {shape}"


def contradictions_with_results(results, inferred, sizes):
    for name, array in results.items():
        if name in inferred and isinstance(array, np.ndarray):
            dtype = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
            if contradicts(inferred[name], dtype, array.shape, sizes):
                yield f"{name}: {inferred[name]}, but it is {array.dtype}{list(array.shape)}"


def is_complete(inferred, sizes):
    return inferred.dims is not None and None not in [evaluate(d, sizes) for d in inferred.dims]


def as_given(case):
    return case.with_constants([]), {}


def with_short_inputs_constant(case):
    names = [name for name, tensor in list(case.inputs.items())[1:] if math.prod(tensor.dims) <= 8]
    return case.with_constants(names), {}


def with_symbolic_dims(case):
    model, sizes = with_short_inputs_constant(case)
    for value in model.graph.input:
        for dim in value.type.tensor_type.shape.dim:
            if dim.HasField("dim_value"):
                sizes[f"size{dim.dim_value}"] = dim.dim_value
                dim.dim_param = f"size{dim.dim_value}"
    return model, sizes


@pytest.fixture(scope="module")
def cases():
    return list(backend_cases())


@pytest.mark.parametrize(
    ("prepare", "least_complete"),
    [(as_given, 0.82), (with_short_inputs_constant, 0.93), (with_symbolic_dims, 0.91)],
)
def test_backend_models(cases, prepare, least_complete):
    problems, complete = [], []
    for case in cases:
        model, sizes = prepare(case)
        inferred = infer(forget_stated_shapes(model))
        found = list(contradictions_with_results(case.outputs, inferred, sizes))
        if not sizes:  # ONNX's inference for Attention takes a named dim for 0.
            found += contradictions_with_onnx(model, inferred, sizes)
        problems += [f"{case.name}: {problem}" for problem in found]
        complete += [is_complete(inferred[n], sizes) for n in case.outputs if n in inferred]
    assert not problems, "\n".join(problems)
    assert np.mean(complete) >= least_complete


@pytest.mark.parametrize("path", EXPORTS, ids=lambda path: path.stem)
def test_exported_model(path):
    model = forget_stated_shapes(load_export(path))
    inferred = infer(model)
    names = [name for node in model.graph.node for name in node.output if name in inferred]
    probed = onnx.ModelProto.FromString(model.SerializeToString())
    probed.graph.ClearField("output")
    probed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    program = Program(probed.SerializeToString())

    for sizes in ({"batch": 3, "sequence": 7}, {"batch": 1, "sequence": 1}):
        inputs = {
            value.name: np.ones(
                [sizes.get(d.dim_param, d.dim_value) for d in value.type.tensor_type.shape.dim],
                onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type),
            )
            for value in model.graph.input
        }
        assert not list(contradictions_with_onnx(model, inferred, sizes))
        assert not list(contradictions_with_results(program.run(inputs, names), inferred, sizes))
        if "loop" not in path.stem:
            assert not [name for name in names if not is_complete(inferred[name], sizes)]


def model_of(nodes, inputs, outputs, value_info):
    graph = onnx.helper.make_graph(nodes, "g", inputs, outputs, value_info=value_info)
    return onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)])


def test_partly_stale_value_info_is_overruled(tmp_path):
    node, info = onnx.helper.make_node, onnx.helper.make_tensor_value_info
    nodes = [node("Neg", ["x"], ["fresh"]), node("Relu", ["fresh"], ["stale"])]
    nodes += [node("Abs", ["stale"], ["after"]), node("Exp", ["after"], ["y"])]
    stated = [info("fresh", 1, ["n", 4]), info("stale", 1, [1, 4]), info("after", 1, [1, 4])]
    path = tmp_path / "model.onnx"
    onnx.save(model_of(nodes, [info("x", 1, ["n", 4])], [info("y", 1, None)], stated), path)
    regraft("find", "Exp(x)", "--where", "not known(shape(x)[0]) and shape(x)[1] == 4", path)


def test_long_chain_of_computed_shapes_is_inferred_from_its_end(tmp_path):
    node, info = onnx.helper.make_node, onnx.helper.make_tensor_value_info
    count = 20_000
    nodes = [node("Identity", ["x"], ["r0"])]
    for i in range(count):
        nodes += [
            node("Shape", [f"r{i}"], [f"s{i}"]),
            node("Reshape", ["x", f"s{i}"], [f"r{i + 1}"]),
        ]
    nodes.append(node("Relu", [f"r{count}"], ["y"]))
    stated = [info(f"s{i}", 7, [2]) for i in range(count)]
    path = tmp_path / "model.onnx"
    onnx.save(model_of(nodes, [info("x", 1, [3, 4])], [info("y", 1, None)], stated), path)
    regraft("find", "Relu(x)", "--where", "rank(x) == 2", path)
