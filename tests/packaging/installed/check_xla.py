"""The installed package, beside JAX."""

import runpy
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import regraft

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


def test_errors_reach_the_caller():
    with pytest.raises(regraft.Error, match="onnx"):
        regraft.jax.register("onnx/simplify")
    failing = 'dialect hlo rule r { match Sin(_) fail "no sines" }'
    with regraft.jax.register(failing), pytest.raises(Exception, match="no sines"):
        jax.jit(jnp.sin)(1.0)
