"""Seeded random nested graphs in each format, and a naive account of their buffer classes.

Each generator writes its format's text or protobuf, and beside it the same graph in the neutral
terms of `Graph`. That side shares nothing with Regraft's op facts.
"""

import itertools
import random
from dataclasses import dataclass, field

from onnx import TensorProto, helper


@dataclass
class Subgraph:
    role: str
    graph: "Graph"
    parameters: dict  # Its parameter's position to the parent's input.
    results: dict  # Its result's position to the parent's output.
    carried: dict = field(default_factory=dict)  # Its result's position to its parameter's.


@dataclass
class Node:
    name: str
    inputs: list  # Each is (node's name, output), or None if it is omitted.
    output_count: int
    refs: list = field(default_factory=list)  # Each is (own output, (node's name, output)).
    subgraphs: list = field(default_factory=list)


@dataclass
class Graph:
    name: str
    nodes: list = field(default_factory=list)
    parameters: list = field(default_factory=list)  # Each is (node's name, output).


def expand(graph, path, outer, endpoints, pairs):
    """Adds one copy of the graph. `outer` gives the paths of the nodes around it."""
    paths = outer | {node.name: path for node in graph.nodes}

    def output(source):
        return f"{paths[source[0]]}{source[0]}.out{source[1]}"

    for node in graph.nodes:
        at = path + node.name
        endpoints += [f"{at}.out{i}" for i in range(node.output_count)]
        for i, source in enumerate(node.inputs):
            if source:
                endpoints.append(f"{at}.in{i}")
                pairs.append((f"{at}.in{i}", output(source)))
        pairs += [(f"{at}.out{i}", output(source)) for i, source in node.refs]
        for sub in node.subgraphs:
            inner = f"{at}/{sub.role}/" if len(node.subgraphs) > 1 else f"{at}/"
            expand(sub.graph, inner, paths, endpoints, pairs)
            parameters = [f"{inner}{name}.out{i}" for name, i in sub.graph.parameters]
            pairs += [(parameters[p], f"{at}.in{i}") for p, i in sub.parameters.items()]
            pairs += [(f"{inner}return.in{r}", f"{at}.out{o}") for r, o in sub.results.items()]
            pairs += [(f"{inner}return.in{r}", parameters[p]) for r, p in sub.carried.items()]


def naive_classes(graph):
    endpoints, pairs = [], []
    expand(graph, "", {}, endpoints, pairs)
    classes = {endpoint: frozenset([endpoint]) for endpoint in endpoints}
    for a, b in pairs:
        joined = classes[a] | classes[b]
        classes.update(dict.fromkeys(joined, joined))
    return sorted(map(sorted, set(classes.values())))


def shifted(count, first=0, second=0):
    return {first + j: second + j for j in range(count)}


class Generator:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.numbers = itertools.count()

    def fresh(self):
        return f"n{next(self.numbers)}"

    def pick(self, values, count):
        # Mostly recent values, or nearly everything would end in one class.
        return [
            self.chance.choice(values[-4:] if self.chance.random() < 0.7 else values)
            for _ in range(count)
        ]

    def kinds(self, depth, flat, nested):
        return self.chance.choices(flat + (nested if depth else []), k=self.chance.randint(2, 5))


