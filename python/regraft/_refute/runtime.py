"""What the judge needs of a runtime."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from regraft._refute.trials import Trial
from regraft._verify.program import Values


@dataclass(frozen=True)
class Refusal:
    message: str
    at_loading: bool = False

    @staticmethod
    def of(error: Exception, at_loading: bool = False) -> "Refusal":
        return Refusal(" ".join(str(error).split())[:400] or repr(error), at_loading)


Result = Values | Refusal
Job = tuple[Trial, Sequence[Values]]
"""A trial, and each set of feeds that it is to run on."""


class Runtime:
    suffix = ""

    def load(self, graph: bytes) -> Any:
        """A program as `verify` has them."""
        raise NotImplementedError

    def prepared(self, trial: Trial) -> Trial:
        """The trial as it is run, fed and stored."""
        return trial

    def obstacle(self, trial: Trial) -> str:
        """Why nothing that is installed could judge the trial; empty if something can."""
        return ""

    def inner_values(self, graph: bytes, feeds: Values) -> Result:
        """Every value of the graph."""
        raise NotImplementedError

    def run(self, jobs: Sequence[Job]) -> Iterator[list[tuple[Result, Result]]]:
        """For each job and set of feeds, the results before and after."""
        for trial, rounds in jobs:
            olds = self.run_one(trial.before, rounds)
            ran = [old for old in olds if not isinstance(old, Refusal)]
            # The second graph is not fed what the first refuses, on which it might abort.
            taken = [f for f, old in zip(rounds, olds, strict=True) if not isinstance(old, Refusal)]
            news = iter(self.run_one(trial.after, taken, list(ran[0])) if ran else ())
            yield [(old, old if isinstance(old, Refusal) else next(news)) for old in olds]

    def run_one(
        self, graph: bytes, rounds: Sequence[Values], outputs: Sequence[str] | None = None
    ) -> list[Result]:
        try:
            program = self.load(graph)
        except Exception as error:  # The runtimes' errors share no narrower base.
            return [Refusal.of(error, at_loading=True)] * len(rounds)
        results: list[Result] = []
        for feeds in rounds:
            try:
                results.append(program.run(feeds, outputs or program.outputs))
            except Exception as error:
                results.append(Refusal.of(error))
        return results

    def is_to_blame(self, trial: Trial, feeds: Values, old: Values, new: Result) -> bool:
        """Whether a difference is the runtime's own doing, as far as anything else can tell."""
        return False

    def stored(self, graph: bytes) -> bytes:
        """The graph as a file with `suffix` holds it."""
        return graph

    def stored_feeds(self, feeds: Values) -> Values:
        return feeds
