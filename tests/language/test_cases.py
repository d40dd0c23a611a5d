"""Runs the `test` blocks of the rule files under cases/."""

import re
from pathlib import Path

import pytest

from tests.support import ROOT, regraft

FOLDER = Path(__file__).parent / "cases"
FILES = sorted([*FOLDER.glob("*.graft"), *FOLDER.glob("*.yaml")])


def passed(path):
    return int(re.search(r"(\d+) passed, 0 failed", regraft("test", path).stdout)[1])


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_file(path):
    assert passed(path) > 0


def test_the_reference_s_examples_pass_and_give_no_warning(tmp_path):
    page = (ROOT / "docs" / "language.md").read_text(encoding="utf-8")
    examples = re.findall(r"^```(graft|yaml)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert examples
    for extension, text in examples:
        path = tmp_path / f"example.{extension}"
        path.write_text(text, encoding="utf-8")
        assert passed(path) > 0
        assert regraft("check", path).stdout == f"{path}: ok\n"


@pytest.mark.parametrize("name", ["patterns.graft", "everything.yaml"])
def test_a_byte_order_mark_and_crlf_change_nothing(name, tmp_path):
    text = "\ufeff# Größe → 大きさ\n" + (FOLDER / name).read_text(encoding="utf-8")
    if name.endswith(".graft"):
        text = text.replace("  ", "\t")
    (tmp_path / "imported").symlink_to(FOLDER / "imported")
    (tmp_path / name).write_text(text, encoding="utf-8", newline="\r\n")
    assert passed(tmp_path / name) == passed(FOLDER / name)
