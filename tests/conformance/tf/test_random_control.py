"""Simple identities and the clean-ups keep the effects, the order and the feeds of random graphs.

REGRAFT_SEEDS=N tries more of them.
"""

import json
import os
import random
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.ops import cond_v2, while_v2

from tests.conformance.tf.oracle.control import ancestors, open_session, read_graph
from tests.support import regraft

v1 = tf.compat.v1
v1.disable_control_flow_v2()

RULES = Path(__file__).with_name("identities.graft")
SEEDS = range(int(os.environ.get("REGRAFT_SEEDS", "16")))
COUNTERS = 24


class Builder:
    """Each effect adds one to a counter of its own, so the counters tell what has run."""

    def __init__(self, seed, is_functional):
        self.cond = cond_v2.cond_v2 if is_functional else v1.cond
        self.while_loop = while_v2.while_loop if is_functional else v1.while_loop
        self.rng = random.Random(seed)
        self.counters = [
            tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[], shared_name=f"counter{i}")
            for i in range(COUNTERS)
        ]
        self.unused = list(self.counters)
        self.table = tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[2], shared_name="table")
        self.flag = v1.placeholder(tf.bool, [], name="flag")

    def effect(self, after):
        if not self.unused:
            return tf.no_op()
        with tf.control_dependencies([after] if self.rng.random() < 0.5 else []):
            return tf.raw_ops.AssignAddVariableOp(resource=self.unused.pop(), value=1.0)

    def sometimes_after(self, values):
        """A context that may give new nodes a control input."""
        earlier = self.rng.choice(values)
        choice = self.rng.random()
        waits = [self.effect(earlier)] if choice < 0.15 else [earlier] if choice < 0.25 else []
        return tf.control_dependencies(waits)

    def call(self, a, b, depth):
        counter = self.unused.pop() if self.unused and self.rng.random() < 0.6 else None

        @tf.function(autograph=False)
        def function(p, q):
            if counter is not None:
                tf.raw_ops.AssignAddVariableOp(resource=counter, value=1.0)
            values = [p, q, tf.constant([3.0, 4.0])]
            for _ in range(2):
                values.append(self.arithmetic(*self.rng.choices(values, k=2)))
            if depth and self.rng.random() < 0.4:
                values.append(self.call(p, values[-1], depth - 1))
            return self.rng.choice(values)

        return function(a, b)

    def arithmetic(self, a, b):
        return self.rng.choice(
            [
                lambda: tf.identity(a),
                lambda: tf.raw_ops.Snapshot(input=a),
                lambda: a * 1.0,
                lambda: tf.negative(-a),
                lambda: (a + b) - b,
                lambda: tf.raw_ops.ZerosLike(x=a),
                lambda: tf.tanh(tf.square(a)),
                lambda: tf.tanh(a) + tf.tanh(a) * b,
            ]
        )()

    def step(self, values, depth):
        a, b = self.rng.choices(values, k=2)
        choice = self.rng.random()
        if choice < 0.1 and depth:
            branch = lambda: self.block([a, b], 3, depth - 1)  # noqa: E731
            return self.cond(self.flag, branch, branch)
        if choice < 0.17 and depth:
            body = lambda i, v: (i + 1, self.block([v, b], 3, depth - 1))  # noqa: E731
            invariants = (tf.TensorShape([]), tf.TensorShape(None))
            result = self.while_loop(lambda i, _: i < 3, body, (0, a), invariants)[1]
            return tf.reshape(result, [2])
        if choice < 0.27:
            with self.sometimes_after(values):
                one = tf.constant(1.0)
            return a * one
        with self.sometimes_after(values):
            if choice < 0.4:
                return self.call(a, b, 1)
            if choice < 0.45:
                return tf.raw_ops.ResourceGather(resource=self.table, indices=[1, 0], dtype=a.dtype)
            return self.arithmetic(a, b)

    def block(self, values, size, depth):
        for _ in range(size):
            values.append(self.step(values, depth))
        return values[-1]


def save_model(seed, is_functional, folder):
    with tf.Graph().as_default(), open_session() as session:
        builder = Builder(seed, is_functional)
        values = [v1.placeholder(tf.float32, [2], name="x")]
        builder.block(values, 12, 2)
        resets = [tf.raw_ops.AssignVariableOp(resource=c, value=0.0) for c in builder.counters]
        fill = tf.raw_ops.AssignVariableOp(resource=builder.table, value=[5.0, 6.0])
        reads = [tf.raw_ops.ReadVariableOp(resource=c, dtype=tf.float32) for c in builder.counters]
        with tf.control_dependencies([*resets, fill]):
            reset = tf.constant(0, name="reset")
        inputs = {"x": values[0], "flag": builder.flag, "fed": builder.rng.choice(values[1:6])}
        outputs = {f"y{i}": y for i, y in enumerate([values[-1], *builder.rng.sample(values, 2)])}
        outputs |= {"reset": reset, "counts": tf.stack(reads)}
        signature = v1.saved_model.predict_signature_def(inputs, outputs)
        saver = v1.saved_model.Builder(str(folder))
        saver.add_meta_graph_and_variables(session, ["serve"], {"serving_default": signature})
        saver.save()
    return {key: tensor.name for key, tensor in (inputs | outputs).items()}


def observe(model, names):
    """Each output, and the effects that fetching it has, with and without the inner feed."""
    seen = []
    with tf.Graph().as_default(), open_session() as session:
        tf.graph_util.import_graph_def(read_graph(model), name="")
        for extra in ({}, {names["fed"]: [7.0, -8.0]}):
            for flag in (False, True):
                feeds = {names["x"]: [0.5, -2.0], names["flag"]: flag} | extra
                for output in ("y0", "y1", "y2"):
                    session.run(names["reset"])
                    seen += [session.run(names[output], feeds), session.run(names["counts"])]
    return seen


def order_of_effects(graph):
    effects = {node.name for node in graph.node if node.op == "AssignAddVariableOp"}
    return {(first, second) for second in effects for first in ancestors(graph, [second]) & effects}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("is_functional", [False, True], ids=["Switch", "If"])
def test_identities_keep_effects_and_feeds(seed, is_functional, tmp_path):
    source, result, report = tmp_path / "in", tmp_path / "out", tmp_path / "report.json"
    names = save_model(seed, is_functional, source)
    regraft("apply", "-r", RULES, source, "-o", result, "--report", report)

    assert any(json.loads(report.read_text())["rules"].values())
    for want, got in zip(observe(source, names), observe(result, names), strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-4)
    assert order_of_effects(read_graph(source)) <= order_of_effects(read_graph(result))
