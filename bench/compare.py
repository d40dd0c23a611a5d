"""Runs Regraft and its peers on the same work, and prints a Markdown table of the ratios."""

import argparse
import itertools
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.deploy.rows import published, transformers
from bench.graphs.blocks import NODES_LEFT_PER_BLOCK, NODES_PER_BLOCK, REWRITES_PER_BLOCK
from bench.harness import (
    ROOT,
    RULES,
    SCRATCH,
    apply,
    environment,
    graph,
    measure,
    python,
    require_equal,
)

Row = tuple[str, str, str, str]
FOUR = RULES / "four.graft"


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def speedup(work: str, ours: float, peer: str, theirs: float) -> Row:
    return work, duration(ours), f"{peer}: {duration(theirs)}", f"{theirs / ours:.1f}x faster"


def mlir() -> Iterator[Row]:
    nodes = 1_000_000
    ours = apply(FOUR, graph("chain", nodes, "onnx"))
    output = SCRATCH / "output.mlir"
    flags = ["--mlir-disable-threading", "--allow-unregistered-dialect", "--verify-each=false"]
    flags += ["--test-pdl-bytecode-pass", "--mlir-timing"]
    theirs = measure("mlir-opt-19", *flags, graph("chain", nodes, "mlir"), "-o", output, runs=2)
    require_equal("nodes left", ours.nodes_after, output.read_text().count('= "g.'))
    require_equal("nodes left", ours.nodes_after, nodes // NODES_PER_BLOCK * NODES_LEFT_PER_BLOCK)
    rewriting = float(re.findall(r"([\d.]+) \(.*PDLByteCodePass", theirs.stderr)[0])
    yield speedup("four.graft on 1M nodes, rewriting", ours.phases["rewrite"], "MLIR", rewriting)
    yield speedup("The same, whole process", ours.seconds, "MLIR", theirs.seconds)
    share = f"{ours.megabytes / theirs.megabytes:.2f} of it"
    yield "The same, memory", f"{ours.megabytes:.0f} MB", f"MLIR: {theirs.megabytes:.0f} MB", share


def mixed() -> Iterator[Row]:
    nodes = 1_000_000
    ours = apply(RULES / "mixed.graft", graph("mixed", nodes, "onnx"))
    four = apply(FOUR, graph("chain", nodes, "onnx"))
    require_equal("rewrites", ours.rewrites, nodes // 10 * 4)
    mixed_time, four_time = ours.phases["rewrite"], four.phases["rewrite"]
    ratio = (mixed_time / ours.rewrites) / (four_time / four.rewrites)
    work, beside = "mixed.graft on 1M nodes, rewriting", f"four.graft: {duration(four_time)}"
    yield work, duration(mixed_time), beside, f"{ratio:.1f}x the time for each rewrite"


def onnxscript() -> Iterator[Row]:
    source = graph("chain", 100_000, "onnx")
    ours = apply(FOUR, source)
    theirs = measure(python("bench"), "-m", "bench.peers.onnxscript_four", source, ours.output)
    require_equal("rewrites", ours.rewrites, theirs.findings()["rewrites"])
    yield speedup("four.graft on 100k nodes", ours.seconds, "onnxscript", theirs.seconds)


def simplify_rows(work: str, sources: list[Path]) -> Iterator[Row]:
    ours = [apply("onnx/simplify", source) for source in sources]
    whole, inside = {}, {}
    for peer in ("onnxslim", "onnxruntime"):
        command: list[str | Path] = [python("bench"), "-m", "bench.peers.simplifiers", peer]
        runs, left, output = [], 0, SCRATCH / "peer.onnx"
        for source in sources:
            runs.append(measure(*command, source, output, runs=2))
            left += apply(None, output, runs=1).nodes_after
        if sum(result.nodes_after for result in ours) > left:
            raise RuntimeError(f"{peer} leaves fewer nodes, so it does more work: {left}")
        whole[peer] = sum(run.seconds for run in runs)
        inside[peer] = sum(run.findings()["seconds"] for run in runs)
    yield speedup(work, sum(r.seconds for r in ours), *min(whole.items(), key=lambda p: p[1]))
    working = sum(sum(result.phases.values()) for result in ours)
    yield speedup("The same, without start-up", working, *min(inside.items(), key=lambda p: p[1]))


def simplify() -> Iterator[Row]:
    yield from simplify_rows("`onnx/simplify` on 10k nodes", [graph("chain", 10_000, "onnx")])
    folder = SCRATCH / "exports"
    measure(python("bench"), "-m", "bench.graphs.exports", folder)
    # onnxslim crashes on this one.
    exports = sorted(path for path in folder.glob("*.onnx") if path.stem != "resnet_op18_dynamo")
    yield from simplify_rows(f"`onnx/simplify` on {len(exports)} exported models", exports)


def weights() -> Iterator[Row]:
    source = graph("weights", 500, "onnx")
    ours = apply(FOUR, source)
    require_equal("rewrites", ours.rewrites, 1)
    copies = []
    for _ in range(5):
        ours.output.unlink()
        copies.append(measure("cp", source, ours.output).seconds)
    ratio = f"{ours.seconds / min(copies):.2f}x its time"
    found = f"{duration(ours.seconds)}, {ours.megabytes:.0f} MB"
    yield "One edit in a 500 MB model", found, f"`cp`: {duration(min(copies))}", ratio


def folding() -> Iterator[Row]:
    ours = apply("onnx/simplify", graph("folding", 1024, "onnx"), runs=2)
    require_equal("nodes left", ours.nodes_after, ours.nodes_before // 2)
    largest = 64 * 2**20 / 1e6
    found = f"{duration(ours.seconds)}, {ours.megabytes:.0f} MB"
    ratio = f"{ours.megabytes / largest:.1f}x its size"
    yield "Folding 1 GiB of weights", found, f"the largest tensor: {largest:.0f} MB", ratio


def hlo() -> Iterator[Row]:
    source = graph("attention", 800, "hlo")
    ours = apply(None, source)
    theirs = measure(python("xla"), "-m", "bench.peers.xla_text", source).findings()
    require_equal("instructions", ours.nodes_after, theirs["nodes"])
    work = f"Reading and writing {source.stat().st_size / 1e6:.0f} MB of HLO"
    yield speedup(work, ours.seconds, "XLA", theirs["seconds"])


def tensorflow_peer() -> Path:
    program = SCRATCH / "order_collectives"
    if not program.exists():
        [package] = environment("tf").glob("lib/*/site-packages/tensorflow")
        source = ROOT / "bench" / "peers" / "order_collectives.cpp"
        libraries = [package / f"libtensorflow_{name}.so.2" for name in ("framework", "cc")]
        options = ["-std=c++17", "-w", f"-I{package}/include", f"-Wl,-rpath,{package}"]
        measure("g++", *options, source, "-Wl,--no-as-needed", *libraries, "-o", program)
    return program


def collectives() -> Iterator[Row]:
    source = graph("collectives", 4000, "pb")
    ours = apply("tf/order-collectives", source)
    theirs = measure(tensorflow_peer(), source).findings()
    lister: list[str | Path] = [python("tf"), "-m", "bench.peers.collective_sequence"]
    (SCRATCH / "edges.json").write_text(json.dumps(theirs["edges"]))
    order = measure(*lister, source, SCRATCH / "edges.json").findings()
    require_equal("the order", measure(*lister, ours.output).findings(), order)
    yield speedup("Ordering 4,000 collectives", ours.seconds, "TensorFlow", theirs["seconds"])


def idle_rules(count: int) -> str:
    """Rules on the ops of the chain that miss it by an operand's op, a constant or an attribute."""
    ops = ["Tanh", "Sigmoid", "Neg", "Abs", "Sin", "Erf"]
    absent = ["Cos", "Exp", "Log", "Relu", "Sqrt", "Floor", "Ceil", "Sign", "Tan", "Round"]
    nests = itertools.product(absent, ops, ops)
    patterns = [f"{outer}({inner}({last}(x)))" for last, inner, outer in nests]
    for number in range(2, count):
        patterns += [f"{op}(x, {number}.25)" for op in ("Add", "Mul", "Div")]
        patterns.append(f"Softmax(x, axis={number})")
    return "".join(
        f"rule idle_{i} {{ match {p} rewrite x }}\n" for i, p in enumerate(patterns[:count])
    )


def rules() -> Iterator[Row]:
    source, crowded = graph("chain", 1_000_000, "onnx"), SCRATCH / "crowded.graft"
    crowded.write_text(FOUR.read_text() + idle_rules(1000))
    few, many = apply(FOUR, source), apply(crowded, source)
    require_equal("rewrites", many.rewrites, 1_000_000 // NODES_PER_BLOCK * REWRITES_PER_BLOCK)
    before, after = few.phases["rewrite"], many.phases["rewrite"]
    work = "1,000 more rules that do not match, rewriting"
    yield (
        work,
        duration(after),
        f"without them: {duration(before)}",
        f"{after / before:.2f}x the time",
    )


def startup() -> Iterator[Row]:
    # In turns, since a machine's speed drifts by more than these two differ.
    source, program = graph("chain", 20, "onnx"), ROOT / "build" / "regraft"
    turns = [
        (apply("onnx/simplify", source, runs=1).seconds, measure(program, "--version").seconds)
        for _ in range(100)
    ]
    ours, bare = map(min, zip(*turns, strict=True))
    theirs = measure(python("bench"), "-c", "import onnx", runs=5)
    yield speedup("`onnx/simplify` on 20 nodes", ours, "`import onnx`", theirs.seconds)
    beside = f"`regraft --version`: {duration(bare)}"
    yield "The same", duration(ours), beside, f"{ours / bare:.2f}x its time"


def scaling() -> Iterator[Row]:
    cases: list[tuple[str | Path, str, int, str]] = [
        ("onnx/simplify", "chain", 100_000, "onnx"),
        ("hlo/all-to-all", "attention", 80, "hlo"),
        ("tf/order-collectives", "collectives", 4000, "pb"),
        ("tf/partition", "placed", 10_000, "pb"),
        ("tf/xla-fallback", "clusters", 3000, "pb"),
        (RULES / "siblings.graft", "siblings", 20_000, "onnx"),
        ("hlo/hoist-invariants", "loops", 1000, "txt"),
        ("hlo/hoist-invariants", "invariants", 5000, "txt"),
        ("hlo/fuse-elementwise", "one_group", 5000, "txt"),
        ("hlo/fuse-elementwise", "groups", 5000, "txt"),
        ("hlo/fuse-elementwise", "skips", 2500, "txt"),
        ("hlo/expand-gather", "gathers", 2000, "txt"),
        ("onnx/unroll-loops", "loops", 2000, "onnx"),
        ("tf/cluster", "one_group", 5000, "pb"),
        ("tf/cluster", "groups", 5000, "pb"),
    ]
    one_application = {"invariants", "one_group"}
    for rule_set, kind, size, extension in cases:
        small, large = (apply(rule_set, graph(kind, n, extension), 3) for n in (size, 10 * size))
        growth = 1 if kind in one_application else 10
        require_equal("rewrites per node", round(large.rewrites / small.rewrites), growth)
        name = rule_set.name if isinstance(rule_set, Path) else f"`{rule_set}`"
        yield (
            f"{name} on {large.nodes_before:,} nodes of `{kind}`",
            f"{duration(large.seconds)}, {large.megabytes:.0f} MB",
            f"a tenth of them: {duration(small.seconds)}, {small.megabytes:.0f} MB",
            f"{large.seconds / small.seconds:.1f}x the time, "
            f"{large.megabytes / small.megabytes:.1f}x the memory",
        )


BENCHMARKS: dict[str, Callable[[], Iterator[Row]]] = {
    benchmark.__name__: benchmark
    for benchmark in (
        mlir,
        mixed,
        onnxscript,
        simplify,
        weights,
        folding,
        hlo,
        collectives,
        rules,
        startup,
        scaling,
        transformers,
        published,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="BENCHMARK", help=", ".join(BENCHMARKS))
    # That one downloads PyTorch and four models, so it runs only by name.
    names = parser.parse_args().names or [name for name in BENCHMARKS if name != "published"]
    if unknown := [name for name in names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark named {unknown[0]}")
    SCRATCH.mkdir(parents=True, exist_ok=True)
    print("| Work | Regraft | Beside | Ratio |\n| --- | --- | --- | --- |")
    for name in names:
        for row in BENCHMARKS[name]():
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
