"""Times models side by side in onnxruntime, on one thread."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from tests.conformance.onnx.transformers.corpus import Arrays, open_session


def least_in_turn(session: InferenceSession, inputs: Arrays, turn: float) -> float:
    times: list[float] = []
    while len(times) < 2 or sum(times) < turn:
        start = time.process_time()
        session.run(None, inputs)
        times.append(time.process_time() - start)
    return min(times)


def least_seconds(
    models: Sequence[Path], cases: Sequence[Arrays], rounds: int, turn: float
) -> NDArray[np.float64]:
    """The least CPU time, by case and model. Models take turns, so that noise hits all alike.

    Each round has new sessions, since one may be a tenth slower than the next for all its life.
    """
    least = np.full((len(cases), len(models)), np.inf)
    for _ in range(rounds):
        for index, model in enumerate(models):
            session = open_session(model)
            times = [least_in_turn(session, inputs, turn) for inputs in cases]
            least[:, index] = np.minimum(least[:, index], times)
    return least
