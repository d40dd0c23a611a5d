"""What the TensorFlow reader and writer do with odd and bad input. No runtime is needed."""

import random
import re

import pytest

from tests.support import ROOT, regraft

CASES = ROOT / "tests" / "conformance" / "tf" / "cases"
X = 'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }\n'


def node(name, op, *inputs, rest=""):
    spelt = " ".join(f'input: "{text}"' for text in inputs)
    return f'node {{ name: "{name}" op: "{op}" {spelt} {rest} }}\n'


def attr(key, value):
    return f'attr {{ key: "{key}" value {{ {value} }} }}'


def function(body, returned):
    signature = 'name: "f" input_arg { name: "a" type: DT_FLOAT } output_arg { name: "r" }'
    ret = f'ret {{ key: "r" value: "{returned}" }}'
    body = body.replace("node {", "node_def {")
    return f"library {{ function {{ signature {{ {signature} }} {body} {ret} }} }}"


def apply(text, *flags, status=0):
    done = regraft("apply", *flags, "--format", "pbtxt", "-", "-o", "-", input=text, status=status)
    return " ".join((done.stderr if status else done.stdout).split())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (X + X, "two nodes are named 'x'"),
        (node("y", "Neg", "x"), "input 'x' of node 'y': there is no node 'x'"),
        (X + node("y", "Neg", "x:1"), "'x' is a Placeholder with 1 outputs"),
        (X + node("y", "Neg", "x:-1"), "'-1' is not an output's index"),
        (node("a", "Neg", "b") + node("b", "Neg", "a"), "cycle"),
        (node("a", "Custom") + node("b", "Neg", "a:2000000000"), "more outputs than the limit"),
        (node("s", "Unpack", rest=attr("num", "i: 9000000000")), "past the limit"),
        ('node { op: "Neg" }', "node 0 has no name"),
        (X + '\tnode { nmae: "y" }', ":2:"),
        (function(node("n", "Neg", "a"), "n:z:0"), "in function 'f': Neg has no output named 'z'"),
        (function("", "^a"), "must give one tensor for the output 'r'"),
        ("node { " + "attr { value { func { " * 5000, "recursion limit"),
    ],
)
def test_a_bad_graph_is_refused(text, message):
    assert message in apply(text, status=2)


@pytest.mark.parametrize(
    ("graph", "rule", "wanted"),
    [
        # Attributes follow from the operands, even where the rule copies stale ones.
        (
            X + node("y", "AddN", "x", "x", rest=attr("N", "i: 2")),
            "match AddN(a, b, **attrs) rewrite AddN(a, b, b, **attrs)",
            'key: "N" value { i: 3 } } attr { key: "T" value { type: DT_FLOAT }',
        ),
        # Matching sees a default, and writing does not add it.
        (
            X + node("y", "MatMul", "x:0", "x"),
            "match MatMul(_, _, transpose_a=False) as n set n.transpose_b = True",
            'input: "x:0" input: "x" attr { key: "transpose_b" value { b: true } } }',
        ),
        (
            X,
            "match Placeholder(shape='unknown') as n set n.shape = [None, 0, 3]",
            "shape { dim { size: -1 } dim { } dim { size: 3 } }",
        ),
        (
            X + node("y", "Neg", "x", rest='experimental_debug_info { original_node_names: "o" }'),
            "match Neg(x) rewrite Abs(Tanh(x, @name='_a \"b\"'))",
            'name: "a__b_" op: "Tanh"',
        ),
        (
            X + node("y", "Neg", "x", rest='experimental_debug_info { original_node_names: "o" }'),
            "match Neg(x) rewrite Abs(x)",
            'original_node_names: "o"',
        ),
        (
            X
            + node("y", "Neg", "x")
            + node("z", "NoOp", "^y", rest=attr("_class", 'list { s: "loc:@y" }')),
            "match Neg(_, @name='y') as n set n.@name = 'w'",
            'input: "^w" attr { key: "_class" value { list { s: "loc:@w" }',
        ),
        # A placeholder is fed by its name, whatever comes to stand behind it.
        (
            X + node("y", "Neg", "x"),
            "match Neg(Placeholder() as x) replace x with Abs(x)",
            'node { name: "x" op: "Placeholder"',
        ),
        (
            function(node("u", "Custom", "a") + node("n", "Neg", "u:second:3"), "n:y:0"),
            "match Neg(v) rewrite TopKV2(v, 1, T=f32)[0]",
            'input: "u:second:3"',
        ),
        (
            function(node("n", "Neg", "a"), "n:y:0"),
            "match Neg(v) rewrite Unpack(v, num=3)[2]",
            'value: "n/Unpack:output:2"',
        ),
    ],
)
def test_an_edit_is_written(graph, rule, wanted):
    assert wanted in apply(graph, "-e", rule, *(["--keep", "x"] if X in graph else []))


