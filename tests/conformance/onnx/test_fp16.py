"""onnx/fp16 keeps the interface, and the results up to rounding."""

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from onnx import TensorProto, numpy_helper
from onnx.reference import ReferenceEvaluator

from tests.conformance.onnx.corpus import EXPORTS, backend_cases, graphs_in, load_export
from tests.conformance.onnx.harness import rewrite, text_model
from tests.conformance.onnx.oracle import check_interface
from tests.conformance.onnx.runtime import run
from tests.support import regraft

FLOATS = (TensorProto.FLOAT, TensorProto.FLOAT16)


def halve(model, *options):
    result = rewrite(model, "-r", "onnx/fp16", *options)
    check_interface(model, result)
    for graph in graphs_in(result.graph):
        casts = [node for node in graph.node if node.op_type == "Cast"]
        ours = [
            node for node in casts if node.name.startswith("rg_") and node.attribute[0].i in FLOATS
        ]
        assert len({(node.input[0], node.attribute[0].i) for node in ours}) == len(ours)
        sources = {node.output[0] for node in ours} | {t.name for t in graph.initializer}
        assert not [n for n in ours if n.input[0] in sources]
    return result


def casts_in(model):
    return [sum(n.op_type == "Cast" for n in g.node) for g in graphs_in(model.graph)]


def assert_close(before, after, tolerance=1e-2, name=""):
    for output, value in before.items():
        assert (after[output].dtype, after[output].shape) == (value.dtype, value.shape), name
        scale = np.abs(value[np.isfinite(value)]).max(initial=1e-3) if value.size else 0
        np.testing.assert_allclose(after[output], value, 0, tolerance * scale, err_msg=name)


def feed_for(model):
    random = np.random.default_rng(0)
    feed = {}
    for value in model.graph.input:
        tensor = value.type.tensor_type
        shape = [dim.dim_value or 4 for dim in tensor.shape.dim]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        data = random.normal(size=shape) if dtype.kind == "f" else np.ones(shape)
        if "mask" in value.name:
            data[0, :2] = 0
        feed[value.name] = data.astype(dtype)
    return feed


@pytest.mark.parametrize("path", EXPORTS, ids=lambda path: path.stem)
def test_exports_are_halved_and_stay_close_with_left_padding(path):
    model = load_export(path)
    result = halve(model)
    onnx.checker.check_model(result, full_check=True)
    weights = {
        t.name for t in model.graph.initializer if t.data_type == 1 and np.prod(t.dims) > 256
    }
    assert weights <= {t.name for t in result.graph.initializer if t.data_type == FLOATS[1]}
    feed = feed_for(model)
    assert_close(run(model, [feed])[0], run(result, [feed])[0])


@pytest.mark.parametrize("first", [[], ["-r", "onnx/upgrade"]], ids=["contrib", "standard"])
def test_fused_layers_are_halved(first):
    model = load_export(next(path for path in EXPORTS if path.stem == "llama_op18_dynamo"))
    fused = rewrite(model, *first, "-r", "onnx/accelerate")
    result = halve(fused)
    producers = {name: node for node in result.graph.node for name in node.output}
    [attention, *_] = [node for node in result.graph.node if node.op_type.endswith("Attention")]
    assert producers[attention.input[0]].op_type != "Cast"
    feed = feed_for(model)
    before, after = run(fused, [feed])[0], run(result, [feed])[0]
    # The results for padding tokens depend on how finite their masks are.
    assert_close({n: v[:, 2:] for n, v in before.items()}, {n: v[:, 2:] for n, v in after.items()})
    assert all(np.isfinite(value).all() for value in after.values())


def test_each_op_of_the_backend_models_still_runs():
    seen = set()
    for case in backend_cases("node"):
        ops = frozenset(node.op_type for node in case.model.graph.node)
        if ops in seen or all(t.data_type != FLOATS[0] for t in case.inputs.values()):
            continue
        feed = {name: numpy_helper.to_array(tensor) for name, tensor in case.inputs.items()}
        try:
            [before] = run(case.model, [feed])
        except Exception:  # onnxruntime lacks the op or the type, or the feed is no tensor
            continue
        seen.add(ops)
        [after] = run(halve(case.model), [feed])
        floats = {n: v for n, v in before.items() if getattr(v, "dtype", None) == np.float32}
        if not ops & {"Bernoulli", "RandomUniformLike"}:
            assert_close(floats, after, name=case.name)
    assert len(seen) > 150


