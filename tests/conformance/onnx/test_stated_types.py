"""What is believed of the types that a file states, and what is written back of them."""

import numpy as np
import onnx
import pytest

from tests.conformance.onnx.corpus import count_ops
from tests.conformance.onnx.harness import simplify
from tests.conformance.onnx.runtime import session_of
from tests.conformance.onnx.test_inference import infer
from tests.support import regraft

HEADER = '<ir_version: 9, opset_import: ["": 18, "com.microsoft": 1, "local": 1]>'


def parse(text, header=HEADER):
    return onnx.parser.parse_model(header + text)


def dims(text, name):
    return infer(parse(text))[name].dims


def simplified(model):
    return onnx.load_from_string(simplify(model.SerializeToString()))


def rewritten(rule, model):
    arguments = ["apply", "-e", rule, "--format", "onnx", "-", "-o", "-"]
    return onnx.load_from_string(
        regraft(*arguments, input=model.SerializeToString(), text=False).stdout
    )


def stated(value):
    tensor = value.type.tensor_type
    if not tensor.HasField("shape"):
        return None
    return [
        d.dim_value if d.HasField("dim_value") else d.dim_param or None for d in tensor.shape.dim
    ]


def assert_same_results(before, after, **feed):
    feed = {name: np.asarray(value) for name, value in feed.items()}
    results = [session_of(model).run(None, feed) for model in (before, after)]
    for wanted, got in zip(*results, strict=True):
        np.testing.assert_array_equal(got, wanted, strict=True)


def ones(*shape):
    return np.ones(shape, np.float32)


@pytest.mark.parametrize(
    ("name", "is_real"),
    [(name, False) for name in ["UNK", "unk__4", "Dynamic", "dynamic_axes", "-1", "none", "?", "*",
                                "", "N/A", "<unknown>", "0", "=v0[0]"]]
    + [(name, True) for name in ["N", "batch", "s0", "num_vars", "批"]],
)  # fmt: skip
def test_only_real_names_make_dims_equal(name, is_real):
    model = parse("g (float[n] a, float[n] b) => (float[?] y) { s = Shape(b)  y = Expand(a, s) }")
    for value in model.graph.input:
        value.type.tensor_type.shape.dim[0].dim_param = name
    assert ("Expand" not in [node.op_type for node in simplified(model).graph.node]) == is_real


def test_a_generated_name_counts_if_it_is_unique():
    assert dims("g (float[unk__1, unk__2] x) => (y) { y = Relu(x) }", "y") == ["unk__1", "unk__2"]


def test_the_tensors_of_a_sequence_need_not_agree_in_a_named_dim():
    text = "g (seq(float[n, 2]) s, int64 i) => (y) { y = SequenceAt(s, i) }"
    assert dims(text, "y") == [None, 2]


def test_a_default_may_differ_from_the_name_of_its_dim():
    model = parse("g (float[n] x, float[1] w = {1}) => (y) { y = Relu(w) }")
    model.graph.input[1].type.tensor_type.shape.dim[0].dim_param = "n"
    assert infer(model)["y"].dims != ["n"]


def test_only_the_element_type_of_a_custom_result_is_believed():
    model = parse("g (float[2] x) => (y) <int32[2] t> { t = local.Custom(x)  y = Abs(t) }")
    rule = "match Abs(t) where dtype(t) == i32 and not known(rank(t)) rewrite Neg(t)"
    assert rewritten(rule, model).graph.node[1].op_type == "Neg"


@pytest.mark.parametrize(
    ("step", "shape"),
    [
        ("Add(state, x)", ["n", 3]),
        ("Concat<axis = 0>(state, x)", [None, 3]),
        ("Transpose(state)", [None, None]),
        ("Unsqueeze(state, zero)", None),
    ],
)
def test_loop_state_keeps_the_dims_that_the_body_keeps(step, shape):
    text = f"""g (float[n, 3] x, int64 trips) => (y) <int64[1] zero = {{0}}> {{
        y = Loop(trips, , x) <body = b (int64 i, bool c, float[1, 3] state) => (bool c, next) {{
            next = {step}
        }}>
    }}"""
    assert dims(text, "y") == shape


