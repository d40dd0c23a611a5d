"""Past a limit, the answer is a clear refusal with status 2, within 5 seconds and 2 GB."""

import re
import resource

import pytest

from tests.cli.helpers import HLO, ONNX, hlo_module, refused, write
from tests.support.protobuf import field

DEEP = 20_000


def confine():
    # CPU time, because the clock also counts other work on the machine.
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))


def refusal(*arguments):
    message = refused("apply", *arguments, "-o", "out", preexec_fn=confine)
    assert "memory" not in message and "bad_alloc" not in message
    assert len(message) < 5000
    return message


def where(condition, declarations=""):
    return f"{declarations}\nrule r {{ match Sqrt(x) where {condition} rewrite x }}"


def rule(clauses):
    return f"rule r {{ {clauses} }}"


DOUBLING_PATTERNS = "pattern p0(x) = Negate(x)\n" + "\n".join(
    f"pattern p{n + 1}(x) = Add(p{n}(x), p{n}(x))" for n in range(60)
)
DOUBLING_PASSES = "rule r { match Tanh(x) rewrite x }\npass p0 = once(r)\n" + "\n".join(
    f"pass p{n + 1} = sequence(p{n}, p{n})" for n in range(60)
)

RULES = {
    "brackets": (where("(" * DEEP + "1" + ")" * DEEP), "nest"),
    "lists": (where("[" * DEEP + "]" * DEEP), "nest"),
    "signs": (where("-" * DEEP + "1"), "nest"),
    "nots": (where("not " * DEEP + "1"), "nest"),
    "subscripts": (where("[1]" + "[0]" * DEEP), "deep"),
    "conditionals": (where("1 if x else " * DEEP + "1"), "nest"),
    "patterns": (rule("match " + "Sqrt(" * DEEP + "x" + ")" * DEEP + " rewrite x"), "nest"),
    "blocks": (rule("match Sqrt(x) " + "if 1 { " * DEEP + "rewrite x" + "}" * DEEP), "nest"),
    "named patterns": (DOUBLING_PATTERNS + rule("match p60(x) rewrite x"), "pattern"),
    "passes": (DOUBLING_PASSES + "\npass main = p60", "pass|steps"),
    "recursion": (where("f(0)", "fn f(n) = f(n + 1)"), "recurs|deep"),
    "branching": (where("f(60)", "fn f(n) = 1 if n == 0 else f(n - 1) + f(n - 1)"), "steps"),
    "loops": (where("[1 for a in range(99999) for b in range(99999) if b < 0]"), "steps"),
    "costly calls": (where("[sum(range(3000000)) for a in range(99999)]"), "steps"),
    "range": (where("range(1000000000000)"), "limit|more than"),
    "repeated list": (where("[0] * 1000000000000"), "limit|more than"),
    "repeated string": (where('"a" * 1000000000000'), "limit|more than"),
    "many long lists": (where("[[i] * 3000000 for i in range(9999)]"), "steps|limit|more than"),
    "shared lists": (where("str([[[0] * 9999] * 9999] * 9999)"), "steps|limit|more than"),
    "tensor": (
        where("constant([1.0] * 99999, f64) * constant([[1.0]] * 99999, f64)"),
        "limit|more than",
    ),
    "growth": (rule("match Sqrt(x) rewrite Sqrt(Sqrt(x))"), "settle"),
    "wide growth": (
        rule(
            "match Sqrt(x) let many = [Sqrt(x) for i in range(999)] "
            "rewrite CustomCall(*many, custom_call_target='f', @type=type(x))"
        ),
        "settle|nodes",
    ),
    "sum": (where("9223372036854775807 + rank(x)"), "overflow"),
    "product": (where("4611686018427387904 * rank(x)"), "overflow"),
    "quotient": (where("(-9223372036854775807 - 1) // (1 - rank(x))"), "overflow"),
    "literal": (where("99999999999999999999"), "large|overflow|64"),
    "division": (where("1 / (rank(x) - 2)"), "zero"),
    "floor division": (where("1 // (rank(x) - 2)"), "zero"),
    "remainder": (where("1 % (rank(x) - 2)"), "zero"),
}


