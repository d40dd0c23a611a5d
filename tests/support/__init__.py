"""What every Python test needs to run the program that was built."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
REGRAFT = ROOT / os.environ.get("REGRAFT_BUILD", "build") / "regraft"
# An environment in which the program finds this checkout's Python package.
WITH_PACKAGE = os.environ | {"REGRAFT_PYTHON": sys.executable, "PYTHONPATH": str(ROOT / "python")}


def regraft(*args, status=0, **options):
    """Runs regraft, checks its exit status unless that is None, and gives the finished process.

    The options go to `subprocess.run`. Output is text unless `text=False` is among them.
    """
    defaults = {"capture_output": True, "timeout": 120}
    if options.get("text", True):
        defaults |= {"encoding": "utf-8", "errors": "backslashreplace"}
    done = subprocess.run([REGRAFT, *map(str, args)], **(defaults | options))
    assert status in (None, done.returncode), (
        f"regraft {' '.join(map(str, args))}: status {done.returncode}, not {status}\n"
        f"{done.stdout}\n{done.stderr}"
    )
    return done
