"""The search for one rule's counterexample."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from textwrap import indent
from typing import Any

from regraft._errors import Error
from regraft._refute.outcomes import RuleOutcome
from regraft._refute.trials import Generator, Subject, Trial, Verdict
from regraft._verify.worker import Stopped, worker_for

# Each is a module of this package, and the extra that installs what it imports.
_RUNTIME_BY_DIALECT = {"onnx": "onnx", "hlo": "jax", "tf": "tensorflow"}
_FIRST_BATCH, _LARGEST_BATCH = 4, 24
_ATTEMPTS_IN_A_BATCH = 256
# With no limit on the time, a rule that seldom fires gets this many batches beyond one a trial.
_SPARE_BATCHES = 16
_SHRINKING_BATCH, _MOST_SHRINKING_BATCHES = 6, 80
_LEAST_SHRINKING_SECONDS = 3.0
_SECONDS_TO_HANG = 15.0


@dataclass(frozen=True)
class Budget:
    seconds: float | None
    trials: int | None


class Search:
    """The batches do not depend on the time, so one seed gives one sequence of trials."""

    def __init__(
        self,
        generator: Generator,
        subject: Subject,
        seed: int,
        progress: Callable[[str, int], None] | None,
    ) -> None:
        self._generator, self._subject, self._seed = generator, subject, seed
        self._progress = progress or (lambda name, trials: None)
        self._runtime = _RUNTIME_BY_DIALECT[subject.dialect]
        self._numbers = generator.ask("begin", rule=subject.index, seed=seed)["numbers"]
        self._count = 0
        self._refusal = ""
        self._deadline = math.inf

    def run(self, budget: Budget) -> RuleOutcome:
        self._start_runtime()
        found = self._find(budget)
        name, place = self._subject.name, self._subject.place
        if found is None:
            outcome: Any = "survived" if self._count else "unfired"
            return RuleOutcome(name, place, outcome, self._count, self._obstacles())

        seconds = max(_LEAST_SHRINKING_SECONDS, (budget.seconds or math.inf) / 2)
        self._deadline = time.monotonic() + seconds
        trial, verdict = self._shrink(*found)
        words = self._generator.ask("describe", trial=trial.number)
        details = verdict.fault
        if words["notes"]:
            details += "\n\nwhat this case has:\n" + indent("\n".join(words["notes"]), "  ")
        test = words["test"].rstrip()
        return RuleOutcome(name, place, "refuted", self._count, details, test, verdict.files or {})

    def _find(self, budget: Budget) -> tuple[Trial, Verdict] | None:
        self._deadline = time.monotonic() + (budget.seconds or math.inf)
        batches = math.inf if budget.seconds else _SPARE_BATCHES + (budget.trials or 0)
        size, approved = _FIRST_BATCH, list[int]()
        while batches > 0 and time.monotonic() < self._deadline:
            self._progress(self._subject.name, self._count)
            trials = self._generator.trials(
                "next", approved=approved, count=size, attempts=_ATTEMPTS_IN_A_BATCH
            )
            approved = []
            for trial, verdict in zip(trials, self._judge(trials), strict=False):
                if verdict.refusal:
                    self._refusal = verdict.refusal
                    continue
                self._count += 1
                if verdict.fault:
                    return trial, verdict
                if self._count == budget.trials:
                    return None
                approved.append(trial.number)
            size, batches = min(2 * size, _LARGEST_BATCH), batches - 1
        return None

    def _shrink(self, trial: Trial, verdict: Verdict) -> tuple[Trial, Verdict]:
        for _ in range(_MOST_SHRINKING_BATCHES):
            trials = self._generator.trials("simpler", trial=trial.number, count=_SHRINKING_BATCH)
            if not trials or time.monotonic() > self._deadline:
                break
            verdicts = self._judge(trials, thorough=True)
            if verdicts[-1].fault:
                trial, verdict = trials[len(verdicts) - 1], verdicts[-1]
        # The plainest feeds come first when all are tried.
        again = self._judge([trial], thorough=True)[0]
        return trial, again if again.fault else verdict

    def _obstacles(self) -> str:
        found = self._generator.ask("obstacles")
        parts = []
        if not self._count and self._refusal:
            parts.append(f"it fired only on graphs that gave no result: {self._refusal}")
        elif not self._count and found["miss"]:
            parts.append(found["miss"].rstrip())
        if found["error"]:
            parts.append(
                f"on some graph, which may be invalid, it ended in an error:\n{found['error']}"
            )
        return "\n\n".join(parts)

    def _judge(self, trials: Sequence[Trial], thorough: bool = False) -> list[Verdict]:
        """A verdict for each trial, up to the first with a fault."""
        if not trials:
            return []
        try:
            return list(self._call("examine", trials, self._seed, self._numbers, thorough))
        except Stopped as stopped:
            self._start_runtime()
            if len(trials) == 1:
                return [self._blame(trials[0], str(stopped), thorough)]
        verdicts: list[Verdict] = []
        for trial in trials:
            verdicts += self._judge([trial], thorough)
            if verdicts[-1].fault or time.monotonic() > self._deadline:
                break
        return verdicts

    def _blame(self, trial: Trial, cause: str, thorough: bool) -> Verdict:
        """For a trial that ends the runtime's process: a fault if the second graph alone does."""
        feeds = (self._seed, self._numbers, thorough)
        try:
            suspects = self._call("presume_fatal", trial, *feeds, cause)
        except Stopped:
            return Verdict(refusal=cause)
        for index, verdict in suspects:
            try:
                self._call("run_after", trial, *feeds, index)
            except Stopped:
                return Verdict(fault=verdict.fault, files=verdict.files)
        return Verdict(refusal=cause)

    def _start_runtime(self) -> None:
        try:
            worker_for(self._runtime).call(
                f"regraft._refute.{self._runtime}:start", seconds=_SECONDS_TO_HANG
            )
        except ImportError as error:
            raise Error(
                f"refuting {self._subject.dialect} rules needs their runtime ({error}); "
                f"install it with: pip install 'regraft[{self._runtime}]'"
            ) from error

    def _call(self, function: str, *arguments: Any) -> Any:
        return worker_for(self._runtime).call(
            f"regraft._refute.judge:{function}", self._runtime, *arguments, seconds=_SECONDS_TO_HANG
        )
