"""`regraft verify`."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from regraft._errors import Error
from regraft._verify import verify


def assignment(text: str) -> tuple[str, Any]:
    name, value = text.split("=", 1)
    return name, json.loads(value)


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="regraft verify",
        description="Run two graphs on seeded inputs and report each output's largest difference.",
    )
    add = parser.add_argument
    repeated: dict[str, Any] = {"action": "append", "default": []}
    add("before", type=Path, metavar="BEFORE")
    add("after", type=Path, metavar="AFTER")
    add("--format", help="the format of both graphs, if their names do not tell it")
    add("--input", type=assignment, metavar="NAME=JSON", help="an input's value", **repeated)
    add("--output", metavar="NAME", help="compare only this output", **repeated)
    add("--dim", type=assignment, metavar="NAME=SIZE", help="a named dimension's size", **repeated)
    add("--seed", type=int, default=0, help="the seed of the inputs")
    add("--tolerance", type=float, help="relative; by default it follows the element type")
    add("--timeout", type=float, metavar="SECONDS", help="how long one run of a graph may take")
    options = parser.parse_args(arguments)
    try:
        verification = verify(
            options.before,
            options.after,
            format=options.format,
            inputs=dict(options.input),
            outputs=options.output,
            dims=dict(options.dim),
            seed=options.seed,
            tolerance=options.tolerance,
            timeout=options.timeout,
        )
    except Error as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(verification)
    return 0 if verification else 1
