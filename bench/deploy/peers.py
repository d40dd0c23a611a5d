"""The peers' ways to optimise a transformer. Each may give several models, and the best counts."""

import contextlib
import io
import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path

import onnx
import onnxscript.optimizer
import onnxsim
import onnxslim
from onnxruntime.transformers.optimizer import optimize_model
from onnxscript import ir
from onnxscript.rewriter.ort_fusions import optimize_for_ort

from bench.peers.simplifiers import run_onnxruntime

Way = Callable[[Path], onnx.ModelProto]


def with_ort_fusions(source: Path) -> onnx.ModelProto:
    return ir.to_proto(optimize_for_ort(ir.load(source))[0])


def with_ort_transformers(kind: str, folds_first: bool, source: Path) -> onnx.ModelProto:
    """It has to be told the kind of model, the heads and the width."""
    heads, width = (9, 576) if "wide" in source.stem else (4, 64 if is_llama(source) else 32)
    start = source.with_suffix(".basic.onnx") if folds_first else source
    if folds_first:
        run_onnxruntime(source, start)
    return optimize_model(str(start), kind, heads, width, opt_level=0).model


def is_llama(source: Path) -> bool:
    return source.stem.startswith(("llama", "qwen2"))


def ways_for(source: Path) -> dict[str, list[Way]]:
    family = "gpt2" if is_llama(source) else source.stem.partition("_")[0]
    kind = "bart" if family == "whisper" else family
    return {
        "onnxslim": [lambda path: onnxslim.slim(onnx.load(path))],
        "onnxsim": [lambda path: onnxsim.simplify(onnx.load(path))[0]],
        "onnxscript": [
            lambda path: onnxscript.optimizer.optimize(onnx.load(path)),
            with_ort_fusions,
        ],
        "onnxruntime.transformers": [
            partial(with_ort_transformers, one, folds_first)
            for one in sorted({kind, "bert"})
            for folds_first in (False, True)
        ],
    }


def write_results(source: Path) -> dict[str, list[Path]]:
    """Each peer's models, beside the source. A way that fails gives none."""
    logging.disable()
    written: dict[str, list[Path]] = {}
    for peer, ways in ways_for(source).items():
        written[peer] = []
        for index, way in enumerate(ways):
            path = source.with_suffix(f".{peer}-{index}.onnx")
            with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()):
                onnx.save(way(source), path)
                written[peer].append(path)
    return written
