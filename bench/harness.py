"""Makes graphs, runs programs and measures them."""

import json
import os
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
RULES = ROOT / "bench" / "rules"
SCRATCH = ROOT / "build" / "bench-data"

# By extension: the module that writes such graphs, and the environment that it needs.
WRITERS = {
    "onnx": ("onnx_models", "bench"),
    "mlir": ("mlir_modules", "bench"),
    "hlo": ("hlo_modules", "xla"),
    "txt": ("hlo_shapes", "xla"),
    "pb": ("graphdefs", "tf"),
}


@dataclass
class Run:
    seconds: float
    megabytes: float
    stdout: str
    stderr: str

    def findings(self) -> Any:
        return json.loads(self.stdout)


@dataclass
class Application:
    seconds: float
    megabytes: float
    phases: dict[str, float]
    rewrites: int
    nodes_before: int
    nodes_after: int
    output: Path


@cache
def environment(name: str) -> Path:
    return Path(subprocess.check_output([ROOT / "scripts" / "python-env", name], text=True).strip())


def python(name: str) -> Path:
    return environment(name) / "bin" / "python"


def measure(*command: str | Path, runs: int = 1) -> Run:
    """The run that took the least CPU time, in user and system mode together."""
    return min((measure_once(command) for _ in range(runs)), key=lambda run: run.seconds)


def measure_once(command: tuple[str | Path, ...]) -> Run:
    # A child of this process would report our resident size as its own, so GNU time comes between.
    memory, stdout, stderr = (SCRATCH / name for name in ("memory", "stdout", "stderr"))
    with stdout.open("w") as out, stderr.open("w") as err:
        timed = ["time", "--format=%M", f"--output={memory}", *command]
        process = subprocess.Popen(timed, stdout=out, stderr=err, cwd=ROOT)
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"{command} failed:\n{stderr.read_text()}")
    megabytes = int(memory.read_text()) * 1024 / 1e6
    return Run(usage.ru_utime + usage.ru_stime, megabytes, stdout.read_text(), stderr.read_text())


def graph(kind: str, size: int, extension: str) -> Path:
    """Written on first use, and kept."""
    path = SCRATCH / f"{kind}-{size}.{extension}"
    if not path.exists():
        module, name = WRITERS[extension]
        partial = path.with_suffix(".partial")
        measure(python(name), "-m", f"bench.graphs.{module}", kind, str(size), partial)
        partial.rename(path)
    return path


def apply(rules: str | Path | None, source: Path, runs: int = 5) -> Application:
    """Runs `regraft apply` from file to file. Each figure is the least of the runs."""
    output, report = SCRATCH / f"output{source.suffix}", SCRATCH / "report.json"
    options: list[str | Path] = ["-r", rules] if rules else []
    results, reports = [], []
    for _ in range(runs):
        # To replace a file, ext4 first writes the new one out.
        output.unlink(missing_ok=True)
        report.unlink(missing_ok=True)
        regraft = ROOT / "build" / "regraft"
        results.append(
            measure(regraft, "apply", *options, source, "-o", output, "--report", report)
        )
        reports.append(json.loads(report.read_text()))
    last = reports[-1]
    return Application(
        seconds=min(result.seconds for result in results),
        megabytes=min(result.megabytes for result in results),
        phases={phase: min(r["seconds"][phase] for r in reports) for phase in last["seconds"]},
        rewrites=sum(last["rules"].values()),
        nodes_before=last["nodes"]["before"],
        nodes_after=last["nodes"]["after"],
        output=output,
    )


def require_equal(what: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        raise RuntimeError(f"the two sides differ in {what}: {ours!s:.200} and {theirs!s:.200}")