def test_a_dim_that_one_state_loses_is_lost_to_the_next():
    text = """g (float[2] x, int64 trips) => (p, q) {
        p, q = Loop(trips, , x, x) <body = b (int64 i, bool c, u, v) => (bool c, longer, last) {
            longer = Concat<axis = 0>(u, x)  last = Identity(u)
        }>
    }"""
    assert dims(text, "q") == [None]


def test_calls_are_inferred_through_and_share_no_dim_of_the_body():
    inferred = infer(
        parse("""g (float[n, 3] a, float[2, 3] b) => (p, q, r, s) {
            p, r = local.F(a)  q, s = local.F(b)
        }
        <domain: "local", opset_import: ["": 18]>
        F (x) => (y, z) { y = Concat<axis = 0>(x, x)  k = NonZero(x)  z = Transpose(k) }""")
    )
    assert [inferred[name].dims for name in "pqrs"] == [["=2*n", 3], [4, 3], [None, 2], [None, 2]]


def test_calls_that_multiply_are_cut_short():
    functions = "".join(
        f'<domain: "local", opset_import: ["": 18, "local": 1]> F{i} (x) => (y) '
        f"{{ t = local.F{(i + 1) % 40}(x)  y = local.F{(i + 1) % 40}(t) }}"
        for i in range(40)
    )
    assert dims("g (float[2] x) => (y) { y = local.F0(x) }" + functions, "y") is None


def test_a_reshape_copies_a_dynamic_size_that_is_zero():
    model = parse("""g (float[n, m, 4] x) => (int64[3] y) <int64[3] order = {2, 0, 1}> {
        s = Shape(x)  t = Gather(s, order)  r = Reshape(x, t)  u = Shape(r)  y = Sub(u, t)
    }""")
    assert_same_results(model, simplified(model), x=ones(0, 0, 4))


def test_a_size_at_which_the_model_fails_is_not_minded():
    text = """g (float[n, m, 4] x) => (y) <int64[2] flat = {-1, 4}> {
        s = Shape(x)  rows = Reshape(x, flat)  back = Reshape(rows, s)  y = %s
    }"""
    assert dims(text % "Add(back, x)", "back") == ["n", "m", 4]
    assert dims(text % "Relu(back)", "back") != ["n", "m", 4]


def test_value_info_is_kept_as_far_as_it_is_confirmed():
    model = parse("""g (float[n, 2] x) => (float[?, ?] y)
        <float[n, 2] true, float[1, 2] false, float[twice, 2] named, int64[2, 5] traced,
         float[twice, 2] misnamed, float[n, 7] custom> {
        same = Identity(x)  true = Relu(same)  false = Abs(true)
        named = Concat<axis = 0>(false, x)  traced = NonZero(named)  misnamed = Neg(x)
        custom = local.Custom(traced, misnamed)  y = Relu(custom)
    }""")
    assert {value.name: stated(value) for value in simplified(model).graph.value_info} == {
        "true": ["n", 2],
        "named": ["twice", 2],
        "traced": [2, None],
        "misnamed": [None, 2],
        "custom": ["n", 7],
    }


@pytest.mark.parametrize(
    ("before", "after"),
    [("1, 2", ["n", 2]), ("rows, 3", ["rows", 2]), ("8", ["n", 2]), ("rows, ?", ["rows", None])],
)
def test_only_what_is_false_of_an_output_is_mended(before, after):
    model = parse(f"g (float[n, 2] x) => (float[{before}] y) {{ t = Identity(x)  y = Relu(t) }}")
    assert stated(simplified(model).graph.output[0]) == after


def test_an_output_that_a_rule_changes_is_stated_anew():
    model = parse("g (float[n, m] x) => (float[m, n] y) { t = Transpose(x)  y = Relu(t) }")
    assert stated(rewritten("match Transpose(x) rewrite x", model).graph.output[0]) == ["n", "m"]


@pytest.mark.parametrize("output", ["Identity(found)", "NonZero(x)"])
def test_a_traced_output_shape_does_not_reach_other_nodes(output):
    model = parse(f"""g (float[4] x) => (int64[1, 3] y, int64[?, ?] z) <int64[1, 2] w = {{5, 6}}> {{
        found = NonZero(x)  y = {output}  z = Add(found, w)
    }}""")
    result = simplified(model)
    assert_same_results(model, result, x=np.array([1, 0, 1, 0], np.float32))
    assert result.graph.output == model.graph.output
    assert simplified(result) == result


