"""HLO modules of one repeated shape, for the passes that change structure.

loops       SIZE loops in a row, each with a body of its own and something to hoist
invariants  one loop with SIZE slots, each of which has an invariant
one_group   SIZE layers of one elementwise group, each with an input and an output of its own
groups      SIZE small elementwise groups between dots
skips       SIZE layers forward and as many back, each of which reads its forward twin
gathers     SIZE gathers in a row
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

ARRAY = "f32[4,4]"
DOT = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"


def array(name: str, instruction: str) -> str:
    return f"  {name} = {ARRAY} {instruction}"


def loop_computations(name: str, slots: int) -> Iterator[str]:
    state = f"({', '.join([ARRAY] * (slots + 1))})"
    yield f"{name}_test {{\n  {name}_t = {state} parameter(0)"
    yield f"  ROOT {name}_go = pred[] constant(false)\n}}"
    yield f"{name}_step {{\n  {name}_s = {state} parameter(0)"
    yield array(f"{name}_x0", f"get-tuple-element({name}_s), index=0")
    for i in range(1, slots + 1):
        yield array(f"{name}_w{i}", f"get-tuple-element({name}_s), index={i}")
        yield array(f"{name}_sine{i}", f"sine({name}_w{i})")
        yield array(f"{name}_x{i}", f"multiply({name}_x{i - 1}, {name}_sine{i})")
    weights = ", ".join(f"{name}_w{i}" for i in range(1, slots + 1))
    yield f"  ROOT {name}_next = {state} tuple({name}_x{slots}, {weights})\n}}"


def loop_module(count: int, slots: int) -> Iterator[str]:
    state = f"({', '.join([ARRAY] * (slots + 1))})"
    for i in range(count):
        yield from loop_computations(f"l{i}", slots)
    yield "ENTRY main {"
    yield array("x0", "parameter(0)")
    for i in range(count):
        yield f"  start{i} = {state} tuple(x{i}{', x0' * slots})"
        yield f"  loop{i} = {state} while(start{i}), condition=l{i}_test, body=l{i}_step"
        yield array(f"x{i + 1}", f"get-tuple-element(loop{i}), index=0")
    yield "}"


def one_group(layers: int) -> Iterator[str]:
    yield "ENTRY main {"
    yield array("x0", "parameter(0)")
    yield array("in0", "parameter(1)")
    yield array("out0", "parameter(2)")
    for i in range(1, layers + 1):
        yield array(f"in{i}", f"reverse(in{i - 1}), dimensions={{0}}")
        yield array(f"x{i}", f"add(x{i - 1}, in{i})")
        yield array(f"out{i}", f"dot(out{i - 1}, x{i}), {DOT}")
    yield "}"


def forward_layers(layers: int) -> Iterator[str]:
    yield "ENTRY main {\n  half = f32[] constant(0.5)"
    yield array("halves", "broadcast(half), dimensions={}")
    yield array("x0", "parameter(0)")
    for i in range(1, layers + 1):
        yield array(f"dot{i}", f"dot(x{i - 1}, x0), {DOT}")
        yield array(f"scaled{i}", f"multiply(dot{i}, halves)")
        yield array(f"x{i}", f"tanh(scaled{i})")


def groups(layers: int) -> Iterator[str]:
    yield from forward_layers(layers)
    yield "}"


def skips(layers: int) -> Iterator[str]:
    yield from forward_layers(layers)
    yield array(f"back{layers}", f"reverse(x{layers}), dimensions={{0}}")
    for i in range(layers, 0, -1):
        yield array(f"product{i}", f"multiply(back{i}, x{i})")
        yield array(f"sum{i}", f"add(product{i}, scaled{i})")
        yield array(f"back{i - 1}", f"dot(sum{i}, x0), {DOT}")
    yield "}"


def gathers(count: int) -> Iterator[str]:
    numbers = "offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1"
    yield "ENTRY main {\n  at = s32[4] parameter(1)"
    yield array("x0", "parameter(0)")
    for i in range(1, count + 1):
        yield array(f"x{i}", f"gather(x{i - 1}, at), {numbers}, slice_sizes={{1,4}}")
    yield "}"


KINDS: dict[str, Callable[[int], Iterator[str]]] = {
    "loops": lambda size: loop_module(size, 2),
    "invariants": lambda size: loop_module(1, size),
    "one_group": one_group,
    "groups": groups,
    "skips": skips,
    "gathers": gathers,
}

if __name__ == "__main__":
    lines = KINDS[sys.argv[1]](int(sys.argv[2]))
    Path(sys.argv[3]).write_text("\n".join(["HloModule bench", *lines, ""]), encoding="utf-8")
