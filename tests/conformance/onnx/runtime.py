"""onnxruntime with its optimisations off, so that it runs a model as written.

As a script, it serves `run` to a Python that has an older onnxruntime.
"""

import pickle
import sys

import onnx
import onnxruntime as ort


def session_of(model, *, reuses_memory=True):
    """`model` is a `ModelProto`, its bytes or its path."""
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_mem_reuse = reuses_memory
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else model
    return ort.InferenceSession(source, options, ["CPUExecutionProvider"])


def run(model, feeds):
    """The outputs by name, for each feed."""
    session = session_of(model)
    names = [output.name for output in session.get_outputs()]
    return [dict(zip(names, session.run(None, feed), strict=True)) for feed in feeds]


if __name__ == "__main__":
    pickle.dump(run(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
