"""Trials in XLA. Compiling takes far longer than running, so a batch is one module."""

import functools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import jax
import numpy as np
from jaxlib import _hlo, _jax, xla_client
from jaxlib.cpu import _lapack

from regraft._refute import runtime
from regraft._refute.difference import first_difference
from regraft._refute.runtime import Job, Refusal, Result
from regraft._refute.trials import Feed, Trial
from regraft._verify.hlo_module import Module
from regraft._verify.jax import Program, device_grid
from regraft._verify.program import Values

# The passes that would do to the first graph what a rule does, rightly or not.
_OPTIMISERS = "algsimp,constant_folding,cse,reshape-mover,simplify-fp-conversions,transpose-folding"
# With these it compiles ten times as fast. Users run without them, so a fault must show so too.
_HASTE = (
    ("xla_cpu_use_fusion_emitters", False),
    ("xla_cpu_parallel_codegen_split_count", 1),
    ("xla_llvm_disable_expensive_passes", True),
)
_DEVICES = re.compile(rb"replica_groups|source_target_pairs|replica_count|num_partitions")
# XLA's pipeline takes no fusion that it has not made itself, and may abort on one.
_FUSION = re.compile(r" fusion(\([^()]*\)), kind=k\w+, calls=")
_INSTRUCTION = re.compile(r"^ +(?:ROOT )?(%\S+) = (\w+\[[\d,]*\])", re.MULTILINE)


@functools.cache
def _client() -> Any:
    _lapack.initialize()
    return xla_client.make_cpu_client()


def start() -> None:
    Runtime().run_one(b"HloModule m ENTRY e { c = f32[] constant(1) ROOT n = negate(c) }", [{}])


def _computations(module: Any) -> str:
    """The text after the header, with a `%` before each name."""
    options = _hlo.HloPrintOptions()
    options.print_large_constants = True
    options.print_metadata = False
    return str(module.to_string(options).partition("\n")[2])


@dataclass(frozen=True)
class _Call:
    """A module as computations that another can call, and what it is fed."""

    text: str
    entry: str
    parameters: Sequence[Any]
    result: Any
    rounds: Sequence[Values]

    @staticmethod
    def of(graph: bytes, rounds: Sequence[Values], prefix: str) -> "_Call":
        module = _hlo.hlo_module_from_text(graph.decode())
        shape = _hlo.XlaComputation(module.as_serialized_hlo_module_proto()).program_shape()
        text = _FUSION.sub(r" call\1, to_apply=", _computations(module))
        text = text.replace("%", f"%{prefix}.")
        entry = re.findall(r"ENTRY (%\S+)", text)[0]
        text = text.replace("ENTRY ", "")
        return _Call(text, entry, shape.parameter_shapes(), shape.result_shape(), rounds)


class Runtime(runtime.Runtime):
    suffix = ".hlo"

    def load(self, graph: bytes) -> Any:
        return Program(graph)

    def prepared(self, trial: Trial) -> Trial:
        """Both graphs get the first one's devices, and each device gets its own feeds."""
        if not _DEVICES.search(trial.before):
            return trial
        try:
            before, after = (Module.parse(one.decode()) for one in (trial.before, trial.after))
        except (RuntimeError, ValueError):  # Running them says which one XLA cannot read.
            return trial
        grid = device_grid(before)
        if (count := math.prod(grid)) == 1:
            return trial
        feeds = tuple(
            Feed(f"parameter{i}", feed.dtype, (count, *feed.shape), feed.data and feed.data * count)
            for i, feed in enumerate(trial.feeds)
        )
        return replace(trial, before=_on(grid, before), after=_on(grid, after), feeds=feeds)

    def run(self, jobs: Sequence[Job]) -> Iterator[list[tuple[Result, Result]]]:
        batch = [(trial, rounds) for trial, rounds in jobs if not _grid_of(trial.before)]
        graphs = [(g, rounds) for trial, rounds in batch for g in (trial.before, trial.after)]
        results = iter(_run_graphs(graphs) if graphs else ())
        for job in jobs:
            if _grid_of(job[0].before):
                yield from super().run([job])
            else:
                yield list(zip(next(results), next(results), strict=True))

    def run_one(
        self, graph: bytes, rounds: Sequence[Values], outputs: Sequence[str] | None = None
    ) -> list[Result]:
        if _grid_of(graph):
            return super().run_one(graph, rounds, outputs)
        return _run_graphs([(graph, rounds)])[0]

    def inner_values(self, graph: bytes, feeds: Values) -> Result:
        text = _computations(_hlo.hlo_module_from_text(graph.decode()))
        callees, _, entry = text.partition("ENTRY ")
        names = ", ".join(name for name, _ in _INSTRUCTION.findall(entry))
        body = entry.partition("\n")[2].replace("ROOT ", "").rstrip().removesuffix("}")
        module = f"{callees}ENTRY inner {{\n{body}  ROOT all = tuple({names})\n}}"
        return self.run_one(f"HloModule inner{_grid_of(graph)}\n{module}".encode(), [feeds])[0]

    def is_to_blame(self, trial: Trial, feeds: Values, old: Values, new: Result) -> bool:
        if _grid_of(trial.before):
            return False  # These are not compiled in haste.
        [first], [second] = (
            _run_graphs([(graph, [feeds])], hasty=False)[0] for graph in (trial.before, trial.after)
        )
        if isinstance(first, Refusal):
            return True
        return not isinstance(second, Refusal) and first_difference(first, second) is None

    def stored_feeds(self, feeds: Values) -> Values:
        return {str(index): value for index, value in enumerate(feeds.values())}


