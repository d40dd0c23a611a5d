"""Runs rules on what JAX compiles, before or after XLA optimises it. JAX is imported on use."""

import functools
import itertools
from collections import Counter
from collections.abc import Callable
from typing import Any, Self

from regraft._api import Rules, StrPath, apply, load
from regraft._errors import Error
from regraft._hlo_text import from_text, to_text

__all__ = ["Registration", "register", "rewrite"]

# The hook runs after XLA has inserted its copies, so rules must take the module for scheduled.
_COPIES_ARE_MADE = ", is_scheduled=true"

_serial_numbers = itertools.count()
_registered: set[str] = set()


@functools.cache
def _bypass_persistent_cache() -> None:
    """JAX's key knows nothing of rules, so while any are registered the cache is not used.

    The setting `jax_enable_compilation_cache` will not do: the program may turn it on again.
    """
    from jax._src import compilation_cache

    is_cache_used = compilation_cache.is_cache_used

    def is_used_without_rules(backend: Any) -> bool:
        return not _registered and is_cache_used(backend)

    compilation_cache.is_cache_used = is_used_without_rules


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
        _registered.discard(self._name)
        jax.clear_caches()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.unregister()

    def _transform(self, serialized: bytes) -> bytes | None:
        from regraft import _core

        # XLA's threads flush subnormal numbers to zero, also when they are printed or parsed.
        with _core.DefaultFloats():
            before = to_text(serialized)
            after, report = apply(self._rules, before.replace("\n", _COPIES_ARE_MADE + "\n", 1))
            after = after.replace(_COPIES_ARE_MADE, "", 1)
            self.applied += Counter(report.rules)
            return None if after == before else from_text(after, serialized, before)


def register(rules: Rules | StrPath) -> Registration:
    """Applies HLO rules to whatever JAX compiles from now on, just before XLA schedules it."""
    registration = Registration(_for_jax(rules))
    import jax
    from jax.extend.xla import register_hlo_module_transformation

    _bypass_persistent_cache()
    _registered.add(registration._name)
    register_hlo_module_transformation(registration._transform, name=registration._name)
    # What is already compiled has not seen the rules.
    jax.clear_caches()
    return registration


def rewrite(
    function: Callable[..., Any], rules: Rules | StrPath, **jit_options: Any
) -> Callable[..., Any]:
    """Like `jax.jit(function, **jit_options)`, but rewritten before XLA optimises it."""
    loaded = _for_jax(rules)
    import jax

    from regraft._jax_call import call_rewritten

    @functools.wraps(function)
    def rewritten(*arguments: Any, **keywords: Any) -> Any:
        return call_rewritten(
            loaded, lambda given: function(*given[0], **given[1]), (arguments, keywords)
        )

    compiled: Callable[..., Any] = jax.jit(rewritten, **jit_options)
    return compiled


def _for_jax(rules: Rules | StrPath) -> Rules:
    try:
        from jax.extend.xla import register_hlo_module_transformation  # noqa: F401
    except ImportError as error:
        raise Error(
            f"this needs JAX 0.10.2 or later ({error}); install it with: pip install 'regraft[jax]'"
        ) from error
    loaded = rules if isinstance(rules, Rules) else load(rules)
    # Rules of another dialect should fail here, and not in the middle of some compilation.
    apply(loaded, "ENTRY empty { nothing = () tuple() }")
    return loaded
