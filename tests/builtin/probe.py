"""Evaluates expressions of the rule language by making a rule fail with their values."""

import math

from tests.support import regraft

UNKNOWN = "<unknown>"
BEGIN, END = "<" * 4, ">" * 4


def run(model, pattern, message, *options):
    rule = f"match {pattern} fail {message}"
    return regraft("apply", "--dry-run", *options, "-e", rule, model, status=2).stderr


def spell(model, pattern, expressions, *options):
    """What each expression prints as, at the first match of the pattern."""
    # Spelt in halves, so that the markers are not found in the line that the error quotes.
    parts = ['"<<" * 2', *(f"str([{text}])[1:-1]" for text in expressions), '">>" * 2']
    stderr = run(model, pattern, f'"\\n".join([{", ".join(parts)}])', *options)
    assert BEGIN in stderr, stderr[:2000]
    return stderr.split(BEGIN)[1].split(END)[0].split("\n")[1:-1]


def evaluate(model, pattern, expressions):
    """The values, which must be plain data or unknown."""
    names = {"unknown": UNKNOWN, "inf": math.inf, "nan": math.nan}
    return [eval(text, names) for text in spell(model, pattern, expressions)]


def error_of(model, pattern, expression):
    """The message without the quoted line, so that a test cannot pass by matching its own text."""
    stderr = run(model, pattern, f"str({expression})")
    return "\n".join(line for line in stderr.splitlines() if "fail str(" not in line)
