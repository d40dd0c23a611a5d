"""`regraft refute`."""

import argparse
import json
import sys
from collections.abc import Sequence
from typing import Any

from regraft._errors import Error
from regraft._refute import RuleOutcome, refute

_ERASE_LINE = "\r\x1b[K"
_INTERRUPTED = 130


def setting(text: str) -> tuple[str, str]:
    key, value = text.split("=", 1)
    return key, value


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="regraft refute",
        description="Build graphs that each rule matches, and run them before and after it.",
    )
    add = parser.add_argument
    repeated: dict[str, Any] = {"action": "append", "default": []}
    add("rules", nargs="+", metavar="RULES", help="rule files or shipped names")
    add("--rule", metavar="NAME", help="only this rule")
    add("--skip", metavar="NAME", help="leave out a rule or a pass", **repeated)
    add("--model", metavar="FILE", help="also vary the matches in this graph", **repeated)
    add("--seconds", type=float, metavar="N", help="the budget for each rule (10)")
    add("--trials", type=int, metavar="N", help="end each rule's search after so many trials")
    add("--seed", type=int, default=0, metavar="N", help="which sequence of trials (0)")
    add("--emit", metavar="DIR", help="write each counterexample and its feeds")
    add("--json", action="store_true", help="print the outcomes as JSON")
    add("--set", type=setting, metavar="KEY=VALUE", help="set a param", **repeated)
    add("--format", help="that of the models, and of graphs for rules of any dialect")
    add("--plugin", metavar="LIB.so", help="load more builtins", **repeated)
    return parser.parse_intermixed_args(arguments)


def show_progress(line: str) -> None:
    if sys.stderr.isatty():
        print(_ERASE_LINE + line, end="", file=sys.stderr, flush=True)


def main(arguments: Sequence[str]) -> int:
    options = parse(arguments)

    def finished(outcome: RuleOutcome) -> None:
        show_progress("")
        if not options.json:
            print(outcome, flush=True)

    try:
        refutation = refute(
            *options.rules,
            rule=options.rule,
            skip=options.skip,
            models=options.model,
            seconds=options.seconds,
            trials=options.trials,
            seed=options.seed,
            emit=options.emit,
            settings=dict(options.set),
            format=options.format,
            plugins=options.plugin,
            progress=lambda rule, trials: show_progress(f"{rule}: {trials} trials"),
            finished=finished,
        )
    except Error as error:
        show_progress("")
        # A message of several lines starts with a place, to which editors can jump.
        print(error if "\n" in str(error) else f"regraft: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        show_progress("")
        return _INTERRUPTED

    if options.json:
        keys = ("outcome", "trials", "test", "details")
        rules = {name: {k: getattr(one, k) for k in keys} for name, one in refutation.rules.items()}
        print(json.dumps({"rules": rules}, indent=2))
    else:
        print(refutation.summary())
    return 0 if refutation else 1