def test_a_function_may_return_a_list():
    body = node("n", "Neg", "a") + node("u", "Unpack", "n:y:0", rest=attr("num", "i: 2"))
    graph = function(body, "u:output").replace('name: "r"', 'name: "r" number_attr: "N"')
    assert 'value: "u:output"' in apply(graph, "-e", "match Neg(x) rewrite Abs(x)")


def test_a_node_to_keep_must_exist():
    assert "there is no node 'y' to keep" in apply(X, "--keep", "y:0", status=2)


def test_a_huge_splat_is_not_expanded_until_it_is_read():
    tensor = "tensor { dtype: DT_FLOAT tensor_shape { dim { size: 40000000000 } } float_val: 1 }"
    graph = node("c", "Const", rest=attr("value", tensor)) + node("y", "Neg", "c")
    assert 'op: "Abs"' in apply(graph, "-e", "match Neg(constant(_) as c) rewrite Abs(c)")
    assert "limit" in apply(graph, "-e", "match Neg(constant(c)) rewrite constant(c + 1)", status=2)


def test_line_ends_and_a_byte_order_mark_make_no_difference():
    text = f"# é\n{X}" + node("y", "Custom", "x", rest=attr("s", 's: "é\\n\\"{"'))
    assert apply("\ufeff" + text.replace("\n", "\r\n")) == apply(text)


def test_unknown_fields_of_every_wire_type_survive_an_edit(tmp_path):
    def field(number, payload):
        return bytes([number << 3 | 2, len(payload)]) + payload

    plain = b"\xa0\x06\x01" + b"\xa5\x06four" + b"\xa1\x06eighteig" + b"\xa2\x06\x01\x0c"
    unknown = plain + b"\xa3\x06" + plain + b"\x0b\x0c" + b"\xa4\x06"  # A group in a group.
    source, result = tmp_path / "in.pb", tmp_path / "out.pb"
    source.write_bytes(field(1, field(1, b"n") + field(2, b"NoOp") + unknown) + unknown)
    edit = "match NoOp() as n set n.@device = '/cpu:1'"
    regraft("apply", "-e", edit, source, "-o", result)
    edited = field(1, b"n") + field(2, b"NoOp") + field(4, b"/cpu:1") + unknown
    assert result.read_bytes() == field(1, edited) + unknown
    source.write_bytes(unknown[:-2])
    refusal = regraft("apply", source, "-o", result, status=2).stderr
    assert "in.pb: the file is cut off" in refusal
    assert "a protobuf field runs past its end" in refusal


def test_a_graph_may_have_no_nodes(tmp_path):
    (tmp_path / "in.pbtxt").write_text("versions {}")
    regraft("apply", "-r", "tf/partition", tmp_path / "in.pbtxt", "-o", tmp_path / "out.pbtxt")
    assert (tmp_path / "out.pbtxt").read_text().split() == ["versions", "{", "}"]


@pytest.mark.parametrize(
    "source", sorted(CASES.glob("roundtrip/*/*.pb")), ids=lambda p: p.parent.name
)
def test_a_binary_copy_is_exact_and_a_damaged_one_is_handled(source, tmp_path):
    copy = tmp_path / source.name
    regraft("apply", source, "-o", copy)
    assert copy.read_bytes() == source.read_bytes()
    rng = random.Random(0)
    for _ in range(20):
        data = bytearray(source.read_bytes())
        data[rng.randrange(len(data))] = rng.randrange(256)
        copy.write_bytes(data)
        done = regraft("apply", "-r", "tf/partition", copy, "-o", tmp_path / "out.pb", status=None)
        assert done.returncode == 0 or (done.returncode == 2 and re.search(r"\w", done.stderr))
