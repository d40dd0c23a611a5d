"""Simplifies an ONNX model with a peer's default settings: PEER INPUT OUTPUT.

The time that it prints leaves out Python's start-up and the peer's import.
"""

import importlib
import json
import sys
import time
from pathlib import Path


def run_onnxruntime(source: Path, target: Path) -> None:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(target)
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])


def run_onnxslim(source: Path, target: Path) -> None:
    import onnx
    import onnxslim

    onnx.save(onnxslim.slim(onnx.load(source)), target)


if __name__ == "__main__":
    peer = sys.argv[1]
    importlib.import_module(peer)
    run = {"onnxruntime": run_onnxruntime, "onnxslim": run_onnxslim}[peer]
    start = time.process_time()
    run(Path(sys.argv[2]), Path(sys.argv[3]))
    print(json.dumps({"seconds": time.process_time() - start}))
