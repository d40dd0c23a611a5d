"""GraphDefs in TensorFlow."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import numpy as np
import tensorflow as tf
from google.protobuf import text_format
from google.protobuf.message import DecodeError

from regraft._errors import Error
from regraft._verify.program import Input, Signature, Unreadable, Values

_SENDS = ("_Send", "_HostSend")
_RECEIVES = ("_Recv", "_HostRecv")
_VARIABLES = ("Variable", "VariableV2", "VarHandleOp")
_FEW = 4


class Program:
    """A graph on virtual CPUs, one for each device that it names, with Grappler off.

    The inputs are the placeholders, and the outputs are the tensors that nothing consumes.
    """

    def __init__(self, source: Path | bytes, format: str = "pb") -> None:
        try:
            proto = _parse(source, format)
        except (OSError, ValueError, DecodeError, text_format.ParseError) as error:
            raise Unreadable(str(error)) from error
        local, self._devices = localize(proto)
        self._graph = tf.Graph()
        with self._graph.as_default():
            tf.graph_util.import_graph_def(local, name="")
        ops = self._graph.get_operations()
        # TensorFlow 1 names a variable's initializer after it.
        initializers = {f"{op.name}/Assign" for op in ops if op.type in _VARIABLES}
        self._initializers = [op for op in ops if op.name in initializers]
        # No edge leads from a send to its receive, so pruning would drop it.
        self._sends = [op for op in ops if op.type in _SENDS]
        self._is_stateful = any(op.op_def.is_stateful for op in ops)
        self._session: Any = None

        placeholders = [op for op in ops if op.type == "Placeholder"]
        results, by_products = _unconsumed(ops)
        self.outputs = [_output_name(tensor) for tensor in results + by_products]
        fed = _downstream(placeholders)
        self.signature = Signature(
            [as_input(op.name, op.outputs[0], op.outputs[0].name) for op in placeholders],
            self.outputs,
            *numbers_in(proto),
            inner=frozenset(_output_name(tensor) for op in ops for tensor in op.outputs),
            by_products=frozenset(map(_output_name, by_products)),
            leftovers=frozenset(_output_name(t) for t in results if t.op not in fed),
        )

    def run(self, inputs: Values, outputs: Sequence[str]) -> Values:
        found = {name: find_tensor(self._graph, name) for name in outputs}
        fetches = {name: tensor for name, tensor in found.items() if tensor is not None}
        feeds = {tensor_name(name): value for name, value in inputs.items()}
        for name, value in feeds.items():
            # A session would convert it.
            tensor, dtype = self._graph.get_tensor_by_name(name), np.asarray(value).dtype
            if tensor.op.type == "Placeholder" and tf.as_dtype(dtype) != tensor.dtype:
                raise TypeError(f"input '{name}' is {tensor.dtype.name}, not {dtype}")
        with self._graph.as_default():
            session = self._session = self._session or open_session(self._devices, timeout=0)
        try:
            if self._initializers:
                session.run(self._initializers, feeds)
            return dict(session.run([fetches, self._sends], feeds)[0])
        finally:
            if self._is_stateful:  # Each run starts from the same state.
                self._session = None
                session.close()


def as_input(name: str, tensor: Any, alias: str) -> Input:
    shape = None if tensor.shape.rank is None else tuple(tensor.shape.as_list())
    return Input(name, np.dtype(tensor.dtype.as_numpy_dtype), shape, alias=alias)


def find_tensor(graph: Any, name: str) -> Any:
    try:
        return graph.get_tensor_by_name(tensor_name(name))
    except (KeyError, ValueError):
        return None


def numbers_in(proto: Any) -> tuple[frozenset[float], frozenset[int]]:
    """A GraphDef's small constants, and the dims of all its constants and variables."""
    constants: set[float] = set()
    sizes: set[int] = set()
    for nodes in (proto.node, *(function.node_def for function in proto.library.function)):
        for node in nodes:
            if node.op in _VARIABLES and "shape" in node.attr:
                sizes.update(dim.size for dim in node.attr["shape"].shape.dim)
            elif node.op == "Const" and "value" in node.attr:
                tensor = node.attr["value"].tensor
                dims = [dim.size for dim in tensor.tensor_shape.dim]
                sizes.update(dims)
                if np.prod(dims) <= _FEW:
                    # The runtime has the better words for a broken tensor.
                    with suppress(TypeError, ValueError):
                        elements = tf.make_ndarray(tensor).ravel().tolist()
                        constants.update(x for x in elements if isinstance(x, int | float))
    return frozenset(constants), frozenset(sizes)


