"""hlo/expand-gather, on fixed cases and on random dimension numbers, as XLA runs them."""

import json
import math
import os
import random
from pathlib import Path

import numpy as np
import pytest
from regraft import verify
from regraft._verify.hlo_module import Module

from tests.support import regraft

CASES = sorted((Path(__file__).parent / "cases/expand-gather").glob("*.hlo"))
SEEDS = int(os.environ.get("REGRAFT_SEEDS", "3"))
INDEX_TYPES = {
    f"{kind[0]}{bits}": f"{kind[1]}{bits}"
    for kind in [("s", "int"), ("u", "uint")]
    for bits in (8, 16, 32, 64)
}


def expand(text):
    def once(source):
        arguments = ["apply", "-r", "hlo/expand-gather", "--format", "hlo", "-", "-o", "-"]
        return regraft(*arguments, input=source).stdout

    result = once(text)
    assert once(result) == result
    return result


def count(opcode, text):
    return sum(one.opcode == opcode for one in Module.parse(text).instructions())


def assert_same_values(before, after, **inputs):
    verification = verify(before, after, inputs=inputs)
    assert verification, str(verification)


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(path):
    case, before = json.loads(path.with_suffix(".json").read_text()), path.read_text()
    after = expand(before)
    assert count("while", after) - count("while", before) == case["loops"]
    assert count("gather", after) == sum(case["by_depth"]["gather"])
    assert all(text in after for text in case.get("mentions", {}))
    # The runtime takes no fusion in a module that it has not optimised.
    as_calls = [
        text.replace(" fusion(", " call(").replace("kind=kLoop, calls=", "to_apply=")
        for text in (before, after)
    ]
    assert_same_values(*as_calls)


def commas(numbers):
    return ",".join(map(str, numbers))


class RandomGather:
    def __init__(self, rng):
        def some(xs):
            return rng.sample(xs, rng.randint(0, len(xs)))

        self.dims = [rng.randint(1, 4) for _ in range(rng.choice([0, 1, 2, 3, 3, 4]))]
        axes = range(len(self.dims))
        batching = sorted(some(axes)[:2])
        others = [axis for axis in axes if axis not in batching]
        collapsed, index_map = sorted(some(others)), some(others)
        sizes = [1 if a in batching + collapsed else rng.randint(1, self.dims[a]) for a in axes]
        window = [sizes[axis] for axis in others if axis not in collapsed]

        places = [(self.dims[axis], axis) for axis in batching]
        places += [(rng.randint(1, 3), None) for _ in range(rng.randint(0, 2))]
        rng.shuffle(places)
        self.trips = math.prod(size for size, _ in places)
        result = [size for size, _ in places]
        offsets = sorted(rng.sample(range(len(places) + len(window)), len(window)))
        for at, size in zip(offsets, window, strict=True):
            result.insert(at, size)
        vector_axis = len(places)
        if len(index_map) != 1 or rng.random() < 0.5:
            vector_axis = rng.randint(0, len(places))
            places.insert(vector_axis, (len(index_map), None))

        self.index_type = rng.choice(list(INDEX_TYPES))
        self.index_dims = [size for size, _ in places]
        self.type = f"s32[{commas(result)}]"
        paired = [[axis for _, axis in places].index(axis) for axis in batching]
        self.attributes = (
            f"offset_dims={{{commas(offsets)}}}, collapsed_slice_dims={{{commas(collapsed)}}}, "
            f"start_index_map={{{commas(index_map)}}}, index_vector_dim={vector_axis}, "
            f"operand_batching_dims={{{commas(batching)}}}, "
            f"start_indices_batching_dims={{{commas(paired)}}}, slice_sizes={{{commas(sizes)}}}"
        )

    def operand(self):
        return np.arange(math.prod(self.dims), dtype=np.int32).reshape(self.dims)

    def indices(self, rng):
        """With extremes, and numbers that would be small if they wrapped."""
        limits = np.iinfo(INDEX_TYPES[self.index_type])
        choices = [
            limits.min,
            limits.max,
            limits.max // 2 + 1,
            2**32 + 1,
            -(2**32) + 1,
            -1,
            0,
            1,
            2,
            3,
        ]
        choices = [n for n in choices if limits.min <= n <= limits.max]
        numbers = [rng.choice(choices) for _ in range(math.prod(self.index_dims))]
        return np.array(numbers, limits.dtype).reshape(self.index_dims)


