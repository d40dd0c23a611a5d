"""onnx/upgrade keeps results, or refuses an op by name."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from tests.conformance.onnx.corpus import EXPORTS, backend_cases, load_export
from tests.conformance.onnx.harness import rewrite, text_model
from tests.conformance.onnx.oracle import assert_same_values
from tests.conformance.onnx.runtime import run

RUNNABLE = 25  # the newest opset that this onnxruntime loads
NEWEST = 29
ALL_CASES = "REGRAFT_ALL_CASES" in os.environ


def upgrade(model, opset, *options, **expectations):
    return rewrite(model, "-r", "onnx/upgrade", "--set", f"opset={opset}", *options, **expectations)


def opset_of(model):
    return next((i.version for i in model.opset_import if i.domain in ("", "ai.onnx")), NEWEST)


def form_of(case):
    """Models that differ only in sizes and in attributes' values take the same rules."""
    nodes = case.model.graph.node
    forms = {
        (n.op_type, len(n.input), len(n.output), *(a.name for a in n.attribute)) for n in nodes
    }
    return case.name if ALL_CASES else (opset_of(case.model), frozenset(forms))


def assert_same_outputs(before, after, name=""):
    for output, value in before.items():
        if isinstance(value, np.ndarray) and value.dtype.kind == "f":
            assert after[output].shape == value.shape, name
            np.testing.assert_allclose(after[output], value, 1e-5, 1e-6, err_msg=name)
        else:
            np.testing.assert_equal(after[output], value, err_msg=name)


def test_backend_models_give_the_same_results_or_are_refused():
    cases = list({form_of(case): case for case in backend_cases("[!r]*")}.values())
    cases = [case for case in cases if opset_of(case.model) < RUNNABLE]
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda case: upgrade(case.model, RUNNABLE, status=None), cases))
    refused, compared = set(), 0
    for case, result in zip(cases, results, strict=True):
        if isinstance(result, str):
            ops = set(re.findall(r"with (\w+) '", result))
            assert ops & {node.op_type for node in case.model.graph.node}, (case.name, result)
            refused |= {(op, opset_of(case.model) >= 7) for op in ops}
            continue
        onnx.checker.check_model(result)
        feed = {name: numpy_helper.to_array(tensor) for name, tensor in case.inputs.items()}
        try:
            [before] = run(case.model, [feed])
        except Exception:  # onnxruntime lacks the op or the type, or the feed is no tensor
            continue
        if re.search("bernoulli|training_dropout|random", case.name):
            continue
        [after] = run(result, [feed])
        assert_same_outputs(before, after, case.name)
        compared += 1
    assert {op for op, is_supported in refused if is_supported} == {"Scan", "Swish"}
    assert compared > 300


@pytest.mark.parametrize("path", EXPORTS, ids=lambda path: path.stem)
def test_exports_keep_their_results_nodes_and_names(path, tmp_path):
    model = load_export(path)
    result = upgrade(model, RUNNABLE)
    assert (opset_of(result), result.ir_version) == (RUNNABLE, 13)
    assert [(n.op_type, n.name, n.output) for n in result.graph.node] == [
        (n.op_type, n.name, n.output) for n in model.graph.node
    ]
    onnx.save(model, tmp_path / "before.onnx")
    onnx.save(result, tmp_path / "after.onnx")
    assert_same_values(tmp_path / "before.onnx", tmp_path / "after.onnx")


SCALES = "s = Constant<value = float[4] {%s}>()"
FORMS = {
    "upsample 7": (7, "y = Upsample<scales = [1.0, 1.0, 1.5, 2.5]>(x)"),
    "upsample linear": (9, SCALES % "1, 1, 2, 1.5" + ' y = Upsample<mode = "linear">(x, s)'),
    "resize down": (10, SCALES % "1, 1, 0.6, 0.4" + " y = Resize(x, s)"),
    "resize linear": (10, SCALES % "1, 1, 0.6, 1.7" + ' y = Resize<mode = "linear">(x, s)'),
    "resize barely up": (10, SCALES % "1, 1, 1.01, 0.5" + " y = Resize(x, s)"),
    "resize computed": (10, SCALES % "1, 1, 0.6, 1.7" + " t = Abs(s) y = Resize(x, t)"),
    "resize shifted": (
        11,
        SCALES % "1, 1, 0.6, 2" + " e = Constant<value = float[0] {}>()"
        ' y = Resize<coordinate_transformation_mode = "tf_half_pixel_for_nn">(x, e, s)',
    ),
    "statistics by element": (
        7,
        "a = Abs(x) p = ReduceMax<axes = [0], keepdims = 0>(a)"
        " y = BatchNormalization<spatial = 0>(x, p, p, p, p)",
    ),
    "unit vectors": (
        7,
        "a = Relu(x) b = LpNormalization<axis = 0>(a) y = LpNormalization<p = 1>(b)",
    ),
    "experimental": (8, "y = ThresholdedRelu<alpha = 0.5>(x)"),
    "windows that fit": (
        10,
        "y = AveragePool<kernel_shape = [2, 3], strides = [2, 3], ceil_mode = 1,"
        " count_include_pad = 1, pads = [0, 1, 0, 0]>(x)",
    ),
    "softmax": (7, "y = Softmax(x)"),
    "softmax 0": (7, "y = LogSoftmax<axis = 0>(x)"),
    "softmax -2": (11, "y = Softmax<axis = -2>(x)"),
    "hardmax last": (9, "y = Hardmax<axis = 3>(x)"),
    "clip": (7, "y = Clip<min = -0.5>(x)"),
    "pad": (7, 'y = Pad<mode = "reflect", pads = [0, 0, 1, 0, 0, 0, 2, 1]>(x)'),
    "slice": (7, "y = Slice<starts = [0, 1], ends = [9223372036854775807, -1]>(x)"),
    "split": (7, "y, z = Split<axis = 1>(x)"),
    "top k": (7, "y, i = TopK<k = 2, axis = 2>(x)"),
    "dropout": (7, "y, mask = Dropout<ratio = 0.3>(x)"),
    "reductions": (7, "a = ReduceL2<axes = [1], keepdims = 0>(x) b = ReduceSum(x) y = Add(a, b)"),
    "squeeze": (7, "a = Unsqueeze<axes = [0, 3]>(x) y = Squeeze<axes = [3]>(a)"),
    "pool": (
        10,
        "y = MaxPool<kernel_shape = [2, 2], strides = [3, 3], ceil_mode = 1,"
        " pads = [0, 0, 1, 1]>(x)",
    ),
    "transposed": (
        7,
        "w = Constant<value = float[4, 1, 2, 1] {1, 2, 3, 4, 5, 6, 7, 8}>()"
        ' y = ConvTranspose<auto_pad = "SAME_UPPER">(x, w)',
    ),
    "one hot": (
        9,
        "d = Constant<value = float {3}>() v = Constant<value = float[2] {0, 1}>()"
        " i = Floor(x) y = OneHot(i, d, v)",
    ),
    "groups": (
        18,
        "p = Constant<value = float[2] {2, 3}>() q = Neg(p)"
        " y = GroupNormalization<num_groups = 2>(x, p, q)",
    ),
}


