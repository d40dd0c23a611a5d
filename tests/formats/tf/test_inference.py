"""TensorFlow's shapes in graphs that TensorFlow would not build. No runtime is needed."""

import re

import pytest

from tests.formats.tf.test_graphdef import apply, attr, node

FLOAT = attr("T", "type: DT_FLOAT")


def shape(*sizes):
    return "shape { " + " ".join(f"dim {{ size: {n} }}" for n in sizes) + " }"


X = node("x", "Placeholder", rest=attr("dtype", "type: DT_FLOAT") + attr("shape", shape(-1, 3)))


def function(name, body, returned):
    ports = 'input_arg { name: "a" type: DT_FLOAT } output_arg { name: "r" type: DT_FLOAT }'
    nodes = body.replace("node {", "node_def {")
    ret = f'ret {{ key: "r" value: "{returned}" }}'
    return f'function {{ signature {{ name: "{name}" {ports} }} {nodes} {ret} }}'


def type_of(tensor, text):
    """Nothing asks for another type first."""
    rule = "match Abs(x) as n  set n._type = str(type(x))"
    found = apply(text + node("probe", "Abs", tensor, rest=FLOAT), "-e", rule)
    return re.search(r'"_type" value { s: "(.*?)"', found)[1]


def test_a_long_chain():
    chain = "".join(node(f"x{i + 1}", "Neg", f"x{i}", rest=FLOAT) for i in range(50_000))
    assert type_of("x50000", X + node("x0", "Neg", "x", rest=FLOAT) + chain) == "f32[None, 3]"


def test_shape_arithmetic_with_exponentially_many_paths():
    integer = attr("T", "type: DT_INT32")
    text = X + node("s0", "Shape", "x", rest=FLOAT)
    text += "".join(
        node(f"s{i + 1}", "Maximum", f"s{i}", f"s{i}", rest=integer) for i in range(999)
    )
    assert type_of("y", text + node("y", "Reshape", "x", "s3", rest=FLOAT)) == "f32[None, 3]"
    assert type_of("y", text + node("y", "Reshape", "x", "s999", rest=FLOAT)) == "f32[None, None]"


@pytest.mark.parametrize(("callee", "expected"), [("f0", "f32[...]"), ("f290", "f32[None, 3]")])
def test_calls_with_exponentially_many_paths(callee, expected):
    library = [
        function(f"f{i}", node("b", f"f{i + 1}", "a") + node("c", f"f{i + 1}", "b:r:0"), "c:r:0")
        for i in range(300)
    ]
    library.append(function("f300", node("b", "Neg", "a", rest=FLOAT), "b:y:0"))
    assert (
        type_of("y", X + node("y", callee, "x") + f"library {{ {' '.join(library)} }}") == expected
    )


def test_a_function_that_calls_itself():
    library = function("f", node("b", "f", "a"), "b:r:0")
    assert type_of("y", X + node("y", "f", "x") + f"library {{ {library} }}") == "f32[...]"


def test_an_attribute_that_the_call_chooses():
    product = node("b", "MatMul", "a", "a", rest=FLOAT + attr("transpose_a", 'placeholder: "t"'))
    call = node("y", "f", "x", rest=attr("t", "b: false"))
    library = function("f", product, "b:product:0")
    assert type_of("y", X + call + f"library {{ {library} }}") == "f32[...]"


def test_a_node_that_does_not_fit_its_operand():
    pool = node("y", "MaxPool", "x", rest=FLOAT + attr("padding", 's: "SAME"'))
    assert type_of("y", X + pool) == "f32[...]"


@pytest.mark.parametrize(
    ("hint", "expected"),
    [((2, -1), "f32[2, 3]"), ((2, 4), "f32[None, 3]"), ((2,), "f32[None, 3]")],
)
def test_a_stated_shape_counts_unless_it_is_false(hint, expected):
    stated = attr("_output_shapes", f"list {{ {shape(*hint)} }}")
    assert type_of("y", X + node("y", "Neg", "x", rest=FLOAT + stated)) == expected
