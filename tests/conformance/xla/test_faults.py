"""Ordinary rules on small modules, each of which once gave HLO that was wrong or invalid.

A case in faults/ is the module NAME.hlo, the rules NAME.graft, and NAME.json with these keys:

    fault     what goes wrong, in one line
    at_most   how many instructions of an opcode may remain
    inherits  [name, key, opcode]: such an instruction has the attribute as the one named had it
    before    [first, second]: whatever holds the second opcode waits for whatever holds the first
    inputs    for a rule that holds only for finite numbers, some
    refuse    the rule builds invalid HLO, so it must be refused or skipped
"""

import json
from collections import Counter
from pathlib import Path

import pytest
from regraft import verify
from regraft._verify.hlo_module import Module, names_in

from tests.support import regraft

CASES = sorted(Path(__file__).parent.glob("faults/*.json"))


def check_inherits(before, after, name, key, opcode):
    home = next(home for home, body in before.computations.items() if name in body.instructions)
    old = before.computations[home].instructions[name]
    heirs = after.computations[home].instructions.values()
    given = [heir.attributes.get(key) for heir in heirs if heir.opcode in (opcode, old.opcode)]
    assert old.attributes[key] in given


def holds(module, instruction, opcode):
    if instruction.opcode != "call":
        return instruction.opcode == opcode
    (callee,) = names_in(instruction.attributes["to_apply"])
    return any(holds(module, i, opcode) for i in module.computations[callee].instructions.values())


def check_order(module, first, second):
    entry = next(body for body in module.computations.values() if body.frame.startswith("ENTRY"))
    ancestors = {}
    for name, instruction in entry.instructions.items():
        inputs = (*instruction.operands, *instruction.predecessors)
        ancestors[name] = {name}.union(*(ancestors[other] for other in inputs))
    earlier, later = (
        {name for name, i in entry.instructions.items() if holds(module, i, opcode)}
        for opcode in (first, second)
    )
    assert earlier
    assert later
    assert all(earlier <= ancestors[name] for name in later)


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_fault(path, tmp_path):
    case = json.loads(path.read_text())
    source, result = path.with_suffix(".hlo"), tmp_path / "result.hlo"
    arguments = ("apply", "-r", path.with_suffix(".graft"), source, "-o", result)
    if case.get("refuse"):
        status = regraft(*arguments, status=None).returncode
        written = result.read_bytes() if result.exists() else None
        assert (status, written) in ((0, source.read_bytes()), (2, None))
        return

    regraft(*arguments)
    verification = verify(source, result, tolerance=1e-5, inputs=case.get("inputs", {}))
    assert verification, str(verification)
    before, after = Module.parse(source.read_text()), Module.parse(result.read_text())
    channels = [i.attributes["channel_id"] for i in after.instructions() if i.only("channel_id")]
    assert len(set(channels)) == len(channels)
    assert [i.name for i in after.instructions() if "?" in i.shape] == []
    for inheritance in case.get("inherits", []):
        check_inherits(before, after, *inheritance)
    for order in case.get("before", []):
        check_order(after, *order)
    counts = Counter(instruction.opcode for instruction in after.instructions())
    assert {
        op: counts[op] for op, most in case.get("at_most", {}).items() if counts[op] > most
    } == {}