W = "<float[2, 2] w = {0.5, -0.25, 0.75, 1}>"
RANGES = {
    "squares": "a = MatMul(x, w) k = Constant<value_float = 900.0>() b = Mul(a, k) s = Mul(b, b)"
    " m = ReduceMean(s) r = Sqrt(m) i = Reciprocal(r) n = Mul(b, i) y = MatMul(n, w)",
    "epsilon": "z = Sub(x, x) n = ReduceL2(z) e = Constant<value_float = 1e-12>() c = Max(n, e)"
    " q = Div(z, c) y = MatMul(q, w)",
    "large": "k = Constant<value_float = 1e6>() a = Mul(x, k) b = MatMul(a, w) y = Div(b, k)",
    "small": "k = Constant<value_float = 1e-9>() a = Mul(x, k) b = MatMul(a, w) y = Div(b, k)",
    "softmax by hand": "k = Constant<value_float = 30.0>() a = Mul(x, k) e = Exp(a)"
    " s = ReduceSum(e) y = Div(e, s)",
    "two masks": "l = Constant<value_float = -6e4>() a = MatMul(x, w) b = Add(a, l) c = Add(b, l)"
    " y = Softmax(c)",
    "quantised": "q, s, z = DynamicQuantizeLinear(x)"
    " v = Constant<value = uint8[2, 2] {255, 9, 255, 7}>()"
    " i = MatMulInteger(q, v) f = Cast<to = 1>(i) a = Mul(f, s) y = Add(a, x)",
    "angle": "k = Constant<value_float = 999.0>() a = Mul(x, k) s = Sin(a) y = MatMul(s, w)",
    "sizes": "n = Constant<value_int = 4097>() f = Cast<to = 1>(n)"
    " h = Constant<value_float = 1.0>()"
    " g = Mul(f, h) i = Cast<to = 7>(g) d = Sub(i, n) e = Cast<to = 1>(d) y = Add(x, e)",
    "two factors": "k = Constant<value_float = 300.0>() a = Mul(x, k) y = Mul(a, k)",
    "two divisors": "k = Constant<value_float = 1e-3>() a = Div(x, k) y = Div(a, k)",
    "two small factors": "k = Constant<value_float = 1e-4>() a = Mul(x, k) y = Mul(a, k)",
    "one small divisor": "k = Constant<value_floats = [1.0, 1e-8]>() y = Div(x, k)",
    "factor and weight": "k = Constant<value_float = 900.0>() a = Mul(x, k)"
    " v = Constant<value = float[2, 2] {900, 1, 1, 1}>() y = MatMul(a, v)",
    "dequantised": "q = Constant<value = int8[2] {100, 1}>() k = Constant<value_float = 900.0>()"
    " d = DequantizeLinear(q, k) y = Add(x, d)",
    "alpha": "a = Gemm<alpha = 1e5>(x, w) y = Neg(a)",
    "spectrum": "k = Constant<value_float = 900.0>() a = Mul(x, k) p = Mul(a, a)"
    " m = MatMul(p, w) n = Abs(m) r = Sqrt(n) y = MatMul(r, w)",
    "log of a softmax": "k = Constant<value_float = 30.0>() a = Mul(x, k) p = Softmax(a)"
    " l = Log(p) y = Mul(p, l)",
    "count": "n = Constant<value_int = 150>() s = Shape(x) t = Mul(s, n) u = Mul(t, n)"
    " f = Cast<to = 1>(u) y = Div(x, f)",
    "positions": "z = Constant<value_int = 0>() n = Constant<value_int = 200000>()"
    " d = Constant<value_int = 100000>() r = Range(z, n, d) f = Cast<to = 1>(r) y = Add(x, f)",
    "powers of constants": "k = Constant<value_float = 13.0>() e = Exp(k) y = Add(x, e)",
    "large scale": "s = Constant<value_floats = [1e5, 1.0]>() n = LayerNormalization(x, s)"
    " y = MatMul(n, w)",
    "small variance": "v = Constant<value_floats = [1.0, 1e-8]>()"
    " s = Constant<value_floats = [1.0, 1.0]>()"
    " y = BatchNormalization<epsilon = 1e-12>(x, s, s, s, v)",
    "large lower bound": "k = Constant<value_float = 1e5>() y = Clip(x, k)",
    "growing state": "n = Constant<value_int = 6>() k = Constant<value_float = 10.0>()"
    " c = Constant<value = bool {1}>() a = MatMul(x, w)"
    " y = Loop(n, c, a) <body = step (int64 i, bool go, float[3, 2] s)"
    " => (bool on, float[3, 2] t) { on = Identity(go) t = Mul(s, k) }>",
}


@pytest.mark.parametrize("name", RANGES)
def test_what_needs_range_keeps_it(name):
    """onnxruntime's CPU kernels skip the rounding between ops, so the reference runs these."""
    model = text_model(f"g (float[3, 2] x) => (float[3, 2] y) {W} {{ {RANGES[name]} }}", 19)
    feed = {"x": np.array([[0.5, -1.25], [2.0, 0.7], [-0.1, 1.9]], np.float32)}
    [after] = ReferenceEvaluator(halve(model)).run(None, feed)
    assert_close(run(model, [feed])[0], {"y": after}, 3e-2)


