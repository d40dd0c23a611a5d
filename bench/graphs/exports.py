"""Writes the exported models of the conformance tests, with their weights, into a folder."""

import sys
from pathlib import Path

import onnx

from tests.conformance.onnx import corpus

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for export in corpus.EXPORTS:
        onnx.save(corpus.load_export(export), folder / export.name)
