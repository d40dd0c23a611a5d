"""Wide nodes and deep calls are ordinary. At these sizes, quadratic work would pass a limit."""

import json
import re
from pathlib import Path

import pytest

from tests.cli.helpers import hlo_module, refused, write
from tests.support import regraft

FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'
WIDE = 7000


def node(name, op, *inputs, cpu=0, attributes=FLOAT):
    operands = " ".join(f'input: "{operand}"' for operand in inputs)
    return f'node {{ name: "{name}" op: "{op}" device: "/cpu:{cpu}" {operands} {attributes} }}'


def source(name, op="Placeholder", cpu=0):
    return node(name, op, cpu=cpu, attributes=FLOAT.replace('"T"', '"dtype"'))


def add_n(name, inputs):
    count = f'attr {{ key: "N" value {{ i: {len(inputs)} }} }}'
    return node(name, "AddN", *inputs, attributes=f"{FLOAT} {count}")


def applications(*arguments):
    regraft("apply", *arguments, "--report", "report.json")
    return sum(json.loads(Path("report.json").read_text())["rules"].values())


def test_a_pattern_slides_along_a_wide_node():
    names = [f"n{i}" for i in range(WIDE)]
    nodes = [source("x"), node("size", "Abs", "x")]
    nodes += [node(name, "Neg", "size" if name == names[-1] else "x") for name in names]
    write("in.pbtxt", "\n".join([*nodes, add_n("sum", names)]))
    rule = f"""match AddN(*before, Neg(x), *after)
               where len(before) + len(after) == {WIDE - 1} and op(x) == "Abs" """
    assert "1 match" in regraft("explain", "-e", rule, "in.pbtxt").stdout


@pytest.mark.parametrize(
    "question",
    ["len(users(x))", "len(uses(x))", "len(users(producer(x)))", "len(inputs(sum))"],
)
def test_long_lists_cost_no_more_than_what_is_read(question):
    names = [f"n{i}" for i in range(WIDE)]
    nodes = [source("x"), *(node(name, "Neg", "x") for name in names), add_n("sum", names)]
    write("in.pbtxt", "\n".join(nodes))
    rule = f"""match AddN(Neg(x), *_) as sum
               where all([{question} == {WIDE} and op(users(x)[0]) == "Neg"
                          and op(inputs(sum)[i]) == "Neg" for i in range({WIDE})])"""
    assert "1 match" in regraft("explain", "-e", rule, "in.pbtxt").stdout


@pytest.mark.parametrize(
    "question",
    [
        "n in users(x)",
        "x not in users(x)",
        "input_edges(n)[0] in uses(x)",
        "uses(n)[0] in input_edges(sum)",
        "n in inputs(sum)",
        "x not in inputs(sum)",
        f'name(users(x)[-1]) == "n{WIDE - 1}"',
        f'name(consumer(uses(x)[-2])) == "n{WIDE - 2}"',
    ],
)
def test_to_look_for_one_edge_takes_no_walk(question):
    names = [f"n{i}" for i in range(WIDE)]
    nodes = [source("x"), *(node(name, "Neg", "x") for name in names), add_n("sum", names)]
    write("in.pbtxt", "\n".join(nodes))
    rule = f"match AddN(Neg(x), *_) as sum where all([{question} for n in users(x)])"
    assert "1 match" in regraft("explain", "-e", rule, "in.pbtxt").stdout


@pytest.mark.parametrize("edges", ["users(x)", "uses(x)", "inputs(sum)", "input_edges(sum)"])
def test_a_long_list_answers_as_its_copy_does(edges):
    readers = [add_n(f"n{i}", ["y", *["x"] * (i % 12)]) for i in range(60)]
    total = add_n("sum", ["x", *(f"n{i}" for i in range(5, 50)), "x"])
    write("in.pbtxt", "\n".join([source("x"), source("y"), *readers, total]))
    rule = f"""match AddN(x, *_) as sum where name(sum) == "sum"
               let copy = [one for one in {edges}]
               where [{edges}[-i] for i in range(1, 40)] == reversed(copy)[:39]
               let nodes = [producer(x), sum] + users(x) + users(inputs(inputs(sum)[1])[0])
               where all([(one in {edges}) == (one in copy) for n in nodes
                          for one in [n, 1, None] + outputs(n) + input_edges(n)])"""
    assert "1 match" in regraft("explain", "-e", rule, "in.pbtxt").stdout


@pytest.mark.parametrize(("count", "left"), [("len(users(x))", 40), ("len(uses(x))", 20)])
def test_counts_of_readers_follow_edits(count, left):
    nodes = [source("x"), source("y"), *(node(f"n{i}", "Mul", "x", "x") for i in range(100))]
    write("in.pbtxt", "\n".join(nodes))
    rule = f"match Mul(x, x) where {count} > 40 rewrite constant(1.0)"
    assert applications("-e", rule, "in.pbtxt", "--dry-run") == 100 - left


