"""onnx/simplify on exported models: equal results, few nodes, and nothing left for a second run."""

import json
import re

import onnx
import pytest
from regraft import verify

from tests.conformance.onnx.corpus import EXPORTS, count_ops, load_export
from tests.support import ROOT, regraft

MOST_NODES = {
    "bert_op13": 124,
    "bert_op17": 84,
    "bert_op18_dynamo": 83,
    "gpt2_op14": 130,
    "gpt2_op18_dynamo": 90,
    "gru_loop_op14": 40,
    "llama_op14": 144,
    "llama_op18_dynamo": 143,
    "lstm_op14": 18,
    "resnet_op13": 49,
    "resnet_op18_dynamo": 49,
    "vit_op14": 118,
}


@pytest.mark.parametrize("path", EXPORTS, ids=lambda path: path.stem)
def test_exported_model(path, tmp_path):
    before, after, again = (tmp_path / f"{name}.onnx" for name in ("before", "after", "again"))
    onnx.save(load_export(path), before)
    regraft("apply", "-r", "onnx/simplify", before, "-o", after)
    regraft("apply", "-r", "onnx/simplify", after, "-o", again)

    onnx.checker.check_model(after, full_check=True)
    for dims in ({"batch": 3, "sequence": 7}, {"batch": 1, "sequence": 1}):
        verification = verify(before, after, dims=dims)
        assert verification, str(verification)
    assert count_ops(onnx.load(after)) <= MOST_NODES[path.stem]
    assert after.stat().st_size <= 1.1 * before.stat().st_size
    assert again.read_bytes() == after.read_bytes()


def test_every_shipped_rule_takes_part(tmp_path):
    model, report = tmp_path / "model.onnxtxt", tmp_path / "report.json"
    model.write_text("g (float[2] x) => (float[2] y) { y = Relu(x) }")
    sets = ["-r", "onnx/upgrade", "--set", "opset=25", "-r", "onnx/accelerate", "-r", "onnx/fp16"]
    sets += ["-r", "onnx/unroll-loops"]
    regraft("apply", *sets, model, "-o", tmp_path / "out.onnx", "--report", report)
    named = set(json.loads(report.read_text())["rules"])
    folder = ROOT / "rules" / "onnx"
    for family in folder.glob("*.graft"):
        assert set(re.findall(r"^rule (\w+)", family.read_text(), re.MULTILINE)) <= named
