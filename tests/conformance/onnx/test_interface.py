"""--dim, --shape, --inputs, --outputs and --rename."""

import numpy as np
import onnx
import pytest

from tests.conformance.onnx.corpus import EXPORTS, load_export
from tests.conformance.onnx.harness import rewrite, text_model
from tests.conformance.onnx.runtime import run

CACHE = text_model("""
    g (float[batch, new, 2] x, float[batch, past, 2] cache, float[batch, total, 1] mask)
      => (float[batch, length, 2] y, float[batch, total, 2] present)
      <float[2, 2] w = {1, 2, 3, 4}, float[batch, new, 2] k> {
      k = MatMul(x, w)
      present = Concat<axis = 1>(cache, k)
      y = Mul(present, mask)
    }""")
for value in (CACHE.graph.input[2], CACHE.graph.output[1]):
    value.type.tensor_type.shape.dim[1].dim_param = "past + new"
BRANCHES = text_model("""
    g (float[n] x, float[n] z, bool c, float[1] gain = {2}) => (float[n] y, float[n] z) {
      a = Mul(x, gain)
      unused = Neg(x)
      y = If(c) <then_branch = yes () => (float[n] t) { inner = Add(a, z)  t = Sub(inner, x) },
                 else_branch = no () => (float[n] e) { e = Neg(a) }>
    }""")
X, Z = np.array([1, 2], np.float32), np.array([10, 20], np.float32)


def edit(model, options):
    result = rewrite(model, *(options.split() if isinstance(options, str) else options))
    onnx.checker.check_model(result, full_check=True)
    return result


def shapes(values):
    def plain(dim):
        return dim.dim_value if dim.HasField("dim_value") else dim.dim_param or None

    return {v.name: [plain(dim) for dim in v.type.tensor_type.shape.dim] for v in values}


def test_dims_reach_formulas_and_outputs():
    result = edit(CACHE, "--dim batch=1 --dim past=0 --dim new=3").graph
    assert shapes(result.input) == {"x": [1, 3, 2], "cache": [1, 0, 2], "mask": [1, 3, 1]}
    assert shapes(result.output) == {"y": [1, 3, 2], "present": [1, 3, 2]}
    assert shapes(result.value_info) == {"k": [1, 3, 2]}


def test_a_shape_pins_the_dims_that_it_shares():
    result = edit(CACHE, "--shape x=4,1,2").graph
    assert shapes(result.input)["mask"] == [4, "past + 1", 1]
    assert shapes(result.output)["present"] == [4, "past+1", 2]


def test_a_fixed_size_can_change_or_become_dynamic():
    model = text_model("g (float[1, 3] x) => (float[1, 3] y) { y = Relu(x) }")
    for dims, expected in {"8,3": [8, 3], "n,3": ["n", 3], "?,3": [None, 3]}.items():
        assert shapes(edit(model, f"--shape x={dims}").graph.output) == {"y": expected}


def test_rules_profit_from_pinned_dims():
    model = load_export(next(path for path in EXPORTS if path.stem == "bert_op17"))
    feed = {value.name: np.ones((2, 5), np.int64) for value in model.graph.input}
    result = edit(model, f"-r onnx/simplify --shape {model.graph.input[0].name}=2,5")
    assert "Shape" not in {node.op_type for node in result.graph.node}
    for name, value in run(model, [feed])[0].items():
        assert shapes(result.graph.output)[name] == list(value.shape)
        np.testing.assert_allclose(run(result, [feed])[0][name], value, atol=1e-5)


@pytest.mark.parametrize("path", EXPORTS[::3], ids=lambda path: path.stem)
def test_the_two_parts_of_a_cut_compute_the_whole(path):
    model = load_export(path)
    products = [n for n in model.graph.node if n.op_type in ("MatMul", "Conv", "Gemm")]
    middle = products[len(products) // 2].output[0]
    feed = {
        name: np.ones([dim if isinstance(dim, int) else 2 for dim in dims], dtype)
        for value in model.graph.input
        for name, dims in shapes([value]).items()
        for dtype in [onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)]
    }
    values = dict(feed)
    for options in (["--outputs", middle], ["--inputs", middle]):
        part = edit(model, options)
        assert len(part.graph.node) < len(model.graph.node)
        values |= run(part, [{v.name: values[v.name] for v in part.graph.input}])[0]
    for name, value in run(model, [feed])[0].items():
        np.testing.assert_array_equal(values[name], value)