@pytest.mark.parametrize("name", RULES)
def test_rules(name):
    text, cause = RULES[name]
    write("r.graft", f"dialect hlo\n{text}\n")
    message = refusal("-r", "r.graft", HLO)
    assert re.search(r"r\.graft:\d+:\d+", message)
    assert re.search(cause, message)


def test_backtracking():
    operands = ", ".join(["x"] * 300)
    shape = ", ".join(["f32[]"] * 300)
    write("wide.hlo", hlo_module("x = f32[] parameter(0)", f"ROOT t = ({shape}) tuple({operands})"))
    runs = "match Tuple(*a, *b, *c, *d, *e, *f, *g, y) where rank(y) > 0 rewrite y"
    assert "steps" in refusal("-e", runs, "wide.hlo")


ALIASES = "dialect: hlo\nparams:\n  a0: &a0 [1, 1]\n" + "".join(
    f"  a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)
)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ALIASES, "alias"),
        ("dialect: hlo\nparams:\n  a: &a [*a]\n", "alias|nest"),
        ("dialect: hlo\nparams:\n  a: " + "[" * DEEP + "]" * DEEP, "nest|deep"),
    ],
    ids=["doubling aliases", "alias of itself", "nesting"],
)
def test_yaml(text, cause):
    write("r.yaml", text)
    message = refusal("-r", "r.yaml", HLO)
    assert "r.yaml:" in message and re.search(cause, message)


def nested_onnx(depth):
    graph = b""
    for _ in range(depth):
        branch = field(1, b"then_branch") + field(6, graph) + b"\xa0\x01\x05"
        graph = field(1, field(4, b"If") + field(5, branch))
    return b"\x08\x08" + field(7, graph) + field(8, b"\x10\x11")


def nested_function_attributes(depth):
    value = b""
    for _ in range(depth):
        value = field(10, field(1, b"f") + field(2, field(1, b"g") + field(2, value)))
    attribute = field(1, b"_f") + field(2, value)
    return field(1, field(1, b"n") + field(2, b"NoOp") + field(5, attribute))


GRAPHS = {
    "shape.hlo": hlo_module("ROOT x = " + "(" * DEEP + "f32[]" + ")" * DEEP + " parameter(0)"),
    "subgraphs.onnx": nested_onnx(3000),
    "subgraphs.onnxtxt": '<ir_version: 8, opset_import: ["" : 17]> g () => () {'
    + "y = If<then_branch = g () => () {" * DEEP,
    "attributes.pbtxt": "node { " + "attr { value { func { " * DEEP,
    "attributes.pb": nested_function_attributes(3000),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_nesting_in_graphs(name):
    write(name, GRAPHS[name])
    message = refusal("-e", "match _(*_, **attributes) where attributes fail 'read'", name)
    assert re.search("nest|deep", message)


def test_tensor_that_expands():
    write(
        "splat.pbtxt",
        'node { name: "c" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } } '
        'attr { key: "value" value { tensor { dtype: DT_FLOAT float_val: [1, 2] '
        "tensor_shape { dim { size: 100000 } dim { size: 100000 } } } } } } "
        'node { name: "n" op: "Neg" input: "c" attr { key: "T" value { type: DT_FLOAT } } }',
    )
    message = refusal("-e", "match Neg(constant(c)) rewrite constant(-c, f32)", "splat.pbtxt")
    assert re.search("limit|more than", message)


def test_files_that_import_each_other():
    write("a.graft", 'dialect onnx\nimport "b.yaml"\n')
    write("b.yaml", "dialect: onnx\nimports: [a.graft]\n")
    assert "import" in refusal("-r", "a.graft", ONNX)
