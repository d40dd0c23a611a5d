"""Pairs of graphs whose verdict is known: NAME.before.*, NAME.after.* and cases.json."""

import json

import pytest


def pairs(folder, suffix):
    """Parameters for a test: the two files, and the pair's entry."""
    cases = json.loads((folder / "cases.json").read_text())
    return pytest.mark.parametrize(
        ("files", "case"),
        [
            pytest.param(
                [folder / f"{name}.{side}{suffix}" for side in ("before", "after")], case, id=name
            )
            for name, case in cases.items()
        ],
    )


def assert_verdict(verification, case):
    assert bool(verification) == case["agree"], f"{case['needs']}\n{verification}"
