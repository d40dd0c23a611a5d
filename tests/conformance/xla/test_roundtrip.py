import os
from pathlib import Path

import pytest
from regraft._verify.hlo_module import canonical

from tests.conformance.xla.oracle import require_equal
from tests.support import regraft

FOLDERS = [Path(__file__).parent / "cases/roundtrip", os.environ.get("REGRAFT_HLO_CORPUS")]
MODULES = [path for folder in FOLDERS if folder for path in sorted(Path(folder).glob("*.hlo"))]
MARK = "{visualizing_index=0,mark=1}"
each_module = pytest.mark.parametrize("source", MODULES, ids=lambda path: path.name)


@each_module
def test_a_copy_is_exact(source, tmp_path):
    regraft("apply", source, "-o", tmp_path / "copy.hlo")
    assert (tmp_path / "copy.hlo").read_bytes() == source.read_bytes()


@each_module
def test_one_edit_leaves_all_other_lines(source, tmp_path):
    output = tmp_path / "out.hlo"
    edit = f'match Parameter(parameter_number=0) as n set n.statistics = "{MARK}"'
    regraft("apply", "-e", edit, source, "-o", output)
    lines = zip(source.read_text().split("\n"), output.read_text().split("\n"), strict=True)
    changed = [after for before, after in lines if before != after]
    assert changed
    assert all("parameter(0)" in line and MARK in line for line in changed)


@each_module
def test_reprinting_every_instruction_keeps_the_module(source, tmp_path):
    """Setting an attribute and removing it again sends each instruction through the printer."""
    output = tmp_path / "out.hlo"
    mark = f'match _(*_) as n where n.statistics is None set n.statistics = "{MARK}"'
    unmark = f'match _(*_, statistics="{MARK}") as n set n.statistics = None'
    regraft("apply", "-e", mark, source, "-o", output)
    assert MARK in output.read_text()
    regraft("apply", "-e", unmark, output, "-o", output)
    require_equal("the module", canonical(source.read_text()), canonical(output.read_text()))
