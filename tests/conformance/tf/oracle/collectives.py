"""Whether collectives were ordered as docs/tf-order-collectives.md says."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import tensorflow as tf

from tests.conformance.tf.oracle.execution import Case, require_same_values
from tests.conformance.tf.oracle.graphs import (
    CONTROL,
    EXIT,
    MERGE,
    NEXT,
    SWITCH,
    Graph,
    Port,
    Wrong,
    awaited,
    copy_of,
    dependencies,
    require,
    require_kept,
    topological,
)

KEYS_IN_ATTRS = {
    "CollectiveReduce",
    "CollectiveGather",
    "CollectiveBcastSend",
    "CollectiveBcastRecv",
}
GROUP_KEY_INPUT = {  # instance_key is the next input.
    "CollectiveReduceV2": 2,
    "CollectiveGatherV2": 2,
    "CollectiveAllToAllV2": 2,
    "CollectiveReduceScatterV2": 2,
    "CollectiveBcastSendV2": 2,
    "CollectiveBcastRecvV2": 1,
}


class Instance(NamedTuple):
    key: int
    group: int

    def __str__(self) -> str:
        return f"instance {self.key}"


def find_collectives(graph: Graph, ops: str) -> dict[str, Instance]:
    found = {}
    for name in graph.having(["CollectiveReduce"] if ops == "reduce" else KEYS_IN_ATTRS):
        found[name] = Instance(graph.attr(name, "instance_key").i, graph.attr(name, "group_key").i)
    for name in graph.having([] if ops == "reduce" else GROUP_KEY_INPUT):
        first = GROUP_KEY_INPUT[graph.op(name)]
        sources = [graph.skip_identities(p).node for p in graph.data(name)[first : first + 2]]
        if all(graph.op(source) == "Const" for source in sources):
            group, key = (tf.make_ndarray(graph.attr(s, "value").tensor).item() for s in sources)
            found[name] = Instance(key, group)
    return found


def find_guards(graph: Graph, order: list[str]) -> dict[str, frozenset[tuple[Port, int]]]:
    """For each node, the (predicate, branch) choices without which it is dead."""
    guards: dict[str, frozenset[tuple[Port, int]]] = {}

    def predicate(switch: str) -> Port:
        return graph.skip_identities(graph.data(switch)[1])

    def through(port: Port) -> frozenset[tuple[Port, int]]:
        if graph.op(port.node) in SWITCH and port.slot != CONTROL:
            return guards[port.node] | {(predicate(port.node), port.slot)}
        return guards[port.node]

    for name in order:
        if graph.op(name) in MERGE:
            live = [through(p) for p in graph.data(name) if graph.op(p.node) not in NEXT]
            guards[name] = frozenset.intersection(*live)
        elif graph.op(name) in EXIT:
            guards[name] = guards[graph.data(name)[0].node]
        else:
            guards[name] = frozenset().union(*map(through, graph.inputs[name]))
    return guards


def ancestor_masks(before: dict[Any, set[Any]], bit: dict[Any, int]) -> dict[Any, int]:
    """For each key, the union of the bits of its proper ancestors."""
    masks: dict[Any, int] = {}
    for key in topological(before):
        masks[key] = 0
        for other in before[key]:
            masks[key] |= masks[other] | bit.get(other, 0)
    return masks


def contract(before: dict[str, set[str]], members: dict[str, Instance]) -> dict[Any, set[Any]]:
    """Fuses the members of each instance: none can finish until all have started."""
    fused: dict[Any, set[Any]] = defaultdict(set)
    for name, others in before.items():
        fused[members.get(name, name)] |= {members.get(other, other) for other in others}
    return fused


def choose_order(
    ancestors: dict[Any, int], bit: dict[Instance, int], lanes: Iterable[list[Instance]]
) -> dict[Instance, int]:
    """Each instance's position in the global order. Higher keys have higher bits."""
    descendants = dict.fromkeys(bit, 0)
    for later in bit:
        for earlier in bit:
            if ancestors[later] & bit[earlier]:
                descendants[earlier] |= bit[later]
    blockers = dict.fromkeys(bit, 0)
    for lane in lanes:
        mates = sum(bit[instance] for instance in lane)
        for instance in lane:
            blockers[instance] |= mates & -(bit[instance] << 1) & ~descendants[instance]
    position: dict[Instance, int] = {}
    pending, left = sorted(bit, reverse=True), sum(bit.values())
    while pending:
        ready = [instance for instance in pending if not ancestors[instance] & left]
        chosen = next((instance for instance in ready if not blockers[instance] & left), ready[0])
        position[chosen] = len(position)
        pending.remove(chosen)
        left ^= bit[chosen]
    return position