def _unconsumed(ops: list[Any]) -> tuple[list[Any], list[Any]]:
    """The outputs of ops that nothing uses, and the unused ones of the other ops."""
    in_loops = _inside_loops(ops)
    awaited = {source for op in ops for source in op.control_inputs}
    conditional = _downstream([op for op in ops if op.type.endswith("Switch")])
    results: list[Any] = []
    by_products: list[Any] = []
    for op in ops:
        if op in in_loops or op.type.endswith("Switch"):
            continue
        is_used = any(tensor.consumers() for tensor in op.outputs)
        # What is only awaited is there for its effect, and a used op may be in an untaken branch.
        if (op in awaited and not is_used) or (is_used and op in conditional):
            continue
        (by_products if is_used else results).extend(
            tensor
            for tensor in _meaningful_outputs(op)
            if not tensor.consumers() and tensor.dtype not in (tf.resource, tf.variant)
        )
    return results, by_products


def _meaningful_outputs(op: Any) -> list[Any]:
    """Without scratch space, whose contents are unspecified."""
    if op.type in ("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"):
        return list(op.outputs[: 3 if op.get_attr("is_training") else 1])
    return list(op.outputs[:1] if op.type.endswith("Merge") else op.outputs)


def _downstream(sources: list[Any]) -> set[Any]:
    """The ops that compute from these."""
    reached: set[Any] = set()
    pending = list(sources)
    while pending:
        users = {user for tensor in pending.pop().outputs for user in tensor.consumers()} - reached
        reached |= users
        pending += users
    return reached


def _output_name(tensor: Any) -> str:
    return str(tensor.name).removesuffix(":0")


def importable(name: str) -> str:
    """TensorFlow's importer refuses node names that start with an underscore."""
    return re.sub(r"^(\^?)_", r"\1internal._", name)


def localize(proto: Any, one_device: bool = False) -> tuple[Any, int]:
    """A copy of a GraphDef that runs on virtual CPUs in this process, and how many it needs."""
    numbers: dict[tuple[str, int, int, str, int], int] = {}

    def cpu(device: str) -> str:
        spec = tf.DeviceSpec.from_string("" if one_device else device)
        place = (spec.job or "localhost", spec.replica or 0, spec.task or 0)
        key = (*place, spec.device_type or "CPU", spec.device_index or 0)
        number = numbers.setdefault(key, len(numbers))
        return f"/job:localhost/replica:0/task:0/device:CPU:{number}"

    cpu("")
    local = type(proto).FromString(proto.SerializeToString())
    for node in local.node:
        node.name = importable(node.name)
        node.input[:] = [importable(text) for text in node.input]
        node.device = cpu(node.device)
        for key in ("_class", "_XlaCompiledKernel"):
            node.attr.pop(key, None)
        if node.op in _SENDS + _RECEIVES:
            for key in ("send_device", "recv_device"):
                node.attr[key].s = cpu(node.attr[key].s.decode()).encode()
    for function in local.library.function:
        for node in function.node_def:
            node.device = ""
    return local, len(numbers)


def open_session(devices: int, timeout: float) -> Any:
    """A session on the default graph, with virtual CPUs and no graph optimisation.

    A timeout of 0 is none.
    """
    config = tf.compat.v1.ConfigProto(
        device_count={"CPU": devices, "GPU": 0},
        inter_op_parallelism_threads=4,
        intra_op_parallelism_threads=1,
        operation_timeout_in_ms=int(timeout * 1000),
    )
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
    # One build of 2.19.1 ignores device_count about half the time, depending on where the
    # session is allocated. Holding on to the failures makes each retry a fresh draw.
    sessions = []
    for _ in range(64):
        sessions.append(tf.compat.v1.Session(config=config))
        if len(sessions[-1].list_devices()) >= devices:
            return sessions[-1]
    raise Error(f"this TensorFlow will not create {devices} virtual CPUs")


def _parse(source: Path | bytes, format: str) -> Any:
    data = source.read_bytes() if isinstance(source, Path) else source
    if format == "pbtxt":
        return text_format.Parse(data.decode("utf-8-sig"), tf.compat.v1.GraphDef())
    if format == "meta":
        return tf.compat.v1.MetaGraphDef.FromString(data).graph_def
    return tf.compat.v1.GraphDef.FromString(data)


def tensor_name(name: str) -> str:
    return importable(name if ":" in name else f"{name}:0")


def _inside_loops(ops: list[Any]) -> set[Any]:
    """The ops whose outputs lie in a TensorFlow 1 loop, where nothing can be fetched."""
    users: dict[Any, list[Any]] = {op: [] for op in ops}
    for op in ops:
        for source in [*(tensor.op for tensor in op.inputs), *op.control_inputs]:
            users[source].append(op)
    depths = {op: 0 for op in ops if not op.inputs and not op.control_inputs}
    pending = list(depths)
    while pending:
        op = pending.pop()
        for user in users[op]:
            if user not in depths:
                step = (user.type in ("Enter", "RefEnter")) - (user.type in ("Exit", "RefExit"))
                depths[user] = depths[op] + step
                pending.append(user)
    return {op for op, depth in depths.items() if depth > 0}
