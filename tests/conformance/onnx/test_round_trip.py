"""Copies are lossless, and an edit disturbs nothing else."""

import subprocess
from pathlib import Path

import onnx
import pytest

from tests.conformance.onnx.corpus import BACKEND
from tests.conformance.onnx.harness import newest_python
from tests.conformance.onnx.oracle import assert_equivalent, assert_same, load
from tests.support import ROOT, regraft

TRAPS = sorted((Path(__file__).parent / "traps").glob("*.onnx"))
# Marks every graph with a node as changed, so that it is written node by node.
RENAME_ALL = 'match _(*_) as n where not name(n).endswith("!") set n.@name = name(n) + "!"'


def without_node_names(model):
    def clear(nodes):
        for node in nodes:
            node.ClearField("name")
            for attribute in node.attribute:
                clear(attribute.g.node)

    clear(model.graph.node)
    for function in model.functions:
        clear(function.node)
    return model


@pytest.mark.parametrize("trap", TRAPS, ids=lambda path: path.stem)
def test_copy_of_trap(trap, tmp_path):
    regraft("apply", trap, "-o", tmp_path / "out.onnx")
    assert_same(trap, tmp_path / "out.onnx")


@pytest.mark.parametrize("trap", TRAPS, ids=lambda path: path.stem)
def test_simplified_trap(trap, tmp_path):
    once, twice = tmp_path / "once" / "out.onnx", tmp_path / "twice" / "out.onnx"
    once.parent.mkdir()
    twice.parent.mkdir()
    regraft("apply", "-r", "onnx/simplify", trap, "-o", once)
    regraft("apply", "-r", "onnx/simplify", once, "-o", twice)
    assert_equivalent(trap, once)
    assert_same(once, twice)


def test_random_ops_are_neither_merged_nor_folded(tmp_path):
    (trap,) = (path for path in TRAPS if path.stem == "random_twins")
    regraft("apply", "-r", "onnx/simplify", trap, "-o", tmp_path / "out.onnx")
    assert load(tmp_path / "out.onnx").graph.node == load(trap).graph.node


def test_copies_of_backend_models():
    paths = sorted(BACKEND.rglob("*.onnx"))
    assert len(paths) > 1500
    for path in paths:
        copy = regraft("apply", path, "-o", "-", text=False).stdout
        assert copy == path.read_bytes(), path


def test_edited_backend_models_differ_only_by_the_edit():
    for path in sorted(BACKEND.rglob("*.onnx"))[::5]:
        edited = regraft("apply", "-e", RENAME_ALL, path, "-o", "-", text=False).stdout
        model = onnx.load_from_string(edited)
        assert all(node.name.endswith("!") for node in model.graph.node), path
        assert without_node_names(model) == without_node_names(load(path)), path


def test_op_tables_are_those_that_the_script_writes(tmp_path):
    subprocess.run([newest_python(), ROOT / "scripts/generate_onnx_ops.py", tmp_path], check=True)
    tables = sorted(tmp_path.iterdir())
    regraft("fmt", *tables)
    for table in tables:
        assert table.read_text() == (ROOT / "rules/onnx/ops" / table.name).read_text()
