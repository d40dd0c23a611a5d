"""The models in faults/ give the same outputs when simplified."""

import json
from pathlib import Path

import onnx
import pytest

from tests.conformance.onnx.judge import judge

CASES = sorted(Path(__file__).with_name("faults").glob("*.json"))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_fault(path, tmp_path):
    case = json.loads(path.read_text())
    model = onnx.parser.parse_model(path.with_suffix(".onnxtxt").read_text())
    rules = case.get("rules", "onnx/simplify")
    left = judge(model, case["feeds"], tmp_path, rules, case.get("external", []))
    assert len(left) <= case.get("at_most_nodes", len(left)), case["fault"]
