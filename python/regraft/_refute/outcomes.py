"""What `refute` gives."""

from collections import Counter
from dataclasses import dataclass, field
from textwrap import indent
from typing import Literal


@dataclass(frozen=True)
class RuleOutcome:
    rule: str
    place: str
    outcome: Literal["refuted", "survived", "unfired"]
    trials: int
    """The graphs on which the rule fired and that the runtime ran."""
    details: str = ""
    """The inputs and both results, or the nearest miss."""
    test: str = ""
    """A `test` block that fails for as long as the rule fires on the counterexample."""
    files: dict[str, bytes] = field(default_factory=dict, repr=False)
    """The counterexample and its feeds, by their suffixes."""

    def __str__(self) -> str:
        trials = f"{self.trials} trial{'' if self.trials == 1 else 's'}"
        verdict = {"refuted": f"REFUTED in {trials}", "survived": f"survived {trials}"}
        head = f"{self.place}: {self.rule}: {verdict.get(self.outcome, 'UNFIRED')}"
        body = "".join(f"\n{indent(part, '  ')}\n" for part in (self.test, self.details) if part)
        return f"{head}\n{body}" if body else head


@dataclass(frozen=True)
class Refutation:
    """True if every rule has fired and survived."""

    rules: dict[str, RuleOutcome]

    def __bool__(self) -> bool:
        return all(one.outcome == "survived" for one in self.rules.values())

    def summary(self) -> str:
        counts = Counter[str](one.outcome for one in self.rules.values())
        return ", ".join(f"{counts[word]} {word}" for word in ("survived", "refuted", "unfired"))

    def __str__(self) -> str:
        return "\n".join([*map(str, self.rules.values()), self.summary()])
