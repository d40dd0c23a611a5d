"""hlo/hoist-invariants and hlo/fuse-elementwise, as XLA parses and runs their results."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from regraft import verify
from regraft._verify.hlo_module import Module, names_in

from tests.conformance.xla.random_programs import BINARY, UNARY, random_module
from tests.support import regraft

CASES = Path(__file__).parent / "cases"
HOIST, FUSE = "hoist-invariants", "fuse-elementwise"
CONTROL_FLOW = ("while", "conditional", "call")
ELEMENTWISE = {*UNARY, *BINARY, "multiply", "divide", "exponential", "compare", "select"}


def callees(module, instruction):
    names = names_in(" ".join(instruction.attributes.values()))
    return [name for name in names if name in module.computations]


def call_tree(module, name=None, depth=0, through=None):
    """Each computation with the number of loops around it, once for each chain of calls."""
    name = name or next(n for n, c in module.computations.items() if c.frame.startswith("ENTRY"))
    yield name, depth
    for instruction in module.computations[name].instructions.values():
        if through is None or instruction.opcode in through:
            for callee in callees(module, instruction):
                inner = depth + (instruction.opcode == "while")
                yield from call_tree(module, callee, inner, through)


def census(module, through=None):
    return Counter(
        (instruction.opcode, depth)
        for name, depth in call_tree(module, through=through)
        for instruction in module.computations[name].instructions.values()
    )


def ancestors(sources, names):
    found, pending = set(), list(names)
    while pending:
        fresh = sources[pending.pop()] - found
        found |= fresh
        pending += fresh
    return found


def sources_in(computation):
    return {name: {*i.operands, *i.predecessors} for name, i in computation.instructions.items()}


def waits(computation, first, then):
    instructions, sources = computation.instructions, sources_in(computation)
    later = [name for name, i in instructions.items() if i.opcode == then]
    return later and all(
        first in {instructions[other].opcode for other in ancestors(sources, [name])}
        for name in later
    )


def with_calls(path, folder):
    """XLA compiles no fusion in a module that it has yet to optimise."""
    text = Module.parse(path.read_text()).text
    if "is_scheduled=true" not in text:
        text = re.sub(r" fusion(\(.*?\)), kind=\w+, calls=", r" call\1, to_apply=", text)
    (folder / f"calls_{path.name}").write_text(text)
    return folder / f"calls_{path.name}"


def rewrite(rules, source, folder):
    """The two modules, once sure that they agree and that the result has settled."""
    once, twice = folder / "once.hlo", folder / "twice.hlo"
    regraft("apply", "-r", f"hlo/{rules}", source, "-o", once)
    regraft("apply", "-r", f"hlo/{rules}", once, "-o", twice)
    assert twice.read_bytes() == once.read_bytes() != source.read_bytes()
    verification = verify(with_calls(source, folder), with_calls(once, folder), tolerance=1e-3)
    assert verification, str(verification)
    before, after = (Module.parse(path.read_text()) for path in (source, once))
    assert dict(call_tree(after)).keys() == after.computations.keys()
    return before, after


def assert_groups_are_maximal(computation):
    instructions = computation.instructions

    def unit(name):
        operands = instructions[name].operands
        is_part = instructions[name].opcode == "get-tuple-element"
        return operands[0] if is_part and instructions[operands[0]].opcode == "fusion" else name

    sources = {name: set(map(unit, names)) for name, names in sources_in(computation).items()}
    ordered = {
        n for i in instructions.values() if i.predecessors for n in (i.name, *i.predecessors)
    }
    units = {n for n, i in instructions.items() if i.opcode in {*ELEMENTWISE, "fusion"}} - ordered
    for name in units:
        assert not (sources[name] & units) - ancestors(sources, sources[name]), name


def assert_no_invariant_is_left(body):
    """For the random modules, whose slots are arrays."""
    instructions = body.instructions
    ordered = {
        n for i in instructions.values() if i.predecessors for n in (i.name, *i.predecessors)
    }
    steady = {
        name
        for index, name in enumerate(instructions[body.root].operands)
        if instructions[name].attributes.get("index") == str(index)
        and instructions[instructions[name].operands[0]].opcode == "parameter"
    } - ordered
    for name, instruction in instructions.items():
        if instruction.opcode == "parameter" or name in ordered:
            continue
        if steady.issuperset(instruction.operands):
            assert instruction.opcode in ("constant", "broadcast", "tuple"), name
            steady.add(name)


@pytest.mark.parametrize(
    "source",
    [path for rules in (HOIST, FUSE) for path in sorted((CASES / rules).glob("*.hlo"))],
    ids=lambda path: f"{path.parent.name}/{path.stem}",
)
def test_case(source, tmp_path):
    case = json.loads(source.with_suffix(".json").read_text())
    before, after = rewrite(source.parent.name, source, tmp_path)
    counts = census(after)
    for opcode, wanted in case.get("by_depth", {}).items():
        found = {depth: count for (other, depth), count in counts.items() if other == opcode}
        assert found == {depth: count for depth, count in enumerate(wanted) if count}, opcode
    for first, then in case.get("ordered", []):
        assert any(waits(c, first, then) for c in after.computations.values()), (first, then)
    for text, least in case.get("mentions", {}).items():
        assert after.text.count(text) >= least, text
    if "fusions" in case:
        old, new = (sum(i.opcode == "fusion" for i in m.instructions()) for m in (before, after))
        assert new - old == case["fusions"]
        left = census(after, CONTROL_FLOW).items()
        assert sum(count for (opcode, _), count in left if opcode in ELEMENTWISE) == case["unfused"]


def test_the_sharding_of_a_loop_grows_with_it():
    sharding = "{{replicated}, {maximal device=0}, {replicated}"
    text = (CASES / HOIST / "annotated.hlo").read_text()
    text = text.replace("body=step", f"body=step, sharding={sharding}}}")
    result = regraft("apply", "-r", f"hlo/{HOIST}", "--format", "hlo", "-", "-o", "-", input=text)
    [loop] = [i for i in Module.parse(result.stdout).instructions() if i.opcode == "while"]
    assert loop.attributes["sharding"] == sharding + ", {maximal device=0}}"


@pytest.mark.parametrize("seed", range(6))
def test_hoisting_leaves_no_invariant_in_a_random_module(seed, tmp_path):
    (tmp_path / "random.hlo").write_text(random_module(seed))
    _, after = rewrite(HOIST, tmp_path / "random.hlo", tmp_path)
    for loop in after.instructions():
        if loop.opcode == "while":
            assert_no_invariant_is_left(after.computations[loop.attributes["body"][1:]])


@pytest.mark.parametrize("seed", range(6))
def test_fusions_in_a_random_module_are_maximal_and_repeat_nothing(seed, tmp_path):
    (tmp_path / "random.hlo").write_text(random_module(seed))
    before, after = rewrite(FUSE, tmp_path / "random.hlo", tmp_path)
    old, new = (Counter(op for op, _ in census(module).elements()) for module in (before, after))
    assert all(old[opcode] == new[opcode] for opcode in ELEMENTWISE)
    for name, _ in call_tree(after, through=CONTROL_FLOW):
        assert_groups_are_maximal(after.computations[name])


def fuse(instructions, header=""):
    text = f"""HloModule m{header}
        ENTRY main {{ x = f32[4,6] parameter(0)  s = f32[] parameter(1)  {instructions} }}"""
    result = regraft("apply", "-r", f"hlo/{FUSE}", "--format", "hlo", "-", "-o", "-", input=text)
    return text, result.stdout


@pytest.mark.parametrize(
    "instruction",
    [
        "low = f32[] constant(-1)  y = f32[4,6] clamp(low, x, s)",
        "p = pred[] is-finite(s)  n = f32[4,6] negate(x)  y = f32[4,6] select(p, n, x)",
    ],
)
def test_xla_compiles_a_fusion_whose_member_had_a_scalar_operand(instruction):
    before, after = fuse(f"{instruction}  ROOT r = f32[4,6] add(y, x)", ", is_scheduled=true")
    assert " fusion(" in after
    verification = verify(before, after)
    assert verification, str(verification)


@pytest.mark.parametrize(
    ("header", "layout", "wanted"),
    [
        ("", "{0,1}", "{1,0}"),
        ("", "{0,1:T(2,2)}", "{0,1:T(2,2)}"),
        (", is_scheduled=true", "{0,1}", "{0,1}"),
    ],
)
def test_a_fusions_parameter_has_only_an_assigned_layout(header, layout, wanted):
    shape = f"f32[6,4]{layout}"
    instructions = f"""t = {shape} transpose(x), dimensions={{1,0}}
        a = {shape} sine(t)  ROOT b = {shape} negate(a)"""
    _, after = fuse(instructions, header)
    assert re.findall(r"f32\[6,4\](\S*) parameter", after) == [wanted]


@pytest.mark.parametrize("rules", [HOIST, FUSE])
def test_the_rule_sets_own_tests_pass_and_fire_every_rule(rules):
    assert "no test fires" not in regraft("test", f"hlo/{rules}").stdout