def test_an_output_keeps_a_name_that_stands_for_a_sum():
    model = parse("""g (float[a] k, float[b] x, float[sum] mask) => (float[sum] y, float[?] z) {
        t = Identity(x)  y = Concat<axis = 0>(k, t)  z = Add(y, mask)
    }""")
    result = simplified(model)
    assert (count_ops(result), result.graph.output) == (2, model.graph.output)


def test_an_inlined_custom_op_keeps_its_element_type():
    model = parse("""g (float[2] x) => (int32[2] y) <bool c = {1}> {
        y = If(c) <then_branch = a () => (int32[2] p) <int32[2] t> { t = local.F(x)  p = Abs(t) },
                   else_branch = b () => (int32[2] q) { q = local.G(x) }>
    }""")
    (described,) = simplified(model).graph.value_info
    assert described.type.tensor_type.elem_type == onnx.TensorProto.INT32


@pytest.mark.parametrize(
    "invalid",
    [
        "Squeeze(wide, first)",
        "Softmax<axis = 5>(wide)",
        "Add(wide, five)",
        "MatMul(wide, five)",
        "Gemm(wide, x)",
        "Concat<axis = 0>(wide, x)",
        "Transpose<perm = [1, 0]>(wide)",
        "ReduceSum(wide, far)",
        "Unsqueeze(wide, far)",
        "Gather<axis = 4>(wide, first)",
        "Flatten<axis = 4>(wide)",
        "Conv(wide, x)",
        "MaxPool<kernel_shape = [1, 1]>(wide)",
        "DepthToSpace<blocksize = 1>(wide)",
        "Tile(wide, first)",
        "Slice(wide, first, first, far)",
    ],
)
def test_a_body_that_never_runs_may_stay_invalid(invalid):
    model = parse(f"""g (float[2, 3] x, bool c) => (float[] y)
        <int64[1] minus = {{-1}}, int64[1] first = {{0}}, int64[1] far = {{-9}},
         float[5] five = {{1, 2, 3, 4, 5}}> {{
        axes = Neg(minus)  wide = Unsqueeze(x, axes)
        y = If(c) <then_branch = yes () => (float[] p) {{ p = {invalid} }},
                   else_branch = no () => (float[] q) {{ q = Relu(wide) }}>
    }}""")
    result = simplified(model)
    assert_same_results(model, result, x=ones(2, 3), c=False)
    assert count_ops(simplified(result)) == count_ops(result)


@pytest.mark.parametrize(
    "invalid",
    [
        "t = Concat<axis = 0>(minus, minus)  p = Reshape(hid, t)",
        "t = Concat<axis = 0>(minus, zero)  p = Reshape<allowzero = 1>(hid, t)",
        "p, i = TopK(hid, sizes)",
        "p = OneHot(first, ten, hid)",
        "p = BatchNormalization(x, hid, hid, hid, hid)",
        "p = Det(hid)",
        "p = GridSample(hid, hid)",
        "t = Unsqueeze(hid, first)  p = EyeLike(t)",
        "p = NegativeLogLikelihoodLoss(hid, first)",
        "p = Dropout(x, hid)",
        "t = Cast<to = 7>(hid)  p = ReverseSequence(x, t)",
        "p = RoiAlign(hid, hid, first)",
        "t = Unsqueeze(hid, first)  i = Multinomial(t)  p = Cast<to = 1>(i)",
        """t = Transpose(hid)  p = Scan<num_scan_inputs = 2,
               body = b (float[] i, float[] j) => (float[] o) { o = Relu(i) }>(hid, t)""",
    ],
)
def test_any_operand_of_a_node_that_never_runs_may_be_the_invalid_one(invalid):
    model = parse(f"""g (float[2, 3] x, bool c) => (float[] y)
        <int64[1] first = {{0}}, int64[1] one = {{1}}, int64[1] ten = {{10}}> {{
        minus = Neg(one)  zero = Abs(first)  last = Abs(ten)
        whole = Shape(x)  sizes = Slice(whole, first, last)  hid = Reshape(x, sizes)
        y = If(c) <then_branch = yes () => (float[] p) {{ {invalid} }},
                   else_branch = no () => (float[] q) {{ q = Relu(hid) }}>
    }}""")
    assert_same_results(model, simplified(model), x=ones(2, 3), c=False)


