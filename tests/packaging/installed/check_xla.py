"""The installed package, beside JAX."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import regraft
from jax.experimental.layout import Format, Layout

ROOT = Path(__file__).parents[3]
EXAMPLE = runpy.run_path(str(ROOT / "examples/jax/accurate_expm1.py"))
RULES = ROOT / "examples/jax/accurate-expm1.graft"


def test_hlo_text_comes_back_as_text():
    before = (ROOT / "tests/conformance/xla/cases/all-to-all/moe_dispatch.hlo").read_text()
    rules = regraft.load("hlo/all-to-all", decompose_to_tuple=False, min_array_rank=6)
    after, report = regraft.apply(rules, before)
    assert report.rules["decompose_all_to_all"] == len(regraft.find("AllToAll(_)", before)) > 0
    assert regraft.verify(before, after)


def test_rules_run_inside_jit_while_they_are_registered():
    growth, rates = jax.jit(EXAMPLE["growth"]), jnp.array([1e-10, 1.0])
    assert growth(rates)[0] == 0
    with regraft.jax.register(RULES) as registration:
        np.testing.assert_allclose(growth(rates), np.expm1(rates), rtol=1e-6)
    assert registration.applied == {"use_expm1": 1}
    assert growth(rates)[0] == 0


def test_the_example(capsys):
    EXAMPLE["main"]()
    without, with_rule, _ = capsys.readouterr().out.splitlines()
    assert "e-10" in with_rule
    assert "e-10" not in without


def test_the_rest_of_a_rewritten_module_survives():
    table = np.random.default_rng(0).normal(0, 0.1, (64, 64)).astype(np.float32)

    def steps(x):
        x, _ = jax.lax.scan(lambda c, _: (jnp.exp(jnp.tanh(c @ table)) - 1, None), x, length=3)
        return jnp.sort(x)

    start = np.linspace(-1, 1, 64, dtype=np.float32)
    expected = jax.jit(steps)(start)
    with regraft.jax.register(RULES) as registration:
        actual = jax.jit(steps, donate_argnums=0)(jnp.array(start))
    np.testing.assert_allclose(actual, expected, atol=1e-5)
    assert registration.applied


def test_a_rule_cannot_remove_the_copy_that_a_loop_needs():
    def steps(x):
        start = jnp.sin(x)
        return start, jax.lax.fori_loop(0, 3, lambda i, v: v.at[i].set(v[i + 1] * 2), start)

    x = np.arange(4, dtype=np.float32)
    expected = jax.jit(steps)(x)
    with regraft.jax.register("dialect hlo rule r { match Copy(x) rewrite x }"):
        np.testing.assert_array_equal(jax.jit(steps)(x), expected)


def test_errors_reach_the_caller():
    with pytest.raises(regraft.Error, match="onnx"):
        regraft.jax.register("onnx/simplify")
    failing = 'dialect hlo rule r { match Sin(_) fail "no sines" }'
    with regraft.jax.register(failing), pytest.raises(Exception, match="no sines"):
        jax.jit(jnp.sin)(1.0)


def bit_patterns(dtype):
    """Every value of a narrow type; of a wide one, the edges and a sample."""
    size = np.dtype(dtype).itemsize
    if size <= 2:
        return np.arange(256**size).astype(f"u{size}").view(dtype)
    sample = np.random.default_rng(0).integers(0, 256, 4096 * size, np.uint8).view(dtype)
    if np.dtype(dtype).kind not in "fc":
        return sample
    tiny = np.finfo(dtype).smallest_subnormal
    return np.append(sample, np.array([-0.0, 0.0, tiny, -tiny, np.inf, np.nan], dtype))


@pytest.mark.parametrize(
    "dtype",
    ["float8_e4m3fn", "float8_e5m2", "bfloat16", "float16", "float32", "float64"]
    + ["complex64", "complex128", "int64", "uint64"],
)
def test_constants_keep_their_bits(dtype):
    table = bit_patterns(jnp.dtype(dtype))

    def lookup(index, x):
        return jnp.asarray(table)[index], jnp.where(x > 0, -0.0, x), jnp.exp(x) - 1

    with jax.enable_x64():
        arguments = np.arange(len(table)), np.ones(2, np.float32)
        expected = jax.jit(lookup)(*arguments)
        with regraft.jax.register(RULES) as registration:
            actual = jax.jit(lookup)(*arguments)
    assert registration.applied
    for a, b in zip(actual[:2], expected[:2], strict=True):
        np.testing.assert_array_equal(np.asarray(a).view(np.uint8), np.asarray(b).view(np.uint8))


def test_layouts_survive():
    by_column = Format(Layout((1, 0)), jax.sharding.SingleDeviceSharding(jax.devices()[0]))
    values = np.linspace(0, 1, 6, dtype=np.float32).reshape(2, 3)
    argument = jax.device_put(values, by_column)
    with regraft.jax.register(RULES) as registration:
        result = jax.jit(lambda x: jnp.exp(x) - 1, out_shardings=by_column)(argument)
    assert registration.applied and result.format.layout.major_to_minor == (1, 0)
    np.testing.assert_allclose(result, np.expm1(values), rtol=1e-6)


CACHED = """
import sys, jax, regraft
rules = 'dialect hlo param k = 0 rule r { match Sin(x) rewrite [Cos(x), Negate(x)][k] }'
def run():
    print(float(jax.jit(jax.numpy.sin)(0.0)), end=" ")
for k in sys.argv[1:]:
    if k == "plain":
        run()
        continue
    with regraft.jax.register(regraft.load(rules, k=k)):
        jax.config.update("jax_enable_compilation_cache", True)
        run()
"""


@pytest.mark.parametrize("order", [["plain", "0", "1", "plain"], ["0", "plain", "1", "0"]])
def test_the_persistent_cache_never_mixes_rules(order, tmp_path):
    settings = {
        "JAX_COMPILATION_CACHE_DIR": str(tmp_path),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    results = {"plain": "0.0", "0": "1.0", "1": "-0.0"}
    for part in (order[:2], order[2:]):
        command = [sys.executable, "-c", CACHED, *part]
        printed = subprocess.check_output(command, env=os.environ | settings, text=True)
        assert printed.split() == [results[k] for k in part]
    assert list(tmp_path.iterdir())


@pytest.mark.skipif(jax.__version_info__ < (0, 12), reason="XLA's hook loses it there")
def test_a_donated_buffer_is_still_reused():
    x = jnp.ones(1024)
    with regraft.jax.register(RULES) as registration:
        jax.jit(EXAMPLE["growth"], donate_argnums=0)(x)
    assert registration.applied
    assert x.is_deleted()
