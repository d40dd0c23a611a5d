"""The completions and the manual page."""

import re
import subprocess

import pytest

from tests.support import REGRAFT, ROOT, regraft

SHELL = ROOT / "cli/shell"


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["ap"], ["apply"]),
        (["--v"], ["--version"]),
        (["apply", "in.onnx", "--dr"], ["--dry-run"]),
        (["apply", "-r", "onnx/simp"], ["onnx/simplify"]),
        (["apply", "-r", "READ"], ["README.md"]),
        (["apply", "in"], []),
        (["--plugin", "a.py", "ap"], ["apply"]),
        (["--plugin", "a.py", "apply", "--dr"], ["--dry-run"]),
        (["--plugin", "ap"], []),
    ],
)
def test_bash_completes(words, offered):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _regraft "$1"; echo "${COMPREPLY[@]}" """
    command = ["bash", "-c", script, SHELL / "regraft.bash", REGRAFT, *words]
    assert subprocess.check_output(command, cwd=ROOT, text=True).split() == offered


def test_the_manual_page_has_every_command():
    commands = re.findall(r"^  ([a-z]+) ", regraft("--help").stdout, re.M)
    assert re.findall(r"^\.TP\n\.B ([a-z]+)$", (SHELL / "regraft.1").read_text(), re.M) == commands
