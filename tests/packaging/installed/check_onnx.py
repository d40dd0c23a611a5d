"""The installed package, beside ONNX."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import onnx
import pytest
import regraft

MODEL = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["" : 17]>
    g (float[n, 3] x) => (float[n, 3] y) {
      a = Transpose<perm = [1, 0]>(x)
      b = Transpose<perm = [1, 0]>(a)
      y = Relu(b)
    }""")

SWAP = """dialect onnx
param enabled = True
rule swap { match Relu(x) where enabled rewrite Abs(x) }"""

SWAP_IN_YAML = """dialect: onnx
rules:
  - {name: swap, match: Relu(x), rewrite: Abs(x)}"""


def ops(model):
    return [node.op_type for node in model.graph.node]


def test_the_interface_is_edited_with_or_without_rules():
    edits = {"inputs": ["a"], "outputs": "b", "dims": {"n": 5}, "rename": {"b": "z"}}
    model, report = regraft.apply(None, MODEL, **edits)
    assert (ops(model), report.nodes_before, report.nodes_after) == (["Transpose"], 3, 1)
    assert onnx.helper.printable_value_info(model.graph.output[0]) == "%z[FLOAT, 5x3]"
    model, _ = regraft.apply("onnx/simplify", MODEL, shapes={"x": ["m", None]})
    assert onnx.helper.printable_value_info(model.graph.output[0]) == "%y[FLOAT, mx?]"
    with pytest.raises(regraft.Error, match="no input is named 'z'"):
        regraft.apply(None, MODEL, shapes={"z": [1]})


def test_rules_are_skipped():
    assert ops(regraft.apply(SWAP, MODEL, skip=["swap"])[0]) == ops(MODEL)
    with pytest.raises(regraft.Error, match="did you mean 'swap'"):
        regraft.load(SWAP).without("swop")


def test_each_kind_of_graph_comes_back_as_that_kind(tmp_path):
    model, report = regraft.apply("onnx/simplify", MODEL)
    assert (ops(model), len(ops(MODEL))) == (["Relu"], 3)
    assert (report.nodes_before, report.nodes_after) == (3, 1)
    assert regraft.verify(MODEL, model)

    data, _ = regraft.apply("onnx/simplify", MODEL.SerializeToString(), format="onnx")
    assert onnx.load_from_string(data) == model

    onnx.save(MODEL, tmp_path / "in.onnx")
    path, _ = regraft.apply("onnx/simplify", tmp_path / "in.onnx", tmp_path / "out.onnx")
    assert onnx.load(path) == model


def test_rules_come_from_text_or_a_file_and_take_settings(tmp_path):
    (tmp_path / "swap.graft").write_text(SWAP)
    for rules in (SWAP, SWAP_IN_YAML, tmp_path / "swap.graft"):
        model, report = regraft.apply(rules, MODEL)
        assert report.rules == {"swap": 1}
        assert not regraft.verify(MODEL, model)
    assert regraft.apply(regraft.load(SWAP, enabled=False), MODEL)[0] == MODEL


def test_find():
    matches = regraft.find("Transpose(x, perm=p)", MODEL, where="name(x) == 'x'")
    assert matches == [regraft.Match("a", {"x": "x", "p": [1, 0]})]


def test_errors_have_the_messages_of_the_command(tmp_path):
    (tmp_path / "bad.graft").write_text("dialect onnx\nrule r { match Rleu(x) rewrite x }")
    with pytest.raises(regraft.Error, match="bad.graft:2:16") as caught:
        regraft.load(tmp_path / "bad.graft")
    command = [sys.executable, "-m", "regraft", "check", tmp_path / "bad.graft"]
    assert str(caught.value) in subprocess.run(command, capture_output=True, text=True).stderr


def test_misuse_is_explained():
    with pytest.raises(regraft.Error, match="pass format="):
        regraft.apply("onnx/simplify", b"")
    with pytest.raises(regraft.Error, match="`output` must say"):
        regraft.apply("onnx/simplify", "model.onnx")
    with pytest.raises(regraft.Error, match="enabeld"):
        regraft.load(SWAP, enabeld=False)
    with pytest.raises(TypeError, match="not GraphProto"):
        regraft.apply("onnx/simplify", MODEL.graph)


def test_threads_share_rules():
    rules = regraft.load("onnx/simplify")
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: ops(regraft.apply(rules, MODEL)[0]), range(32)))
    assert results == [["Relu"]] * 32
