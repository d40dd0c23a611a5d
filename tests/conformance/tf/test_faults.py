"""Innocent rules on graphs where control, deadness or a name matters.

A case in faults/ is NAME.json, the rules NAME.graft, and a GraphDef NAME.pbtxt, a SavedModel
NAME.saved_model.pbtxt, or NAME.py, whose `build()` gives a module to save. The JSON has:

    runs      in order and in one session, each with `feeds`, and `fetches` or a `signature`; `live`
              names a Merge whose inputs must be as live as they were, and `waits` maps an op to one
              that it must wait for
    at_most   how many nodes of an op may remain
    output    for a SavedModel, "same folder" writes it in place
    refuse    the text of the error, if the rule is wrong
"""

import json
import runpy
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.protobuf.fingerprint_pb2 import FingerprintDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.python.saved_model.pywrap_saved_model import fingerprinting

from tests.conformance.tf.oracle.control import (
    all_nodes,
    ancestors,
    is_live,
    open_session,
    read_graph,
)
from tests.support import regraft

CASES = sorted(Path(__file__).with_name("faults").glob("*.json"))


def write_input(path, scratch):
    if path.with_suffix(".pbtxt").exists():
        return path.with_suffix(".pbtxt")
    folder = scratch / "model"
    if path.with_suffix(".py").exists():
        module = runpy.run_path(str(path.with_suffix(".py")))["build"]()
        tf.saved_model.save(module, str(folder), signatures=module.serve)
        return folder
    saved = text_format.Parse(path.with_suffix(".saved_model.pbtxt").read_text(), SavedModel())
    folder.mkdir()
    (folder / "saved_model.pb").write_bytes(saved.SerializeToString())
    return folder


def run_graph(runs, model):
    with tf.Graph().as_default() as graph, open_session() as session:
        tf.graph_util.import_graph_def(read_graph(model), name="")
        for run in runs:
            feeds = run.get("feeds", {})
            yield from (value for value in session.run(run["fetches"], feeds) if value is not None)
            if "live" in run:
                inputs = graph.get_operation_by_name(run["live"]).inputs
                yield [is_live(session, tensor, feeds) for tensor in inputs]


def run_signatures(runs, model):
    with tf.Graph().as_default(), open_session() as session:
        signatures = tf.compat.v1.saved_model.load(session, ["serve"], str(model)).signature_def
        for run in runs:
            signature = signatures[run.get("signature", "serving_default")]
            feeds = {signature.inputs[key].name: value for key, value in run["feeds"].items()}
            yield from session.run([i.name for _, i in sorted(signature.outputs.items())], feeds)


def observe(path, runs, model):
    if not model.is_dir():
        return list(run_graph(runs, model))
    values = list(run_signatures(runs, model))
    if path.with_suffix(".py").exists():
        module = tf.saved_model.load(str(model))
        values += [module.serve(**run["feeds"]).numpy() for run in runs]
    return values


def check_waits(graph, run):
    nodes = {node.name: node for node in graph.node}
    bodies = {function.signature.name: function.node_def for function in graph.library.function}

    def holds(name, op):
        node = nodes[name]
        callee = bodies[node.attr["f"].func.name] if "f" in node.attr else []
        return any(inner.op == op for inner in [node, *callee])

    for second, first in run.get("waits", {}).items():
        for name in ancestors(graph, run["fetches"]):
            earlier = ancestors(graph, nodes[name].input)
            assert not holds(name, second) or any(holds(other, first) for other in earlier), name


def check_fingerprint(model):
    if (model / "fingerprint.pb").exists():
        stored = FingerprintDef.FromString((model / "fingerprint.pb").read_bytes())
        fresh = FingerprintDef.FromString(fingerprinting.CreateFingerprintDef(str(model)))
        assert stored.saved_model_checksum == fresh.saved_model_checksum


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(path, tmp_path):
    case = json.loads(path.read_text())
    source = write_input(path, tmp_path)
    expected = observe(path, case["runs"], source)
    result = source if "output" in case else tmp_path / f"result{source.suffix}"
    command = ["apply", "-r", path.with_suffix(".graft"), source, "-o", result]
    if "refuse" in case:
        assert case["refuse"] in regraft(*command, status=2).stderr
        assert not result.exists()
        return

    regraft(*command)
    for want, got in zip(expected, observe(path, case["runs"], result), strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-5)
    graph = read_graph(result)
    for run in case["runs"]:
        check_waits(graph, run)
    check_fingerprint(result)
    counts = Counter(node.op for node in all_nodes(graph))
    assert {op: n for op, n in counts.items() if n > case["at_most"].get(op, n)} == {}
