"""Runs onnx/simplify without touching the disk."""

from tests.support import regraft


def simplify(model: bytes) -> bytes:
    arguments = ["apply", "-r", "onnx/simplify", "--format", "onnx", "-", "-o", "-"]
    return regraft(*arguments, input=model, text=False).stdout