@pytest.mark.parametrize(
    ("form", "shape"),
    [(form, "2, 4, 6, 5") for form in FORMS]
    + [(form, "n, c, h, w") for form in FORMS if "max" in form or form == "groups"],
)
def test_old_forms_reach_each_later_opset(form, shape):
    opset, body = FORMS[form]
    model = text_model(f"g (float[{shape}] x) => (y) {{ {body} }}", opset)
    feed = {"x": np.random.default_rng(0).normal(size=(2, 4, 6, 5)).astype(np.float32)}
    [before] = run(model, [feed])
    for target in (9, 10, 11, 13, 18, RUNNABLE):
        if target > opset:
            assert_same_outputs(before, run(upgrade(model, target), [feed])[0], f"to {target}")


def test_listed_weights_of_ir_3_stay_constants():
    model = text_model("g (float[2] x, float[2] w = {1, 2}) => (float[2] y) { y = Add(x, w) }", 7)
    model.ir_version = 3
    result = upgrade(model, 13)
    onnx.checker.check_model(result, full_check=True)
    assert [value.name for value in result.graph.input] == ["x"]


def test_an_op_that_onnxruntime_could_no_longer_run_is_refused():
    model = text_model("g (float[2] x) => (y) { y = RandomNormalLike(x) }", 13)
    assert "with RandomNormalLike 'y': onnxruntime" in upgrade(model, 22, status=2)
    assert opset_of(upgrade(model, 22, "--set", "any_runtime=true")) == 22
    assert run(upgrade(model, 21), [{"x": np.ones(2, np.float32)}])[0]["y"].shape == (2,)


@pytest.mark.parametrize("shape", ["1, 2, 7", "1, 2, n"])
def test_a_pool_whose_results_would_change_is_refused(shape):
    pool = "AveragePool<kernel_shape = [3], strides = [3], ceil_mode = 1, count_include_pad = 1>"
    model = text_model(f"g (float[{shape}] x) => (y) {{ y = {pool}(x) }}", 11)
    assert "with AveragePool 'y': onnxruntime" in upgrade(model, 19, status=2)
    assert opset_of(upgrade(model, 18)) == 18


@pytest.mark.parametrize(
    "body",
    ["b, c = Split<axis = 1>(a, more)", "b = Resize(a, s, s, more)"],
    ids=["split", "resize"],
)
def test_a_call_may_omit_an_operand(body):
    opset = 13 if "Split" in body else 11
    model = text_model(
        f"""g (float[2, 4] x) => (y) <float[2] s = {{1, 2}}> {{ y = local.F(x, s) }}
        <domain: "local", opset_import: ["": {opset}]> F (a, s, more) => (b) {{ {body} }}""",
        opset,
    )
    feed = {"x": np.arange(8, dtype=np.float32).reshape(2, 4)}
    assert_same_outputs(run(model, [feed])[0], run(upgrade(model, 18), [feed])[0])


def test_a_model_that_is_halfway_is_not_written():
    model = text_model("g (float[2, 3] x) => (y) { y = Softmax(x) }", 11)
    assert "halfway" in upgrade(model, 13, "--skip", "raise_opset", status=2)


def test_a_model_at_the_opset_is_copied():
    model = text_model("g (float[2, 3] x) => (y) { y = Softmax<axis = 0>(x) }", 13)
    assert upgrade(model, 13) == model


@pytest.mark.parametrize(
    ("opset", "body", "options", "op"),
    [
        (9, "y, a, b, c, d = BatchNormalization(x, x, x, x, x)", [], "BatchNormalization"),
        (7, "a, y = Dropout(x)", [], "Dropout"),
        (7, "y = ImageScaler(x)", [], "ImageScaler"),
        (18, "i = Cast<to = 6>(x) y = ReduceLogSum(i)", [], "ReduceLogSum"),
        (11, "y = Softmax(x)", ["--skip", "carry_over"], "Softmax"),
    ],
)
def test_what_cannot_be_carried_over_is_named(opset, body, options, op):
    model = text_model(f"g (float[2, 3, 4] x) => (y) {{ {body} }}", opset)
    assert f"with {op} '" in upgrade(model, NEWEST, *options, status=2)
