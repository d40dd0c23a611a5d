"""Runs what the pages show, each page from top to bottom in a folder of its own.

A block fenced as "graft NAME" or "yaml NAME" is saved under that name. In one fenced as
"console", each line after "$ " is run by the shell and must print the lines that follow it, where
"..." stands for any text. A nameless rule file that states its dialect must pass its tests.
"""

import os
import re
import shutil
import subprocess

import pytest

from tests.support import REGRAFT, ROOT, WITH_PACKAGE, regraft

BLOCK = re.compile(r"^```(console|graft|yaml) ?(\S*)\n(.*?)^```$", re.M | re.S)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
PAGES = [
    page
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")]
    if BLOCK.search(page.read_text())
]


def run_command(command, shown, folder):
    done = subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        env=WITH_PACKAGE | {"PATH": f"{REGRAFT.parent}:{os.environ['PATH']}"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    wanted = ".*".join(map(re.escape, re.split(r" *\.\.\.\n?", shown.rstrip("\n"))))
    assert re.fullmatch(wanted, done.stdout.rstrip("\n"), re.S), f"$ {command}\n{done.stdout}"
    # Only a page that shows the error may get away with one.
    assert done.returncode in (0, 1) or "^" in shown or "regraft: " in shown, done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_page(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "build").mkdir()
    (tmp_path / "build" / "regraft").symlink_to(REGRAFT)
    for language, name, text in BLOCK.findall(page.read_text()):
        if language == "console":
            for command, shown in COMMAND.findall(text):
                run_command(command, shown, tmp_path)
        elif name:
            (tmp_path / name).write_text(text)
        elif re.search("^dialect", text, re.M):
            rules = tmp_path / f"shown.{language}"
            rules.write_text(text)
            regraft("test", rules)
