"""HLO as XLA itself prints it, with just enough structure to run it.

Regraft's own reader is not used, so that it cannot hide its own mistakes.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from jaxlib import _hlo
from numpy.typing import NDArray

from regraft._errors import Error

ELIDED = 'custom-call(), custom_call_target="elided-constant"'
CONTROL = "control-predecessors"
STRING = r'"(?:\\.|[^"\\])*"'


def canonical(text: str) -> str:
    """The module as XLA prints it, with all constants, metadata and configs."""
    # XLA fills `{...}` with different numbers on every parse, so mark it instead.
    text = re.sub(
        STRING + r"|//[^\n]*|(constant\(\s*\{\s*\.\.\.\s*\}\s*\))",
        lambda found: ELIDED if found[1] else found[0],
        text,
    )
    options = _hlo.HloPrintOptions()
    options.print_large_constants = True
    # Printing reorders computations and parsing renumbers stack frames: repeat until stable.
    for _ in range(4):
        previous, text = text, str(_hlo.hlo_module_from_text(text).to_string(options))
        if text == previous:
            break
    return text


def split_outside_brackets(text: str, separator: str) -> list[str]:
    parts, start, depth = [], 0, 0
    for token in re.finditer(STRING + r"|'[^']*'|/\*.*?\*/|[][(){}, ]", text):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if depth == 0 and token[0] == separator:
            parts.append(text[start : token.start()].strip())
            start = token.end()
    return [*parts, text[start:].strip()]


def names_in(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"%([\w.-]+)", text))


def integers_in(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]


@dataclass(frozen=True)
class Instruction:
    name: str
    shape: str
    opcode: str
    operands: tuple[str, ...]
    literal: str  # What a constant or a parameter has in place of operands.
    predecessors: tuple[str, ...]
    attributes: dict[str, str]

    @staticmethod
    def parse(name: str, text: str) -> Instruction:
        head, *pairs = split_outside_brackets(text, ",")
        shape, call = split_outside_brackets(head, " ")
        opcode, _, arguments = call[:-1].partition("(")
        attributes: dict[str, str] = {}
        for pair in pairs:
            key, _, value = pair.partition("=")
            if key == "device_ids":  # The tail of a mesh, not an attribute.
                attributes["replica_groups"] += ", " + pair
            else:
                attributes[key] = value
        return Instruction(
            name=name,
            shape=re.sub(r"/\*index=\d+\*/", "", shape),
            opcode=opcode,
            operands=names_in(arguments),
            literal=arguments if opcode in ("constant", "parameter") else "",
            predecessors=names_in(attributes.pop(CONTROL, "")),
            attributes=attributes,
        )

    def only(self, *keys: str) -> dict[str, str]:
        return {key: value for key, value in self.attributes.items() if key in keys}


@dataclass(frozen=True)
class Computation:
    frame: str  # The signature and whatever follows the closing brace.
    root: str
    instructions: dict[str, Instruction]  # Operands come before their users.


@dataclass(frozen=True)
class Module:
    text: str
    header: str  # The HloModule line and the stack-frame tables.
    computations: dict[str, Computation]

    @staticmethod
    def parse(source: str) -> Module:
        text = canonical(source)
        blocks = list(re.finditer(r"(?ms)^((?:ENTRY )?%(\S+) [^\n]*)\n(.*?)\n(\}[^\n]*)$", text))
        computations = {}
        for block in blocks:
            pieces = re.split(r"(?m)^  (ROOT )?%(\S+) = ", block[3])
            rows = list(zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True))
            computations[block[2]] = Computation(
                frame=block[1] + block[4],
                root=next(name for root, name, _ in rows if root),
                instructions={name: Instruction.parse(name, rest) for _, name, rest in rows},
            )
        return Module(text, text[: blocks[0].start()], computations)

    def instructions(self) -> Iterator[Instruction]:
        for computation in self.computations.values():
            yield from computation.instructions.values()

    def count(self, key: str) -> int:
        found = re.search(rf", {key}=(\d+)", self.header.partition("\n")[0])
        return int(found[1]) if found else 1

    def groups(self, collective: Instruction) -> list[list[int]]:
        spelling = collective.attributes.get("replica_groups", "{}")
        if spelling == "{}":
            key = "num_partitions" if "channel_id" in collective.attributes else "replica_count"
            return [list(range(self.count(key)))]
        if spelling.startswith("{"):
            return [integers_in(group) for group in re.findall(r"\{([^{}]*)\}", spelling)]
        if spelling.startswith("["):
            shape, _, order = spelling.partition("<=")
            return list(device_order(order).reshape(integers_in(shape)).tolist())
        return mesh_groups(spelling)


def device_order(text: str) -> NDArray[np.int64]:
    """Expand `[4,2]`, `[4,2]T(1,0)` or a plain list of ids."""
    if not text.startswith("["):
        return np.array(integers_in(text))
    sizes, _, permutation = (integers_in(part) for part in text.partition("T"))
    ids = np.arange(math.prod(sizes)).reshape(sizes)
    return (ids.transpose(permutation) if permutation else ids).ravel()


def mesh_groups(spelling: str) -> list[list[int]]:
    found = re.fullmatch(r"mesh\[(.*?)\](?:, device_ids=\((.*)\))? \{(.*)\}", spelling)
    if not found:
        raise Error(f"unknown spelling of replica_groups: {spelling}")
    sizes = {name: int(size) for name, size in re.findall(r"'([^']*)'=(\d+)", found[1])}
    ids = device_order(found[2] or f"[{math.prod(sizes.values())}]")
    axes = re.findall(r"'([^']*)'(?::\((\d+)\)(\d+))?", found[3])
    groups: dict[tuple[int, ...], dict[tuple[int, ...], int]] = {}
    for device, point in zip(ids, np.ndindex(*sizes.values()), strict=True):
        rest, place = dict(zip(sizes, point, strict=True)), []
        for name, before, part in axes:
            size = int(part or sizes[name])
            stride = sizes[name] // (int(before or 1) * size)
            place.append(rest[name] // stride % size)
            rest[name] -= place[-1] * stride
        groups.setdefault(tuple(rest.values()), {})[tuple(place)] = int(device)
    return [[group[place] for place in sorted(group)] for group in groups.values()]
