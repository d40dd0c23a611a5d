"""onnx/unroll-loops, on fixed cases and on random loops, as onnxruntime runs them."""

import json
import os
import random
from collections import Counter
from pathlib import Path

import onnx
import pytest

from tests.conformance.onnx import oracle
from tests.support import regraft

CASES = sorted(Path(__file__).with_name("loops").glob("*.onnxtxt"))
SEEDS = int(os.environ.get("REGRAFT_SEEDS", "12"))


def census(model, nodes, depth=0):
    """Each op, with the number of loops around it."""
    for node in nodes:
        yield node.op_type, depth
        for attribute in node.attribute:
            yield from census(model, attribute.g.node, depth + (node.op_type in ("Loop", "Scan")))
        for function in model.functions:
            if (function.domain, function.name) == (node.domain, node.op_type):
                yield from census(model, function.node, depth)


def unroll(text, folder, **params):
    """The result, once sure that it has settled and that it computes the same."""
    source, result, again = (folder / f"{name}.onnx" for name in ("source", "result", "again"))
    onnx.save(onnx.parser.parse_model(text), source)
    settings = [f"--set={key}={value}" for key, value in params.items()]
    regraft("apply", "-r", "onnx/unroll-loops", *settings, source, "-o", result)
    regraft("apply", "-r", "onnx/unroll-loops", *settings, result, "-o", again)
    assert again.read_bytes() == result.read_bytes()
    oracle.check_interface(oracle.load(source), oracle.load(result))
    oracle.assert_same_values(source, result)
    return oracle.load(result)


def loops_in(model):
    return sum(op in ("Loop", "Scan") for op, _ in census(model, model.graph.node))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(path, tmp_path):
    case = json.loads(path.with_suffix(".json").read_text())
    model = unroll(path.read_text(), tmp_path, **case.get("params", {}))
    found = Counter(census(model, model.graph.node))
    for op, counts in case["by_depth"].items():
        wanted = {depth: n for depth, n in enumerate(counts) if n}
        assert {depth: n for (other, depth), n in found.items() if other == op} == wanted, op


def tensor(dims):
    return f"float{list(dims) or ''}"


def header(opset):
    return f'<ir_version: {8 if opset < 19 else 10}, opset_import: ["": {opset}, "local": 1]>'


def random_loop(rng, name, start, captured, depth):
    """Nodes that give `name`, of the type float[2], and `name`_all. Also the latter's dims."""
    trips, control = rng.choice([-1, 0, 1, 2, 3]), rng.choice(["", "[1]"])
    condition = rng.choice(["", f"{name}_yes", f"{name}_yes", f"{name}_no"])
    inner, dims = f"{name}_seen = Mul({name}_h, {name}_k)", [2]
    step = f"{name}_h"
    if depth and rng.random() < 0.6:
        inner, dims = random_loop(rng, f"{name}_in", f"{name}_h", f"{name}_t", depth - 1)
        inner += f"\n{name}_seen = Identity({name}_in_all)"
        step = f"{name}_in"
    more = rng.choice([f"{name}_go", f"{name}_true"])
    text = f"""
        {name}_n = Constant<value = int64{control} {{{trips}}}>()
        {name}_yes = Constant<value = bool{control} {{1}}>()
        {name}_no = Constant<value = bool{control} {{0}}>()
        {name}, {name}_all = Loop({name}_n, {condition or '""'}, {start}) <body = {name}_body
            (int64{control} {name}_i, bool{control} {name}_go, float[2] {name}_h)
            => (bool{control} {name}_more, float[2] {name}_next, {tensor(dims)} {name}_seen)
            <float[2] {name}_k = {{0.5, -1}}, bool{control} {name}_true = {{1}}> {{
          {name}_more = Identity({more})
          {name}_t = Cast<to = 1>({name}_i)
          {inner}
          {name}_sum = Sum({step}, {name}_t, {name}_k, {captured})
          {name}_next = Sin({name}_sum)
        }}>"""
    return text, [0 if condition.endswith("no") else max(trips, 0), *dims]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_loops(seed, tmp_path):
    rng = random.Random(seed)
    opset = rng.choice([9, 11, 12, 13, 16, 19, 21, 23])
    nodes, dims = random_loop(rng, "y", "x", "w", depth=2)
    text = f"{header(opset)} g (float[2] x, float[2] w) => (float[2] y, {tensor(dims)} y_all)"
    if opset >= 13 and rng.random() < 0.4:
        text += f"""{{ y, y_all = local.F(x, w) }}
            <domain: "local", opset_import: ["": {opset}]> F (x, w) => (y, y_all)"""
    assert loops_in(unroll(f"{text} {{ {nodes} }}", tmp_path)) == 0


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_scans(seed, tmp_path):
    rng = random.Random(seed)
    opset, trips = rng.choice([9, 11, 13, 16, 21]), rng.randint(1, 4)
    axes = [rng.randint(-3 if opset >= 11 else 0, 2) for _ in range(4)]
    directions = [rng.randint(0, 1) for _ in range(4)]
    a, b, c, d = (tensor([2, 3][: axis % 3] + [trips] + [2, 3][axis % 3 :]) for axis in axes)
    text = f"""{header(opset)} g (float[2, 3] x, {a} a, {b} b) => (float[2, 3] y, {c} c, {d} d) {{
      y, c, d = Scan(x, a, b) <num_scan_inputs = 2,
          scan_input_axes = {axes[:2]}, scan_input_directions = {directions[:2]},
          scan_output_axes = {axes[2:]}, scan_output_directions = {directions[2:]},
          body = step (float[2, 3] h, float[2, 3] p, float[2, 3] q)
              => (float[2, 3] next, float[2, 3] r, float[2, 3] s) {{
        r = Mul(h, p)
        s = Sub(q, x)
        next = Add(r, s)
      }}>
    }}"""
    assert loops_in(unroll(text, tmp_path)) == 0


