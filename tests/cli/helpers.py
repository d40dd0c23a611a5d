"""Shared by the tests of the command line."""

from pathlib import Path

from tests.support import regraft

HLO, TF, ONNX = GRAPHS = ("experts.hlo", "classifier.pbtxt", "block.onnxtxt")


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def snapshot():
    """Everything under the working directory, hidden files included."""
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def refused(*args, **options):
    """The message of a command that must end with status 2 and leave every file as it was."""
    before = snapshot()
    done = regraft(*args, status=2, **options)
    assert snapshot() == before
    return done.stderr


def hlo_module(*instructions, header=""):
    return "\n".join([f"HloModule m{header}", "ENTRY main {", *instructions, "}", ""])
