"""Includes run only as docs/architecture.md allows."""

import re

import pytest

from tests.support import ROOT

MAY_INCLUDE = {
    "engine": {"engine"},
    "dsl": {"dsl", "engine"},
    "builtin": {"builtin", "engine"},
    "formats": {"formats", "engine"},
    "api": {"api", "formats", "builtin", "dsl", "engine"},
    "cli": {"cli", "api"},
    "python": {"python", "api"},
}


def included(folder):
    for path in sorted((ROOT / folder).rglob("*")):
        if path.suffix in (".h", ".cpp"):
            for header in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
                yield path.relative_to(ROOT), header


def layer_of(header):
    if header.startswith("regraft/"):
        return "api" if (ROOT / "api/include" / header).exists() else "engine"
    return header.split("/")[0]


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_a_layer_includes_only_those_below_it(folder):
    allowed = MAY_INCLUDE[folder]
    assert [(str(p), h) for p, h in included(folder) if layer_of(h) not in allowed] == []


@pytest.mark.parametrize("folder", ["engine/include", "api/include"])
def test_public_headers_include_only_public_headers(folder):
    assert [(str(p), h) for p, h in included(folder) if not h.startswith("regraft/")] == []


@pytest.mark.parametrize("name", ["hlo", "onnx", "tf"])
def test_a_format_includes_no_other(name):
    nested = [h for _, h in included(f"formats/{name}") if re.match(r"formats/\w+/", h)]
    assert nested
    assert [h for h in nested if h.split("/")[1] not in (name, "protobuf")] == []
