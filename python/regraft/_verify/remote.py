"""Graphs that are loaded and run in their runtime's worker."""

import importlib
import itertools
import resource
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from regraft._verify.program import Program, Signature, Unreadable, Values
from regraft._verify.runtimes import RUNTIME_BY_FORMAT, missing_runtime
from regraft._verify.worker import worker_for

LOAD_SECONDS = 600.0
_SPARE_BYTES = 2 << 30

_keys = itertools.count()
_programs: dict[int, Program] = {}  # In the worker.


class RemoteProgram:
    """Each problem is a `worker.Failed`. After an abort or a time-out the graph is loaded again."""

    def __init__(self, source: Path | bytes, format: str, seconds: float = LOAD_SECONDS) -> None:
        self._worker = worker_for(RUNTIME_BY_FORMAT[format])
        self._key = next(_keys)
        self._source = source, format
        self._load_seconds = seconds
        self.took = 0.0
        """The seconds that the last load or run took."""
        self.signature = self._load()

    def run(
        self, inputs: Values, outputs: Sequence[str], seconds: float, *, frugal: bool = False
    ) -> Values:
        """`frugal` bounds the memory too, for inputs that the graph might take for sizes."""
        arguments = self._key, inputs, outputs, frugal
        while True:
            start = time.monotonic()
            values: Values | None = self._worker.call(
                f"{__name__}:_run", *arguments, seconds=seconds
            )
            self.took = time.monotonic() - start
            if values is not None:
                return values
            self._load()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._worker.is_running:
            self._worker.call(f"{__name__}:_unload", self._key, seconds=LOAD_SECONDS)

    def _load(self) -> Signature:
        start = time.monotonic()
        signature: Signature = self._worker.call(
            f"{__name__}:_load", self._key, *self._source, seconds=self._load_seconds
        )
        self.took = time.monotonic() - start
        return signature


def _load(key: int, source: Path | bytes, format: str) -> Signature:
    module = "saved_model" if format == "savedmodel" else RUNTIME_BY_FORMAT[format]
    try:
        backend = importlib.import_module(f"{__package__}.{module}")
    except ImportError as error:
        raise Unreadable(missing_runtime(format, error)) from error
    program: Program = backend.Program(source, format)
    signature = program.signature
    _programs[key] = program
    return signature


def _run(key: int, inputs: Values, outputs: Sequence[str], frugal: bool) -> Values | None:
    if key not in _programs:
        return None
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if frugal and soft == resource.RLIM_INFINITY and sys.platform == "linux":
        pages = int(Path("/proc/self/statm").read_text().split()[5])
        limit = 2 * pages * resource.getpagesize() + _SPARE_BYTES
        resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))
    try:
        return _programs[key].run(inputs, outputs)
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


def _unload(key: int) -> None:
    _programs.pop(key, None)
