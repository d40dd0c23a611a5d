from pathlib import Path

import onnx
import pytest
from regraft import Error, verify

from tests.conformance.verify_pairs import assert_verdict, pairs

XY = "(float[4,8] x, float[4,8] z) => (float[?,?] y)"
TO_BOOL = "(float[4,8] x, float[4,8] z) => (bool[4,8] y)"
INTEGERS = "(int64[16] x, int64[16] z) => (int64[16] y)"
IMAGE = "(float[1,2,6,6] x) => (float[1,2,?,?] y)"
POOL = "MaxPool<kernel_shape=[2,2]>"


def model(signature, body):
    return onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": 20]> g {signature} {{ {body} }}'
    )


def number(name, value, type_="float"):
    return f"{name} = Constant<value={type_} {{{value}}}>() "


def vector(name, *values):
    return number(name, ",".join(map(str, values)), f"int64[{len(values)}]")


@pairs(Path(__file__).with_name("verify"), ".onnxtxt")
def test_pair(files, case):
    models = [onnx.parser.parse_model(file.read_text()) for file in files]
    for value in (value for one in models for value in [*one.graph.input, *one.graph.output]):
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_param in case.get("dims", {}):
                dim.dim_param = case["dims"][dim.dim_param]
    assert_verdict(verify(*models), case)


EQUAL = {
    "relu": (XY, "y = Relu(x)", number("o", 0) + "y = Max(x, o)"),
    "clip": (
        XY,
        number("a", 0) + number("b", 6) + "y = Clip(x, a, b)",
        number("b", 6) + "t = Relu(x) y = Min(t, b)",
    ),
    "log_softmax": (XY, "t = Softmax(x) y = Log(t)", "y = LogSoftmax(x)"),
    "softmax": (
        XY,
        vector("a", 1) + "e = Exp(x) s = ReduceSum(e, a) y = Div(e, s)",
        "y = Softmax(x)",
    ),
    "sigmoid": (
        XY,
        "y = Sigmoid(x)",
        number("o", 1) + "n = Neg(x) e = Exp(n) s = Add(e, o) y = Reciprocal(s)",
    ),
    "gelu": (
        XY,
        number("r", 0.70710678)
        + number("o", 1)
        + number("h", 0.5)
        + "a = Mul(x, r) b = Erf(a) c = Add(b, o) d = Mul(x, c) y = Mul(d, h)",
        "y = Gelu(x)",
    ),
    "distribute": (XY, "s = Sub(x, z) y = Mul(s, x)", "a = Mul(x, x) b = Mul(z, x) y = Sub(a, b)"),
    "sine_of_product": (
        XY,
        number("c", 0.3) + "a = Mul(x, c) b = Mul(a, z) y = Sin(b)",
        number("c", 0.3) + "a = Mul(x, z) b = Mul(a, c) y = Sin(b)",
    ),
    "attention": (
        XY,
        number("c", 0.3) + "t = Transpose(z) a = MatMul(x, t) b = Mul(a, c) y = Softmax(b)",
        number("c", 0.3) + "t = Transpose(z) a = Mul(x, c) b = MatMul(a, t) y = Softmax(b)",
    ),
    "pool": (IMAGE, f"t = Relu(x) y = {POOL}(t)", f"t = {POOL}(x) y = Relu(t)"),
    "maximum_in_steps": (
        XY,
        "y = ReduceMax(x)",
        vector("a", 0) + "t = ReduceMax(x, a) y = ReduceMax(t)",
    ),
    "integer_maximum": (INTEGERS, "y = Max(x, z)", "c = Greater(x, z) y = Where(c, x, z)"),
    "shape_input": (
        "(float[1] x, int64[3] s) => (float y)",
        "e = Expand(x, s) y = ReduceMax<keepdims=0>(e)",
        None,
    ),
    "reshape_input": ("(float[5,7] x, int64[2] s) => (float[?,?] y)", "y = Reshape(x, s)", None),
    "open_channels": (
        "(float[n,c,h,w] x, float[2,3,9,9] k) => (float[?,?,?,?] y)",
        "y = Conv(x, k)",
        None,
    ),
    "open_width": ("(float[?,?] x, float[37,2] w) => (float[?,2] y)", "y = MatMul(x, w)", None),
    "unspoken_sum": (
        "(float[a] x, float[b] z, float[c] w) => (float[c] y)",
        "t = Concat<axis=0>(x, z) y = Add(t, w)",
        None,
    ),
    "random": (XY, "y = RandomNormalLike(x)", None),
    "random_bit": ("(float[1] x) => (float[1] y)", "r = RandomNormalLike(x) y = Sign(r)", None),
    "largest_of_softmax": (
        "(float[4,9] x) => (int64[4,1] y)",
        "s = Softmax(x) y = ArgMax<axis=1>(s)",
        "y = ArgMax<axis=1>(x)",
    ),
    "strings": ("(string[3] x) => (float[3] y)", "y = Cast<to=1>(x)", None),
    "optional": ("(optional(float[2]) x) => (bool y)", "y = OptionalHasElement(x)", None),
}


