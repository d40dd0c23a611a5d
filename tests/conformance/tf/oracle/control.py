"""Observes what values alone do not show: effects, order and deadness."""

import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

v1 = tf.compat.v1


def open_session():
    """Without TensorFlow's optimisers, which would hide some faults."""
    config = v1.ConfigProto(
        use_per_session_threads=True,
        inter_op_parallelism_threads=1,
        intra_op_parallelism_threads=1,
        operation_timeout_in_ms=10_000,
    )
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
    return v1.Session(config=config)


def read_graph(model):
    if model.is_dir():
        saved = SavedModel.FromString((model / "saved_model.pb").read_bytes())
        return saved.meta_graphs[0].graph_def
    if model.suffix == ".pb":
        return GraphDef.FromString(model.read_bytes())
    return text_format.Parse(model.read_text(), GraphDef())


def is_live(session, tensor, feeds):
    try:
        session.run(tensor, feeds)
    except tf.errors.InvalidArgumentError as error:
        assert "does not have value" in error.message
        return False
    return True


def ancestors(graph, tensors):
    """The names of the nodes that these need, by data or control edges, with their own."""
    inputs = {node.name: node.input for node in graph.node}
    found, pending = set(), list(tensors)
    while pending:
        if (name := pending.pop().lstrip("^").partition(":")[0]) not in found:
            found.add(name)
            pending += inputs[name]
    return found


def all_nodes(graph):
    return [*graph.node, *(node for f in graph.library.function for node in f.node_def)]
