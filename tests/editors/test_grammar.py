"""The TextMate grammar, in an engine that reads such grammars."""

import json
import shutil

import pytest
from babi.highlight import Grammars, highlight_line

from tests.support import ROOT

EXTENSION = ROOT / "editors/vscode"


@pytest.fixture
def compiler(tmp_path):
    [grammar] = json.loads((EXTENSION / "package.json").read_text())["contributes"]["grammars"]
    shutil.copy(EXTENSION / grammar["path"], tmp_path / f"{grammar['scopeName']}.json")
    return Grammars(str(tmp_path)).compiler_for_scope(grammar["scopeName"])


def scopes(compiler, text):
    """Each piece's innermost scope, and whether the text ends outside all strings."""
    state, found = compiler.root_state, {}
    for line in text.splitlines(keepends=True):
        state, regions = highlight_line(compiler, state, line, False)
        found |= {
            line[one.start : one.end]: one.scope[-1].removesuffix(".graft") for one in regions
        }
    return found, len(state.entries) == 1


def test_each_kind_of_word_has_its_scope(compiler):
    found, _ = scopes(
        compiler,
        "rule fuse {  # why\n"
        "  match com.microsoft::Gelu(x, alpha=1e-3, @type=f32[2])\n"
        '  fail f"a # {rank(x):#x}"\n}\n',
    )
    assert {
        "rule": "storage.type",
        "fuse": "entity.name.function",
        "# why": "comment.line.number-sign",
        "match": "keyword.control",
        "com.microsoft::Gelu": "entity.name.type.op",
        "alpha": "variable.parameter",
        "1e-3": "constant.numeric",
        "@type": "variable.other.property",
        "f32": "support.type",
        "a # ": "string.interpolated",
        "rank": "support.function",
    }.items() <= found.items()


def test_no_string_is_left_open_in_the_shipped_rules(compiler):
    paths = sorted(ROOT.glob("rules/*/*.graft"))
    assert paths
    assert [path.name for path in paths if not scopes(compiler, path.read_text())[1]] == []
