"""Prints the order in which each device must run its collectives: GRAPH [MORE_EDGES.json].

Two passes may give one order by different edges, so the orders are what is compared. It fails
unless every device's order is total.
"""

import json
import sys
from graphlib import TopologicalSorter
from pathlib import Path

from tensorflow.core.framework import graph_pb2

if __name__ == "__main__":
    nodes = {n.name: n for n in graph_pb2.GraphDef.FromString(Path(sys.argv[1]).read_bytes()).node}
    inputs = {name: [value.lstrip("^") for value in node.input] for name, node in nodes.items()}
    for path in sys.argv[2:]:
        for source, target in json.loads(Path(path).read_text()):
            inputs[target].append(source)

    # A device's order is total if each of its collectives has one more before it than the last.
    preceding: dict[str, int] = {}
    sequences: dict[str, list[str]] = {}
    for name in TopologicalSorter(inputs).static_order():
        preceding[name] = max((preceding[source] for source in inputs[name]), default=0)
        if nodes[name].op == "CollectiveReduce":
            sequence = sequences.setdefault(nodes[name].device, [])
            if preceding[name] != len(sequence):
                sys.exit(f"{name} is not ordered")
            sequence.append(name)
            preceding[name] += 1
    print(json.dumps(sequences))
