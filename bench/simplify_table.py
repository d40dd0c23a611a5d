#!/usr/bin/env python3
"""Prints Markdown tables of onnx/simplify beside its peers: nodes left, and CPU time.

    $(scripts/python-env bench)/bin/python bench/simplify_table.py [MODEL.onnx ...]

Without arguments it takes the exported models of the conformance tests. Each tool runs from file
to file with its default settings. Regraft is timed as a whole process; the peers are timed in this
one, after their imports. A result that is invalid or gives other values is marked as wrong.
"""

import argparse
import contextlib
import io
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import onnx
import onnxruntime  # noqa: F401 (imported ahead, so that no run is timed with it)
import onnxscript.optimizer
import onnxslim  # noqa: F401

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "python")]

import regraft  # noqa: E402

from bench.peers.simplifiers import run_onnxruntime, run_onnxslim  # noqa: E402
from tests.conformance.onnx import corpus  # noqa: E402

Tool = Callable[[Path, Path], None]


def run_regraft(source: Path, target: Path) -> None:
    command = [ROOT / "build" / "regraft", "apply", "-r", "onnx/simplify", source, "-o", target]
    subprocess.run([str(part) for part in command], check=True, capture_output=True)


def run_onnxscript(source: Path, target: Path) -> None:
    onnx.save(onnxscript.optimizer.optimize(onnx.load(source)), target)


TOOLS: dict[str, Tool] = {
    "onnxscript": run_onnxscript,
    "onnxruntime": run_onnxruntime,
    "onnxslim": run_onnxslim,
    "Regraft": run_regraft,
}


@dataclass
class Result:
    nodes: int | None = None
    seconds: float | None = None
    is_right: bool = False

    def describe_nodes(self) -> str:
        if self.nodes is None:
            return "fails"
        return str(self.nodes) if self.is_right else f"{self.nodes} (wrong)"

    def describe_time(self) -> str:
        return "fails" if self.seconds is None else f"{1000 * self.seconds:.1f}"


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def count_ops(path: Path) -> int:
    return corpus.count_ops(onnx.load(path, load_external_data=False))


def is_right(source: Path, target: Path) -> bool:
    try:
        onnx.checker.check_model(target)
        return bool(regraft.verify(source, target))
    except (onnx.checker.ValidationError, regraft.Error):
        return False


def measure(tool: Tool, source: Path, target: Path, runs: int, verify: bool) -> Result:
    times = []
    for _ in range(runs):
        target.unlink(missing_ok=True)
        start = cpu_seconds()
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                tool(source, target)
        except Exception:  # A peer may raise anything.
            return Result()
        times.append(cpu_seconds() - start)
    return Result(count_ops(target), min(times), not verify or is_right(source, target))


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    for row in (header, ["---"] + ["---:"] * (len(header) - 1), *rows):
        print(f"| {' | '.join(row)} |")
    print()


def best_of_peers(results: dict[str, Result], before: int) -> int:
    counts = [r.nodes for name, r in results.items() if name != "Regraft" and r.is_right]
    return min((count for count in counts if count is not None), default=before)


def report(before: dict[str, int], results: dict[str, dict[str, Result]]) -> None:
    best = {model: best_of_peers(row, before[model]) for model, row in results.items()}
    rows = []
    for model, row in results.items():
        *peers, ours = (result.describe_nodes() for result in row.values())
        rows.append([model, str(before[model]), *peers, str(best[model]), ours])
    left = sum(row["Regraft"].nodes or before[model] for model, row in results.items())
    rows.append(
        ["total", str(sum(before.values())), "", "", "", str(sum(best.values())), str(left)]
    )
    print_table(["Nodes", "Before", *list(TOOLS)[:-1], "Best peer", "Regraft"], rows)
    print_table(
        ["CPU time, ms", *TOOLS],
        ([model, *(r.describe_time() for r in row.values())] for model, row in results.items()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--runs", type=int, default=3, help="the fastest of these is reported")
    parser.add_argument("--no-verify", action="store_true", help="for models with random results")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        models: list[Path] = arguments.models
        if not models:
            for export in corpus.EXPORTS:
                models.append(Path(scratch) / export.name)
                onnx.save(corpus.load_export(export), models[-1])
        target = Path(scratch) / "result" / "model.onnx"
        target.parent.mkdir()
        results = {
            model.stem: {
                name: measure(tool, model, target, arguments.runs, not arguments.no_verify)
                for name, tool in TOOLS.items()
            }
            for model in models
        }
        report({model.stem: count_ops(model) for model in models}, results)


if __name__ == "__main__":
    main()
