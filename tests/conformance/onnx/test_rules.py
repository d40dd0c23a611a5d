"""Every test of a shipped rule passes, and its graphs compute the same in onnxruntime."""

import onnx
import pytest

from tests.conformance.onnx.oracle import assert_same_values, checker_complaint
from tests.support import ROOT, regraft

TESTED = [path for path in (ROOT / "rules/onnx").glob("*.graft") if "\ntest " in path.read_text()]


@pytest.mark.parametrize("rules", sorted(TESTED), ids=lambda path: path.stem)
def test_rules_keep_values(rules, tmp_path):
    assert "no test fires" not in regraft("test", rules, "--emit", tmp_path).stdout
    befores = sorted(tmp_path.glob("*.before.onnx"))
    assert befores
    # test_fp16.py allows for its rounding.
    if rules.stem == "fp16":
        return
    for before in befores:
        after = before.with_name(before.name.replace(".before.", ".after."))
        if onnx.load(after).opset_import[0].version > onnx.defs.onnx_opset_version():
            continue
        assert checker_complaint(after) is None, after.name
        assert_same_values(before, after)
