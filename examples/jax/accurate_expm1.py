"""Changes what `jax.jit` computes with a rule, and no rebuilt XLA."""

from pathlib import Path

import jax
import jax.numpy as jnp
import regraft


def growth(rate: jax.Array) -> jax.Array:
    return jnp.exp(rate) - 1


def main() -> None:
    rates = jnp.array([1e-10, 1.0])
    print("without the rule:", jax.jit(growth)(rates))
    with regraft.jax.register(Path(__file__).with_name("accurate-expm1.graft")) as registration:
        print("with the rule:   ", jax.jit(growth)(rates))
    print(dict(registration.applied))


if __name__ == "__main__":
    main()
