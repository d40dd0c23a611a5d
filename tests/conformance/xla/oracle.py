"""Judges the structure of rewritten HLO, as XLA itself parses and prints it."""

import itertools
import os
import re
from collections.abc import Sequence
from dataclasses import replace

from regraft._verify.hlo_module import (
    CONTROL,
    Computation,
    Instruction,
    Module,
    integers_in,
    names_in,
)

HANDED_DOWN = ("metadata", "frontend_attributes", "statistics")


class Wrong(AssertionError):
    """The reason a pair is rejected."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Wrong(reason)


def require_equal(what: str, expected: str, actual: str) -> None:
    for want, got in itertools.zip_longest(expected.split("\n"), actual.split("\n"), fillvalue=""):
        if want != got:
            start = max(0, len(os.path.commonprefix([want, got])) - 60)
            raise Wrong(
                f"{what} differs at `{want.strip().partition(' = ')[0][:60]}`: "
                f"expected `{want[start : start + 160]}`, got `{got[start : start + 160]}`"
            )


class Expansion:
    """Finds, in one rewritten computation, the instructions that replaced each all-to-all."""

    def __init__(self, module: Module, fresh: dict[str, Instruction], rank: int | None) -> None:
        self.module, self.fresh, self.rank = module, fresh, rank

    def take(
        self,
        name: str,
        opcode: str,
        shape: str,
        arity: int,
        attributes: dict[str, str],
        optional: dict[str, str] | None = None,
    ) -> Instruction:
        """Claim the new instruction `name`, which must look exactly like this."""
        require(name in self.fresh, f"expected a new {opcode} of its own, found %{name}")
        found = self.fresh.pop(name)
        require(found.opcode == opcode, f"%{name} is {found.opcode}, expected {opcode}")
        require(found.shape == shape, f"%{name} has shape {found.shape}, expected {shape}")
        require(len(found.operands) == arity, f"%{name} should have {arity} operands")
        require(opcode == "all-to-all" or not found.predecessors, f"%{name} has {CONTROL}")
        expected = {k: v for k, v in (optional or {}).items() if k in found.attributes} | attributes
        for key in sorted(expected | found.attributes):
            want, got = expected.get(key), found.attributes.get(key)
            require(want == got, f"%{name} has {key}={got}, expected {want}")
        return found

    def match(self, old: Instruction, result: str) -> tuple[Instruction, str]:
        """Walk back from `result`. Return the new collective and the value it exchanges."""
        element, sizes, layout = re.split(r"[][]", old.shape, maxsplit=2)
        require(not re.search(r"[<?]", sizes), f"the input is invalid: %{old.name} is dynamic")
        dims, (axis,) = integers_in(sizes), integers_in(old.attributes["dimensions"])
        count = len(self.module.groups(old)[0])
        require(count and dims[axis] % count == 0, f"the input is invalid: %{old.name} is uneven")
        step = dims[axis] // count
        handed = old.only(*HANDED_DOWN)
        sharded = handed | old.only("sharding")
        kept = {k: v for k, v in old.attributes.items() if k not in ("sharding", "origin")}
        origin = old.only("origin")

        def array(middle: list[int], layout: str) -> str:
            return f"{element}[{commas([*dims[:axis], *middle, *dims[axis + 1 :]])}]{layout}"

        if self.rank is not None:
            ones = [1] * (self.rank - len(dims) - 1)
            wide = array([count, step, *ones], "{" + commas(range(self.rank)[::-1]) + "}")
            last = self.take(result, "reshape", old.shape, 1, sharded, origin)
            new = self.take(last.operands[0], "all-to-all", wide, 1, kept, origin)
            return new, self.take(new.operands[0], "reshape", wide, 1, handed).operands[0]

        piece = array([step], layout)
        along = {"dimensions": kept.pop("dimensions")}
        last = self.take(result, "concatenate", old.shape, count, sharded | along, origin)
        parts = [
            self.take(name, "get-tuple-element", piece, 1, {"index": str(index)}, sharded)
            for index, name in enumerate(last.operands)
        ]
        require(len({part.operands for part in parts}) == 1, f"%{result} mixes several tuples")
        pieces = "(" + ", ".join([piece] * count) + ")"
        new = self.take(parts[0].operands[0], "all-to-all", pieces, count, kept)
        sources = set()
        for index, name in enumerate(new.operands):
            ranges = [f"[0:{size}]" for size in dims]
            ranges[axis] = f"[{index * step}:{(index + 1) * step}]"
            window = {"slice": "{" + ", ".join(ranges) + "}"}
            sources.add(self.take(name, "slice", piece, 1, sharded | window).operands[0])
        require(len(sources) == 1, f"the slices of %{new.name} read different values")
        return new, sources.pop()

    def unused_result(self, old: Instruction, used: set[str]) -> str:
        """For an all-to-all nothing reads: an unread new instruction that matches it."""
        problem = Wrong(f"unused %{old.name} has no replacement")
        for name in [name for name in self.fresh if name not in used]:
            try:
                _, source = Expansion(self.module, dict(self.fresh), self.rank).match(old, name)
            except Wrong as wrong:
                problem = Wrong(f"unused %{old.name}: {wrong}")
                continue
            if source == old.operands[0] or source in self.fresh:
                return name
        raise problem


def commas(numbers: Sequence[int]) -> str:
    return ",".join(map(str, numbers))


def must_fire(instruction: Instruction, rank: int | None) -> bool:
    if instruction.opcode != "all-to-all" or instruction.shape.startswith("("):
        return False
    if instruction.attributes.get("constrain_layout") == "true":
        return False
    return rank is None or len(integers_in(re.split(r"[][]", instruction.shape)[1])) < rank


def check_computation(
    module: Module, old: Computation, new: Computation, targets: set[str], rank: int | None
) -> None:
    kept = [name for name in old.instructions if name not in targets]
    image = {name: name for name in kept}  # Old name -> the name of its value in the output.
    fresh = {name: i for name, i in new.instructions.items() if name not in image}
    expansion = Expansion(module, fresh, rank)
    used = {new.root, *(name for i in new.instructions.values() for name in i.operands)}
    carrier: dict[str, Instruction] = {}  # Old name -> who holds its control edges now.

    def bind(was: str, now: str) -> None:
        require(image.setdefault(was, now) == now, f"a use of %{was} now reads %{now}")

    bind(old.root, new.root)
    for name, was in reversed(old.instructions.items()):  # Users first.
        if name in targets:
            if name not in image:
                image[name] = expansion.unused_result(was, used)
            carrier[name], source = expansion.match(was, image[name])
            bind(was.operands[0], source)
            continue
        require(name in new.instructions, f"%{name} is missing")
        now = carrier[name] = new.instructions[name]
        unwired = replace(now, operands=was.operands, predecessors=was.predecessors)
        require(unwired == was and len(now.operands) == len(was.operands), f"%{name} changed")
        for pair in zip(was.operands, now.operands, strict=True):
            bind(*pair)
    require(not fresh, f"unexpected new instructions: {', '.join(fresh)}")

    for name, was in old.instructions.items():
        expected = sorted(carrier[predecessor].name for predecessor in was.predecessors)
        now = carrier[name]
        require(sorted(now.predecessors) == expected, f"%{now.name} needs {CONTROL} {expected}")
    if "is_scheduled=true" in module.header:
        order = [carrier[name].name for name in old.instructions]
        wanted = set(order)
        require([name for name in new.instructions if name in wanted] == order, "schedule changed")


def check_all_to_all(before: Module, after: Module, rank: int | None) -> None:
    """`after` is `before` decomposed, to tuples or else to this rank, and is otherwise the same."""
    require_equal("the module header", before.header, after.header)
    require(before.computations.keys() == after.computations.keys(), "the computations changed")
    wrapped = {n for i in before.instructions() for n in names_in(i.attributes.get("calls", ""))}
    for name, old in before.computations.items():
        new = after.computations[name]
        require_equal("a signature", old.frame, new.frame)
        fires = {i.name for i in old.instructions.values() if must_fire(i, rank)}
        try:
            check_computation(before, old, new, set() if name in wrapped else fires, rank)
        except Wrong as wrong:
            raise Wrong(f"in %{name}: {wrong}") from None
