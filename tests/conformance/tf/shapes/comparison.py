"""Compares the shapes that Regraft infers with TensorFlow's, and with those that come out."""

import ast
from dataclasses import dataclass, field

import tensorflow as tf

from tests.support import regraft

RECORD_TYPES = """
    match _(*_) as n
    set n._types = [str(type(v)) if known(str(type(v))) else "unknown" for v in outputs(n)]
"""
UNFETCHABLE = (tf.resource, tf.variant)


def parse_shape(text):
    dims = text.partition("[")[2]
    return tf.TensorShape(None if dims in ("", "...]") else ast.literal_eval("[" + dims))


def inferred_shapes(graph_def):
    """Those of the top graph's tensors, by name."""
    arguments = ["apply", "-e", RECORD_TYPES, "--format", "pb", "-", "-o", "-"]
    done = regraft(*arguments, input=graph_def.SerializeToString(), text=False)
    return {
        f"{node.name}:{i}": parse_shape(text.decode())
        for node in tf.compat.v1.GraphDef.FromString(done.stdout).node
        for i, text in enumerate(node.attr["_types"].list.s)
    }


def real_shapes(graph, tensors, feeds):
    """Without Grappler, whose own inference would be part of the answer."""
    config = tf.compat.v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
    tensors = [t for t in tensors if t.dtype not in UNFETCHABLE and graph.is_fetchable(t)]
    with tf.compat.v1.Session(graph=graph, config=config) as session:
        values = session.run(tensors, feeds)
    return {t.name: getattr(v, "shape", ()) for t, v in zip(tensors, values, strict=True)}


def tensors_of(graph):
    return [tensor for node in graph.get_operations() for tensor in node.outputs]


@dataclass
class Comparison:
    """Each entry describes one tensor."""

    wrong: list = field(default_factory=list)
    vaguer: list = field(default_factory=list)


def compare(tensors, ours, real):
    found = Comparison()
    for tensor in tensors:
        shape, actual = ours[tensor.name], real.get(tensor.name)
        report = (
            f"{tensor.name} ({tensor.op.type}) is {shape}, {tensor.shape} to TF, really {actual}"
        )
        if not shape.is_compatible_with(tensor.shape) or not shape.is_compatible_with(actual):
            found.wrong.append(report)
        elif not shape.is_subtype_of(tensor.shape):
            found.vaguer.append(report)
    return found
