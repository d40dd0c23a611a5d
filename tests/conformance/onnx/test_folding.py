"""ONNX's backend node tests, with constant inputs, give the published outputs when simplified."""

import numpy as np
import onnx
from onnx import numpy_helper
from regraft._verify.compare import compare
from regraft._verify.onnx import Program

from tests.conformance.onnx.corpus import backend_cases, count_ops
from tests.conformance.onnx.harness import simplify


def simplified(model):
    return onnx.load_from_string(simplify(model.SerializeToString()))


def run(model, names):
    """The named outputs. Those that were folded are read, so they need no kernel in the runtime."""
    results = {t.name: numpy_helper.to_array(t) for t in model.graph.initializer if t.name in names}
    if pending := [name for name in names if name not in results]:
        results |= Program(model.SerializeToString()).run({}, pending)
    return results


def wrong_outputs(model, published):
    results = run(model, published)
    differences = (
        compare(name, want, np.asarray(results[name]), 1e-2 if want.itemsize < 4 else 1e-3)
        for name, want in published.items()
    )
    return [difference for difference in differences if not difference.ok]


def runs_right(model, published):
    try:
        return not wrong_outputs(model, published)
    except Exception:  # onnxruntime's errors share no base class
        return False


def test_backend_nodes_with_constant_inputs():
    problems, shrunk = [], 0
    for case in backend_cases("node"):
        before = case.with_constants(case.inputs)
        if before.graph.input or len(case.outputs) < len(before.graph.output):
            continue  # A sequence or an optional cannot be an initializer.
        after = simplified(before)
        if after.graph.node == before.graph.node:
            continue
        onnx.checker.check_model(after)
        if runs_right(after, case.outputs):
            shrunk += count_ops(after) < count_ops(before)
        elif count_ops(after) == 0 or runs_right(before, case.outputs):
            problems.append(f"{case.name}: {wrong_outputs(after, case.outputs)}")
    assert not problems, "\n".join(problems)
    assert shrunk >= 800