@pytest.mark.parametrize(("second", "left"), [("3", 0), ("4", 2), ("N", 2)])
def test_a_scan_in_a_function_has_the_length_that_all_calls_give(second, left, tmp_path):
    text = f"""{header(17)} g (float[2] x, float[3, 2] a, float[{second}, 2] b) => (float[2] y) {{
      middle = local.Outer(x, a)
      y = local.Inner(middle, b)
    }}
    <domain: "local", opset_import: ["local": 1]> Outer (x, xs) => (y) {{ y = local.Inner(x, xs) }}
    <domain: "local", opset_import: ["": 17]> Inner (x, xs) => (y) {{
      y = Scan(x, xs) <num_scan_inputs = 1,
          body = step (float[2] h, float[2] p) => (float[2] next) {{
        next = Sub(p, h)
      }}>
    }}"""
    assert loops_in(unroll(text, tmp_path)) == left


@pytest.mark.parametrize(("lengths", "left"), [('""', 0), ("full", 0), ("short", 1)])
def test_a_scan_with_a_batch(lengths, left, tmp_path):
    text = f"""{header(8)}
    g (float[2, 4] x, float[2, 3, 4] a, float[2, 3, 4] b) => (float[2, 4] y, float[2, 3, 4] c)
    <int64[2] full = {{3, 3}}, int64[2] short = {{3, 2}}> {{
      y, c = Scan({lengths}, x, a, b) <num_scan_inputs = 2, directions = [1, 0],
          body = step (float[4] h, float[4] p, float[4] q) => (float[4] next, float[4] r) {{
        r = Mul(h, p)
        next = Sub(r, q)
      }}>
    }}"""
    assert loops_in(unroll(text, tmp_path)) == left


@pytest.mark.parametrize(
    ("outer", "state", "stacked"),
    [
        ("[N, 3]", "[N, 3]", "float[N, 3]"),
        ("[2, 3]", "[N, 3]", "float[N, 3]"),
        ("[2, 3]", "[2, 3]", "float[N, 3]"),
        ("[2, 3]", "[2, 3]", "float[]"),
        ("[N, 3]", "[]", "float[]"),
        ("[2, 3]", "[2, 3]", "string[2, 3]"),
        ("[2, 3]", "[2, 3]", "bool[2, 3]"),
    ],
)
def test_what_no_trips_stack(outer, state, stacked, tmp_path):
    element = stacked.partition("[")[0]
    to = getattr(onnx.TensorProto, element.upper())
    text = f"""{header(17)} g (float{outer} x) => (int64[rank] dims) <int64 zero = {{0}}> {{
      y, all = Loop(zero, "", x) <body = step (int64 i, bool go, float{state} h)
          => (bool more, float{state} next, {stacked} seen) {{
        more = Identity(go)
        next = Neg(h)
        seen = Cast<to = {to}>(h)
      }}>
      dims = Shape(all)
    }}"""
    assert loops_in(unroll(text, tmp_path)) == 0


def counted(
    body, states="float[2] h", returned="float[2] next", start="", end="y = Identity(last)"
):
    return f"""{header(17)} g (float[2] x) => (float[n] y)
    <int64 three = {{3}}, bool yes = {{1}}> {{
      {start or "first = Identity(x)"}
      last = Loop(three, yes, first) <body = step (int64 i, bool go, {states})
          => (bool more, {returned}) {{
        more = Identity(go)
        {body}
      }}>
      {end}
    }}"""


def test_a_state_that_grows(tmp_path):
    text = counted("next = Concat<axis = 0>(h, x)", "float[a] h", "float[b] next")
    assert loops_in(unroll(text, tmp_path)) == 0


def test_a_state_that_is_a_sequence(tmp_path):
    text = counted(
        "next = SequenceInsert(h, x)",
        "seq(float[2]) h",
        "seq(float[2]) next",
        start="first = SequenceEmpty()",
        end="y = ConcatFromSequence<axis = 0>(last)",
    )
    assert loops_in(unroll(text, tmp_path)) == 0


def test_an_optional_state_that_comes_back_plain_stays(tmp_path):
    text = counted(
        "held = OptionalGetElement(h)  next = SequenceInsert(held, x)",
        "optional(seq(float[2])) h",
        "seq(float[2]) next",
        start="empty = SequenceEmpty()  first = Optional(empty)",
        end="y = ConcatFromSequence<axis = 0>(last)",
    )
    assert loops_in(unroll(text, tmp_path)) == 1


def test_a_seeded_random_op_stays(tmp_path):
    text = counted("noise = RandomUniformLike<seed = 1.0>(h)  next = Add(h, noise)")
    assert loops_in(unroll(text, tmp_path)) == 1


def test_an_inner_count_that_unrolling_makes_constant(tmp_path):
    inner = """next = Loop(i, go, h) <body = inner (int64 j, bool on, float[2] g)
        => (bool again, float[2] after) { again = Identity(on)  after = Sin(g) }>"""
    model = unroll(counted(inner), tmp_path)
    assert Counter(census(model, model.graph.node))["Sin", 0] == 0 + 1 + 2


def test_the_trips_share_the_weights_of_the_body(tmp_path):
    model = unroll(counted("k = Constant<value = float[2] {2, 3}>()  next = Mul(h, k)"), tmp_path)
    assert len({node.input[1] for node in model.graph.node if node.op_type == "Mul"}) == 1
