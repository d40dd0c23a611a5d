"""Trials in onnxruntime, with ONNX's reference evaluator for a second opinion."""

import functools
import os
import resource
import signal
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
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
# It ignores attributes or corners of these, and so would excuse a rule that does the same.
_MISEVALUATED = {
    *("BatchNormalization", "GlobalMaxPool", "GRU", "LpNormalization", "LRN", "LSTM", "OneHot"),
    *("QLinearMatMul", "RNN", "RoiAlign", "ScatterElements", "Upsample"),
}
# A trial runs in well under a millisecond.
_CPU_SECONDS_TO_HANG = 0.2
# The evaluator loops over the elements of some ops, such as Resize, and can take minutes.
_CPU_SECONDS_TO_EVALUATE = 0.5
_HANGS = "the runtime does not return"


def start() -> None:
    """The evaluator loads its ops on first use, which must not count against its limit."""
    _evaluate(_least_model(17), {"x": np.zeros((), np.float32)})


def _least_model(opset: int) -> bytes:
    text = f'<ir_version: 8, opset_import: ["": {opset}]> g (float x) => (float y) {{ y = Neg(x) }}'
    return bytes(onnx.parser.parse_model(text).SerializeToString())


@functools.cache
def _is_loaded(opset: int) -> bool:
    try:
        Program(_least_model(opset))
    except Exception:  # onnxruntime's errors share no narrower base.
        return False
    return True


def _is_too_new(opset: int) -> bool:
    return opset > _OLDEST_EVALUATED and not _is_loaded(opset)


def _opset_of(graph: bytes) -> int:
    imports = onnx.ModelProto.FromString(graph).opset_import
    return max((one.version for one in imports if not one.domain), default=0)


class _Evaluated:
    """Stands in for onnxruntime in an opset that it does not load yet."""

    def __init__(self, graph: bytes) -> None:
        self._evaluator = ReferenceEvaluator(graph)
        self.outputs = self._evaluator.output_names

    def run(self, inputs: Values, outputs: Sequence[str]) -> Values:
        return dict(zip(outputs, self._evaluator.run(list(outputs), inputs), strict=True))


class _Guarded(Program):
    """Runs what may end the process or never return in a fork, as a new worker is slow to start.

    Dividing an integer by zero does the one, and some kernels do either on an empty tensor.
    """

    def __init__(self, graph: bytes) -> None:
        super().__init__(graph)
        model = onnx.ModelProto.FromString(graph)
        self._divides = _divides_integers(model)
        self._has_empty_constant = any(0 in one.dims for one in model.graph.initializer)
        self._has_returned = False
        self._has_hung = False

    def run(self, inputs: Values, outputs: Sequence[str]) -> Values:
        is_empty = self._has_empty_constant or not all(one.size for one in inputs.values())
        if not self._divides and (self._has_returned or not is_empty):
            return super().run(inputs, outputs)
        if self._has_hung:
            raise RuntimeError(_HANGS)
        ours, theirs = Pipe(duplex=False)
        if not (child := os.fork()):
            try:
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                signal.setitimer(signal.ITIMER_VIRTUAL, _CPU_SECONDS_TO_HANG)
                theirs.send(super().run(inputs, outputs))
            except Exception as error:
                theirs.send(str(error))
            finally:
                os._exit(0)
        theirs.close()
        result: Values | str = "it ends the runtime's process, as dividing an integer by zero does"
        with ours, suppress(EOFError):
            result = ours.recv()
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        self._has_returned, self._has_hung = status == 0, status == -signal.SIGVTALRM
        if isinstance(result, str):
            raise RuntimeError(_HANGS if self._has_hung else result)
        return result


def _divides_integers(model: Any) -> bool:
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
    _slow_trial: Trial | None = None

    def load(self, graph: bytes) -> Any:
        return _Evaluated(graph) if _is_too_new(_opset_of(graph)) else _Guarded(graph)

    def obstacle(self, trial: Trial) -> str:
        opset = _opset_of(trial.after)
        if opset > onnx.defs.onnx_opset_version() and _is_too_new(opset):
            return f"the new graph has opset {opset}, which needs a newer onnx or onnxruntime"
        return ""

    def inner_values(self, graph: bytes, feeds: Values) -> Result:
        model = onnx.ModelProto.FromString(graph)
        main = model.graph
        shown = {"", *(value.name for value in main.output)}
        inferred = {v.name: v for v in onnx.shape_inference.infer_shapes(model).graph.value_info}
        for name in (name for node in main.node for name in node.output if name not in shown):
            main.output.append(inferred.get(name) or onnx.ValueInfoProto(name=name))
        constants = {one.name: onnx.numpy_helper.to_array(one) for one in main.initializer}
        [result] = self.run_one(model.SerializeToString(), [feeds])
        return result if isinstance(result, Refusal) else result | constants

    def _misreads_a_bias(self, graph: bytes, feeds: Values) -> bool:
        """Neither the runtime nor ONNX's inference refuses a convolution's bias of another size."""
        nodes = onnx.ModelProto.FromString(graph).graph.node
        layers = [n for n in nodes if n.op_type in ("Conv", "ConvTranspose") and any(n.input[2:])]
        inner = self.inner_values(graph, feeds) if layers else {}
        if isinstance(inner, Refusal):
            return False
        values = feeds | inner
        return any(values[n.input[2]].shape != values[n.output[0]].shape[1:2] for n in layers)

    def is_to_blame(self, trial: Trial, feeds: Values, old: Values, new: Result) -> bool:
        try:
            model = onnx.ModelProto.FromString(trial.before)
            onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
        except onnx.shape_inference.InferenceError:
            return True  # It should not have run the first graph.
        if self._misreads_a_bias(trial.before, feeds):
            return True
        if isinstance(new, Refusal) and not new.at_loading and _is_too_new(_opset_of(trial.after)):
            return True  # The evaluator takes less than onnxruntime does.
        if trial is self._slow_trial:
            return True
        try:
            with _cpu_limit(_CPU_SECONDS_TO_EVALUATE):
                first, second = _evaluate(trial.before, feeds), _evaluate(trial.after, feeds)
        except _TooSlow:
            self._slow_trial = trial
            return True  # A smaller trial will show the same fault.
        if isinstance(new, Refusal):
            if first is None or second is None or new.at_loading:
                return False
            # Many kernels refuse empty tensors, on which a rule can hardly be wrong.
            is_empty = not all(leaf.size for leaf in leaves([*feeds.values(), *first.values()]))
            return is_empty and first_difference(first, second) is None
        # The runtime's word stands for a graph that the evaluator lacks an op of.
        return first_difference(first or old, second or new) is None


class _TooSlow(BaseException):
    """Not an `Exception`, which the evaluator would catch."""


@contextmanager
def _cpu_limit(seconds: float) -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise _TooSlow

    signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _evaluate(graph: bytes, feeds: Values) -> Values | None:
    model = onnx.ModelProto.FromString(graph)
    if any(node.op_type in _MISEVALUATED for node in model.graph.node):
        return None
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            if any(not o.domain and o.version < _OLDEST_EVALUATED for o in model.opset_import):
                model = onnx.version_converter.convert_version(model, _OLDEST_EVALUATED)
            evaluator = ReferenceEvaluator(model)
            return dict(zip(evaluator.output_names, evaluator.run(None, feeds), strict=True))
    except Exception:  # Whatever it lacks or trips over, it has no opinion.
        return None
