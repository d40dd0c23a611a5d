"""Times models side by side in onnxruntime, on one thread."""

import time
from collections.abc import Sequence

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from tests.conformance.onnx.transformers.corpus import Arrays


def least_seconds(
    sessions: Sequence[onnxruntime.InferenceSession], inputs: Arrays, rounds: int, turn: float
) -> NDArray[np.float64]:
    """Each model's least CPU time. They take turns of `turn` seconds, so that noise hits all."""
    least = np.full(len(sessions), np.inf)
    for _ in range(rounds):
        for index, session in enumerate(sessions):
            spent = 0.0
            while spent < turn:
                start = time.process_time()
                session.run(None, inputs)
                seconds = time.process_time() - start
                least[index] = min(least[index], seconds)
                spent += seconds
    return least