BODIES = {
    "pixels": """k = Constant<value_float = 255.0>() d = Constant<value_float = 58.0>()
        a = Mul(x, k) b = MatMul(a, w) e = Div(b, k) f = Div(e, d) y = MatMul(f, w)""",
    "if": """a = MatMul(x, w)
        b = If(c) <then_branch = yes () => (float[4, 2] t) { t = MatMul(a, w) },
                   else_branch = no () => (float[4, 2] e) { e = Relu(a) }>
        y = Tanh(b)""",
    "loop": """n = Constant<value_int = 3>()
        h, all = Loop(n, c, x) <body = step (int64 i, bool go, float[4, 2] s)
            => (bool on, float[4, 2] t, float[4, 2] u) {
          on = Identity(go) p = MatMul(s, w) t = Tanh(p) u = Neg(t) }>
        top = ReduceMax<axes = [0], keepdims = 0>(all) y = Add(h, top)""",
    "scan": """a = Relu(x) zero = Constant<value = float[2] {0, 0}>()
        h, all = Scan(zero, a) <num_scan_inputs = 1, body = step (float[2] s, float[2] row)
            => (float[2] t, float[2] u) { p = MatMul(s, w) t = Add(p, row) u = Neg(t) }>
        y = Add(all, h)""",
    "function": "a = local.Layer(x, w) y = local.Layer(a, w)",
    "contrib": "a = MatMul(x, w) b = com.microsoft.Gelu(a) y = com.microsoft.FastGelu(b)",
}
LAYER = '<domain: "local", opset_import: ["": 17]> Layer (a, b) => (c) { c = MatMul(a, b) }'


@pytest.mark.parametrize("name", BODIES)
def test_only_the_two_ends_are_cast(name):
    text = f"g (float[4, 2] x, bool c) => (float[4, 2] y) {W} {{ {BODIES[name]} }} {LAYER}"
    model = text_model(text, 17)
    result = halve(model)
    onnx.checker.check_model(result, full_check=True)
    assert casts_in(result)[0] == sum(casts_in(result)) == 2
    feed = feed_for(model)
    assert_close(run(model, [feed])[0], run(result, [feed])[0])


def test_the_mask_of_a_fused_attention_stays_finite():
    model = text_model(
        """g (float[1, 1, 4, 2] x, bool[4, 4] mask) => (float[1, 1, 4, 2] y)
           <float zero = {0}, float least = {-3e38}> {
             bias = Where(mask, zero, least)
             y = Attention(x, x, x, bias)
           }""",
        23,
    )
    result = halve(model)
    assert [node.op_type for node in result.graph.node].count("Clip") == 1
    feed = feed_for(model)
    assert_close(run(model, [feed])[0], run(result, [feed])[0])
    feed["mask"][0] = False
    assert np.isfinite(run(result, [feed])[0]["y"]).all()


@pytest.mark.parametrize("perm", ["1, 0, 2", "1, 2, 0"])
def test_a_transposed_batch_loads_with_all_optimisations(perm):
    body = f"a = MatMul(x, w) t = Transpose<perm = [{perm}]>(a) y = MatMul(t, w)"
    model = text_model(f"g (float[2, n, 2] x) => (y) {W} {{ {body} }}")
    feed = feed_for(model)
    [after] = ort.InferenceSession(halve(model).SerializeToString()).run(None, feed)
    assert_close(run(model, [feed])[0], {"y": after})


def test_external_weights_stay_external(tmp_path):
    model = text_model("g (float[1, 256] x) => (float[1, 256] y) { y = MatMul(x, w) }")
    weight = np.random.default_rng(0).normal(size=(256, 256)).astype(np.float32)
    model.graph.initializer.append(numpy_helper.from_array(weight, "w"))
    onnx.save(model, tmp_path / "in.onnx", save_as_external_data=True, location="in.data")
    regraft("apply", "-r", "onnx/fp16", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx")
    assert (tmp_path / "out.onnx").stat().st_size < 1024
    [tensor] = onnx.load(tmp_path / "out.onnx").graph.initializer
    np.testing.assert_array_equal(numpy_helper.to_array(tensor), weight.astype(np.float16))


def test_nodes_can_be_kept_by_name():
    model = text_model(f"g (float[3, 2] x) => (float[3, 2] y) {W} {{ y = MatMul(x, w) }}")
    assert halve(model, "--set", "keep_f32=y") == model
    assert "'z'" in rewrite(model, "-r", "onnx/fp16", "--set", "keep_f32=y,z", status=2)
