"""Includes run only as docs/architecture.md allows."""

import re
from collections import Counter

import pytest

from tests.support import ROOT

PUBLIC = "the engine's public headers"

MAY_INCLUDE = {
    "engine": {"engine", PUBLIC},
    "dsl": {"dsl", "engine", PUBLIC},
    "ops": {"ops", "engine", PUBLIC},
    "builtin": {"builtin", "ops", PUBLIC},
    "formats": {"formats", "ops", "engine", PUBLIC},
    "api": {"api", "formats", "builtin", "dsl", "engine", PUBLIC},
    "tools": {"tools", "api", "formats", "ops", "dsl", "engine", PUBLIC},
    "cli": {"cli", "tools", "api"},
    "python": {"python", "cli", "api", PUBLIC},
}

# Each may include those before it.
ENGINE = [
    "support",
    "data",
    "graph",
    "analysis",
    "program",
    "eval",
    "apply",
    "match",
    "commit",
    "run",
]

MOST_FILES_IN_A_FOLDER = 25


def sources(folder):
    return [path for path in sorted((ROOT / folder).rglob("*")) if path.suffix in (".h", ".cpp")]


def included(folder):
    for path in sources(folder):
        for header in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
            yield str(path.relative_to(ROOT)), header


def layer_of(header):
    if header.startswith("regraft/"):
        return "api" if (ROOT / "api/include" / header).exists() else PUBLIC
    return header.split("/")[0]


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_a_layer_includes_only_those_below_it(folder):
    allowed = MAY_INCLUDE[folder]
    assert [(p, h) for p, h in included(folder) if layer_of(h) not in allowed] == []


@pytest.mark.parametrize("folder", ENGINE)
def test_a_part_of_the_engine_includes_only_those_before_it(folder):
    allowed = ENGINE[: ENGINE.index(folder) + 1]
    private = [(p, h) for p, h in included(f"engine/{folder}") if h.startswith("engine/")]
    assert [(p, h) for p, h in private if h.split("/")[1] not in allowed] == []


def test_the_engine_has_nothing_but_its_parts():
    assert {path.name for path in (ROOT / "engine").iterdir()} == {
        *ENGINE,
        "include",
        "CMakeLists.txt",
    }


def test_builtins_reach_no_private_header_through_ops():
    def folder_of(path):
        return path.rpartition("/")[0]

    pending = {folder_of(h) for _, h in included("builtin") if h.startswith("ops/")}
    seen = set()
    assert pending
    while pending:
        seen.add(folder := pending.pop())
        own = [(p, h) for p, h in included(folder) if folder_of(p) == folder]
        assert [(p, h) for p, h in own if layer_of(h) not in ("ops", PUBLIC)] == []
        pending |= {folder_of(h) for _, h in own if h.startswith("ops/")} - seen


@pytest.mark.parametrize("folder", ["engine/include", "api/include"])
def test_public_headers_include_only_public_headers(folder):
    assert [(p, h) for p, h in included(folder) if not h.startswith("regraft/")] == []


@pytest.mark.parametrize("name", ["hlo", "onnx", "tf"])
def test_a_format_includes_no_other(name):
    nested = [h for _, h in included(f"formats/{name}") if re.match(r"(formats|ops)/\w+/", h)]
    assert nested
    assert [h for h in nested if h.split("/")[1] not in (name, "io", "protobuf")] == []


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_cmake_lists_every_source(folder):
    listed = (ROOT / folder / "CMakeLists.txt").read_text().replace(")", " ").split()
    names = [str(path.relative_to(ROOT / folder)) for path in sources(folder)]
    assert [name for name in names if name.endswith(".cpp") and name not in listed] == []


def test_cmake_lists_every_test():
    listed = (ROOT / "tests/CMakeLists.txt").read_text()
    tests = (ROOT / "tests").rglob("*_test.cpp")
    assert [path for path in tests if str(path.relative_to(ROOT / "tests")) not in listed] == []


def test_no_folder_is_crowded():
    counts = Counter(path.parent for folder in MAY_INCLUDE for path in sources(folder))
    assert {folder: n for folder, n in counts.items() if n > MOST_FILES_IN_A_FOLDER} == {}