@pytest.mark.parametrize("name", EQUAL)
def test_equal_graphs_agree(name):
    signature, before, after = EQUAL[name]
    verification = verify(model(signature, before), model(signature, after or before))
    assert verification, str(verification)


UNEQUAL = {
    "no_longer_random": (XY, "y = RandomNormalLike(x)", "y = Identity(x)"),
    "tied_largest": (
        "(float[N,5] x) => (int64[N,1] y)",
        "y = ArgMax<axis=1>(x)",
        "y = ArgMax<axis=1, select_last_index=1>(x)",
    ),
    "tie": (TO_BOOL, "y = Less(x, z)", "y = LessOrEqual(x, z)"),
    "threshold": (
        TO_BOOL,
        number("c", 77.7) + "y = Less(x, c)",
        number("c", 77.7) + "y = LessOrEqual(x, c)",
    ),
    "halves": (XY, "y = Round(x)", number("h", 0.5) + "t = Add(x, h) y = Floor(t)"),
    "far_bound": (XY, number("c", 1e6) + "y = Min(x, c)", "y = Identity(x)"),
    "nan": (TO_BOOL, "t = Less(x, z) y = Not(t)", "y = GreaterOrEqual(x, z)"),
    "nan_times_zero": (XY, "y = Sub(x, x)", "s = Shape(x) y = ConstantOfShape(s)"),
    "infinity": (XY, "i = IsInf(x) y = Where(i, z, x)", "y = Identity(x)"),
    "overflow": (
        XY,
        "y = Softmax(x)",
        vector("a", 1) + "e = Exp(x) s = ReduceSum(e, a) y = Div(e, s)",
    ),
    "epsilon": (
        "(float[4,64] x) => (float[4,64] y)",
        "s = Shape(x) o = ConstantOfShape<value=float[1] {1}>(s) y = LayerNormalization(x, o)",
        "s = Shape(x) o = ConstantOfShape<value=float[1] {1}>(s)"
        " y = LayerNormalization<epsilon=1e-6>(x, o)",
    ),
    "gelu": (XY, "y = Gelu(x)", 'y = Gelu<approximate="tanh">(x)'),
    "through_int32": (INTEGERS, "t = Cast<to=6>(x) y = Cast<to=7>(t)", "y = Identity(x)"),
    "beside_an_index": (
        INTEGERS,
        "g = Gather(x, z) t = Cast<to=5>(g) y = Cast<to=7>(t)",
        "y = Gather(x, z)",
    ),
    "one_id": (
        INTEGERS,
        number("c", 50256, "int64") + "e = Equal(x, c) y = Where(e, z, x)",
        "y = Identity(x)",
    ),
    "two_domains": (
        XY,
        "n = Neg(z) a = Log(n) b = Acosh(x) c = Add(a, b) y = ReduceSum(c)",
        "n = Neg(z) a = Log(n) b = Acosh(x) c = Sub(a, b) y = ReduceSum(c)",
    ),
    "long_dim": (
        "(float[n] x) => (float[?] y)",
        vector("a", 0) + vector("b", 64) + "y = Slice(x, a, b)",
        "y = Identity(x)",
    ),
    "broadcast": (
        "(float[a] x, float[b] z) => (float[?] y)",
        "s = Shape(z) y = Expand(x, s)",
        "y = Identity(x)",
    ),
    "refused": (XY, "y = Neg(x)", "y = NoSuchOp(x)"),
}


@pytest.mark.parametrize("name", UNEQUAL)
def test_unequal_graphs_differ(name):
    signature, before, after = UNEQUAL[name]
    assert not verify(model(signature, before), model(signature, after))


ENDLESS = (
    number("on", 1, "bool")
    + "y = Loop<body = b (int64 i, bool c, float[4,8] a) => (bool d, float[4,8] e)"
    ' { d = Identity(c) e = Neg(a) }>("", on, x)'
)


def test_a_hang_is_a_verdict():
    sound, endless = model(XY, "y = Neg(x)"), model(XY, ENDLESS)
    assert "did not finish within 0.5 s" in str(verify(sound, endless, timeout=0.5))
    with pytest.raises(Error, match="cannot run the first graph: it did not finish"):
        verify(endless, sound, timeout=0.5)
    assert verify(sound, sound)


def test_one_output_of_nans_is_no_evidence():
    nans = model(
        "(float[3] x) => (float[3] y, float[3] z)", "y = Neg(x) o = Sub(x, x) z = Div(o, o)"
    )
    with pytest.raises(Error, match="only NaNs for 'z'"):
        verify(nans, nans)
    assert verify(nans, nans, outputs=["y"])


def test_a_given_input_sizes_the_others():
    joined = model("(float[n] x, float[n] z) => (float[n] y)", "y = Add(x, z)")
    assert verify(joined, joined, inputs={"x": [0.5] * 41})


def test_a_given_dim_does_not_vary():
    signature = "(float[n,1] x) => (float[?] y)"
    all_axes = model(signature, "y = Squeeze(x)")
    one_axis = model(signature, vector("a", 1) + "y = Squeeze(x, a)")
    assert verify(one_axis, all_axes, dims={"n": 2})
    assert "float32[1] became float32[]; on x[1, 1]" in str(verify(one_axis, all_axes))
