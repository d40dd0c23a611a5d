"""Finding a graph on which a rule is wrong.

The program makes the graphs (tools/refute), a worker runs them (`judge`), and `search` goes between
the two. NumPy and the runtimes are imported only in the worker.
"""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from regraft._api import StrPath
from regraft._errors import Error
from regraft._graphs import is_text
from regraft._refute.outcomes import Refutation, RuleOutcome
from regraft._refute.search import Budget, Search
from regraft._refute.trials import Generator

__all__ = ["Refutation", "RuleOutcome", "refute"]

DEFAULT_SECONDS = 10.0


def refute(
    *rules: StrPath,
    rule: str | None = None,
    skip: Sequence[str] = (),
    models: Sequence[StrPath] = (),
    seconds: float | None = None,
    trials: int | None = None,
    seed: int = 0,
    emit: StrPath | None = None,
    settings: Mapping[str, bool | int | float | str] | None = None,
    format: str | None = None,
    plugins: Sequence[StrPath] = (),
    progress: Callable[[str, int], None] | None = None,
    finished: Callable[[RuleOutcome], None] | None = None,
) -> Refutation:
    """Runs graphs that each rule matches, before and after it, in the dialect's runtime.

    `rules` are files, shipped names or the text of a rule file. A search ends after `seconds`
    or `trials`, and after 10 seconds if neither is given. `progress` is told a rule's name and its
    trials so far, and `finished` each outcome.
    """
    if not rules:
        raise Error("refute needs rules: give a file or a shipped name")
    if (seconds is not None and not seconds > 0) or (trials is not None and trials < 1):
        raise Error("the seconds and the trials must be more than 0")
    if not 0 <= seed < 2**64:
        raise Error(f"the seed must be from 0 to 2**64 - 1, not {seed}")
    budget = Budget(DEFAULT_SECONDS if seconds is None and trials is None else seconds, trials)
    if isinstance(models, str | os.PathLike):
        models = [models]

    options = [("--rule", rule), ("--format", format)]
    options += [("--model", os.fspath(model)) for model in models]
    options += [("--plugin", os.fspath(plugin)) for plugin in plugins]
    options += [("--skip", name) for name in ([skip] if isinstance(skip, str) else skip)]
    options += [("--set", f"{key}={value}") for key, value in (settings or {}).items()]
    arguments = [word for name, value in options if value for word in (name, value)]

    outcomes: dict[str, RuleOutcome] = {}
    with tempfile.TemporaryDirectory() as scratch:
        files = [_as_file(one, Path(scratch, f"rules{i}.graft")) for i, one in enumerate(rules)]
        with Generator([*arguments, "--", *files]) as generator:
            folder = _prepare(Path(emit), [*files, *models]) if emit is not None else None
            for subject in generator.subjects:
                outcome = Search(generator, subject, seed, progress).run(budget)
                if folder:
                    folder.write(outcome)
                outcomes[subject.name] = outcome
                if finished:
                    finished(outcome)
    return Refutation(outcomes)


def _as_file(source: StrPath, spare: Path) -> str:
    if not isinstance(source, str) or not is_text(source):
        return os.fspath(source)
    spare.write_text(source, encoding="utf-8")
    return str(spare)


class _Folder:
    def __init__(self, path: Path, read: Sequence[Path]) -> None:
        self._path, self._read = path, read

    def write(self, outcome: RuleOutcome) -> None:
        for suffix, content in outcome.files.items():
            path = self._path / f"{outcome.rule}{suffix}"
            if path.exists() and any(map(path.samefile, self._read)):
                raise Error(f"cannot write {path}, which this command has read")
            try:
                path.write_bytes(content)
            except OSError as error:
                raise Error(f"cannot write {path}: {error.strerror}") from error


def _prepare(path: Path, read: Sequence[StrPath]) -> _Folder:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Error(f"cannot make {path}: {error.strerror}") from error
    return _Folder(path, [Path(one) for one in read if os.path.exists(one)])
