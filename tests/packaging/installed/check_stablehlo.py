"""StableHLO and XLA's protos, in the installed package beside JAX."""

import os
import re
import subprocess
import sys

os.environ["JAX_NUM_CPU_DEVICES"] = "2"

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import regraft
from jax.sharding import Mesh, NamedSharding, PartitionSpec

EXPM1 = """dialect hlo
rule use_expm1 { match Subtract(Exp(x), Broadcast(1, **_) | 1) rewrite Expm1(x) }"""
SMALL = np.full((2, 2), 1e-10, np.float32)


def growth(x):
    return jnp.exp(x) - 1


def command(*arguments):
    words = [sys.executable, "-m", "regraft", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def test_a_rewritten_function_works_alone_and_under_jit_and_grad():
    better = regraft.jax.rewrite(growth, EXPM1)
    assert growth(SMALL)[0, 0] == 0
    np.testing.assert_allclose(better(SMALL), SMALL)
    np.testing.assert_allclose(better(SMALL[0]), SMALL[0])
    np.testing.assert_allclose(jax.jit(lambda x: 2 * better(x))(SMALL), 2 * SMALL)
    np.testing.assert_allclose(jax.grad(lambda x: better(x).sum())(SMALL), 1)


def test_vmap_and_forward_derivatives():
    better = regraft.jax.rewrite(lambda x, y: growth(x) * y, EXPM1)
    twice = jax.vmap(jax.vmap(better, (0, None)), (1, 0))
    np.testing.assert_allclose(twice(SMALL, np.float32([1, 2])), SMALL * [[1], [2]], rtol=1e-6)
    np.testing.assert_allclose(jax.jvp(better, (1e-10, 2.0), (1.0, 0.0)), [2e-10, 2], rtol=1e-6)
    np.testing.assert_allclose(jax.hessian(better)(0.0, 3.0), 3)


def test_an_argument_that_is_not_differentiated_adds_no_nan():
    better = regraft.jax.rewrite(lambda x, z, n: growth(x) * n + x * jnp.sqrt(z), EXPM1)
    assert jax.grad(better)(0.0, 0.0, 3) == 3


def test_a_closure_over_traced_values():
    def outer(scale):
        return regraft.jax.rewrite(lambda x: growth(x) * scale, EXPM1)(SMALL).sum()

    np.testing.assert_allclose(jax.jit(outer)(2.0), 8e-10, rtol=1e-6)
    np.testing.assert_allclose(jax.vmap(outer)(jnp.ones(2)), 4e-10, rtol=1e-6)


def test_static_and_donated_arguments():
    def power(x, n):
        return growth(x) * len(range(n))

    x = jnp.array(SMALL)
    better = regraft.jax.rewrite(power, EXPM1, static_argnames="n", donate_argnums=0)
    np.testing.assert_allclose(better(x, 2), 2 * SMALL)
    assert x.is_deleted()


def test_explicit_shardings_need_no_mesh_in_the_context():
    mesh = jax.make_mesh((2,), ("i",), axis_types=(jax.sharding.AxisType.Explicit,))
    placed = jax.device_put(SMALL, NamedSharding(mesh, PartitionSpec("i")))
    rules = "dialect hlo rule r { match Exp(x) rewrite Expm1(x) }"
    result = regraft.jax.rewrite(jnp.exp, rules)(placed)
    np.testing.assert_allclose(result, SMALL)
    assert result.sharding.is_equivalent_to(placed.sharding, 2)


def test_a_comparator_that_jax_leaves_public_is_no_second_entry():
    better = regraft.jax.rewrite(lambda x: jax.lax.approx_max_k(growth(x), 1), EXPM1)
    values, places = better(np.float32([1e-10, 3e-10, 2e-10]))
    np.testing.assert_allclose(values, [3e-10])
    assert places.tolist() == [1]


def test_the_rest_of_a_rewritten_function_survives():
    table = np.array([[2.0, -0.0], [-0.0, 3.0]], np.float32)

    def work(state, key, *, scale):
        x, _ = jax.lax.scan(lambda c, _: (c @ table, None), state["x"], length=2)
        factor = jnp.linalg.cholesky(table)
        rest = [x * scale, factor, x[0] / table, jax.random.normal(key, (3,)), jax.lax.top_k(x, 1)]
        return {"growth": growth(state["x"]), "rest": rest}

    arguments = ({"x": SMALL, "unused": 1}, jax.random.key(0))
    actual = regraft.jax.rewrite(work, EXPM1)(*arguments, scale=2.0)
    np.testing.assert_allclose(actual["growth"], SMALL)
    expected = jax.jit(work)(*arguments, scale=2.0)
    jax.tree.map(np.testing.assert_array_equal, actual["rest"], expected["rest"])


def test_a_function_on_two_devices():
    mesh, rows = Mesh(np.array(jax.devices()), ("i",)), PartitionSpec("i")
    exchange = jax.shard_map(
        lambda x: jax.lax.all_to_all(growth(x), "i", 1, 1, tiled=True),
        mesh=mesh,
        in_specs=rows,
        out_specs=rows,
    )
    x = np.arange(8, dtype=np.float32).reshape(2, 4) * 1e-10
    expected = np.block([[x[0, :2], x[1, :2]], [x[0, 2:], x[1, 2:]]])
    placed = jax.device_put(x, NamedSharding(mesh, rows))
    np.testing.assert_allclose(regraft.jax.rewrite(exchange, EXPM1)(placed), expected, rtol=1e-6)
    with pytest.raises(regraft.Error, match="all_to_all"):  # StableHLO has no tuple form.
        regraft.jax.rewrite(exchange, "hlo/all-to-all")(placed)
    ranked = regraft.load("hlo/all-to-all", decompose_to_tuple=False, min_array_rank=4)
    decomposed = regraft.jax.rewrite(exchange, ranked)
    np.testing.assert_array_equal(decomposed(placed), jax.jit(exchange)(placed))


def test_the_command_rewrites_stablehlo_and_keeps_its_interface(tmp_path):
    (tmp_path / "rules.graft").write_text(EXPM1)
    before, after = tmp_path / "in.mlir", tmp_path / "out.mlir"
    before.write_text(jax.jit(growth, donate_argnums=0).lower(SMALL).as_text())
    assert command("apply", "-r", tmp_path / "rules.graft", before, "-o", after).returncode == 0
    for kept in [
        "exponential_minus_one",
        "tf.aliasing_output = 0",
        "jax.result_info",
        "@jit_growth",
    ]:
        assert kept in after.read_text()
    assert "Expm1" in command("diff", before, after).stdout
    assert command("verify", before, after, "--tolerance", 1e-3).returncode == 0
    assert command("apply", before, "-o", "-").stdout == before.read_text()


def test_protos_and_conversions(tmp_path):
    module = jax.jit(growth).lower(SMALL).compiler_ir("hlo").as_serialized_hlo_module_proto()
    size = len(module)
    dumped = bytes([10, size & 127 | 128, size >> 7]) + module
    for proto in (module, dumped):
        (tmp_path / "in.hlo.pb").write_bytes(proto)
        regraft.apply(EXPM1, tmp_path / "in.hlo.pb", tmp_path / "out.hlo.pb")
        assert (b"jit_growth" in (tmp_path / "out.hlo.pb").read_bytes()[:12]) == (proto == module)
        regraft.apply(None, tmp_path / "out.hlo.pb", tmp_path / "out.mlir")
        regraft.apply(None, tmp_path / "out.mlir", tmp_path / "out.hlo")
        assert "exponential-minus-one" in (tmp_path / "out.hlo").read_text()


def test_a_proto_keeps_what_text_has_no_place_for():
    module = jax.jit(growth).lower(SMALL).compiler_ir("hlo").as_serialized_hlo_module_proto()
    # spmd_output_sharding, device_assignment and use_auto_spmd_partitioning
    fields = b"\x62\x00" + b"\x7a\x09\x08\x01\x10\x01\x1a\x03\x0a\x01\x01" + b"\x80\x01\x01"
    changed, report = regraft.apply(EXPM1, module + fields, format="hlo.pb")
    assert report.rules == {"use_expm1": 1}
    assert changed.endswith(fields)


def test_float_attributes_keep_their_digits_and_main_its_attributes():
    text = """func.func @main(%a: tensor<1xf32>, %x: tensor<1x1xf32>) -> tensor<1x1xf32>
        attributes {tf.entry_function = {inputs = "a,x"}} {
      %n = stablehlo.negate %a : tensor<1xf32>
      %e = stablehlo.exponential %n {result_accuracy = #stablehlo.result_accuracy<
        atol = 0.123456789, rtol = 0.987654321, ulps = 1,
        mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<1xf32>
      %b = "stablehlo.batch_norm_inference"(%x, %e, %a, %a, %a)
        {epsilon = 0.123456791 : f32, feature_index = 1} : (tensor<1x1xf32>, tensor<1xf32>,
        tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1xf32>
      return %b : tensor<1x1xf32>
    }"""
    changed, _ = regraft.apply(
        "dialect hlo rule r { match Negate(x) rewrite Abs(x) }", text, format="mlir"
    )
    assert "stablehlo.abs" in changed
    assert 'tf.entry_function = {inputs = "a,x"}' in changed
    numbers = {
        key: float(value) for key, value in re.findall(r"(epsilon|.tol) = ([\d.e-]+)", changed)
    }
    assert numbers == {"atol": 0.123456789, "rtol": 0.987654321, "epsilon": 0.123456791}


NEGATE = """(%a: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.negate %a : tensor<f32>
  return %0 : tensor<f32>
}"""
ORDER = "dialect hlo rule r { match Negate(x) as n where not control_inputs(n) order x before n }"


@pytest.mark.parametrize(
    ("rules", "text", "named"),
    [
        (None, f"func.func @main{NEGATE} func.func @other{NEGATE}", "@other"),
        (None, "func.func @main" + NEGATE.replace("negate", "negat"), "stablehlo.negat"),
        (ORDER, f"func.func @main{NEGATE}", "control edges"),
    ],
)
def test_what_the_conversion_cannot_carry_is_refused_by_name(rules, text, named):
    with pytest.raises(regraft.Error, match=named):
        regraft.apply(rules, text, format="mlir")


def test_symbolic_shapes_are_refused_by_their_op():
    argument = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b"), np.float32)
    exported = jax.export.export(jax.jit(growth))(argument)
    with pytest.raises(regraft.Error, match="dynamic_broadcast_in_dim"):
        regraft.apply(None, exported.mlir_module(), format="mlir")
