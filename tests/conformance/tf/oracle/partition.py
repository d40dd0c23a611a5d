"""Whether a graph was partitioned as docs/tf-partition.md says."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from tests.conformance.tf.oracle.execution import Case, fetches_of, require_same_values
from tests.conformance.tf.oracle.graphs import (
    CONTROL,
    ENTER,
    EXIT,
    MERGE,
    NEXT,
    RECV,
    SEND,
    SWITCH,
    Graph,
    Port,
    require,
    require_kept,
)


class PartitionCheck:
    """Accounts for every added node as part of a transfer or of a control loop."""

    def __init__(self, before: Graph, after: Graph) -> None:
        self.before, self.after = before, after
        self.unexplained = after.nodes.keys() - before.nodes.keys()
        self.added = frozenset(self.unexplained)
        self.send_of: dict[str, str] = {}
        self.loop_merges = {name for name in after.having(MERGE) if name in self.added}
        self.transfers: dict[tuple[Port, str], set[str]] = defaultdict(set)

    def check_structure(self) -> None:
        before, after = self.before, self.after
        require_kept(before, after, before.nodes)
        for name, ports in after.inputs.items():
            device = after.nodes[name].device
            require(device == after.device(name), f"{name}: incomplete device name '{device}'")
            for port in ports:
                require(after.device(port.node) == device, f"{port} -> {name} crosses devices")
        self.pair_transfers()
        frames = after.frames()
        for name, frame in before.frames().items():
            require(frames[name] == frame, f"{name} left its loop frame (unanchored _Recv?)")
            self.check_original(name)
        for recv, send in self.send_of.items():
            sent_in = frames[after.data(send)[0].node]
            require(frames[recv] == sent_in, f"{recv} and its _Send are in different frames")
            anchored = not frames[recv] or after.controls(recv) & self.loop_merges
            require(anchored, f"{recv} is in a loop but has no control loop's Merge as input")
        for merge in sorted(self.loop_merges):
            self.check_control_loop(merge, frames)
        for (frame, device), count in Counter(
            (frames[merge], after.device(merge)) for merge in self.loop_merges
        ).items():
            require(count == 1, f"{count} control loops for {frame[-1]} on {device}")
            crossed = any(frames[recv][: len(frame)] == frame for recv in self.send_of)
            require(crossed, f"control loop for {frame[-1]}, which is all on one device")
        for (port, device), recvs in self.transfers.items():
            require(len(recvs) == 1 or before.is_ref(port), f"{port} is sent to {device} twice")
        require(not self.unexplained, f"unexplained nodes: {sorted(self.unexplained)[:4]}")

    def pair_transfers(self) -> None:
        after = self.after
        ends = defaultdict(list)
        for name in after.having(SEND | RECV):
            if name in self.added:
                ends[after.attr(name, "tensor_name").s.decode()].append(name)
        for tensor, names in ends.items():
            names.sort(key=lambda name: after.op(name) in RECV)
            paired = [after.op(name) in RECV for name in names] == [False, True]
            require(paired, f"tensor_name '{tensor}' needs exactly one _Send and one _Recv")
            send, recv = names
            for name in names:
                for key, end in (("send_device", send), ("recv_device", recv)):
                    right = after.attr(name, key).s.decode() == after.device(end)
                    require(right, f"{name}: wrong {key}")
                require(not after.attr(name, "client_terminated").b, f"{name}: client_terminated")
            incarnations = {after.attr(name, "send_device_incarnation").i for name in names}
            require(len(incarnations) == 1, f"{send} and {recv} disagree on the incarnation")
            dtypes = {after.attr(send, "T").type, after.attr(recv, "tensor_type").type}
            require(dtypes == {after.dtype(after.data(send)[0])}, f"{recv}: wrong dtype")
            self.send_of[recv] = send

    def origin(self, port: Port) -> Port:
        """The tensor or control signal that `port` stands for, looking through a transfer."""
        after = self.after
        if port.node not in self.added:
            return port
        chain = [port.node]
        if port.slot == CONTROL and after.op(port.node) == "Identity":
            chain.append(after.data(port.node)[0].node)
        recv = chain[-1]
        require(recv in self.send_of, f"{port} is neither an original node nor a transfer")
        source = after.data(self.send_of[recv])[0]
        chain.append(self.send_of[recv])
        if port.slot == CONTROL:
            signal = after.inputs[source.node]
            is_dummy = source.node in self.added and after.op(source.node) == "Const"
            require(is_dummy and len(signal) == 1, f"{port} is not fed by a gated Const")
            require(len(chain) == 3, f"{port}: a control transfer must end in an Identity")
            chain.append(source.node)
            source = signal[0]
        require(source.node not in self.added, f"{recv} relays the added node {source.node}")
        self.unexplained -= set(chain)
        self.transfers[source, after.device(recv)].add(recv)
        return source

    def check_original(self, name: str) -> None:
        before, after = self.before, self.after
        movable = before.op(name) in ENTER | EXIT | NEXT | SWITCH
        require(movable or before.device(name) == after.device(name), f"{name}: device changed")
        data = [self.origin(port) for port in after.data(name)]
        require(data == before.data(name), f"{name}: data inputs changed")
        controls = after.controls(name) - self.loop_merges
        sources = {self.origin(Port(other, CONTROL)).node for other in controls}
        require(sources == before.controls(name), f"{name}: control inputs changed")
        refs = {p.node for p, src in zip(after.data(name), data, strict=True) if before.is_ref(src)}
        others = controls | {port.node for port in after.data(name)} - refs
        for recv in refs & self.send_of.keys():
            delayed = others <= after.controls(recv)
            require(delayed, f"{recv} reads a variable without waiting for {name}'s other inputs")

    def check_control_loop(self, merge: str, frames: dict[str, tuple[str, ...]]) -> None:
        before, after, frame = self.before, self.after, frames[merge]
        ends = [port.node for port in after.data(merge)]
        shaped = [after.op(end) for end in ends] == ["Enter", "NextIteration"]
        require(shaped, f"{merge}: a control loop merges an Enter and a NextIteration")
        enter, back = ends
        switch, branch = after.data(back)[0]
        shaped = after.op(switch) == "Switch" and after.data(switch)[0] == Port(merge, 0)
        require(shaped and branch == 1, f"{back} must take the true output of a Switch on {merge}")
        pivot = self.origin(after.data(switch)[1]).node
        require(before.op(pivot) == "LoopCond", f"{switch} is not driven by the LoopCond")
        require(not after.attr(enter, "is_constant").b, f"{enter} must not be constant")
        widths = {
            before.attr(name, "parallel_iterations").i
            for name in before.having(ENTER)
            if frames[name] == frame
        }
        width = after.attr(enter, "parallel_iterations").i
        require(width in widths, f"{enter}: parallel_iterations differs from its frame's")
        start = after.data(enter)[0].node
        outermost = len(frame) == 1 and after.op(start) == "Const" and not after.inputs[start]
        require(outermost or start in self.loop_merges, f"{enter}: wrong input {start}")
        self.unexplained -= {start, enter, merge, switch, back}

    def targets(self, fetches: Iterable[Port]) -> list[str]:
        """The _Sends and control loops that the fetches need but have no edge from."""
        after, frames = self.after, self.after.frames()
        loops = defaultdict(list)
        for merge in self.loop_merges:
            loops[frames[merge]].append(merge)
        needed, stack = set(), [port.node for port in fetches]
        while stack:
            name = stack.pop()
            if name not in needed:
                needed.add(name)
                stack += [port.node for port in after.inputs[name]]
                stack += loops.pop(frames[name], [])
                stack += [self.send_of[name]] if name in self.send_of else []
        return sorted(needed & (self.loop_merges | set(self.send_of.values())))


def check_partition(before: Graph, after: Graph, case: Case) -> None:
    check = PartitionCheck(before, after)
    if case.values_only:
        check.pair_transfers()
    else:
        check.check_structure()
    targets = check.targets(fetches_of(before, case))
    require_same_values(before, {"OUTPUT": after.proto}, case, targets, one_device=True)
