"""Runs onnx/simplify without touching the disk, and finds the newest onnx."""

import subprocess

from tests.support import ROOT, regraft


def simplify(model: bytes) -> bytes:
    arguments = ["apply", "-r", "onnx/simplify", "--format", "onnx", "-", "-o", "-"]
    return regraft(*arguments, input=model, text=False).stdout


def newest_python() -> str:
    """A Python with the onnx that the op tables come from, and an onnxruntime to match."""
    folder = subprocess.check_output([ROOT / "scripts/python-env", "onnx-newest"], text=True)
    return f"{folder.strip()}/bin/python"
