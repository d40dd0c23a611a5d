"""Trials in TensorFlow."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from regraft._refute import runtime
from regraft._refute.runtime import Result
from regraft._refute.trials import Trial
from regraft._verify.program import Values
from regraft._verify.tensorflow import Program


def start() -> None:
    """Importing this module is all that it takes."""


class Runtime(runtime.Runtime):
    suffix = ".pbtxt"

    def load(self, graph: bytes) -> Any:
        return Program(graph)

    def inner_values(self, trial: Trial, rounds: Sequence[Values]) -> list[Result]:
        return self.run_one(trial.before, rounds, sorted(Program(trial.before).signature.inner))

    def stored(self, graph: bytes) -> bytes:
        return str(tf.compat.v1.GraphDef.FromString(graph)).encode()