def test_a_cut_keeps_only_what_is_needed():
    result = edit(CACHE, "--inputs k --outputs present --dim new=3").graph
    assert shapes(result.input) == {"k": ["batch", 3, 2], "cache": ["batch", "past", 2]}
    assert ([node.op_type for node in result.node], list(result.initializer)) == (["Concat"], [])


def test_a_cut_reaches_the_reads_of_subgraphs():
    result = edit(BRANCHES, "--inputs a --outputs y,a")
    assert list(shapes(result.graph.input)) == ["a", "x", "z", "c"]
    [values] = run(result, [{"a": Z, "x": X, "z": Z, "c": np.array(True)}])
    np.testing.assert_array_equal([values["y"], values["a"]], [2 * Z - X, Z])


def test_a_weight_and_one_output_of_several_can_become_inputs():
    model = text_model("""g (float[4] x) => (float[2] y) <float[2] w = {1, 1}> {
        a, b = Split<num_outputs = 2>(x)  s = Sub(a, b)  y = Mul(s, w) }""")
    feed = {"x": np.arange(4, dtype=np.float32), "a": Z, "w": X}
    np.testing.assert_array_equal(run(edit(model, "--inputs a,w"), [feed])[0]["y"], [8, 34])


@pytest.mark.parametrize("rules", ["", "-r onnx/simplify"])
@pytest.mark.parametrize(
    "names",
    [{"x": "z", "z": "x"}, {"x": "inner", "y": "a"}, {"gain": "t", "y": "x", "x": "y"}],
    ids=["swap", "inner", "default"],
)
def test_renaming_keeps_every_read(names, rules):
    result = edit(BRANCHES, rules + "".join(f" --rename {a}={b}" for a, b in names.items()))
    feed = {"x": X, "z": Z, "c": np.array(True)}
    [values] = run(result, [{names.get(name, name): value for name, value in feed.items()}])
    assert list(values) == [names.get(name, name) for name in ("y", "z")]
    np.testing.assert_array_equal(list(values.values()), [X + Z, Z])


def test_names_may_hold_commas_colons_and_equals_signs():
    model = text_model("""g (float[n] "x:0=a") => (float[n] y) {
        "p,q" = Neg("x:0=a")  p = Abs("p,q")  y = Relu(p) }""")
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "n=1"
    result = edit(model, "--outputs p,q,p --shape x:0=a=3 --dim n=1=3 --rename x:0=a=in:0").graph
    assert shapes([*result.input, *result.output]) == {"in:0": [3], "p,q": [3], "p": [3]}


def test_ir_3_lists_the_weights_that_stay():
    model = text_model(
        "g (float[2] x, float[2] v = {1, 2}, float[2] w = {3, 4}) => (float[2] y)"
        "{ a = Add(x, v)  y = Add(a, w) }",
        8,
    )
    model.ir_version = 3
    assert list(shapes(edit(model, "--outputs a").graph.input)) == ["x", "v"]


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (CACHE, "--dim bach=1", "did you mean 'batch'"),
        (CACHE, "--dim size=1", "there are 'batch', 'new', 'past'"),
        (CACHE, "--dim batch", "NAME=SIZE"),
        (CACHE, "--dim batch=1 --shape x=2,1,2", "both 1 and 2"),
        (CACHE, "--shape x=1,2", "rank 2"),
        (CACHE, "--shape x=1x2x2", "NAME=DIMS"),
        (CACHE, "--shape x=1,1,3", "MatMul 'k' cannot take f32[1, 1, 3] and f32[2, 2]"),
        (CACHE, "--dim past=2 --dim new=1 --shape mask=1,5,1", "Mul 'y'"),
        (CACHE, "--shape cash=1", "did you mean 'cache'"),
        (CACHE, "--outputs presnt", "did you mean 'present'"),
        (CACHE, "--outputs y,y", "twice"),
        (CACHE, "--inputs x,", "empty name"),
        (CACHE, "--rename k=j", "no input or output is named 'k'"),
        (CACHE, "--rename x=y", "taken"),
        (CACHE, "--rename x=a --rename y=a", "twice"),
        (CACHE, "--rename x=a,y=b", "one OLD=NEW"),
        (BRANCHES, "--outputs inner", "subgraph 'yes'"),
        (BRANCHES, "--shape gain=3", "its default"),
    ],
)
def test_a_wrong_edit_is_refused(model, options, message):
    assert message in rewrite(model, *options.split(), status=2)


def test_a_rule_cannot_rename_an_input():
    rule = 'match MatMul(x, _) set producer(x).@name = "data"'
    assert "--rename" in rewrite(CACHE, "-e", rule, status=2)
