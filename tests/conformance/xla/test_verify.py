import os
import subprocess
import sys

import pytest
import regraft

from tests.support import ROOT


def module(opcode, shape="f32[8]"):
    return f"ENTRY e {{ x = {shape} parameter(0) ROOT y = {shape} {opcode}(x) }}"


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
