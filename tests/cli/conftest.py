import shutil

import pytest

from tests.support import ROOT


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    """Each test runs in a folder of its own, which starts with a copy of the example graphs."""
    for sample in ("hlo/experts.hlo", "tf/classifier.pbtxt", "onnx/block.onnxtxt"):
        shutil.copy(ROOT / "examples" / sample, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path
