"""Runs rules as a pass of XLA inside `jax.jit`. JAX is imported only when they are registered."""

import itertools
from collections import Counter
from typing import Self

from regraft._api import Rules, StrPath, apply, load
from regraft._errors import Error

__all__ = ["Registration", "register"]

_serial_numbers = itertools.count()


class Registration:
    """Rules that run in every compilation until `unregister`, or the end of a `with` block."""

    applied: Counter[str]
    """How often each rule has applied so far."""

    def __init__(self, rules: Rules) -> None:
        self.applied = Counter()
        self._rules = rules
        self._name = f"regraft-{next(_serial_numbers)}"

    def unregister(self) -> None:
        import jax
        from jax.extend.xla import clear_hlo_module_transformation

        clear_hlo_module_transformation(self._name)
        jax.clear_caches()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.unregister()

    def _transform(self, serialized: bytes) -> bytes | None:
        from jaxlib import _hlo

        options = _hlo.HloPrintOptions()
        options.print_large_constants = True
        before: str = _hlo.HloModule.from_serialized_hlo_module_proto(serialized).to_string(options)
        after, report = apply(self._rules, before)
        self.applied += Counter(report.rules)
        if after == before:
            return None
        return bytes(_hlo.hlo_module_from_text(after).as_serialized_hlo_module_proto())


def register(rules: Rules | StrPath) -> Registration:
    """Applies HLO rules to whatever JAX compiles from now on, just before XLA schedules it."""
    try:
        import jax
        from jax.extend.xla import register_hlo_module_transformation
    except ImportError as error:
        raise Error(
            f"this needs JAX 0.10.2 ({error}); install it with: pip install 'regraft[jax]'"
        ) from error

    registration = Registration(rules if isinstance(rules, Rules) else load(rules))
    # Rules of another dialect should fail here, and not in the middle of some compilation.
    apply(registration._rules, "ENTRY empty { nothing = () tuple() }")
    register_hlo_module_transformation(registration._transform, name=registration._name)
    # What is already compiled has not seen the rules.
    jax.clear_caches()
    return registration
