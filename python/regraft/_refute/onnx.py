"""Trials in onnxruntime, with ONNX's reference evaluator for a second opinion."""

import os
import resource
import warnings
from collections.abc import Sequence
from multiprocessing.connection import Pipe
from typing import Any

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from regraft._refute import runtime
from regraft._refute.difference import first_difference
from regraft._refute.runtime import Refusal, Result
from regraft._refute.trials import Trial
from regraft._verify.compare import leaves
from regraft._verify.onnx import Program
from regraft._verify.program import Values

# The evaluator gives some ops their meaning of this opset in all the earlier ones.
_OLDEST_EVALUATED = 13


def start() -> None:
    """Importing this module is all that it takes."""


class _Forking(Program):
    """Dividing an integer by zero ends the process, and a new worker takes long to start."""

    def run(self, inputs: Values, outputs: Sequence[str]) -> Values:
        ours, theirs = Pipe(duplex=False)
        if not (child := os.fork()):
            try:
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                theirs.send(super().run(inputs, outputs))
            except Exception as error:
                theirs.send(str(error))
            finally:
                os._exit(0)
        theirs.close()
        try:
            result: Values | str = ours.recv()
        except EOFError:
            result = "it ends the runtime's process, as dividing an integer by zero does"
        ours.close()
        os.waitpid(child, 0)
        if isinstance(result, str):
            raise RuntimeError(result)
        return result


def _divides_integers(graph: bytes) -> bool:
    model = onnx.ModelProto.FromString(graph)
    quotients = {node.output[0] for node in model.graph.node if node.op_type in ("Div", "Mod")}
    if not quotients:
        return False
    typed = onnx.shape_inference.infer_shapes(model).graph
    return any(
        "INT" in onnx.TensorProto.DataType.Name(value.type.tensor_type.elem_type)
        for value in (*typed.value_info, *typed.output)
        if value.name in quotients
    )


class Runtime(runtime.Runtime):
    suffix = ".onnx"

    def load(self, graph: bytes) -> Any:
        return _Forking(graph) if _divides_integers(graph) else Program(graph)

    def inner_values(self, trial: Trial, rounds: Sequence[Values]) -> list[Result]:
        model = onnx.ModelProto.FromString(trial.before)
        graph = model.graph
        shown = {"", *(value.name for value in graph.output)}
        inferred = {v.name: v for v in onnx.shape_inference.infer_shapes(model).graph.value_info}
        for name in (name for node in graph.node for name in node.output if name not in shown):
            graph.output.append(inferred.get(name) or onnx.ValueInfoProto(name=name))
        constants = {one.name: onnx.numpy_helper.to_array(one) for one in graph.initializer}
        results = self.run_one(model.SerializeToString(), rounds)
        return [one if isinstance(one, Refusal) else one | constants for one in results]

    def is_to_blame(self, trial: Trial, feeds: Values, new: Result) -> bool:
        try:
            model = onnx.ModelProto.FromString(trial.before)
            onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
        except onnx.shape_inference.InferenceError:
            return True  # It should not have run the first graph.
        first = _evaluate(trial.before, feeds)
        if first is None:
            return False
        if isinstance(new, Refusal):
            # Many kernels refuse empty tensors, on which a rule can hardly be wrong.
            values = [*feeds.values(), *first.values()]
            if new.at_loading or all(leaf.size for leaf in leaves(values)):
                return False
        second = _evaluate(trial.after, feeds)
        return second is not None and first_difference(first, second) is None


def _evaluate(graph: bytes, feeds: Values) -> Values | None:
    model = onnx.ModelProto.FromString(graph)
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            if any(not o.domain and o.version < _OLDEST_EVALUATED for o in model.opset_import):
                model = onnx.version_converter.convert_version(model, _OLDEST_EVALUATED)
            evaluator = ReferenceEvaluator(model)
            return dict(zip(evaluator.output_names, evaluator.run(None, feeds), strict=True))
    except Exception:  # Whatever it lacks or trips over, it has no opinion.
        return None
