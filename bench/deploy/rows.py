"""The benchmarks of onnx/accelerate. They measure the rewritten models, not the rewriting."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from bench.harness import ROOT, SCRATCH, measure, python

Row = tuple[str, str, str, str]
# For each tool, the figures of its right results on one model.
Results = dict[str, list[dict[str, Any]]]

PEERS = ["onnxslim", "onnxsim", "onnxscript", "onnxruntime.transformers"]
UPGRADE = ["-r", "onnx/upgrade", "--set", "opset=23"]


def accelerate(source: Path, suffix: str, *before: str) -> None:
    regraft, result = ROOT / "build" / "regraft", source.with_suffix(suffix)
    measure(regraft, "apply", *before, "-r", "onnx/accelerate", source, "-o", result)


def best(model: Results, tools: list[str], figure: str) -> float:
    """A tool with no right result leaves the model as it was."""
    results = [result for tool in tools for result in model[tool]] or model["original"]
    choose = max if figure == "fused" else min
    return float(choose(result[figure] for result in results))


def figure_row(work: str, models: list[Results], figure: str, ours: str = "regraft") -> Row:
    combine: Callable[[list[float]], float] = geometric_mean if figure == "time" else math.fsum
    digits = 2 if figure == "time" else 0

    def total(*tools: str) -> str:
        return f"{combine([best(model, list(tools), figure) for model in models]):,.{digits}f}"

    beside = ", ".join(f"{peer}: {total(peer)}" for peer in PEERS)
    return work, total(ours), beside, f"the best of them for each model: {total(*PEERS)}"


def transformers() -> Iterator[Row]:
    folder = SCRATCH / "transformers"
    folder.mkdir(exist_ok=True)
    script = ["-m", "bench.deploy.small"]
    measure(python("deploy"), *script, "write", folder)
    for source in [path for path in folder.glob("*.onnx") if len(path.suffixes) == 1]:
        accelerate(source, ".fast.onnx")
        accelerate(source, ".fast23.onnx", *UPGRADE)
    measure(python("onnx"), *script, "check", folder)
    *small, wide = measure(python("deploy"), *script, "compare", folder).findings().values()
    yield figure_row(f"Of {len(small)} transformers, those fused and right", small, "fused")
    yield figure_row("Their nodes", small, "nodes")
    yield figure_row("Their running time, over the originals'", small, "time")
    yield figure_row("The same after `onnx/upgrade` to 23", small, "time", "regraft23")
    yield figure_row("A wide Llama's token after 1,024, likewise", [wide], "time")
    yield figure_row("The same after `onnx/upgrade` to 23", [wide], "time", "regraft23")


def published() -> Iterator[Row]:
    folder = SCRATCH / "published"
    measure(python("export"), "-m", "bench.deploy.export_published", folder)
    for source in folder.glob("*/*model.onnx"):
        accelerate(source, ".fast.onnx")
    script: list[str | Path] = ["-m", "bench.deploy.published", folder]
    measure(python("onnx"), *script, "0")
    for work, (old, new) in measure(python("export"), *script, "5").findings().items():
        yield work, f"{new * 1e3:.3g} ms", f"as exported: {old * 1e3:.3g} ms", f"{new / old:.2f}"
