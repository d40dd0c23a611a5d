"""Whether XLA clusters were expanded as docs/tf-xla-fallback.md says."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.graph_pb2 import GraphDef

from tests.conformance.tf.oracle.execution import Case, require_same_values
from tests.conformance.tf.oracle.graphs import (
    CONTROL,
    Graph,
    Port,
    Wrong,
    copy_of,
    dependencies,
    require,
    require_kept,
    topological,
)

FLOATS = {t.as_datatype_enum for t in (tf.half, tf.bfloat16, tf.float32, tf.float64)}
COMPARED_ATTRS = {
    "_XlaCompile": ("must_compile", "function", "Tconstants", "Targs", "Nresources"),
    "_XlaRun": ("Tresults",),
    "StatefulPartitionedCall": ("f", "Tout"),
    "Print": ("first_n", "summarize"),
    "Const": ("dtype",),
}


class Term(NamedTuple):
    """An output of a generated node, free of names: equal subgraphs give equal Terms.

    Outputs of kept nodes are described by their Ports instead.
    """

    number: int  # Index into Terms.shapes.
    slot: int


class Terms:
    """Numbers generated nodes by op, device, attrs and inputs."""

    def __init__(self) -> None:
        self.shapes: dict[tuple[Any, ...], int] = {}

    def node(
        self,
        op: str,
        device: str,
        data: Iterable[Any] = (),
        controls: Iterable[Any] = (),
        attrs: Iterable[Any] = (),
    ) -> int:
        shape = (op, device, tuple(attrs), tuple(data), frozenset(controls))
        return self.shapes.setdefault(shape, len(self.shapes))

    def difference(self, want: Any, got: Any) -> str:
        """Says where two unequal terms first differ."""
        shapes = list(self.shapes)

        def short(term: Any) -> Port:
            return Port(shapes[term.number][0], term.slot) if isinstance(term, Term) else term

        if not (isinstance(want, Term) and isinstance(got, Term)) or want.slot != got.slot:
            return f"expected {short(want)}, found {short(got)}"
        (op, *ours), (other, *theirs) = shapes[want.number], shapes[got.number]
        if op != other:
            return f"expected {op}, found {other}"
        for label, left, right in zip(("device", "attrs"), ours, theirs, strict=False):
            if left != right:
                return f"{op} has {label} {right}, expected {left}"
        return f"{op} <- {self.input_difference(ours[2:], theirs[2:])}"

    def input_difference(self, want: Any, got: Any) -> str:
        (data, controls), (found_data, found_controls) = want, got
        if len(data) != len(found_data) or len(controls) != len(found_controls):
            return (
                f"expected {len(data)} data and {len(controls)} control inputs, "
                f"found {len(found_data)} and {len(found_controls)}"
            )
        pairs = [
            *zip(data, found_data, strict=True),
            *zip(controls - found_controls, found_controls - controls, strict=True),
        ]
        return next(self.difference(left, right) for left, right in pairs if left != right)


def is_lazy(graph: Graph, cluster: str, case: Case) -> bool:
    return bool(case.options.get("lazy", True)) and "/device:XLA_" not in graph.device(cluster)


def expand_cluster(
    graph: Graph, name: str, term_of: Callable[[Port], Any], terms: Terms, case: Case
) -> dict[int, Term]:
    """What each output slot of a cluster call (CONTROL included) must become."""
    device, option = graph.device(name), case.options.get
    lazy, results = is_lazy(graph, name, case), graph.output_types(name)

    def make(op: str, data: Any = (), controls: Any = (), attrs: Any = (), slot: int = 0) -> Term:
        return Term(terms.node(op, device, data, controls, attrs), slot)

    ports = graph.data(name)
    inputs, types = [term_of(p) for p in ports], tuple(graph.dtype(p) for p in ports)
    first = graph.attr(name, "_XlaNumConstantArgs").i
    last = len(ports) - graph.attr(name, "_XlaNumResourceArgs").i
    attrs = (not lazy, graph.op(name), types[:first], types[first:last], len(ports) - last)
    controls = [term_of(Port(other, CONTROL)) for other in graph.controls(name)]
    key = make("_XlaCompile", inputs, controls, attrs)
    if lazy:
        key = make("Switch", [key, key._replace(slot=1)], slot=1)
    arguments = [
        make("CheckNumerics", [term]) if option("check_input_numerics") and t in FLOATS else term
        for term, t in zip(inputs[first:], types[first:], strict=True)
    ]
    xla = make("_XlaRun", [*arguments, key], attrs=[tuple(results)], slot=CONTROL)

    outputs = {CONTROL: xla}
    for slot, dtype in enumerate(results):
        value = xla._replace(slot=slot)
        if option("print_outputs"):
            host = re.sub(r"/device:.*", "/device:CPU:0", device)
            value = Term(terms.node("Print", host, [value, value], attrs=(1000, -1)), 0)
        if option("check_output_numerics") and dtype in FLOATS:
            value = make("CheckNumerics", [value])
        outputs[slot] = value
    if lazy:
        gate = make("Identity", [key._replace(slot=0)], slot=CONTROL)
        call_attrs = (graph.op(name), tuple(results))
        call = make("StatefulPartitionedCall", inputs, [gate], call_attrs, CONTROL)
        for slot in range(len(results)):
            outputs[slot] = make("_XlaMerge", [call._replace(slot=slot), outputs[slot]])
        int32 = [tf.int32.as_datatype_enum]
        signals = [make("Const", controls=[branch], attrs=int32) for branch in (call, xla)]
        outputs[CONTROL] = make("Identity", [make("Merge", signals)], slot=CONTROL)
    return outputs


def plain(value: AttrValue) -> Any:
    kind = value.WhichOneof("value")
    if kind == "func":
        return value.func.name
    return tuple(value.list.type) if kind in ("list", None) else getattr(value, kind)


def forced(graph: Graph, use_xla: bool) -> GraphDef:
    """A copy in which every lazy cluster takes the chosen branch."""
    copy = Graph(copy_of(graph.proto))
    for name in graph.having(["_XlaCompile"]):
        copy.nodes[name].attr["must_compile"].b = True
        for switch in set(graph.users[name]):
            if graph.op(switch) == "Switch" and not use_xla:
                negation = copy.proto.node.add(name=f"{switch}/forced", op="LogicalNot")
                negation.device = graph.nodes[switch].device
                negation.input.append(f"{name}:1")
                copy.nodes[switch].input[1] = negation.name
    return copy.proto


def check_xla_structure(before: Graph, after: Graph, case: Case) -> None:
    clusters = {name for name in before.nodes if before.attr(name, "_XlaCompiledKernel").b}
    kept = {name for name in before.nodes if name not in clusters}
    require_kept(before, after, kept)
    terms = Terms()
    expansions: dict[str, dict[int, Term]] = {}
    numbers: dict[str, int] = {}

    def expected(port: Port) -> Any:
        return port if port.node in kept else expansions[port.node][port.slot]

    def actual(port: Port) -> Any:
        if port.node in kept:
            return port
        if after.op(port.node) == "IdentityN" and port.slot != CONTROL:  # Optional int32 gate.
            calls = after.users[port.node]
            gated = all(after.controls(port.node) == after.controls(call) for call in calls)
            local = all(after.device(port.node) == after.device(call) for call in calls)
            require(gated and local, f"{port.node} must share the fallback call's gate and device")
            return actual(after.data(port.node)[port.slot])
        return Term(numbers[port.node], port.slot)

    def inputs(graph: Graph, name: str, term_of: Callable[[Port], Any]) -> tuple[Any, Any]:
        controls = frozenset(term_of(Port(other, CONTROL)) for other in graph.controls(name))
        return [term_of(port) for port in graph.data(name)], controls

    for name in topological(dependencies(before)):
        if name in clusters:
            expansions[name] = expand_cluster(before, name, expected, terms, case)
    expected_count = len(terms.shapes)
    for name in topological(dependencies(after)):
        if name not in kept and after.op(name) != "IdentityN":
            op = after.op(name)
            attrs = [plain(after.attr(name, key)) for key in COMPARED_ATTRS.get(op, ())]
            numbers[name] = terms.node(op, after.device(name), *inputs(after, name, actual), attrs)
    for name in sorted(kept):
        require(before.device(name) == after.device(name), f"{name}: device changed")
        want, got = inputs(before, name, expected), inputs(after, name, actual)
        if want != got:
            raise Wrong(f"{name} <- {terms.input_difference(want, got)}")
    for name, number in numbers.items():
        require(number < expected_count, f"unexpected or miswired {after.op(name)} node {name}")
        ends_cluster = after.op(name) in ("_XlaRun", "StatefulPartitionedCall")
        require(after.users[name] or ends_cluster, f"nothing uses {name}")
    wanted = dict.fromkeys(("_XlaCompile", "_XlaRun"), len(clusters))
    wanted["StatefulPartitionedCall"] = sum(is_lazy(before, name, case) for name in clusters)
    for op, count in wanted.items():
        found = sum(after.op(name) == op for name in numbers)
        require(found == count, f"expected {count} new {op} nodes, found {found}")
    merges = Counter(n for name, n in numbers.items() if after.op(name) == "_XlaMerge")
    allowed = Counter(term.number for slots in expansions.values() for term in slots.values())
    require(not merges - allowed, "consumers of one output must share one _XlaMerge")
    for name in set(after.having(["_XlaCompile"])) - kept:
        present = "_XlaHasReferenceVars" in after.nodes[name].attr
        require(present, f"{name} lacks _XlaHasReferenceVars")


def check_xla_fallback(before: Graph, after: Graph, case: Case) -> None:
    if not case.values_only:
        check_xla_structure(before, after, case)
    variants = {"OUTPUT": after.proto}
    if case.options.get("lazy", True):
        variants["OUTPUT's XLA branch"] = forced(after, use_xla=True)
        variants["OUTPUT's fallback branch"] = forced(after, use_xla=False)
    require_same_values(before, variants, case)
