"""Each case under diagnostics/ gives exactly the messages that it marks, and no others.

A line of `# ---` and a title starts a case. A comment such as `#   ^ text` marks a message at
that column of the nearest line above that is no mark; `#< text` marks one at the first column.
"""

import re
import shutil
from pathlib import Path

import pytest

from tests.support import regraft

FOLDER = Path(__file__).parent / "diagnostics"
MARK = re.compile(r"#(<| *\^) (.*)")


def cases():
    for path in sorted([*FOLDER.glob("*.graft"), *FOLDER.glob("*.yaml")]):
        _, *parts = re.split(r"^# --- (.*)\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
        for title, text in zip(parts[::2], parts[1::2], strict=True):
            yield pytest.param(f"case{path.suffix}", text, id=f"{path.name}: {title}")


def split_marks(text):
    """The text without its marks, and the line, column and message of each."""
    lines, marks = [], []
    for line in text.splitlines(keepends=True):
        if mark := MARK.match(line):
            marks.append((len(lines), 1 if mark[1] == "<" else mark.end(1), mark[2]))
        else:
            lines.append(line)
    return "".join(lines), sorted(marks)


def check(name, text, folder):
    """The exit status, and the line, column and text of each message about the file."""
    shutil.copytree(FOLDER / "imported", folder, dirs_exist_ok=True)
    (folder / name).write_text(text, encoding="utf-8")
    done = regraft("check", name, cwd=folder, status=None)
    found = re.findall(rf"{name}:(\d+):(\d+): (.*)", done.stdout + done.stderr)
    return done.returncode, sorted((int(line), int(column), what) for line, column, what in found)


@pytest.mark.parametrize(("name", "case"), list(cases()))
def test_messages(name, case, tmp_path):
    text, marks = split_marks(case)
    has_error = any(not message.startswith(("warning:", "note:")) for *_, message in marks)
    assert check(name, text, tmp_path) == (2 if has_error else 0, marks)
