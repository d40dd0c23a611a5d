"""Runs rules without touching the disk, and finds the newest onnx."""

import subprocess

import onnx

from tests.support import ROOT, regraft


def simplify(model: bytes) -> bytes:
    arguments = ["apply", "-r", "onnx/simplify", "--format", "onnx", "-", "-o", "-"]
    return regraft(*arguments, input=model, text=False).stdout


def rewrite(model, *options, status=0):
    """What `apply` makes of a model with these options, or its message if it refuses."""
    arguments = ["apply", *options, "--format", "onnx", "-", "-o", "-"]
    done = regraft(*arguments, input=model.SerializeToString(), text=False, status=status)
    if done.returncode == 0:
        return onnx.load_from_string(done.stdout)
    assert (done.returncode, done.stdout) == (2, b"")
    return done.stderr.decode()


def text_model(text, opset=18):
    imports = f'"": {opset}, "local": 1, "com.microsoft": 1'
    return onnx.parser.parse_model(f"<ir_version: 8, opset_import: [{imports}]> {text}")


def newest_python() -> str:
    """A Python with the onnx that the op tables come from, and an onnxruntime to match."""
    folder = subprocess.check_output([ROOT / "scripts/python-env", "onnx-newest"], text=True)
    return f"{folder.strip()}/bin/python"