def module_of(gathers, tames_indices):
    """Taming clamps the indices first, since XLA's own gather may wrap extreme ones."""
    lines = []
    for i, gather in enumerate(gathers):
        indices = f"{gather.index_type}[{commas(gather.index_dims)}]"
        lines += [
            f"x{i} = s32[{commas(gather.dims)}] parameter({2 * i})",
            f"wild{i} = {indices} parameter({2 * i + 1})",
            f"low{i} = {gather.index_type}[] constant(0)",
            f"high{i} = {gather.index_type}[] constant(9)",
            f"tame{i} = {indices} clamp(low{i}, wild{i}, high{i})",
            f"y{i} = {gather.type} gather(x{i}, {'tame' if tames_indices else 'wild'}{i}), "
            + gather.attributes,
        ]
    lines.append(f"ROOT all = tuple({commas(f'y{i}' for i in range(len(gathers)))})")
    return "HloModule m\nENTRY main {\n" + "\n".join(lines) + "\n}\n"


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_gathers(seed):
    rng = random.Random(seed)
    gathers = [RandomGather(rng) for _ in range(12)]
    after = expand(module_of(gathers, tames_indices=False))
    assert count("gather", after) == 0
    assert count("while", after) == sum(gather.trips > 1 for gather in gathers)
    values = [value for gather in gathers for value in (gather.operand(), gather.indices(rng))]
    inputs = {f"parameter{i}": value for i, value in enumerate(values)}
    assert_same_values(module_of(gathers, tames_indices=True), after, **inputs)


def lookup(element="f32", index="s32", rows=5, trips=4, rest=""):
    return f"""HloModule m
ENTRY main {{
  x = {element}[{rows},3] parameter(0)
  at = {index}[{trips}] parameter(1)
  early = {index}[{trips}] not(at)
  y = {element}[{trips},3]{{0,1}} gather(x, at), offset_dims={{1}}, collapsed_slice_dims={{0}},
    start_index_map={{0}}, index_vector_dim=1, slice_sizes={{1,3}}{rest}
  late = {index}[{trips}] copy(early){", control-predecessors={y}" if rest else ""}
  ROOT all = tuple(y, late)
}}
"""


@pytest.mark.parametrize("element", ["pred", "c64", "f8e4m3fn"])
def test_every_element_type(element):
    after = expand(lookup(element))
    assert (count("gather", after), count("while", after)) == (0, 1)
    assert_same_values(lookup(element), after)


def test_a_narrow_index_type_does_not_count_the_trips():
    before = lookup(index="s8", rows=200, trips=300)
    assert_same_values(before, expand(before))


def test_the_counter_is_wide_enough():
    after = Module.parse(expand(lookup(trips=2**31 + 1)))
    [loop] = [one for one in after.instructions() if one.opcode == "while"]
    assert loop.shape.startswith("(s64[],")


def test_control_edges_move_to_the_loop():
    after = Module.parse(expand(lookup(rest=", control-predecessors={early}")))
    by_name = {one.name: one for one in after.instructions()}
    [loop] = [one for one in after.instructions() if one.opcode == "while"]
    assert loop.predecessors == ("early",)
    assert by_name["late"].predecessors == (loop.name,)


def test_a_scheduled_module_runs_without_further_copies():
    plain = lookup().replace("{0,1} gather", " gather")
    # The bitcast tells the runtime that no pass is left to run.
    scheduled = plain.replace("HloModule m", "HloModule m, is_scheduled=true").replace(
        "not(at)", "bitcast(at)"
    )
    assert_same_values(plain.replace("not(at)", "copy(at)"), expand(scheduled))


@pytest.mark.parametrize("sizes", [{"rows": "<=5"}, {"trips": "<=4"}])
def test_a_dynamic_dimension_stays(sizes):
    assert expand(lookup(**sizes)) == lookup(**sizes)


def test_a_gather_that_a_fusion_reaches_stays():
    inner = (
        lookup()
        .replace("ENTRY main", "inner")
        .replace("ROOT all = tuple(y, late)", "ROOT z = negate(y)")
    )
    operands = "x = f32[5,3] parameter(0)\n  at = s32[4] parameter(1)"
    text = f"""{inner}
fused {{
  {operands}
  ROOT y = f32[4,3] call(x, at), to_apply=inner
}}
ENTRY main {{
  {operands}
  ROOT y = f32[4,3] fusion(x, at), kind=kLoop, calls=fused
}}
"""
    assert expand(text) == text
