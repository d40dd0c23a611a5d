"""Inferred shapes, against TensorFlow's own inference and against its runs."""

import subprocess
import sys
from pathlib import Path

from tests.support import ROOT

FOLDER = Path(__file__).with_name("shapes")


def test_inferred_shapes():
    """These run apart, since the oracle cannot fork once TensorFlow has started its threads."""
    command = [sys.executable, "-m", "pytest", FOLDER / "ops.py", FOLDER / "models.py"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=False)
    assert done.returncode == 0, done.stdout
