"""Trials in TensorFlow."""

from typing import Any

import tensorflow as tf

from regraft._refute import runtime
from regraft._refute.runtime import Result
from regraft._verify.program import Values
from regraft._verify.tensorflow import Program


def start() -> None:
    """Importing this module is all that it takes."""


class Runtime(runtime.Runtime):
    suffix = ".pbtxt"

    def load(self, graph: bytes) -> Any:
        return Program(graph)

    def inner_values(self, graph: bytes, feeds: Values) -> Result:
        return self.run_one(graph, [feeds], sorted(Program(graph).signature.inner))[0]

    def stored(self, graph: bytes) -> bytes:
        return str(tf.compat.v1.GraphDef.FromString(graph)).encode()
