"""Judges a rule set by what a model gives for chosen inputs, before and after."""

import pickle
import subprocess

import numpy as np
import onnx
from onnx import helper, numpy_helper

from tests.conformance.onnx import runtime
from tests.conformance.onnx.harness import newest_python
from tests.conformance.onnx.oracle import descendants, load
from tests.support import regraft

NEWEST_PINNED_OPSET = 25


def make_feed(model, stated):
    """Each input has `values`, or a `shape` for seeded random numbers."""
    random = np.random.default_rng(0)
    types = {value.name: value.type.tensor_type.elem_type for value in model.graph.input}
    return {
        name: np.array(
            tensor["values"] if "values" in tensor else random.normal(size=tensor["shape"]),
            helper.tensor_dtype_to_np_dtype(types[name]),
        )
        for name, tensor in stated.items()
    }


def run(path, feeds):
    if max(entry.version for entry in load(path).opset_import) <= NEWEST_PINNED_OPSET:
        return runtime.run(path, feeds)
    command = [newest_python(), "-P", runtime.__file__]
    return pickle.loads(subprocess.check_output(command, input=pickle.dumps((path, feeds))))


def assert_close(got, wanted):
    assert type(got) is type(wanted)
    if isinstance(wanted, dict):
        assert list(got) == list(wanted)
        assert_close(list(got.values()), list(wanted.values()))
    elif isinstance(wanted, list):
        for pair in zip(got, wanted, strict=True):
            assert_close(*pair)
    elif isinstance(wanted, np.ndarray) and wanted.dtype.kind == "f":
        np.testing.assert_allclose(got, wanted, 1e-4, 1e-4, strict=True)
    else:
        np.testing.assert_array_equal(got, wanted, strict=True)


def judge(model, feeds, folder, rules="onnx/simplify", external=()):
    """Asserts that the outputs stay the same. Gives the ops that are left, Constants aside."""
    before, after = folder / "before.onnx", folder / "after.onnx"
    for tensor in descendants(model):
        if isinstance(tensor, onnx.TensorProto) and tensor.name in external:
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor), tensor.name))
            onnx.external_data_helper.set_external_data(tensor, "weights.bin")
    onnx.save(model, before)
    feeds = [make_feed(model, stated) for stated in feeds]
    regraft("apply", "-r", rules, before, "-o", after)
    assert_close(run(after, feeds), run(before, feeds))
    nodes = [m for m in descendants(load(after).graph) if isinstance(m, onnx.NodeProto)]
    return [node.op_type for node in nodes if node.op_type != "Constant"]
