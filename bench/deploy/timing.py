"""Times models side by side in onnxruntime, on one thread."""

import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from tests.conformance.onnx.transformers.corpus import Arrays, open_session


def seconds_of(session: InferenceSession, inputs: Arrays) -> float:
    start = time.process_time()
    session.run(None, inputs)
    return time.process_time() - start


def least_in_turn(session: InferenceSession, inputs: Arrays, turn: float) -> float:
    times: list[float] = []
    while len(times) < 2 or sum(times) < turn:
        times.append(seconds_of(session, inputs))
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


def paired_seconds(
    old: Path, new: Path, inputs: Arrays, rounds: int, turn: float
) -> tuple[float, float]:
    """The median CPU time of `old`, and that times the median ratio of runs that follow each other.

    For large models, which differ by less than a machine drifts between two long turns.
    """
    pairs: list[list[float]] = []
    for _ in range(rounds):
        sessions = [open_session(old), open_session(new)]
        # The first two runs plan and allocate memory.
        for session in sessions * 2:
            session.run(None, inputs)
        runs: list[list[float]] = []
        while len(runs) < 3 or sum(map(sum, runs)) < turn:
            runs.append([seconds_of(session, inputs) for session in sessions])
        pairs += runs
    seconds = median(before for before, _ in pairs)
    return seconds, seconds * median(after / before for before, after in pairs)
