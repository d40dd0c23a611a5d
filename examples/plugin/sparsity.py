"""A builtin in Python, for prune.graft."""

from typing import Any

import regraft


@regraft.function
def pruned(weights: Any, below: float = 0.01) -> Any:
    """The weights, with zeros for the small ones."""
    return weights * (abs(weights) >= below)
