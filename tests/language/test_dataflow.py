"""What applications do to loops, control edges and outputs, seen in the files that they write."""

import re

import pytest

from tests.support import regraft

LOOP = """
    x Placeholder; enter Enter x; merge Merge enter next; test IsNan merge; cond LoopCond test;
    switch Switch merge cond; body Identity switch:1; step Relu body; next NextIteration step;
    exit Exit switch
"""


def graph_text(nodes):
    """Each node is `name Op input...`, with semicolons between them."""
    lines = []
    for name, op, *inputs in map(str.split, nodes.split(";")):
        fields = [f'name: "{name}" op: "{op}"', *(f'input: "{each}"' for each in inputs)]
        if op not in ("NoOp", "LoopCond"):
            key = "dtype" if op == "Placeholder" else "T"
            fields.append(f'attr {{ key: "{key}" value {{ type: DT_FLOAT }} }}')
        lines.append(f"node {{ {' '.join(fields)} }}")
    return "\n".join(lines)


@pytest.fixture
def apply(tmp_path):
    """Gives the result's nodes in order, as {name: "Op input..."}, and the trace."""

    def run(rules, nodes, *options):
        path = tmp_path / "rules.graft"
        path.write_text(f"dialect tf\n{rules}", encoding="utf-8")
        arguments = ["-r", path, "--format", "pbtxt", "-", "-o", "-", "--trace", *options]
        done = regraft("apply", *arguments, input=graph_text(nodes))
        blocks = done.stdout.split("node {")[1:]
        words = [re.findall(r'(?:name|op|input): "(.*)"', block) for block in blocks]
        return {name: " ".join(rest) for name, *rest in words}, done.stderr

    return run


def test_a_back_edge_closes_no_cycle(apply):
    rule = "rule r { match NextIteration(Relu(x)) rewrite NextIteration(Abs(x)) }"
    nodes, _ = apply(rule, LOOP)
    assert nodes["merge"] == "Merge enter next/NextIteration"
    assert nodes["next/NextIteration"] == "NextIteration next/Abs"


def test_a_loop_without_its_back_edge_is_a_cycle(apply):
    nodes, trace = apply("rule r { match NextIteration(x) rewrite Identity(x) }", LOOP)
    assert nodes == apply("", LOOP)[0]
    assert "would close a cycle" in trace


def test_a_constant_in_a_loop_is_anchored_in_its_frame(apply):
    rule = "rule r { match Relu(x) rewrite Maximum(x, 0) }"
    assert apply(rule, LOOP)[0]["step/Const"] == "Const ^body"
    assert apply(rule, "x Placeholder; y Relu x")[0]["y/Const"] == "Const"


def test_an_anchor_on_a_switch_waits_for_one_branch(apply):
    nodes, _ = apply("rule r { match Identity(x, @name='body') rewrite AddV2(x, 1) }", LOOP)
    assert nodes["body/Const"] == "Const ^body/Identity"
    assert nodes["body/Identity"] == "Identity switch:1"


def test_replacing_edges_does_not_bypass_control_inputs(apply):
    graph = "x Placeholder; first NoOp; a Relu x ^first; b Neg a; y Sin b"
    nodes, trace = apply("rule r { match Neg(Relu(x)) as n replace uses(n) with x }", graph)
    assert nodes["y"] == "Sin b"
    assert "would bypass a" in trace


@pytest.mark.parametrize("options", [[], ["--keep", "y"]])
def test_erase_may_remove_an_output(apply, options):
    graph = "x Placeholder; y Neg x; z Abs x"
    assert list(apply("rule r { match Neg(_) as n erase n }", graph, *options)[0]) == ["x", "z"]


def test_a_new_node_is_written_after_the_root_that_it_reads(apply):
    rules = "rule r { match Relu(_) as n replace n with Abs(n) } pass main = once(r)"
    assert list(apply(rules, "x Placeholder; a Relu x; y Neg a")[0]) == ["x", "a", "a/Abs", "y"]


def test_a_change_spreads_against_the_edges_without_a_sweep_for_each_step(apply):
    length = 20_000
    chain = "; ".join(f"n{i + 1} Neg n{i}" for i in range(length))
    rule = """rule r {
        match Neg(_, _marked=None) as n
        where all(user._marked for user in users(n))
        set n._marked = True
    }"""
    _, trace = apply(rule, f"n0 Placeholder; {chain}")
    assert trace.count("applied r at") == length


def test_siblings_merge_into_the_first(apply):
    siblings = "; ".join(f"n{i} Neg x; s{i} Sin n{i}" for i in range(100))
    rule = "rule r { match Neg(x) as first match Neg(x) as other replace other with first }"
    nodes, trace = apply(rule, f"x Placeholder; {siblings}")
    assert nodes["s99"] == "Sin n0"
    assert trace.count("applied r at n0") == 99


@pytest.mark.parametrize(("strategy", "last"), [("once", "Cos a"), ("fixpoint", "Sin a")])
def test_within_once_an_analysis_describes_the_graph_as_the_pass_began(apply, strategy, last):
    rules = f"""
        rule part {{ match RefIdentity(Relu(_) as x) as n replace input_edges(n) with Abs(x) }}
        rule ask {{
            match Cos(RefIdentity(Abs(r)) as a) where not same_buffer(a, r) rewrite Sin(a)
        }}
        pass main = {strategy}(part, ask)
    """
    nodes, trace = apply(rules, "x Placeholder; r Relu x; a RefIdentity r; y Cos a")
    assert "applied part" in trace
    assert nodes["y"] == last