class Onnx(Generator):
    def __init__(self, seed):
        super().__init__(seed)
        self.functions = []

    def model(self):
        graph, proto = self.graph(3, 2, [], 3)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("local", 1)]
        functions = [
            helper.make_function(
                "local",
                body.name,
                [v.name for v in body.input],
                [v.name for v in body.output],
                body.node,
                opsets,
            )
            for _, body in self.functions
        ]
        return graph, helper.make_model(proto, opset_imports=opsets, functions=functions)

    def graph(self, parameter_count, result_count, outer, depth):
        graph, protos = Graph(self.fresh()), []
        graph.parameters = [(self.fresh(), 0) for _ in range(parameter_count)]
        graph.nodes = [Node(name, [], 1) for name, _ in graph.parameters]
        values = outer + graph.parameters
        for kind in self.kinds(depth, ["Add", "Identity", "ref"], ["If", "Loop", "Scan", "call"]):
            node, op, attributes = self.node(kind, values, depth - 1)
            outputs = [(node.name, i) for i in range(node.output_count)]
            names = [[self.spell(v) for v in side] for side in (node.inputs, outputs)]
            protos.append(helper.make_node(op, *names, name=node.name, **attributes))
            graph.nodes.append(node)
            values = values + outputs
        results = self.pick(values, result_count)
        graph.nodes.append(Node("return", results, 0))
        ends = [
            [helper.make_tensor_value_info(self.spell(v), TensorProto.FLOAT, None) for v in side]
            for side in (graph.parameters, results)
        ]
        return graph, helper.make_graph(protos, graph.name, *ends)

    @staticmethod
    def spell(value):
        return "" if value is None else value[0] + (f"_{value[1]}" if value[1] else "")

    def node(self, kind, values, depth):
        name, n, extra = self.fresh(), self.chance.randint(1, 2), self.chance.randint(0, 1)
        if kind == "If":
            branches = {role: self.graph(0, n, values, depth) for role in ("then", "else")}
            subgraphs = [Subgraph(r, g, {}, shifted(n)) for r, (g, _) in branches.items()]
            attributes = {f"{role}_branch": proto for role, (_, proto) in branches.items()}
            return Node(name, self.pick(values, 1), n, subgraphs=subgraphs), kind, attributes
        if kind == "Loop":
            body, proto = self.graph(2 + n, 1 + n + extra, values, depth)
            inputs = [self.chance.choice([v, None]) for v in self.pick(values, 2)]
            bound = shifted(n, 2, 2) | ({1: 1} if inputs[1] else {})
            sub = Subgraph("", body, bound, shifted(n, 1, 0), shifted(1 + n, 0, 1))
            node = Node(name, inputs + self.pick(values, n), n + extra, subgraphs=[sub])
            return node, kind, {"body": proto}
        if kind == "Scan":
            body, proto = self.graph(n + 1, n + extra, values, depth)
            sub = Subgraph("", body, shifted(n), shifted(n), shifted(n))
            node = Node(name, self.pick(values, n + 1), n + extra, subgraphs=[sub])
            return node, kind, {"body": proto, "num_scan_inputs": 1}
        if kind == "call":
            if not self.functions or extra:
                self.functions.append(self.graph(2, 1, [], min(depth, 1)))
            body, _ = self.chance.choice(self.functions)
            sub = Subgraph("", body, shifted(2), shifted(1))
            node = Node(name, self.pick(values, 2), 1, subgraphs=[sub])
            return node, body.name, {"domain": "local"}
        if kind == "ref":
            source = self.chance.choice(values)
            node = Node(name, self.pick(values, 1), 2, refs=[(1, source)])
            refs = {"_ref_from_node": ["", source[0]], "_ref_from_index": [0, source[1]]}
            return node, "Split", refs
        return Node(name, self.pick(values, 2 if kind == "Add" else 1), 1), kind, {}


