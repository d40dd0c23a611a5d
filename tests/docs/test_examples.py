"""Each example passes its tests and does its job, alike in both syntaxes."""

import numpy as np
import onnxruntime
import pytest

from tests.support import ROOT, regraft

EXAMPLES = ROOT / "examples"
GRAPHS = {"hlo": "experts.hlo", "tf": "classifier.pbtxt", "onnx": "block.onnxtxt"}
EXTENSIONS = {"hlo": ".hlo", "tf": ".pb", "onnx": ".onnx"}
TASKS = sorted(path for dialect in GRAPHS for path in (EXAMPLES / dialect).glob("*.yaml"))


def rewritten(rules, output):
    graph = rules.with_name(GRAPHS[rules.parent.name])
    assert "no rule applied" not in regraft("apply", "-r", rules, graph, "-o", output).stderr
    return output.read_bytes()


@pytest.mark.parametrize("task", TASKS, ids=lambda path: path.stem)
def test_example(task, tmp_path):
    twins = [task, task.with_suffix(".graft")]
    assert regraft("check", *twins).stderr == ""
    assert "no test fires" not in regraft("test", *twins).stdout
    output = tmp_path / f"out{EXTENSIONS[task.parent.name]}"
    assert rewritten(twins[0], output) == rewritten(twins[1], output)


@pytest.mark.parametrize("name", ["fuse_gelu", "expand_hard_swish"])
def test_onnx_example_keeps_the_values(name, tmp_path):
    def run(model):
        x = np.linspace(-2, 2, 10, dtype=np.float32).reshape(5, 2)
        return onnxruntime.InferenceSession(model).run(None, {"x": x})

    regraft("apply", EXAMPLES / "onnx" / GRAPHS["onnx"], "-o", tmp_path / "in.onnx")
    after = rewritten(EXAMPLES / "onnx" / f"{name}.graft", tmp_path / "out.onnx")
    np.testing.assert_allclose(run(after), run(tmp_path / "in.onnx"), atol=1e-6)
