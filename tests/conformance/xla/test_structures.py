"""Windows, paddings and shardings as dicts and lists, against XLA's own parser and printer."""

import re

import pytest
from jaxlib import _hlo

from tests.support import regraft

MODULE = """HloModule m
ENTRY main {{
  x = f32[1,8,8,1] parameter(0)
  k = f32[3,2,1,1] parameter(1)
  zero = f32[] constant(0)
  ROOT y = {}
}}
"""


def apply(instruction, clauses, status=0):
    rule = f'match _(*_) as n  where name(n) == "y"  {clauses}'
    arguments = ["apply", "-e", rule, "--format", "hlo", "-", "-o", "-"]
    done = regraft(*arguments, input=MODULE.format(instruction), status=status)
    return done.stderr if status else done.stdout


def as_xla_reads(text):
    return _hlo.hlo_module_from_text(text).to_string()


def window(size, stride=(1, 1), pad=([0, 0], [0, 0]), lhs=(1, 1), rhs=(1, 1), flip=(False, False)):
    keys = ["size", "stride", "pad", "lhs_dilate", "rhs_dilate", "rhs_reversal"]
    return dict(zip(keys, map(list, [size, stride, pad, lhs, rhs, flip]), strict=True))


def sharding(kind, tiles=(), devices=(), last=(), **rest):
    lists = {"tiles": list(tiles), "devices": list(devices), "last_tile_dims": list(last)}
    return {"kind": kind, **lists, **rest}


def convolution(height, width):
    return f"f32[1,{height},{width},1] convolution(x, k), dim_labels=b01f_01io->b01f"


NEGATE = "f32[1,8,8,1] negate(x)"
CASES = [
    (convolution(6, 7), "window", "{size=3x2}", window([3, 2])),
    (
        convolution(5, 11),
        "window",
        "{size=3x2 stride=2x1 pad=1_2x-1_0 lhs_dilate=1x2 rhs_dilate=1x3 rhs_reversal=0x1}",
        window([3, 2], [2, 1], [[1, 2], [-1, 0]], [1, 2], [1, 3], [False, True]),
    ),
    (
        "f32[1,9,7,1] pad(x, zero)",
        "padding",
        "0_0x1_0x-2_1x0_0",
        [[0, 0, 0], [1, 0, 0], [-2, 1, 0], [0, 0, 0]],
    ),
    (
        "f32[1,16,8,1] pad(x, zero)",
        "padding",
        "0_0_0x1_0_1x0_0_0x0_0_0",
        [[0, 0, 0], [1, 0, 1], [0, 0, 0], [0, 0, 0]],
    ),
    (NEGATE, "sharding", "{replicated}", sharding("replicated")),
    (NEGATE, "sharding", "{manual}", sharding("manual")),
    (NEGATE, "sharding", "{unknown shard_as 3}", sharding("unknown", shard_as=3)),
    (NEGATE, "sharding", "{maximal device=2}", sharding("maximal", devices=[2])),
    (NEGATE, "sharding", "{devices=[1,2,2,1]<=[4]}", sharding("tiled", [1, 2, 2, 1], range(4))),
    (
        NEGATE,
        "sharding",
        '{devices=[1,2,1,1,2]3,1,2,0 last_tile_dim_replicate metadata={op_name="a}"}}',
        sharding("tiled", [1, 2, 1, 1, 2], [3, 1, 2, 0], ["replicated"], metadata='{op_name="a}"}'),
    ),
    (
        NEGATE,
        "sharding",
        "{devices=[1,2,1,1,2,2]<=[8] last_tile_dims={manual, replicated}}",
        sharding("tiled", [1, 2, 1, 1, 2, 2], range(8), ["manual", "replicated"]),
    ),
    (
        "(f32[1,8,8,1], f32[]) tuple(x, zero)",
        "sharding",
        "{{devices=[1,2,1,1]1,0}, {replicated}}",
        [sharding("tiled", [1, 2, 1, 1], [1, 0]), sharding("replicated")],
    ),
]


@pytest.mark.parametrize(("instruction", "key", "text", "structure"), CASES)
def test_a_structure_means_what_its_text_means(instruction, key, text, structure):
    given = f"{instruction}, {key}={text}"
    check = f"if parse_{key}(n.{key}) != {structure} {{ fail repr(parse_{key}(n.{key})) }}"
    apply(given, check)
    built = apply(instruction, f"set n.{key} = {structure}")
    assert f"{key}={text}" in built
    assert as_xla_reads(built) == as_xla_reads(MODULE.format(given))


@pytest.mark.parametrize("iota", ["[2,4]T(1,0)", "[2,2,2]T(2,0,1)", "[8]"])
def test_devices_are_in_the_order_that_xla_gives_them(iota):
    text = f"{NEGATE}, sharding={{devices=[1,4,2,1]<={iota}}}"
    listed = apply(text, 'set n.sharding = {**parse_sharding(n.sharding), "tiles": [1, 2, 4, 1]}')
    dims, axes = re.fullmatch(r"\[(.*?)\](?:T\((.*)\))?", iota).groups("0")
    numbers = [[int(n) for n in part.split(",")] for part in (dims, axes)]
    devices = _hlo.HloSharding.iota_tile([1, 2, 4, 1], *numbers).tile_assignment_devices()
    expected = "<=[8]" if iota == "[8]" else ",".join(map(str, devices))
    assert f"sharding={{devices=[1,2,4,1]{expected}}}" in as_xla_reads(listed)


def test_a_new_instruction_infers_its_shape_from_a_structure():
    padded = "Pad(x, 0, padding=[[0, 0], *w.pad, [0, 0]])"
    result = apply(
        f"{convolution(8, 8)}, window={{size=3x2 pad=1_1x0_1}}",
        f"""let w = parse_window(n.window)  let x, k = inputs(n)
            where any([p != [0, 0] for p in w.pad])
            rewrite Convolution({padded}, k, window={{**w, "pad": None}},
                                dim_labels=n.dim_labels)""",
    )
    assert "f32[1,10,9,1]{3,2,1,0} pad(" in as_xla_reads(result)
    assert "window={size=3x2}," in as_xla_reads(result)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("window", {"size": [3, 2], "strides": [1, 1]}, "did you mean 'stride'"),
        ("window", {"size": [3, 2], "stride": [1]}, "'stride' has 1 dimensions"),
        ("window", {"size": [3, 2], "pad": [1, 1]}, "expected text like"),
        ("window", [3, 2], "expected a dict"),
        ("sharding", {"kind": "replicated", "tiles": [2]}, "has tiles"),
        ("sharding", {"kind": "manual} x={"}, "is not a word"),
        ("sharding", {"kind": "maximal"}, "goes with one device"),
        ("sharding", {"tiles": [1, 2, 2, 1], "devices": [0, 1]}, "a device of its own"),
    ],
)
def test_a_bad_structure_is_an_error(key, value, message):
    instruction = f"{convolution(6, 7)}, window={{size=3x2}}"
    assert message in apply(instruction, f"set n.{key} = {value}", status=2)