def added_dependencies(before: Graph, after: Graph, case: Case) -> set[tuple[str, str]]:
    """The new (earlier, later) pairs, once sure that nothing else changed."""
    require(before.nodes.keys() == after.nodes.keys(), "nodes were added or removed")
    require_kept(before, after, before.nodes, ignore="wait_for")
    edges = set()
    for name in before.nodes:
        require(before.data(name) == after.data(name), f"{name}: data inputs changed")
        require(before.device(name) == after.device(name), f"{name}: device changed")
        require(before.controls(name) <= after.controls(name), f"{name}: control input lost")
        edges |= {(other, name) for other in after.controls(name) - before.controls(name)}
    require(awaited(before) <= awaited(after), "a wait_for entry was lost")
    waits = awaited(after) - awaited(before)
    for pair in sorted(edges | waits):
        as_attr = case.options.get("mode") == "attrs" and all(
            before.op(name) == "CollectiveReduce" for name in pair
        )
        form = "a wait_for entry" if as_attr else "a control edge"
        require(pair not in (edges if as_attr else waits), f"{' -> '.join(pair)} must be {form}")
    return edges | waits


def check_order_structure(before: Graph, after: Graph, case: Case) -> None:
    added = added_dependencies(before, after, case)
    members = find_collectives(before, case.options.get("ops", "all"))
    bit = {instance: 1 << i for i, instance in enumerate(sorted(set(members.values())))}
    node_bit = {name: bit[instance] for name, instance in members.items()}
    old, new = dependencies(before), dependencies(after)
    topological(contract(new, members))  # Catches cycles, and devices that disagree.
    frames, guards = before.frames(), find_guards(before, topological(old))
    lane_of = {name: (before.device(name), frames[name], guards[name]) for name in members}
    lanes = defaultdict(list)
    for name, lane in lane_of.items():
        lanes[lane].append(name)
    position = choose_order(
        ancestor_masks(contract(old, members), bit),
        bit,
        ([members[name] for name in names] for names in lanes.values()),
    )

    for earlier, later in sorted(added):
        link = f"added {earlier} -> {later}"
        require(earlier in members and later in members, f"{link} joins a non-collective")
        require(lane_of[earlier] == lane_of[later], f"{link} crosses devices, loops or branches")
        require(position[members[earlier]] < position[members[later]], f"{link} is backwards")
    had, has = ancestor_masks(old, node_bit), ancestor_masks(new, node_bit)
    needed = set()
    for names in lanes.values():
        names.sort(key=lambda name: position[members[name]])
        for earlier, later in zip(names, names[1:], strict=False):
            require(has[later] & node_bit[earlier], f"{later} is not ordered after {earlier}")
            if not had[later] & node_bit[earlier]:
                needed.add((earlier, later))
    spare = sorted(added - needed)
    if spare:
        raise Wrong(f"{len(spare)} redundant dependencies added, such as {' -> '.join(spare[0])}")


def check_collective_order(before: Graph, after: Graph, case: Case) -> None:
    if not case.values_only:
        check_order_structure(before, after, case)
    variants = {"OUTPUT": after.proto}
    if waits := awaited(after):  # CPU kernels ignore wait_for, so enforce it as well.
        enforced = Graph(copy_of(after.proto))
        for earlier, later in sorted(waits):
            enforced.nodes[later].input.append(f"^{earlier}")
        variants["OUTPUT with wait_for enforced"] = enforced.proto
    require_same_values(before, variants, case)