class TensorFlow(Generator):
    # Each op's inputs, the name of its first output, and its refs from outputs to inputs.
    FLAT = {
        "AddV2": (2, "z", []),
        "Identity": (1, "output", []),
        "AssignAdd": (2, "output_ref", [0]),
        "RefSelect": (3, "output", [1, 2]),
    }

    def __init__(self, seed):
        super().__init__(seed)
        self.functions = {}
        self.library = []

    def model(self):
        graph, texts, _ = self.graph(3, 3, top=True)
        lines = [f'node {{ name: "{name}" op: "Placeholder" }}' for name, _ in graph.parameters]
        lines += [f"node {{ {text} }}" for text in texts]
        return graph, "\n".join([*lines, "library {", *self.library, "}"])

    def function(self, parameter_count, result_count, depth):
        """Often one that is there already, so that it has several callers."""
        known = self.functions.setdefault((parameter_count, result_count), [])
        if known and self.chance.random() < 0.5:
            return self.chance.choice(known)
        graph, texts, spellings = self.graph(parameter_count, min(depth, 1), top=False)
        results = self.pick(list(spellings), result_count)
        graph.nodes.append(Node("return", results, 0))
        ports = [f'input_arg {{ name: "{name}" type: DT_FLOAT }}' for name, _ in graph.parameters]
        ports += [f'output_arg {{ name: "r{j}" type: DT_FLOAT }}' for j in range(result_count)]
        parts = [f'signature {{ name: "{graph.name}" {" ".join(ports)} }}']
        parts += [f"node_def {{ {text} }}" for text in texts]
        # The signature gives the results' order, and not these entries.
        parts += [f'ret {{ key: "r{j}" value: "{spellings[v]}" }}' for j, v in enumerate(results)][
            ::-1
        ]
        self.library.append("function {\n" + "\n".join(parts) + "\n}")
        known.append(graph)
        return graph

    def graph(self, parameter_count, depth, top):
        graph, texts = Graph(self.fresh()), []
        graph.parameters = [(self.fresh(), 0) for _ in range(parameter_count)]
        graph.nodes = [Node(name, [], 1) for name, _ in graph.parameters]
        spellings = {value: value[0] for value in graph.parameters}
        for kind in self.kinds(
            depth, list(self.FLAT), ["PartitionedCall", "If", "Case", "While", ""]
        ):
            node, op, port, attributes = self.node(kind, list(spellings), depth - 1)
            inputs = [spellings[value] for value in node.inputs]
            inputs += [f"^{graph.nodes[-1].name}"] * (self.chance.random() < 0.2)
            parts = [f'name: "{node.name}" op: "{op}"', *(f'input: "{i}"' for i in inputs)]
            parts += [f'attr {{ key: "{k}" value {{ {v} }} }}' for k, v in attributes.items()]
            texts.append(" ".join(parts))
            graph.nodes.append(node)
            for i in range(node.output_count):
                inner = f"{port}:{i}" if port else f"r{i}:0"
                spellings[node.name, i] = f"{node.name}:{i if top else inner}"
        return graph, texts, spellings

    def node(self, kind, values, depth):
        name, n, m = self.fresh(), self.chance.randint(1, 2), self.chance.randint(1, 2)
        if kind in self.FLAT:
            count, port, refs = self.FLAT[kind]
            inputs = self.pick(values, count)
            attributes = {"T": "type: DT_FLOAT"} | ({"N": "i: 2"} if kind == "RefSelect" else {})
            return Node(name, inputs, 1, [(0, inputs[i]) for i in refs]), kind, port, attributes

        def types(count):
            return f"list {{ {'type: DT_FLOAT ' * count}}}"

        def func(graph):
            return f'func {{ name: "{graph.name}" }}'

        if kind == "While":
            cond, body = self.function(n, 1, depth), self.function(n, n, depth)
            subgraphs = [
                Subgraph("cond", cond, shifted(n), {}),
                Subgraph("body", body, shifted(n), shifted(n), shifted(n)),
            ]
            attributes = {"T": types(n), "cond": func(cond), "body": func(body)}
            return (
                Node(name, self.pick(values, n), n, subgraphs=subgraphs),
                kind,
                "output",
                attributes,
            )
        roles = {"If": ["then", "else"], "Case": ["0", "1", "2"]}.get(kind, [""])
        first = int(len(roles) > 1)
        graphs = [self.function(n, m, depth) for _ in roles]
        subgraphs = [
            Subgraph(role, graph, shifted(n, 0, first), shifted(m))
            for role, graph in zip(roles, graphs, strict=True)
        ]
        node = Node(name, self.pick(values, first + n), m, subgraphs=subgraphs)
        if not kind:
            return node, graphs[0].name, None, {}
        callees = {
            "PartitionedCall": {"f": func(graphs[0])},
            "If": {"then_branch": func(graphs[0]), "else_branch": func(graphs[-1])},
            "Case": {"branches": f"list {{ {' '.join(map(func, graphs))} }}"},
        }
        return node, kind, "output", {"Tin": types(n), "Tout": types(m)} | callees[kind]


LEAF = "f32[4]"


def leaf_count(shape):
    return 1 if shape == LEAF else sum(map(leaf_count, shape))


def spell_shape(shape):
    return LEAF if shape == LEAF else f"({', '.join(map(spell_shape, shape))})"


def leaves(value):
    name, shape = value
    return [(name, i) for i in range(leaf_count(shape))]


class Hlo(Generator):
    """A value is (name, shape), and a shape is `LEAF` or a tuple of shapes."""

    SHAPES = [LEAF, (LEAF, LEAF), (LEAF, (LEAF, (), LEAF))]

    def __init__(self, seed):
        super().__init__(seed)
        self.computations = {}
        self.texts = []

    def model(self):
        graph = self.computation((LEAF, self.SHAPES[2]), self.SHAPES[1], 3)
        self.texts[-1] = "ENTRY " + self.texts[-1]
        return graph, "\n".join(["HloModule random", *self.texts])

    def computation(self, parameters, result, depth):
        known = self.computations.setdefault((parameters, result), [])
        if known and self.chance.random() < 0.5:
            return self.chance.choice(known)
        body = HloComputation(self, parameters)
        for kind in self.kinds(
            depth,
            ["copy", "opt-barrier", "element", "alias"],
            ["call", "fusion", "while", "conditional"],
        ):
            body.add_random(kind, depth - 1)
        self.texts.append(body.finish(result))
        known.append(body.graph)
        return body.graph