def _on(grid: tuple[int, int], module: Module) -> bytes:
    header = f"HloModule trial, replica_count={grid[0]}, num_partitions={grid[1]}"
    return "\n".join([header, module.text.partition("\n")[2]]).encode()


def _grid_of(graph: bytes) -> str:
    """What `_on` has put in the header; nothing for a graph of one device."""
    found = re.match(rb"HloModule trial(, replica_count=\d+, num_partitions=\d+)\n", graph)
    return found[1].decode() if found else ""


def _run_graphs(
    graphs: Sequence[tuple[bytes, Sequence[Values]]], hasty: bool = True
) -> list[list[Result]]:
    """If XLA refuses a batch, its halves tell which graph it meant."""
    try:
        return _run_calls([_Call.of(*one, f"m{i}") for i, one in enumerate(graphs)], hasty)
    except Exception as error:  # Its errors share no narrower base.
        if len(graphs) == 1:
            return [[Refusal.of(error, at_loading=True)] * len(graphs[0][1])]
    middle = len(graphs) // 2
    return _run_graphs(graphs[:middle], hasty) + _run_graphs(graphs[middle:], hasty)


def _run_calls(calls: Sequence[_Call], hasty: bool) -> list[list[Result]]:
    # The two graphs of a trial are fed the same, and so share their parameters.
    fed = list({id(call.rounds): call for call in calls}.values())
    executable = _compile(_joined(calls, fed), hasty)
    device = _client().devices()[0]
    results: list[list[Result]] = [[] for _ in calls]
    for turn in range(max(len(call.rounds) for call in calls)):
        values = [v for call in fed for v in call.rounds[turn % len(call.rounds)].values()]
        with jax.enable_x64():
            arrays = iter(executable.execute(jax.device_put(values, device)))
        for call, own in zip(calls, results, strict=True):
            count = _leaf_count(call.result)
            own.append({f"result{i}": np.asarray(next(arrays)) for i in range(count)})
    return [own[: len(call.rounds)] for call, own in zip(calls, results, strict=True)]


def _joined(calls: Sequence[_Call], fed: Sequence[_Call]) -> str:
    lines: list[str] = []
    arguments: dict[int, list[str]] = {id(call.rounds): [] for call in fed}
    for call in fed:
        for shape in call.parameters:
            arguments[id(call.rounds)].append(f"p{len(lines)}")
            lines.append(f"p{len(lines)} = {shape} parameter({len(lines)})")
    for i, call in enumerate(calls):
        operands = ", ".join(arguments[id(call.rounds)])
        lines.append(f"r{i} = {call.result} call({operands}), to_apply={call.entry}")
    lines.append(f"ROOT all = tuple({', '.join(f'r{i}' for i in range(len(calls)))})")
    return "\n".join(["HloModule batch", *(c.text for c in calls), "ENTRY batch {", *lines, "}"])


def _compile(text: str, hasty: bool) -> Any:
    options = _jax.CompileOptions()
    options.env_option_overrides = [
        ("xla_allow_excess_precision", False),
        *(_HASTE if hasty else ()),
    ]
    debug = options.executable_build_options.debug_options
    debug.xla_backend_optimization_level = 0
    debug.xla_disable_hlo_passes = _OPTIMISERS
    proto = _hlo.hlo_module_from_text(text).as_serialized_hlo_module_proto()
    devices = _jax.DeviceList(tuple(_client().devices()[:1]))
    return _client().compile_and_load(_jax.mlir.hlo_to_stablehlo(proto), devices, options)


def _leaf_count(shape: Any) -> int:
    return sum(map(_leaf_count, shape.tuple_shapes())) if shape.is_tuple() else 1
