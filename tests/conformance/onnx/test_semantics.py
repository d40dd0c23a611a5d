"""onnx/simplify keeps what onnxruntime computes at the edges of each op's meaning."""

import onnx
import pytest

from tests.conformance.onnx.judge import judge
from tests.conformance.onnx.oracle import descendants, is_external, load
from tests.support import ROOT, regraft

# Run from their files, the rules' errors end the run and are not taken for malformed nodes.
STRICT = ROOT / "rules/onnx/simplify.graft"
SPECIAL = {"x": {"values": [["-inf", -1, -0.0], [0, "nan", "inf"]]}}
PLAIN = {"x": {"shape": [2, 3]}}
CONSTANTS = """
  float zero = {0}, float minus_zero = {-0.0}, float one = {1}, float nan = {nan},
  float inf = {inf}, float big = {3e38}, float[3] edges = {-inf, -0.0, inf}, float[1] ones = {1},
  float[3, 3] w = {1, 2, 3, 4, 5, 6, 7, 8, 9}, float[3] gain = {2, -1, 4},
  float[3] holes = {nan, inf, 1}, bool yes = {1}, int64 i0 = {0}, int64[1] first = {0},
  int64[1] second = {1}, int64[1] fifth = {4}, int64[1] last = {-1}, int64[2] copy = {0, 3},
  int64[1] far = {9223372036854775807}"""