def test_a_cached_list_of_users_outlasts_edits():
    write("in.pbtxt", "\n".join([source("x"), *(node(f"n{i}", "Neg", "x") for i in range(50))]))
    write(
        "r.graft",
        """dialect tf
        fn readers(x) = users(x)
        rule r { match Neg(x) where len(cached(readers(x))) == 50 rewrite constant(1.0) }
        pass main = once(r)""",
    )
    assert applications("-r", "r.graft", "in.pbtxt", "--dry-run") == 50


def test_partition_of_a_node_with_many_variables_and_other_inputs():
    variables, others = ([f"{letter}{i}" for i in range(1500)] for letter in "vx")
    nodes = [source(name, "VariableV2", cpu=1) for name in variables]
    write("in.pbtxt", "\n".join([*nodes, *map(source, others), add_n("sum", variables + others)]))
    regraft("apply", "-r", "tf/partition", "in.pbtxt", "-o", "out.pbtxt")
    text = Path("out.pbtxt").read_text()
    assert (text.count('op: "_Recv"'), text.count('op: "NoOp"')) == (1500, 1)
    assert text.count('input: "^') == 3000


def test_partition_over_many_devices():
    readers = [node(f"n{i}", "Neg", "x", cpu=i + 1) for i in range(2000)]
    write("in.pbtxt", "\n".join([source("x"), *readers]))
    regraft("apply", "-r", "tf/partition", "in.pbtxt", "-o", "out.pbtxt")
    assert Path("out.pbtxt").read_text().count('op: "_Recv"') == 2000


ONNX_HEADER = '<ir_version: 8, opset_import: ["": 17, "local": 1]>\n'


def test_concats_within_a_concat_merge_at_once():
    parts = "\n".join(
        f"v{i + 1} = Sin(v{i}) p{i} = Concat<axis=0>(v0, v{i + 1})" for i in range(50)
    )
    whole = f"y = Concat<axis = 0>({', '.join(f'p{i}' for i in range(50))})"
    write("in.onnxtxt", f"{ONNX_HEADER} g (float[2] v0) => (float[200] y) {{ {parts} {whole} }}")
    assert applications("-r", "onnx/simplify", "in.onnxtxt", "--dry-run") == 1


def onnx_calls(depth, body):
    """`body` is that of each function but the first; in it, CALL is the one before."""
    header = '<domain: "local", opset_import: ["": 17, "local": 1]>'
    bodies = ["c = Cos(a)", *(body.replace("CALL", f"local.F{i}") for i in range(depth - 1))]
    functions = "\n".join(f"{header} F{i} (a) => (c) {{ {b} }}" for i, b in enumerate(bodies))
    main = f"g (float[2] x) => (float[2] y) {{ y = local.F{depth - 1}(x) }}"
    return write("in.onnxtxt", f"{ONNX_HEADER}{main}\n{functions}")


def test_a_chain_of_onnx_functions_is_inlined_from_the_top():
    model = onnx_calls(300, "b = Sin(a) c = CALL(b)")
    regraft("apply", "-r", "onnx/functions", model, "-o", "out.onnx", "--report", "report.json")
    assert json.loads(Path("report.json").read_text())["rules"] == {"inline_function": 300}


def test_a_chain_of_hlo_calls_is_inlined_from_the_top():
    # From the callees up, this would build 2 million nodes.
    depth = 2000
    computations = ["f0 { a = f32[] parameter(0) ROOT c = f32[] cosine(a) }"]
    computations += [
        f"""f{i + 1} {{ a = f32[] parameter(0) b = f32[] sine(a)
                        ROOT c = f32[] call(b), to_apply=f{i} }}"""
        for i in range(depth - 1)
    ]
    entry = "x = f32[] parameter(0)", f"ROOT y = f32[] call(x), to_apply=f{depth - 1}"
    write("in.hlo", hlo_module(*entry, header="\n".join(["", *computations])))
    rule = "match Call(*xs, to_apply=f) rewrite inline(f, xs)"
    assert applications("-e", rule, "in.hlo", "-o", "out.hlo") == depth
    assert Path("out.hlo").read_text().count(" sine(") == depth - 1


def test_calls_that_double_are_refused_as_such():
    model = onnx_calls(40, "b = CALL(a) c = CALL(b)")
    message = refused("apply", "-r", "onnx/simplify", model, "-o", "out.onnx")
    assert re.search("inlining '.*F39' grows exponentially", message)


def test_one_level_of_calls_that_double_can_be_inlined():
    model = onnx_calls(40, "b = CALL(a) c = CALL(b)")
    write(
        "r.graft",
        """dialect onnx
        rule r { match _(x) as n where is_call(n) and not in_function(n)
                 rewrite inline(op(n), [x]) }
        pass main = sequence(once(r), once(r))""",
    )
    assert applications("-r", "r.graft", model, "--dry-run") == 3


def test_a_small_file_may_hold_more_calls_than_a_fixpoint_has_applications():
    model = onnx_calls(17, "b = CALL(a) c = CALL(b)")
    assert applications("-r", "onnx/functions", model, "--dry-run") == 2**17 - 1
