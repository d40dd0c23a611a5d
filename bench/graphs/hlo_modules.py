"""HLO modules.

attention  the gradient of SIZE sequence-parallel attention layers, with eight all-to-alls each
"""

import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jaxlib import _hlo


def layer(x: jax.Array, w: jax.Array) -> jax.Array:
    h = x * jax.lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-5)
    q, k, v = (jax.lax.all_to_all(h @ w[i], "seq", 2, 1, tiled=True) for i in range(3))
    weights = jax.nn.softmax(jnp.einsum("bqhd,bkhd->bhqk", q, k))
    mixed = jnp.einsum("bhqk,bkhd->bqhd", weights, v)
    return x + jnp.tanh(jax.lax.all_to_all(mixed, "seq", 1, 2, tiled=True) @ w[3])


def loss(weights: list[jax.Array], x: jax.Array) -> jax.Array:
    for w in weights:
        x = layer(x, w)
    return x.sum()


def attention_module(layers: int) -> str:
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", 4)
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
    step = jax.shard_map(
        jax.grad(loss),
        mesh=jax.sharding.Mesh(np.array(jax.devices()), ("seq",)),
        in_specs=(jax.P(), jax.P(None, "seq")),
        out_specs=jax.P(),
        check_vma=False,
    )
    weights = [jax.ShapeDtypeStruct((4, 8, 8), jnp.float32)] * layers
    lowered = jax.jit(step).lower(weights, jax.ShapeDtypeStruct((2, 16, 4, 8), jnp.float32))
    options = _hlo.HloPrintOptions()
    options.print_large_constants = True
    return str(lowered.compiler_ir("hlo").get_hlo_module().to_string(options))


if __name__ == "__main__":
    Path(sys.argv[3]).write_text(attention_module(int(sys.argv[2])), encoding="utf-8")