def parse(body, opset=17, inputs="float[2, 3] x", constants="", outputs="y", tail=""):
    """A model that has `CONSTANTS`, and outputs of no stated type."""
    results = ", ".join(f"float[] {name}" for name in outputs.split())
    model = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["": {opset}, "ai.onnx.ml": 1, "local": 1]>
        g ({inputs}) => ({results}) <{CONSTANTS} {constants}> {{ {body} }} {tail}"""
    )
    for output in model.graph.output:
        output.ClearField("type")
    return model


@pytest.mark.parametrize(
    ("body", "most"),
    [
        ("a = Clip(x) y = Relu(a)", 1),
        ("a = Clip(x, zero) y = Max(a, one)", 1),
        ("a = Relu(x) y = Clip(a, nan, one)", 2),
        ("a = Relu(x) y = Min(a, nan)", 2),
        ("a = Clip(x, one, zero) y = Relu(a)", 2),
        ("a = Relu(x) b = Max(a, zero) y = Reciprocal(b)", 3),
        ("a = Relu(x) b = Clip(a, zero, one) y = Reciprocal(b)", 2),
        ("a = Relu(x) b = Min(a, one) y = Reciprocal(b)", 2),
        ("a = Add(x, zero) y = Div(one, a)", 2),
        ("a = Sub(x, minus_zero) b = Transpose(a) y = Reciprocal(b)", 3),
        ("a = Add(x, zero) m = Neg(one) y = Pow(a, m)", 2),
        ("a = Add(x, zero) y = Cast<to = 8>(a)", 2),
        ("a = Add(x, zero) y = Div(a, gain)", 1),
        ("a = Add(x, minus_zero) y = Div(one, a)", 1),
        ("c = IsNaN(x) n = Not(c) a = Where(n, x, one) y = Reciprocal(a)", 4),
        ("a = Where(yes, x, one) y = Reciprocal(a)", 2),
        ("m = Neg(x) a = Max(x, m) b = Max(m, x) c = Exp(a) r = Reciprocal(b) y = Add(c, r)", 6),
        ("m = Neg(x) a = Min(x, m) b = Min(m, x) c = Exp(a) r = Reciprocal(b) y = Add(c, r)", 6),
        ("m = Neg(x) a = Max(x, m) b = Max(m, x) y = Add(a, b)", 3),
        ("a = Min(x, one) b = Min(x, one) c = Mul(a, b) y = Reciprocal(c)", 3),
        (
            """z = Mul(gain, zero) v = Abs(gain) m = Neg(one)
            a = BatchNormalization(x, v, z, z, v) b = Mul(a, m) y = Reciprocal(b)""",
            3,
        ),
        ("y = Clip(edges)", 0),
        ("y = Clip(edges, nan, one)", 0),
        ("y = Clip(edges, one, zero)", 0),
        ("a = Sign(edges) y = Reciprocal(a)", 0),
        ("a = Max(edges, zero) y = Reciprocal(a)", 2),
        ("a = Where(yes, edges, one) y = Reciprocal(a)", 2),
        ("a = Mul(ones, minus_zero) b = ReduceSum(a) y = Reciprocal(b)", 2),
        ("a = Mul(ones, minus_zero) b = CumSum(a, i0) y = Reciprocal(b)", 0),
        ("a = Mul(ones, big) y = ReduceL2(a)", 1),
        ("m = Neg(big) y = Sum(big, big, m)", 1),
        ("y = Slice(gain, last, far, first, last)", 1),
    ],
)
def test_special_values(body, most, tmp_path):
    assert len(judge(parse(body), [SPECIAL], tmp_path, STRICT)) <= most


@pytest.mark.parametrize(
    ("body", "most"),
    [
        ("a = Gemm<beta = 0.0>(x, w, holes) y = Mul(a, gain)", 1),
        ("a = Gemm<beta = 0.0>(x, w, holes) y = BatchNormalization(a, gain, gain, gain, v)", 1),
        ("a = Gemm<alpha = 0.0>(x, w, gain) y = Mul(a, gain)", 1),
        ("a = Gemm(x, w) y = Mul(a, holes)", 2),
        ("a = Gemm(x, w) y = BatchNormalization<epsilon = -1.0>(a, gain, gain, gain, v)", 2),
        ("s = Div(x, big) a = Gemm(s, w) y = Mul(a, big)", 3),
        ("t = Transpose(x) y = Gemm<transA = -1, transB = 7>(t, w)", 1),
        ("a = ReduceSum<keepdims = 2>(x, second) y = Unsqueeze(a, second)", 2),
        ("a = ReduceSum<keepdims = 2>(w, second) y = Shape(a)", 2),
        ("y = ReduceSum<noop_with_empty_axes = 2>(w)", 1),
        ("a = Flatten<axis = 1>(x) y = Reshape<allowzero = 2>(a, copy)", 1),
        ("y = CumSum<reverse = 2>(gain, i0)", 1),
        ("y = Trilu<upper = 2>(w)", 0),
        ("h = Cast<to = 10>(k) a = Mul(h, h) b = Div(a, h) y = Cast<to = 1>(b)", 3),
    ],
)
def test_odd_attributes_and_weights(body, most, tmp_path):
    model = parse(body, constants=", float[3] v = {1, 2, 3}, float k = {300}")
    assert len(judge(model, [PLAIN], tmp_path, STRICT)) <= most


def test_gemm_with_empty_weights(tmp_path):
    body = "a = Gemm<beta = 2.0>(x, none, gain) y = Add(a, gain)"
    model = parse(body, inputs="float[2, 0] x", constants=", float[0, 3] none = {}")
    assert judge(model, [{"x": {"shape": [2, 0]}}], tmp_path, STRICT) == ["Gemm", "Add"]


@pytest.mark.parametrize("opset", [7, 9, 10])
def test_clip_by_attributes(opset, tmp_path):
    body = "z = Clip<max = 2.0>(edges) a = Clip<min = 0.5>(x) y = Relu(a)"
    model = parse(body, opset, outputs="y z")
    assert judge(model, [SPECIAL], tmp_path, STRICT) == ["Clip", "Relu"]


@pytest.mark.parametrize("opset", [17, 19, 22])
@pytest.mark.parametrize("own", [0, 1])
@pytest.mark.parametrize(
    "pads", [[0, 1], [1, 0, 1, 0], [0, 1, 1, 0], [1, 1, 1, 1], [0, 0, 0, 1, 1, 1], [1] * 6]
)
def test_pad_before_average_pool(pads, own, opset, tmp_path):
    count = len(pads) // 2
    amounts = ", ".join(map(str, [0, 0, *pads[:count], 0, 0, *pads[count:]]))
    shape = [1, 1] + [4] * count
    model = parse(
        f"""p = Pad(x, pads) y = AveragePool<kernel_shape = {[3] * count}, count_include_pad = 2,
                                             pads = {[0] * count + [own] * count}>(p)""",
        opset,
        f"float{shape} x",
        f", int64[{2 * count + 4}] pads = {{{amounts}}}",
    )
    left = judge(model, [{"x": {"shape": shape}}], tmp_path, STRICT)
    assert left == ["AveragePool"] or opset >= 19 and count > 1


@pytest.mark.parametrize(
    ("node", "opset"),
    [
        ("Squeeze(wide, first)", 17),
        ("Unsqueeze(wide, fifth)", 17),
        ("Softmax<axis = 3>(wide)", 17),
        ("ReduceSum(wide, fifth)", 17),
        ("Flatten<axis = 5>(wide)", 17),
        ("Gather<axis = 3>(wide, first)", 17),
        ("Transpose<perm = [1, 0, 3, 2]>(wide)", 17),
        ("Add(wide, two)", 17),
        ("Add(wide, two)", 10),
        ("Expand(wide, three_by_five)", 17),
        ("Reshape(wide, three_by_five)", 17),
        ("Concat<axis = 0>(wide, w)", 17),
        ("MatMul(w, wide)", 17),
        ("Gemm(wide, w)", 17),
        ("Tile(wide, copy)", 17),
        ("Pad(wide, copy)", 17),
        ("Slice(wide, first, second, fifth)", 17),
        ("Split(wide, fifth)", 17),
        ("Conv(wide, w)", 17),
        ("MaxPool<kernel_shape = [1, 1]>(wide)", 17),
        ("DepthToSpace<blocksize = 1>(wide)", 17),
    ],
)
def test_failing_node_in_a_branch_that_is_not_taken(node, opset, tmp_path):
    # Either way `wide` is [2, 1, 3], but only once the constants are folded.
    unsqueeze = "axes = Abs(last) wide = Unsqueeze(x, axes)"
    reshape = "target = Abs(sizes) wide = Reshape(x, target)"
    model = parse(
        f"""{unsqueeze if opset >= 13 else reshape}
        y = If(c) <then_branch = a () => (float[] bad) {{ inner = {node} bad = Relu(inner) }},
                   else_branch = b () => (float[] good) {{ good = Relu(wide) }}>""",
        opset,
        "float[2, 3] x, bool c",
        ", int64[2] three_by_five = {3, 5}, int64[3] sizes = {2, 1, 3}, float[2] two = {1, 2}",
    )
    assert "Abs" not in judge(model, [PLAIN | {"c": {"values": False}}], tmp_path)
    with pytest.raises(Exception, match="running"):
        judge(model, [PLAIN | {"c": {"values": True}}], tmp_path)


@pytest.mark.parametrize(
    "nodes",
    [
        "z = Sub(i0, i0) i = Cast<to = 7>(x) d = Div(i, z) bad = Cast<to = 1>(d)",
        "z = Sub(i0, i0) i = Cast<to = 7>(x) d = Mod(i, z) bad = Cast<to = 1>(d)",
        "z = Sub(i0, i0) s = SplitToSequence(x, z) bad = SequenceAt(s, i0)",
        "z = Neg(fifth) bad = Reshape(x, z)",
        'z = Sub(scales, scales) bad = Resize(x, "", z)',
        "z = Abs(first) s = Squeeze(ones, z) bad = Softmax<axis = 0>(s)",
    ],
)
def test_refused_constant_in_a_branch_that_is_not_taken(nodes, tmp_path):
    model = parse(
        f"""y = If(c) <then_branch = a () => (float[] bad) {{ {nodes} }},
                       else_branch = b () => (float[] good) {{ good = Relu(x) }}>""",
        27,  # So that the newest onnxruntime, which refuses the most, is the judge.
        "float[2, 3] x, bool c",
        ", float[2] scales = {1, 1}",
    )
    assert "Expand" in judge(model, [PLAIN | {"c": {"values": False}}], tmp_path)


@pytest.mark.parametrize(
    ("node", "opset", "twins_merge"),
    [
        ("SequenceConstruct(x)", 13, False),
        ("SequenceConstruct(x)", 14, True),
        ("SplitToSequence(x)", 12, False),
        ("Optional(x)", 15, False),
        ("Optional(x)", 16, True),
        ("ai.onnx.ml.ZipMap<classlabels_int64s = [1, 2, 3]>(x)", 17, False),
    ],
)
def test_twin_containers_as_outputs(node, opset, twins_merge, tmp_path):
    model = parse(f"y = {node} z = {node}", opset, outputs="y z")
    model = onnx.shape_inference.infer_shapes(model)
    assert ("Identity" in judge(model, [PLAIN], tmp_path)) == twins_merge


@pytest.mark.parametrize(
    ("body", "tail"),
    [
        ("t = Identity(target) y = Reshape(x, t)", ""),
        ("s = Identity(scales) y = Resize(x, none, s)", ""),
        ("s = Abs(scales) y = Resize(x, none, s)", ""),
        ("s = Identity(step) y = Range(zero, one, s)", ""),
        ("t = Identity(sizes) a = Tile(gain, hundred) y = SplitToSequence(a, t)", ""),
        (
            """t = Identity(target) r = ReduceMax<keepdims = 0>(x) b = IsNaN(r)
            y = If(b) <then_branch = p () => (float[] u) { u = Reshape(x, t) },
                       else_branch = q () => (float[] v) { n = Neg(x) v = Reshape(n, t) }>""",
            "",
        ),
        (
            "s = Identity(scales) y = local.Scale(x, s)",
            '<domain: "local", opset_import: ["": 17]> Scale (a, k) => (b) '
            '{ b = Resize(a, "", k) }',
        ),
    ],
)
@pytest.mark.parametrize("rules", ["onnx/simplify", "onnx/no-ops"])
def test_operands_read_on_load_stay_in_the_model(body, tail, rules, tmp_path):
    constants = f""", int64[2] target = {{3, 2}}, float[2] scales = {{1, 2}}, float step = {{0.25}},
        float[0] none = {{}}, int64[1] hundred = {{100}},
        int64[300] sizes = {{{", ".join("1" * 300)}}}"""
    body = body + " z = MatMul(x, w)"
    model = parse(body, constants=constants, outputs="y z", tail=tail)
    judge(model, [PLAIN], tmp_path, rules, ["w", "target", "scales", "step", "sizes"])
    assert any(is_external(tensor) for tensor in load(tmp_path / "after.onnx").graph.initializer)


def function(domain, name, op):
    return f'<domain: "{domain}", opset_import: ["": 17]> {name} (a) => (b) {{ b = {op}(a) }}'


@pytest.mark.parametrize(
    "parts",
    [
        {"body": "y = Mul(x, one)", "constants": ", float one = {3}"},
        {"body": "a = Mul(x, one) one = Constant<value_float = 3.0>() y = Neg(a)"},
        {
            "body": "y = local.F(x)",
            "tail": function("local", "F", "Neg") + function("local", "F", "Abs"),
        },
        {"body": "y = Relu(x)", "tail": function("", "Relu", "Neg")},
    ],
)
@pytest.mark.parametrize("rules", ["onnx/simplify", "onnx/no-ops"])
def test_a_name_that_is_defined_twice(parts, rules, tmp_path):
    model = parse(**parts | {"body": parts["body"] + " i = Identity(y) z = Neg(i)"}, outputs="z")
    assert "Identity" not in judge(model, [PLAIN], tmp_path, rules)


def test_the_later_of_two_imports_counts(tmp_path):
    model = parse("a = Unsqueeze<axes = [0]>(x) y = Unsqueeze<axes = [0]>(a)")
    model.opset_import.add(domain="ai.onnx", version=11)
    assert judge(model, [PLAIN], tmp_path) == ["Unsqueeze"]


def test_gemm_with_more_axes_keeps_a_gain_along_another(tmp_path):
    model = parse(
        "a = Gemm(x, w) y = BatchNormalization(a, gain, gain, gain, v)",
        29,
        "float[2, 3, 3] x",
        ", float[3] v = {1, 2, 3}",
    )
    assert ops_after(model, tmp_path, "-r", "onnx/simplify") == list(model.graph.node)


def test_gemm_with_more_axes_has_their_shape(tmp_path):
    model = parse("a = Gemm<transA = 1>(x, w) y = Shape(a)", 29, "float[5, 3, 2] x")
    assert ops_after(model, tmp_path, "-r", "onnx/simplify") == []
    [shape] = load(tmp_path / "after.onnx").graph.initializer
    assert onnx.numpy_helper.to_array(shape).tolist() == [5, 2, 3]


def ops_after(model, folder, *rules):
    onnx.save(model, folder / "model.onnx")
    regraft("apply", *rules, folder / "model.onnx", "-o", folder / "after.onnx")
    return [m for m in descendants(load(folder / "after.onnx")) if isinstance(m, onnx.NodeProto)]


def test_negative_repeats_in_a_branch_that_never_runs_still_load(tmp_path):
    """Opset 26 runs in the newest onnxruntime, which refuses them if they are constant."""
    body = """y = If(c) <
        then_branch = t () => (float[] r) { repeats = Neg(copy) r = Tile(x, repeats) },
        else_branch = e () => (float[] q) { q = Neg(x) }>"""
    feed = {**PLAIN, "c": {"values": False}}
    judge(parse(body, 26, "float[2, 3] x, bool c"), [feed], tmp_path, STRICT)


def test_a_reduction_of_nothing_keeps_its_shape(tmp_path):
    model = parse(
        "a = ReduceSum<keepdims = 0>(x, last) y = Unsqueeze(a, last)", 13, "float[0, 1] x"
    )
    judge(model, [{"x": {"shape": [0, 1]}}], tmp_path, STRICT)


@pytest.mark.parametrize("rules", ["onnx/simplify", STRICT])
def test_ops_beyond_the_tables_stay(rules, tmp_path):
    model = parse(
        """k = Constant<value_float = 1.0>() a = Neg(one) b = Neg(one) c = Identity(x)
        unused = Dropout(x) d = Mul(c, k) y = Sum(a, b, d)""",
        99,
    )
    assert ops_after(model, tmp_path, "-r", rules) == list(model.graph.node)


@pytest.mark.parametrize("missing", ["Cast", "Relu", "LeakyRelu"])
def test_a_rule_declares_the_ops_that_it_names_beyond_the_tables(missing, tmp_path):
    model, rules = parse("a = Relu(x) y = Cast<to = 11>(a)", 99), tmp_path / "own.graft"
    declared = " ".join(f"op {op}" for op in ["Cast", "Relu", "LeakyRelu"] if op != missing)
    rule = "rule r { match Cast(Relu(x), to=f64) rewrite Cast(LeakyRelu(x, alpha=1), to=f64) }"
    rules.write_text(f"{declared} {rule}")
    assert ops_after(model, tmp_path, "-r", rules) == list(model.graph.node)
    traced = regraft(
        "apply", "-r", rules, "--trace", tmp_path / "model.onnx", "-o", tmp_path / "o.onnx"
    )
    assert f"declare 'op {missing}'" in traced.stdout + traced.stderr

    rules.write_text(f"op {missing} {declared} {rule}")
    *_, leaky, cast = ops_after(model, tmp_path, "-r", rules)
    assert (leaky.attribute[0].f, cast.attribute[0].i) == (1.0, onnx.TensorProto.DOUBLE)


def test_a_rule_sees_any_flag_that_is_set_as_1(tmp_path):
    rule = "match Gemm(a, b, transB=1) rewrite MatMul(a, Transpose(b))"
    nodes = ops_after(parse("y = Gemm<transB = -3>(x, w)"), tmp_path, "-e", rule)
    assert [node.op_type for node in nodes] == ["Transpose", "MatMul"]


@pytest.mark.parametrize("start", ["first", "second"])
def test_an_axis_may_be_longer_than_the_greatest_i32(start, tmp_path):
    body = f"a = Slice(x, {start}, far) y = Slice(a, first, most)"
    model = parse(body, inputs=f"uint8[{2**32}] x", constants=f", int64[1] most = {{{3 * 2**30}}}")
    *_, last = ops_after(model, tmp_path, "-r", STRICT)
    assert (last.op_type, last.input[2]) == ("Slice", "most")


def test_a_malformed_node_is_left_alone(tmp_path):
    body = "a = Conv(x, w, short) b = Mul(a, big) y = Identity(b)"
    model = parse(body, constants=", float[2] short = {1, 2}")
    assert [n.op_type for n in ops_after(model, tmp_path, "-r", "onnx/simplify")] == ["Conv", "Mul"]


def test_the_largest_u64_is_shown_as_it_is(tmp_path):
    model = parse(
        "a = Add(x, top) y = Add(a, tops)",
        inputs="uint64[2] x",
        constants=f", uint64 top = {{{2**64 - 1}}}, uint64[2] tops = {{1, {2**64 - 2}}}",
    )
    onnx.save(model, tmp_path / "model.onnx")
    shown = regraft("show", tmp_path / "model.onnx").stdout
    assert "constant(18446744073709551615, u64)" in shown
    assert "constant([1, 18446744073709551614], u64)" in shown
