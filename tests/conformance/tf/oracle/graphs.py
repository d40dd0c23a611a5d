"""GraphDefs, indexed for the checks."""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import tensorflow as tf
from google.protobuf import message, text_format
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.python.framework import op_def_registry

ENTER = {"Enter", "RefEnter"}
EXIT = {"Exit", "RefExit"}
MERGE = {"Merge", "RefMerge", "_XlaMerge"}
NEXT = {"NextIteration", "RefNextIteration"}
SWITCH = {"Switch", "RefSwitch", "_SwitchN"}
SEND = {"_Send", "_HostSend"}
RECV = {"_Recv", "_HostRecv"}
CONTROL = -1  # The port of a control input.
REF_OFFSET = 100  # DT_x_REF == DT_x + REF_OFFSET.


class Wrong(Exception):
    """OUTPUT is not right; the argument says why."""


def gist(error: Exception) -> str:
    """TensorFlow's message without the stack trace that it puts first."""
    return re.sub(r"(?s).*?Node: '", "at '", str(error), count=1)


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Wrong(reason)


class Port(NamedTuple):
    node: str
    slot: int

    @classmethod
    def parse(cls, text: str) -> Port:
        if text.startswith("^"):
            return cls(text[1:], CONTROL)
        name, _, slot = text.partition(":")
        return cls(name, int(slot or 0))

    def __str__(self) -> str:
        return f"^{self.node}" if self.slot == CONTROL else f"{self.node}:{self.slot}"


def canonical_device(text: str) -> str:
    """Completes a device name: '/cpu:1' -> '/job:localhost/.../device:CPU:1'."""
    spec = tf.DeviceSpec.from_string(text)
    return (
        f"/job:{spec.job or 'localhost'}/replica:{spec.replica or 0}/task:{spec.task or 0}"
        f"/device:{spec.device_type or 'CPU'}:{spec.device_index or 0}"
    )


def wire(proto: Any) -> bytes:
    """Bytes that are equal exactly when the messages are, NaNs included."""
    return bytes(proto.SerializeToString(deterministic=True))


def read_message(path: Path) -> Any:
    """Reads a GraphDef, a MetaGraphDef (*.meta) or a SavedModel (*saved_model.*)."""
    kind = GraphDef
    if path.stem.endswith("saved_model"):
        kind = SavedModel
    elif ".meta" in path.suffixes:
        kind = MetaGraphDef
    try:
        if path.suffix == ".pbtxt":
            return text_format.Parse(path.read_text(encoding="utf-8"), kind())
        return kind.FromString(path.read_bytes())
    except (OSError, ValueError, text_format.ParseError, message.DecodeError) as error:
        raise Wrong(f"cannot read {path} as a {kind.__name__}: {error}") from error


class Graph:
    """A GraphDef, indexed and checked for dangling or misplaced inputs."""

    def __init__(self, stored: Any) -> None:
        self.stored = stored
        inner = stored.meta_graphs[0] if isinstance(stored, SavedModel) else stored
        self.proto: GraphDef = inner.graph_def if isinstance(inner, MetaGraphDef) else inner
        self.functions = {f.signature.name: f for f in self.proto.library.function}
        self.nodes: dict[str, NodeDef] = {}
        self.inputs: dict[str, list[Port]] = {}
        self.users: dict[str, list[str]] = defaultdict(list)
        for node in self.proto.node:
            require(node.name not in self.nodes, f"two nodes are named {node.name}")
            self.nodes[node.name] = node
            self.inputs[node.name] = [Port.parse(text) for text in node.input]
        for name, ports in self.inputs.items():
            is_control = [port.slot == CONTROL for port in ports]
            require(is_control == sorted(is_control), f"{name}: data input after control input")
            for port in ports:
                require(port.node in self.nodes, f"{name}: input {port} does not exist")
                self.users[port.node].append(name)

    def op(self, name: str) -> str:
        return str(self.nodes[name].op)

    def device(self, name: str) -> str:
        return canonical_device(self.nodes[name].device)

    def data(self, name: str) -> list[Port]:
        return [port for port in self.inputs[name] if port.slot != CONTROL]

    def controls(self, name: str) -> set[str]:
        return {port.node for port in self.inputs[name] if port.slot == CONTROL}

    def having(self, ops: Iterable[str]) -> list[str]:
        wanted = set(ops)
        return [name for name, node in self.nodes.items() if node.op in wanted]

    def signature(self, name: str) -> Any:
        op = self.op(name)
        found = self.functions[op].signature if op in self.functions else op_def_registry.get(op)
        require(found is not None, f"{name}: unknown op {op}")
        return found

    def attr(self, name: str, key: str) -> AttrValue:
        """The attr's value, else the op's default, else an empty value."""
        if key in self.nodes[name].attr:
            return self.nodes[name].attr[key]
        defaults = (a.default_value for a in self.signature(name).attr if a.name == key)
        return next(defaults, AttrValue())

    def output_types(self, name: str) -> list[int]:
        types: list[int] = []
        for arg in self.signature(name).output_arg:
            if arg.type_list_attr:
                types += self.attr(name, arg.type_list_attr).list.type
                continue
            dtype = self.attr(name, arg.type_attr).type if arg.type_attr else arg.type
            count = self.attr(name, arg.number_attr).i if arg.number_attr else 1
            types += [dtype + REF_OFFSET * arg.is_ref] * count
        return types

    def is_ref(self, port: Port) -> bool:
        return port.slot != CONTROL and self.output_types(port.node)[port.slot] > REF_OFFSET

    def dtype(self, port: Port) -> int:
        return self.output_types(port.node)[port.slot] % REF_OFFSET

    def skip_identities(self, port: Port) -> Port:
        while self.op(port.node) == "Identity":
            port = self.data(port.node)[0]
        return port

    def frames(self) -> dict[str, tuple[str, ...]]:
        """For each node, the loop frames around its outputs, outermost first."""
        outer: dict[str, tuple[str, ...]] = {n: () for n, i in self.inputs.items() if not i}
        frames: dict[str, tuple[str, ...]] = {}
        queue = deque(outer)
        while queue:
            name = queue.popleft()
            frame = outer[name]
            if self.op(name) in ENTER:
                frame += (self.attr(name, "frame_name").s.decode(),)
            elif self.op(name) in EXIT:
                frame = frame[:-1]
            frames[name] = frame
            for user in self.users[name]:
                if user not in outer:
                    outer[user] = frame
                    queue.append(user)
                require(outer[user] == frame, f"{user} has inputs from different loop frames")
        for name in self.nodes:
            require(name in frames, f"{name} is on or after a cycle that nothing enters")
        return frames


