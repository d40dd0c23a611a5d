"""Simple identities and the clean-ups keep random modules valid, sharded and in order.

REGRAFT_SEEDS=N tries more of them.
"""

import itertools
import os
import random
from pathlib import Path

import numpy as np
import pytest
from regraft import verify
from regraft._verify.hlo_module import Module

from tests.support import regraft

RULES = Path(__file__).with_name("identities.graft")
SEEDS = range(int(os.environ.get("REGRAFT_SEEDS", "24")))
SHAPE = "f32[3,3]{1,0}"
SHARDINGS = ["{replicated}", "{maximal device=0}"]

# Each reads `a` and `b`; `{0}` is the instruction before. No rule matches a cosine, so those that
# differ in their marks serve to follow the order.
STEPS = [
    ["negate({a})", "negate({0})"],
    ["add({a}, {b})", "subtract({0}, {b})"],
    ["negate({b})", "add({a}, {0})"],
    ["reshape({a})"],
    ["multiply({a}, {a})", "tanh({0})"],
    ["tanh({a})"],
    # XLA aborts on this one in a fusion that it has imported.
    ["transpose({a}), dimensions={{1,0}}", "sine({0})"],
]


class Builder:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.numbers = itertools.count()
        self.computations = []

    def computation(self, size, depth, kind):
        """Gives its name. `kind` is "entry", "call" or "fusion"."""
        lines, values = [], []

        def add(text):
            name = f"v{next(self.numbers)}"
            if kind != "fusion" and "parameter" not in text:
                if self.rng.random() < 0.25:
                    text += f", sharding={self.rng.choice(SHARDINGS)}"
                if self.rng.random() < 0.2 and len(values) > 2:
                    text += f", control-predecessors={{{self.rng.choice(values[2:])}}}"
            lines.append(f"  {name} = {SHAPE} {text}")
            return name

        values += [add("parameter(0)"), add("parameter(1)")]
        for _ in range(size):
            # A fusion must use all of itself.
            a, b = values[:-3:-1] if kind == "fusion" else self.rng.choices(values, k=2)
            choice = self.rng.random()
            if depth and choice < 0.2:
                fused = self.computation(2, 0, "fusion")
                # XLA aborts on some fusions whose operands are equal.
                other = add(f"logistic({a})")
                values.append(add(f"fusion({a}, {other}), kind=kLoop, calls={fused}"))
                steps = ["copy({0})"]
            elif depth and choice < 0.3:
                steps = [f"call({a}, {b}), to_apply={self.computation(3, depth - 1, 'call')}"]
            elif kind == "entry" and choice < 0.55:
                steps = [f'cosine({a}), frontend_attributes={{{{mark="{next(self.numbers)}"}}}}']
            elif kind == "fusion":
                steps = self.rng.choice(STEPS[1:3] if len(values) == 2 else STEPS[:-1])
            else:
                steps = self.rng.choice(STEPS)
            last = values[-1]
            for step in steps:
                last = add(step.format(last, a=a, b=b))
            values.append(last)

        name = f"{kind}{next(self.numbers)}"
        if kind == "entry":
            shapes = ", ".join([SHAPE] * len(values))
            lines.append(f"  all = ({shapes}) tuple({', '.join(values)})")
        head = "ENTRY " if kind == "entry" else ""
        self.computations.append(f"{head}{name} {{\n" + "\n".join(lines) + "\n}\n")
        return name


def random_module(seed):
    builder = Builder(seed)
    builder.computation(14, 2, "entry")
    return "HloModule random\n\n" + "\n".join(builder.computations)


def entry_of(text):
    computations = Module.parse(text).computations.values()
    return next(body for body in computations if body.frame.startswith("ENTRY"))


def order_of_marks(entry, by_data):
    """The pairs of cosines in which the second waits for an edge out of the first."""
    marks = {
        name: instruction.attributes["frontend_attributes"]
        for name, instruction in entry.instructions.items()
        if instruction.opcode == "cosine"
    }
    earlier = {}
    for name, instruction in entry.instructions.items():
        inputs = [*instruction.operands, *instruction.predecessors]
        direct = {
            marks[other]
            for other in (inputs if by_data else instruction.predecessors)
            if other in marks
        }
        earlier[name] = direct.union(*(earlier[other] for other in inputs))
    return {(first, mark) for name, mark in marks.items() for first in earlier[name]}


def shardings_of_results(entry):
    results = entry.instructions[entry.root].operands
    return [entry.instructions[name].attributes.get("sharding") for name in results]


@pytest.mark.parametrize("seed", SEEDS)
def test_identities_keep_modules_valid(seed, tmp_path):
    source, result = tmp_path / "in.hlo", tmp_path / "out.hlo"
    source.write_text(random_module(seed))
    regraft("apply", "-r", RULES, source, "-o", result)

    assert result.read_text() != source.read_text()
    # (a + b) - b is a only for moderate numbers. Some results are zero but for rounding, so the
    # tolerance is absolute.
    numbers = np.random.default_rng(seed).uniform(-1, 1, (2, 3, 3))
    inputs = {f"parameter{i}": array.tolist() for i, array in enumerate(numbers)}
    assert max(output.largest for output in verify(source, result, inputs=inputs).outputs) < 1e-4
    before, after = entry_of(source.read_text()), entry_of(result.read_text())
    assert order_of_marks(before, by_data=False) <= order_of_marks(after, by_data=True)
    for was, now in zip(shardings_of_results(before), shardings_of_results(after), strict=True):
        assert was in (None, now)
