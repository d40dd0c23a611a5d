"""Trials, and the process that makes them."""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from regraft._errors import Error


@dataclass(frozen=True)
class Subject:
    index: int
    name: str
    place: str
    dialect: str


@dataclass(frozen=True)
class Feed:
    name: str
    dtype: str
    shape: tuple[int, ...]
    data: bytes | None
    """Its elements, unless any will do."""


@dataclass(frozen=True)
class Trial:
    number: int
    before: bytes
    after: bytes
    feeds: tuple[Feed, ...]
    orders_values: bool = False
    """The first graph has an op whose result for a NaN is each runtime's own affair."""
    assumed_finite: tuple[str, ...] = ()
    """The values of the first graph that the rule takes to be finite."""


@dataclass(frozen=True)
class Verdict:
    """What the runtime made of a trial."""

    refusal: str = ""
    """Why the first graph gave no evidence, if it gave none."""
    fault: str = ""
    """The inputs and both results, if they differ."""
    files: dict[str, bytes] | None = None


class Generator:
    """`regraft serve-trials`, which answers each line of JSON with another."""

    def __init__(self, arguments: Sequence[str]) -> None:
        program = os.environ.get("REGRAFT_PROGRAM") or Path(__file__).parents[1] / "bin/regraft"
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._process = subprocess.Popen(
                [program, "serve-trials", *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                env=os.environ | {"REGRAFT_PYTHON": sys.executable},
            )
        except OSError as error:
            self._errors.close()
            raise Error(
                f"cannot run {program}: {error.strerror}; REGRAFT_PROGRAM can name the program"
            ) from error
        self.subjects: list[Subject] = []

    def __enter__(self) -> Self:
        try:
            rules = self._receive()["rules"]
        except BaseException:
            self.__exit__()
            raise
        seen: Counter[str] = Counter()
        for index, rule in enumerate(rules):
            name = rule["name"]
            seen[name] += 1
            name += f"-{seen[name]}" if seen[name] > 1 else ""
            self.subjects.append(Subject(index, name, rule["place"], rule["dialect"]))
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        with suppress(BrokenPipeError):
            self._process.__exit__(None, None, None)
        self._errors.close()

    def ask(self, verb: str, **arguments: Any) -> Any:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # Its last words say why.
            self._process.stdin.write(json.dumps({"verb": verb, **arguments}).encode() + b"\n")
            self._process.stdin.flush()
        return self._receive()

    def trials(self, verb: str, **arguments: Any) -> list[Trial]:
        return [
            Trial(
                one["number"],
                bytes.fromhex(one["before"]),
                bytes.fromhex(one["after"]),
                tuple(map(_feed, one["feeds"])),
                one["orders_values"],
                tuple(one["assumed_finite"]),
            )
            for one in self.ask(verb, **arguments)["trials"]
        ]

    def _receive(self) -> Any:
        assert self._process.stdout
        if line := self._process.stdout.readline():
            return json.loads(line)
        status = self._process.wait()
        self._errors.seek(0)
        message = self._errors.read().decode(errors="replace").strip().removeprefix("regraft: ")
        raise Error(message or f"the program that makes the graphs ended with status {status}")


def _feed(entry: Any) -> Feed:
    data = None if entry["data"] is None else bytes.fromhex(entry["data"])
    return Feed(entry["name"], entry["dtype"], tuple(entry["shape"]), data)
