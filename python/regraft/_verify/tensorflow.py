"""GraphDefs and SavedModels in TensorFlow."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import numpy as np
import tensorflow as tf
from google.protobuf import text_format

from regraft._errors import Error
from regraft._verify.sampler import Sampler

_SENDS = ("_Send", "_HostSend")
_RECEIVES = ("_Recv", "_HostRecv")
_VARIABLES = ("Variable", "VariableV2", "VarHandleOp")
_TIMEOUT_SECONDS = 60.0


class Program:
    """A graph on virtual CPUs, one for each device that it names, with Grappler off.

    A SavedModel is run through its signatures. In any other graph the inputs are the placeholders
    and the outputs are the tensors that nothing consumes.
    """

    def __init__(self, source: Path | bytes, format: str = "pb") -> None:
        self._graph = tf.Graph()
        self._saved_model: Any = None
        self._devices = 1
        self._tensors: dict[str, Any] = {}
        if format == "savedmodel":
            self._load_saved_model(source)
        else:
            self._load_graph(_parse(source, format))
        self.outputs = list(self._tensors)

    def _load_saved_model(self, folder: Path | bytes) -> None:
        from tensorflow.python.saved_model.loader_impl import SavedModelLoader

        self._saved_model = SavedModelLoader(str(folder))
        meta_graph = self._saved_model.saved_model.meta_graphs[0]
        self._tags = list(meta_graph.meta_info_def.tags)
        self._saver, _ = self._saved_model.load_graph(self._graph, self._tags, clear_devices=True)
        self._placeholders = []
        for key, signature in sorted(meta_graph.signature_def.items()):
            if key.startswith("__saved_model_"):
                continue
            tensor = self._graph.get_tensor_by_name
            self._placeholders += [
                tensor(info.name) for _, info in sorted(signature.inputs.items())
            ]
            for name, info in sorted(signature.outputs.items()):
                self._tensors[f"{key}/{name}"] = tensor(info.name)

    def _load_graph(self, proto: Any) -> None:
        local, self._devices = localize(proto)
        with self._graph.as_default():
            tf.graph_util.import_graph_def(local, name="")
        ops = self._graph.get_operations()
        self._placeholders = [op.outputs[0] for op in ops if op.type == "Placeholder"]
        in_loops = _inside_loops(ops)
        awaited = {source for op in ops for source in op.control_inputs}
        for op in ops:
            is_used = op in awaited or any(tensor.consumers() for tensor in op.outputs)
            if is_used or op in in_loops or op.type.endswith("Switch") or not op.outputs:
                continue
            if op.outputs[0].dtype not in (tf.resource, tf.variant):
                self._tensors[op.name] = op.outputs[0]

    def sample(self, sampler: Sampler) -> dict[str, Any]:
        inputs = {}
        for tensor in self._placeholders:
            name = tensor.op.name
            dims = tensor.shape.as_list() if tensor.shape.rank is not None else []
            shape = [
                sampler.size(f"axis{axis}", axis) if size is None else size
                for axis, size in enumerate(dims)
            ]
            inputs[name] = sampler.array(name, shape, np.dtype(tensor.dtype.as_numpy_dtype))
        return inputs

    def run(self, inputs: dict[str, Any], outputs: Sequence[str]) -> dict[str, Any]:
        found = {name: self._find(name) for name in outputs}
        fetches = {name: tensor for name, tensor in found.items() if tensor is not None}
        feeds = {_tensor_name(name): value for name, value in inputs.items()}
        ops = self._graph.get_operations()
        # A session for each run, so that each starts from the same state.
        with self._graph.as_default(), open_session(self._devices, _TIMEOUT_SECONDS) as session:
            if self._saved_model:
                self._saved_model.restore_variables(session, self._saver)
                self._saved_model.run_init_ops(session, self._tags)
            else:
                # TensorFlow 1 names a variable's initializer after it.
                initializers = {f"{op.name}/Assign" for op in ops if op.type in _VARIABLES}
                session.run([op for op in ops if op.name in initializers], feeds)
            # No edge leads from a send to its receive, so pruning would drop it.
            sends = [op for op in ops if op.type in _SENDS]
            return dict(session.run([fetches, sends], feeds)[0])

    def _find(self, name: str) -> Any:
        try:
            if name in self._tensors:
                return self._tensors[name]
            return self._graph.get_tensor_by_name(_tensor_name(name))
        except KeyError:
            return None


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
    """A session on the default graph, with virtual CPUs and no graph optimisation."""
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


def _tensor_name(name: str) -> str:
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
