"""What a rule's author gets without asking: names, scopes, imports and stated types stay right."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from tests.conformance.onnx.oracle import assert_equivalent, checker_complaint, load
from tests.support import regraft

HEADER = '<ir_version: 10, opset_import: ["": 18, "local": 1]>'
CANCEL = "match Neg(Neg(x)) rewrite x"


def parse(text, header=HEADER):
    return onnx.parser.parse_model(header + text)


def ops(graph):
    return [node.op_type for node in graph.node]


@pytest.fixture
def apply(tmp_path):
    """Applies a rule or a shipped set, and by default checks that the model means the same."""

    def run(rule, model, *options, equivalent=True):
        before, after = tmp_path / "before.onnx", tmp_path / "after.onnx"
        before.write_bytes(model.SerializeToString())
        regraft("apply", "-e" if " " in rule else "-r", rule, *options, before, "-o", after)
        if equivalent:
            assert_equivalent(before, after)
        assert checker_complaint(after) is None or checker_complaint(before) is not None
        return load(after)

    return run


def test_an_output_name_moves_into_subgraphs_too(apply):
    model = parse("""g (float[2] x, bool c) => (float[2] y, float[2] z) {
        r = Relu(x)
        z = If(c) <then_branch = a () => (float[2] y) { y = Abs(r) },
                   else_branch = b () => (float[2] e) { e = Neg(r) }>
        n = Neg(r)
        y = Neg(n)
    }""")
    # The checker accepts the inner `y` only while the outer one comes after the If.
    graph = apply(CANCEL, model, equivalent=False).graph
    assert ops(graph) == ["Relu", "If"]
    assert [branch.g.node[0].input for branch in graph.node[1].attribute] == [["y"], ["y"]]


def test_a_subgraph_keeps_an_identity_for_an_outer_value(apply):
    model = parse("""g (float[2] x, bool c) => (float[2] y) {
        y = If(c) <then_branch = a () => (float[2] t) { n = Neg(x)  t = Neg(n) },
                   else_branch = b () => (float[2] e) { r = Relu(x)  n = Neg(r)  e = Neg(n) }>
    }""")
    branches = [attribute.g for attribute in apply(CANCEL, model).graph.node[0].attribute]
    assert [ops(branch) for branch in branches] == [["Identity"], ["Relu"]]


def test_a_replaced_output_that_lives_on_gets_another_name(apply):
    model = parse("g (float[2] x) => (float[2] y) { rg_y_0 = Abs(x)  y = Relu(rg_y_0) }")
    result = apply("match Relu(_) as r where is_output(r) replace r with Abs(r)", model)
    assert ops(result.graph) == ["Abs", "Relu", "Abs"]


def test_nodes_out_of_order_are_sorted_when_edited(apply):
    model = parse(
        "g (float[2] x) => (float[2] y) { y = Abs(c)  b = Neg(a)  c = Neg(b)  a = Relu(x) }"
    )
    assert ops(apply(CANCEL, model).graph) == ["Relu", "Abs"]


def test_value_info_goes_with_its_value(apply):
    model = parse("""g (float[2] x) => (float[2] y) <float[2] a, float[2] b, float[2] c> {
        a = Relu(x)  b = Neg(a)  c = Neg(b)  y = Abs(c)
    }""")
    assert [value.name for value in apply(CANCEL, model).graph.value_info] == ["a"]


def test_value_info_after_a_changed_attribute_goes(apply):
    model = parse("""g (float[n, m] x) => (float y) <float[n, m] a, float[m, n] t, float[m, n] r> {
        a = Abs(x)  t = Transpose<perm = [1, 0]>(a)  r = Relu(t)  y = ReduceMax<keepdims = 0>(r)
    }""")
    result = apply("match Transpose(_, perm=[1, 0]) as t set t.perm = [0, 1]", model)
    assert [value.name for value in result.graph.value_info] == ["a"]


def test_value_info_from_before_an_input_became_dynamic_is_not_believed(apply):
    model = parse("""g (float[n, 2] x) => (float[?, 2] y) <float[1, 2] r> {
        r = Relu(x)  y = Abs(r)
    }""")
    result = apply("match Abs(r) where shape(r)[0] == 1 rewrite r", model, equivalent=False)
    assert ops(result.graph) == ["Relu", "Abs"]


def test_a_new_domain_is_imported_and_its_type_stated(apply):
    model = parse("g (float[n] x) => (float[n] y) { e = Erf(x)  y = Abs(e) }")
    rule = "match Erf(x) rewrite com.microsoft::Gelu(x, @type=type(x))"
    result = apply(rule, model, equivalent=False)
    assert ("com.microsoft", 1) in [(entry.domain, entry.version) for entry in result.opset_import]
    assert [helper.printable_type(v.type) for v in result.graph.value_info] == ["FLOAT, n"]


@pytest.mark.parametrize("built", ["Gelu(x)", "ReduceMean(x, axes=[0])"])
def test_what_the_opset_lacks_is_skipped_with_a_reason(tmp_path, built):
    source, result = tmp_path / "in.onnx", tmp_path / "out.onnx"
    onnx.save(parse("g (float[1] x) => (float[1] y) { y = Erf(x) }"), source)
    done = regraft("apply", "-e", f"match Erf(x) rewrite {built}", "--trace", source, "-o", result)
    assert "18" in done.stderr
    assert result.read_bytes() == source.read_bytes()


def test_new_nodes_take_the_metadata_of_the_root(apply):
    model = parse("g (float[2] x) => (float[2] y) { y = Neg(x) }")
    model.graph.node[0].doc_string = "negates"
    model.graph.node[0].metadata_props.add(key="source", value="model.py:7")
    (node,) = apply("match Neg(x) rewrite Mul(x, -1)", model).graph.node
    assert (node.doc_string, node.metadata_props[0].value) == ("negates", "model.py:7")


def test_a_new_constant_in_a_function_is_a_node(apply):
    model = parse("""g (float[2] x) => (float[2] y) { y = local.F(x) }
        <domain: "local", opset_import: ["": 18]> F (a) => (b) { b = Neg(a) }""")
    rule = "match Neg(x) rewrite Mul(x, constant(-1.0))"
    assert ops(apply(rule, model).functions[0]) == ["Constant", "Mul"]


def test_ir_3_lists_new_initializers_and_unlists_old_ones(apply):
    text = "g (float[2] x, float[2] w = {1, 2}) => (float[2] y) { y = Add(x, w) }"
    model = parse(text, '<ir_version: 3, opset_import: ["": 8]>')
    graph = apply("match Add(x, constant(w)) rewrite Sub(x, constant(-w))", model).graph
    assert [value.name for value in graph.input] == ["x", graph.initializer[0].name]


def test_an_unused_function_goes_with_its_import(apply):
    model = parse("""g (float[2] x) => (float[2] y) { y = local.F(x) }
        <domain: "local", opset_import: ["": 18, "local": 1]> F (a) => (b) { b = local.G(a) }
        <domain: "local", opset_import: ["": 18]> G (a) => (b) { b = Abs(a) }""")
    result = apply("match local::F(x) rewrite Abs(x)", model)
    assert (len(result.functions), len(result.opset_import)) == (0, 1)


def test_values_wanted_by_name_stay(apply):
    model = parse("""g (float[2] x) => (float[2] y) <float[2] w = {1, 1}, float scale = {2}> {
        a = Neg(x)  b = Neg(a)  c = Neg(b)  d = Neg(c)  m = Mul(d, w)  y = Abs(m)
    }""")
    model.graph.quantization_annotation.add(tensor_name="b").quant_parameter_tensor_names.add(
        key="SCALE_TENSOR", value="scale"
    )
    model.training_info.add().update_binding.add(key="w", value="m")
    graph = apply("onnx/simplify", model, "--keep", "c", equivalent=False).graph
    assert {"b", "c", "m"} <= {name for node in graph.node for name in node.output}
    assert "Mul" in ops(graph)
    assert [tensor.name for tensor in graph.initializer] == ["w", "scale"]


def test_sharding_follows_a_renamed_value(apply):
    model = parse("g (float[2] x) => (float[2] y) { a = Neg(x)  b = Neg(a)  y = Abs(b) }")
    model.graph.node[2].device_configurations.add().sharding_spec.add(tensor_name="b")
    (node,) = apply(CANCEL, model, equivalent=False).graph.node
    assert node.device_configurations[0].sharding_spec[0].tensor_name == "x"


def test_merging_siblings_that_depend_on_each_other_is_skipped(apply):
    model = load(Path(__file__).parent / "traps" / "sibling_fusion_cycle.onnx")
    rule = """match MatMul(x, u) as first match MatMul(x, v) as second where first != second
        let wide = MatMul(x, Concat(u, v, axis=1))
        let parts = Split(wide, axis=1, @type=[type(first), type(second)])
        replace first with parts[0] replace second with parts[1]"""
    assert apply(rule, model) == model


@pytest.mark.parametrize(
    "dtype",
    sorted(set(helper.get_all_tensor_dtypes()) - {TensorProto.STRING}),
    ids=TensorProto.DataType.Name,
)
def test_typed_lists_hold_the_bits_of_raw_data(apply, dtype):
    values = np.array([1, 0, 1, 1, 1]).astype(helper.tensor_dtype_to_np_dtype(dtype))
    model = parse("g () => (int64[1] y) { y = local.Old(w) }")
    model.graph.initializer.append(helper.make_tensor("w", dtype, [5], values))
    rule = "match local::Old(constant(w)) rewrite local::New(constant(w))"
    (tensor,) = apply(rule, model, equivalent=False).graph.initializer
    expected = numpy_helper.from_array(numpy_helper.to_array(model.graph.initializer[0]))
    assert (tensor.data_type, tensor.raw_data) == (dtype, expected.raw_data)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = Neg(nowhere)", "reads 'nowhere', which nothing defines"),
        ("y = Neg(x)  y = Abs(x)", "'y' is defined twice"),
        ("z = Neg(x)", "nothing defines output 'y'"),
        ("y = Neg(z)  z = Neg(y)", "cycle"),
    ],
)
def test_broken_graphs_are_refused(tmp_path, nodes, message):
    onnx.save(parse(f"g (float x) => (float y) {{ {nodes} }}"), tmp_path / "in.onnx")
    done = regraft("apply", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", status=2)
    assert message in done.stderr
