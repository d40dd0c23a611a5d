"""onnxruntime with its optimisations off, so that it runs a model as written."""

import onnx
import onnxruntime as ort


def session_of(model: onnx.ModelProto, *, reuses_memory: bool = True) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_mem_reuse = reuses_memory
    return ort.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
