"""Seeded graphs for the three rule sets."""

import random

import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.python.framework import function

v1 = tf.compat.v1
v1.disable_control_flow_v2()


def spell_device(rng: random.Random, index: int) -> str:
    spellings = [f"/cpu:{index}", f"/device:CPU:{index}", f"/job:localhost/task:0/cpu:{index}"]
    return rng.choice(spellings + [""] * (index == 0))


def shuffled(rng: random.Random, graph: tf.Graph) -> GraphDef:
    proto = graph.as_graph_def()
    nodes = list(graph.as_graph_def().node)
    rng.shuffle(nodes)
    del proto.node[:]
    proto.node.extend(nodes)
    return proto


class Program:
    """Scalar arithmetic in nested loops and branches, with control edges and a variable."""

    def __init__(self, rng: random.Random):
        self.rng = rng
        self.trips = v1.placeholder(tf.int32, [], name="n")

    def block(self, values, depth):
        values = list(values)
        for _ in range(self.rng.randint(1, 3)):
            values.append(self.step(values, depth))
        return values[-1] + self.rng.choice(values)

    def step(self, values, depth):
        rng = self.rng
        a, b = rng.choice(values), rng.choice(values)
        kind = rng.choice(["add", "after"] + ["loop", "loop", "cond"] * (depth > 0))
        if kind == "loop":
            return v1.while_loop(
                lambda i, _: i < self.trips,
                lambda i, x: (i + 1, self.block([*values, x], depth - 1)),
                (0, a),
                parallel_iterations=rng.choice([1, 10]),
            )[1]
        if kind == "cond":
            return v1.cond(
                a < b, lambda: self.block(values, depth - 1), lambda: self.block(values, depth - 1)
            )
        with tf.control_dependencies([tf.negative(b).op] if kind == "after" else []):
            return tf.tanh(a + 0.5 * b)


def placed_program(seed: int) -> GraphDef:
    """Every node is on a random device. The inputs are `n` and `x`, and the output is `y`."""
    rng = random.Random(seed)
    with tf.Graph().as_default() as graph:
        program = Program(rng)
        x = v1.placeholder(tf.float32, [], name="x")
        variable = tf.raw_ops.VariableV2(shape=[], dtype=tf.float32, name="state")
        assigned = tf.raw_ops.Assign(ref=variable, value=x * x, name="state/assign")
        updated = tf.raw_ops.AssignAdd(ref=assigned, value=x, name="state/update")
        with tf.control_dependencies([updated]):
            read = tf.raw_ops.AddV2(x=assigned, y=x)
        tf.identity(program.block([x, read], depth=rng.randint(1, 3)), name="y")
    proto = shuffled(rng, graph)
    devices, scattered = rng.randint(2, 4), rng.choice([0.05, 0.3, 1.0])
    for node in proto.node:
        moves = rng.random() < scattered and not node.name.startswith("state")
        node.device = spell_device(rng, rng.randrange(devices) if moves else 0)
    return proto


def collectives(seed: int, instances: int) -> GraphDef:
    """Groups over some or all devices, which depend on each other differently on each device."""
    rng = random.Random(seed)
    devices = range(rng.randint(2, 5))
    groups = [rng.sample(devices, rng.randint(2, len(devices))) for _ in range(rng.randint(1, 4))]
    keys = rng.sample(range(1, 10 * instances), instances)
    if rng.random() < 0.3:
        keys.sort()
    with tf.Graph().as_default() as graph:
        flag = v1.placeholder(tf.bool, [], name="flag")
        x = v1.placeholder(tf.float32, [2], name="x")
        values = {device: [x] for device in devices}
        for key in keys:
            group = rng.randrange(len(groups))
            kind = rng.choice(["v1", "v1", "v1", "v2", "branch"])
            earlier = {device: list(chain) for device, chain in values.items()}
            for device in groups[group]:
                with graph.device(f"/cpu:{device}"):
                    sources = earlier[rng.choice([device] * 4 + list(devices))]
                    value = rng.choice(sources[-4:] + [x]) + rng.choice(values[device])
                    values[device].append(
                        all_reduce(kind, value, flag, len(groups[group]), group + 1, key)
                    )
        tf.add_n([value for chain in values.values() for value in chain], name="y")
    return shuffled(rng, graph)


def all_reduce(kind, value, flag, size, group, key):
    common = {"group_size": size, "group_key": group, "instance_key": key}
    common |= {"merge_op": "Add", "final_op": "Div"}
    if kind == "branch":
        return v1.cond(flag, lambda: all_reduce("v1", value, flag, size, group, key), lambda: value)
    if kind == "v2":
        common["instance_key"] = tf.identity(key)
        return tf.raw_ops.CollectiveReduceV2(input=value, ordering_token=[], **common)
    return tf.raw_ops.CollectiveReduce(input=value, subdiv_offsets=[0], **common)


def clusters(seed: int) -> GraphDef:
    """Clusters that read, and wait for, each other, also inside a loop. The output is `y`."""
    rng = random.Random(seed)

    @function.Defun(tf.int32, tf.float32, tf.float32, func_name="cluster")
    def cluster(scale, a, b):
        return tf.tanh(a) * tf.cast(scale, tf.float32), a - b, scale + 1

    def block(values):
        calls = []
        for _ in range(rng.randint(1, 3)):
            with tf.control_dependencies(rng.sample(calls, rng.randint(0, len(calls)))):
                results = cluster(2, rng.choice(values), rng.choice(values))
            calls.append(results[0].op)
            values = values + [
                tf.reshape(r, []) for r in rng.sample(results[:2], rng.randint(0, 2))
            ]
        with tf.control_dependencies(rng.sample(calls, rng.randint(0, len(calls)))):
            return values[-1] + rng.choice(values)

    with tf.Graph().as_default() as graph:
        x = block([v1.placeholder(tf.float32, [], name="x")])
        loop = v1.while_loop(lambda i, _: i < 2, lambda i, v: (i + 1, block([x, v])), (0, x))
        tf.identity(loop[1], name="y")
    proto = shuffled(rng, graph)
    for node in proto.node:
        if node.op == "cluster":
            node.attr["_XlaCompiledKernel"].b = True
            node.attr["_XlaHasReferenceVars"].b = False
            node.attr["_XlaNumConstantArgs"].i = rng.randint(0, 1)
            node.attr["_XlaNumResourceArgs"].i = 0
    return proto
