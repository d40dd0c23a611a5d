"""Whether a graph came through unchanged."""

from __future__ import annotations

from tests.conformance.tf.oracle.execution import Case, require_same_values
from tests.conformance.tf.oracle.graphs import (
    Graph,
    require,
    require_kept,
    wire,
)


def check_same(before: Graph, after: Graph, case: Case) -> None:
    if not case.values_only:
        require(list(before.nodes) == list(after.nodes), "node names or their order changed")
        require_kept(before, after, before.nodes)
        for name, node in before.nodes.items():
            require(wire(node) == wire(after.nodes[name]), f"node {name} changed")
        require(wire(before.proto) == wire(after.proto), "library, debug info or unknown fields")
        if type(before.stored) is type(after.stored):
            require(wire(before.stored) == wire(after.stored), "the wrapper's fields changed")
    require_same_values(before, {"OUTPUT": after.proto}, case)
