import os
import subprocess
import sys
from pathlib import Path

import pytest
import regraft

from tests.conformance.verify_pairs import assert_verdict, pairs
from tests.support import ROOT


def module(opcode, shape="f32[8]"):
    return f"ENTRY e {{ x = {shape} parameter(0) ROOT y = {shape} {opcode}(x) }}"


@pairs(Path(__file__).with_name("verify"), ".hlo")
def test_pair(files, case):
    assert_verdict(regraft.verify(*files), case)


@pytest.mark.parametrize(
    "after",
    [
        "x = f32[8] parameter(0) y = bf16[8] convert(x) z = f32[8] convert(y)",
        "x = f32[8] parameter(0) y = (f32[8]) tuple(x)",
        "x = f32[2,4] parameter(0) y = f32[8] reshape(x)",
        'x = f32[8] parameter(0) y = f32[8] custom-call(x), custom_call_target="unknown"',
    ],
)
def test_what_is_no_copy(after):
    assert not regraft.verify(module("copy"), f"ENTRY e {{ {after} }}")


@pytest.mark.parametrize("type_", ["s4", "u64", "pred", "f8e4m3fn", "bf16", "c64"])
def test_each_kind_of_element(type_):
    shape = f"{type_}[8]"
    reverse = module("reverse", shape).replace("(x)", "(x), dimensions={0}")
    assert regraft.verify(reverse, reverse)
    assert not regraft.verify(reverse, module("copy", shape))


def test_the_largest_difference_is_reported():
    inputs = {"parameter0": [1, -2, 3, -4, 0, 0, 0, 0]}
    verification = regraft.verify(module("abs"), module("copy"), inputs=inputs)
    assert not verification
    assert verification.outputs == [regraft.Difference("result0", 8.0, ok=False)]


def test_wide_types_keep_their_precision():
    rounded = "ENTRY e { x = f64[8] parameter(0) y = f32[8] convert(x) z = f64[8] convert(y) }"
    assert not regraft.verify(module("copy", "f64[8]"), rounded)
    assert regraft.verify(module("copy", "f64[8]"), rounded, tolerance=1e-6)


def test_each_device_gets_its_own_numbers():
    exchange = (
        "HloModule m, replica_count=2 ENTRY e { x = f32[8] parameter(0) "
        "y = f32[8] all-to-all(x), replica_groups={{%s}}, dimensions={0} }"
    )
    assert not regraft.verify(exchange % "0,1", exchange % "1,0")


def test_nans_alone_prove_nothing():
    nans = "ENTRY e { x = f32[] constant(nan) }"
    with pytest.raises(regraft.Error, match="only NaNs"):
        regraft.verify(nans, nans)


@pytest.mark.parametrize(
    ("after", "status", "text"),
    [(module("abs"), 0, "ok"), (module("sine"), 1, "DIFFERS"), ("e {", 2, "cannot load")],
)
def test_the_command(after, status, text, tmp_path):
    (tmp_path / "a.hlo").write_text(module("abs"))
    (tmp_path / "b.hlo").write_text(after)
    result = subprocess.run(
        [sys.executable, "-m", "regraft", "verify", "a.hlo", "b.hlo"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT / "python")},
        capture_output=True,
        text=True,
    )
    assert result.returncode == status
    assert text in result.stdout + result.stderr


def test_a_missing_runtime_is_named():
    with pytest.raises(regraft.Error, match=r"pip install 'regraft\[onnx\]'"):
        regraft.verify(b"", b"", format="onnx")


def test_a_permutation_implies_its_devices(tmp_path):
    for name, moves in (("right", "{0,1},{1,2},{2,0}"), ("left", "{1,0},{2,1},{0,2}")):
        (tmp_path / f"{name}.hlo").write_text(
            "HloModule m ENTRY e { x = f32[2] parameter(0)"
            f" ROOT y = f32[2] collective-permute(x), source_target_pairs={{{moves}}} }}"
        )
    assert regraft.verify(tmp_path / "right.hlo", tmp_path / "right.hlo")
    assert not regraft.verify(tmp_path / "right.hlo", tmp_path / "left.hlo")