class HloComputation:
    def __init__(self, module, parameters):
        self.module, self.chance = module, module.chance
        self.graph, self.lines, self.values = Graph(module.fresh()), {}, []
        for number, shape in enumerate(parameters):
            self.graph.parameters += leaves(self.add(shape, "parameter", [], text=str(number)))

    def add(self, shape, op, operands, attributes="", text=None, **facts):
        name = self.module.fresh()
        inputs = [leaf for operand in operands for leaf in leaves(operand)]
        self.graph.nodes.append(Node(name, inputs, leaf_count(shape), **facts))
        text = text or ", ".join(operand for operand, _ in operands)
        self.lines[name] = f"{name} = {spell_shape(shape)} {op}({text}){attributes}"
        self.values.append((name, shape))
        return name, shape

    def value_of(self, shape):
        if found := [value for value in self.values if value[1] == shape]:
            return self.module.pick(found, 1)[0]
        if shape == LEAF:
            return self.add(LEAF, "constant", [], text="{0, 1, 2, 3}")
        parts = [self.value_of(part) for part in shape]
        refs = list(enumerate(leaf for part in parts for leaf in leaves(part)))
        return self.add(shape, "tuple", parts, refs=refs)

    def add_random(self, kind, depth):
        a, b, shape = self.chance.choices(Hlo.SHAPES, k=3)
        x, y = self.value_of(a), self.value_of(b)
        na, nb, outputs = leaf_count(a), leaf_count(b), shifted(leaf_count(shape))
        if kind in ("copy", "opt-barrier"):
            self.add(a, kind, [x], refs=list(enumerate(leaves(x))) if kind != "copy" else [])
        elif kind == "element" and a != LEAF:
            index = self.chance.randrange(len(a))
            chosen = leaves(x)[leaf_count(a[:index]) : leaf_count(a[: index + 1])]
            refs = list(enumerate(chosen))
            self.add(a[index], "get-tuple-element", [x], f", index={index}", refs=refs)
        elif kind == "alias":
            nested = self.value_of(Hlo.SHAPES[2])
            attributes = ', custom_call_target="f", output_to_operand_aliasing='
            attributes += "{{0}: (1, {1,2}), {1}: (0, {})}"
            refs = list(enumerate([leaves(nested)[2], *leaves(x)]))
            self.add((LEAF, a), "custom-call", [x, nested], attributes, refs=refs)
        elif kind in ("call", "fusion"):
            callee = self.module.computation((a, b), shape, depth)
            attribute = ", to_apply=" if kind == "call" else ", kind=kLoop, calls="
            subgraphs = [Subgraph("", callee, shifted(na + nb), outputs)]
            self.add(shape, kind, [x, y], attribute + callee.name, subgraphs=subgraphs)
        elif kind == "while":
            test, body = (self.module.computation((a,), end, depth) for end in (LEAF, a))
            same = shifted(na)
            subgraphs = [
                Subgraph("condition", test, same, {}),
                Subgraph("body", body, same, same, same),
            ]
            self.add(
                a, kind, [x], f", condition={test.name}, body={body.name}", subgraphs=subgraphs
            )
        elif kind == "conditional":
            yes, no = (self.module.computation((start,), shape, depth) for start in (a, b))
            attributes = self.chance.choice(
                [
                    f", false_computation={no.name}, true_computation={yes.name}",
                    f", branch_computations={{{yes.name}, {no.name}}}",
                ]
            )
            subgraphs = [
                Subgraph("0", yes, shifted(na, 0, 1), outputs),
                Subgraph("1", no, shifted(nb, 0, 1 + na), outputs),
            ]
            self.add(shape, kind, [self.value_of(LEAF), x, y], attributes, subgraphs=subgraphs)

    def finish(self, shape):
        root = self.value_of(shape)
        self.graph.nodes.append(Node("return", leaves(root), 0))
        self.lines[root[0]] = "ROOT " + self.lines[root[0]]
        return "\n  ".join([self.graph.name + " {", *self.lines.values()]) + "\n}"
