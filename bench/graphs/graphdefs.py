"""Binary GraphDefs.

collectives  SIZE all-reduce instances on two devices
placed       SIZE nodes over four devices
clusters     SIZE calls of an XLA cluster
one_group    SIZE layers of one compilable group, each with an input and an output of its own
groups       SIZE small compilable groups between stateful ops
"""

import random
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from google.protobuf import text_format
from tensorflow.core.framework import graph_pb2

FLOAT = "type: DT_FLOAT"
CLUSTER = """library { function {
  signature { name: "cluster" input_arg { name: "x" type: DT_FLOAT }
              output_arg { name: "y" type: DT_FLOAT } }
  node_def { name: "t" op: "Tanh" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
  ret { key: "y" value: "t:y:0" } } }"""


def node(device: int, name: str, op: str, *inputs: str, **attributes: str) -> str:
    fields = [f'name: "{name}" op: "{op}"', *(f'input: "{value}"' for value in inputs)]
    fields.append(f'device: "/job:localhost/replica:0/task:0/device:CPU:{device}"')
    fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attributes.items()]
    return f"node {{ {' '.join(fields)} }}"


def collectives(instances: int, width: int = 10) -> Iterator[str]:
    fixed = {"T": FLOAT, "group_size": "i: 2", "group_key": "i: 1"}
    fixed |= {"subdiv_offsets": "list { i: 0 }", "merge_op": 's: "Add"', "final_op": 's: "Id"'}
    for device in range(2):
        pick = random.Random(0).choice
        previous = [f"x_d{device}"]
        yield node(device, previous[0], "Placeholder", dtype=FLOAT)
        for first in range(0, instances, width):
            layer = []
            for k in range(first, first + width):
                names = [
                    f"{stem}_d{device}" for stem in (f"a{k}", *(f"t{k}_{i}" for i in range(3)))
                ]
                yield node(device, names[0], "AddV2", pick(previous), pick(previous), T=FLOAT)
                for operand, name in zip(names, names[1:], strict=False):
                    yield node(device, name, "Tanh", operand, T=FLOAT)
                layer.append(f"c{k}_d{device}")
                attributes = fixed | {"instance_key": f"i: {instances - k}"}
                yield node(device, layer[-1], "CollectiveReduce", names[-1], **attributes)
            previous = layer


def placed(nodes: int) -> Iterator[str]:
    choose = random.Random(0).randrange
    yield node(0, "n0", "Placeholder", dtype=FLOAT)
    for i in range(1, nodes):
        yield node(
            choose(4), f"n{i}", "AddV2", f"n{i - 1}", f"n{choose(max(0, i - 8), i)}", T=FLOAT
        )


def clusters(calls: int) -> Iterator[str]:
    marks = {"_XlaCompiledKernel": "b: true", "_XlaHasReferenceVars": "b: false"}
    marks |= {"_XlaNumConstantArgs": "i: 0", "_XlaNumResourceArgs": "i: 0"}
    yield CLUSTER
    yield node(0, "n0", "Placeholder", dtype=FLOAT)
    for i in range(calls):
        yield node(0, f"c{i}", "cluster", f"n{i}", **marks)
        yield node(0, f"n{i + 1}", "Neg", f"c{i}", T=FLOAT)


def one_group(layers: int) -> Iterator[str]:
    for name in ("x0", "in0"):
        yield node(0, name, "Placeholder", dtype=FLOAT)
    for i in range(1, layers + 1):
        yield node(0, f"in{i}", "CheckNumerics", f"in{i - 1}", T=FLOAT, message='s: ""')
        yield node(0, f"x{i}", "AddV2", f"x{i - 1}", f"in{i}", T=FLOAT)
        yield node(0, f"out{i}", "CheckNumerics", f"x{i}", T=FLOAT, message='s: ""')


def groups(layers: int) -> Iterator[str]:
    yield node(0, "x0", "Placeholder", dtype=FLOAT)
    yield node(0, "half", "Const", dtype=FLOAT, value="tensor { dtype: DT_FLOAT float_val: 0.5 }")
    for i in range(1, layers + 1):
        yield node(0, f"scaled{i}", "Mul", f"x{i - 1}", "half", T=FLOAT)
        yield node(0, f"tanh{i}", "Tanh", f"scaled{i}", T=FLOAT)
        yield node(0, f"x{i}", "CheckNumerics", f"tanh{i}", T=FLOAT, message='s: ""')


KINDS: dict[str, Callable[[int], Iterator[str]]] = {
    "collectives": collectives,
    "placed": placed,
    "clusters": clusters,
    "one_group": one_group,
    "groups": groups,
}

if __name__ == "__main__":
    lines = KINDS[sys.argv[1]](int(sys.argv[2]))
    graph = text_format.ParseLines(["versions { producer: 2129 }", *lines], graph_pb2.GraphDef())
    Path(sys.argv[3]).write_bytes(graph.SerializeToString())