MALFORMED_FUNCTIONS = {
    "(p) => (q) { q = Add(p, nothing) }": "reads 'nothing'",
    "(p) => (q) { q = Relu(p)  q = Neg(p) }": "'q' is defined twice",
    "(p) => (q) { q = Relu(r)  r = Neg(q) }": "has a cycle",
}


def with_function(function, body):
    imports = '<domain: "local", opset_import: ["": 18, "local": 1]>'
    return parse(f"""g (float[2] x) => (float[2] y) {{ {body} }}
        {imports} Used (p) => (q) {{ q = Identity(p) }}
        {imports} Outer (p) => (q) {{ r = local.Used(p)  q = local.Odd(r) }}
        {imports} Odd {function}""")


@pytest.mark.parametrize("function", [*MALFORMED_FUNCTIONS, "(p) => (q) { q = local.Odd(p) }"])
def test_an_unused_function_may_hold_anything(function):
    model = with_function(function, "t = local.Used(x)  y = Relu(t)")
    result = simplified(model)
    assert [node.op_type for node in result.graph.node] == ["Relu"]
    assert result.functions[1:] == model.functions[1:]
    assert_same_results(model, result, x=ones(2))


@pytest.mark.parametrize(("function", "message"), MALFORMED_FUNCTIONS.items())
def test_a_malformed_function_that_is_called_is_refused(function, message):
    model = with_function(function, "y = local.Outer(x)").SerializeToString()
    arguments = ["apply", "--format", "onnx", "-", "-o", "-"]
    assert message in regraft(*arguments, input=model, text=False, status=2).stderr.decode()


@pytest.mark.parametrize("stated", ["", ", @type=type(y)"])
def test_inlined_copies_of_a_custom_op_share_no_dim(stated, tmp_path):
    model = parse("""g (float[A] x, float[B] w) => (float[?] y) {
        a = local.Kept(x)  b = local.Kept(w)  size = Shape(b)  y = Expand(a, size)
    }
    <domain: "local", opset_import: ["": 18]> Kept (p) => (q) {
        real = Cast<to = 1>(p)  keep = Cast<to = 9>(p)  kept = Compress(real, keep)
        q = Softsign(kept)
    }""")
    rules = tmp_path / "rules.graft"
    rules.write_text(f"""dialect onnx
        import "onnx/functions"
        rule custom {{ match Softsign(x) as y  rewrite com.microsoft::Sign(x{stated}) }}
        rule same {{ match Expand(a, Shape(b))  where shape(a) == shape(b)  rewrite a }}
        rule back {{ match com.microsoft::Sign(x)  rewrite Softsign(x) }}
        pass main = sequence(custom, inline_function, same, back)""")
    arguments = ["apply", "-r", rules, "--format", "onnx", "-", "-o", "-"]
    result = regraft(*arguments, input=model.SerializeToString(), text=False).stdout
    assert_same_results(model, onnx.load_from_string(result), x=ones(1), w=ones(3))


def test_range_may_still_take_vectors_of_one_element():
    model = parse("""g () => (int64[?] y) <int64[1] one = {1}, int64[1] count = {4000}> {
        limit = Abs(count)  y = Range(one, limit, one)
    }""")
    assert_same_results(model, simplified(model))


def test_nothing_is_inferred_at_an_unknown_opset():
    model = parse("g (float[2] x) => (y) { y = Relu(x) }", '<opset_import: ["": 999]>')
    assert infer(model)["y"].dims is None


@pytest.mark.parametrize(("left", "shape"), [("[5, 4, 2]", [5, 2, 3]), ("[4]", [3]), ("[]", None)])
def test_gemm_takes_any_rank_from_opset_29(left, shape):
    text = f"g (float{left} a, float[4, 3] b) => (y) {{ y = Gemm<transA = 1>(a, b) }}"
    assert infer(parse(text, '<opset_import: ["": 29]>'))["y"].dims == shape
