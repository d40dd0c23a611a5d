"""Judges Regraft and its peers on the conformance tests' transformers: write|check|compare FOLDER.

`write` puts the models into the folder. Beside each `NAME.onnx`, the other two expect Regraft's
`NAME.fast.onnx` and `NAME.fast23.onnx`, and fail unless those are right. `compare` also runs the
peers, and prints every tool's figures for every model as JSON.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnxruntime import InferenceSession

from bench.deploy.timing import least_seconds
from tests.conformance.onnx.transformers import corpus
from tests.conformance.onnx.transformers.corpus import Case

MODELS = [
    "bert_sdpa_op18",
    "gpt2_past_eager_op14",
    "llama_past_eager_op18_dynamo",
    "llama_past_sdpa_op18",
    "qwen2_past_sdpa_op20_dynamo",
    "vit_sdpa_op18_dynamo",
    "whisper_past_sdpa_op18",
    "llama_wide_past_eager_op18_dynamo",
]
OURS = {"regraft": ".fast.onnx", "regraft23": ".fast23.onnx"}
DECODING = Case(1, 1, 1024)


def check_ours(source: Path, original: InferenceSession) -> None:
    for path in map(source.with_suffix, OURS.values()):
        for fault in corpus.faults(original, corpus.open_session(path), corpus.cases_for(original)):
            raise RuntimeError(f"{path.name}: {fault}")


def is_right(original: InferenceSession, path: Path) -> bool:
    """A peer need be right only for real tokens, and only in rows that have some."""
    cases = [case for case in corpus.cases_for(original) if case.padding != "all"]
    try:
        return not any(corpus.faults(original, corpus.open_session(path), cases, of_padding=False))
    except Exception:  # onnxruntime's errors share no base class.
        return False


def time_ratios(original: InferenceSession, paths: list[Path]) -> dict[Path, float]:
    """Each model's time over the first one's, as a geometric mean of the cases."""
    cases, turn = (
        ([DECODING], 0.05) if "wide" in paths[0].stem else (corpus.cases_for(original), 0.003)
    )
    seconds = least_seconds(paths, [corpus.feeds(original, case) for case in cases], 7, turn)
    ratios = np.exp(np.log(seconds / seconds[:, :1]).mean(axis=0))
    return dict(zip(paths, ratios.tolist(), strict=True))


def compare(source: Path) -> dict[str, list[dict[str, Any]]]:
    """For each tool, the figures of its right results."""
    from bench.deploy import peers  # Only the newest environment has them.

    original = corpus.open_session(source)
    check_ours(source, original)
    results = {"original": [source]} | {us: [source.with_suffix(end)] for us, end in OURS.items()}
    for peer, paths in peers.write_results(source).items():
        results[peer] = [path for path in paths if is_right(original, path)]
    ratios = time_ratios(original, [path for paths in results.values() for path in paths])

    def figures(path: Path) -> dict[str, Any]:
        ops = [node.op_type for node in onnx.load(path).graph.node if node.op_type != "Constant"]
        return {"nodes": len(ops), "fused": "Softmax" not in ops, "time": ratios[path]}

    return {tool: [figures(p) for p in paths] for tool, paths in results.items()}


def main(verb: str, folder: Path) -> None:
    sources = [folder / f"{name}.onnx" for name in MODELS]
    if verb == "compare":
        print(json.dumps({source.stem: compare(source) for source in sources}))
        return
    for source in sources:
        if verb == "write":
            onnx.save(corpus.load(source.stem), source)
        else:
            check_ours(source, corpus.open_session(source))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