def topological(predecessors: dict[Any, set[Any]]) -> list[Any]:
    """Orders the keys, predecessors first; raises Wrong on a cycle."""
    waiting = {key: len(before) for key, before in predecessors.items()}
    successors = defaultdict(list)
    for key, before in predecessors.items():
        for other in before:
            successors[other].append(key)
    order = [key for key, count in waiting.items() if count == 0]
    for key in order:
        for other in successors[key]:
            waiting[other] -= 1
            if waiting[other] == 0:
                order.append(other)
    stuck = [str(key) for key, count in waiting.items() if count]
    require(not stuck, f"dependency cycle: {', '.join(stuck[:6])} can never run")
    return order


def require_kept(before: Graph, after: Graph, names: Iterable[str], ignore: str = "") -> None:
    """These nodes keep op and attrs (but `ignore`); library and versions are unchanged."""
    for name in names:
        require(name in after.nodes, f"node {name} is missing")
        require(before.op(name) == after.op(name), f"{name}: op changed")
        for key in {*before.nodes[name].attr, *after.nodes[name].attr} - {ignore}:
            same = wire(before.attr(name, key)) == wire(after.attr(name, key))
            require(same, f"{name}: attr {key} changed")
    for name, function in before.functions.items():
        same = name in after.functions and wire(function) == wire(after.functions[name])
        require(same, f"library function {name} is missing or changed")
    require(wire(before.proto.versions) == wire(after.proto.versions), "versions changed")


def copy_of(proto: GraphDef) -> GraphDef:
    return GraphDef.FromString(proto.SerializeToString())


def awaited(graph: Graph) -> set[tuple[str, str]]:
    """The (earlier, later) pairs of nodes that wait_for attrs express."""
    reduces = graph.having(["CollectiveReduce"])
    by_key = {(graph.device(n), graph.attr(n, "instance_key").i): n for n in reduces}
    pairs = set()
    for name in reduces:
        for key in graph.attr(name, "wait_for").list.i:
            require((graph.device(name), key) in by_key, f"{name} waits for absent key {key}")
            pairs.add((by_key[graph.device(name), key], name))
    return pairs


def dependencies(graph: Graph) -> dict[str, set[str]]:
    """Direct predecessors, with each loop's back edges redirected to its Exits."""
    frames = graph.frames()
    nexts = defaultdict(set)
    for name in graph.having(NEXT):
        nexts[frames[name]].add(name)
    before = {
        name: {port.node for port in ports if graph.op(port.node) not in NEXT}
        for name, ports in graph.inputs.items()
    }
    for name in graph.having(EXIT):
        before[name] |= nexts[frames[graph.data(name)[0].node]]
    for earlier, later in awaited(graph):
        before[later].add(earlier)
    return before
