"""onnx/accelerate fuses exported transformers, and onnxruntime computes the same from them."""

import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.conformance.onnx.harness import newest_python
from tests.conformance.onnx.oracle import check_interface, checker_complaint
from tests.conformance.onnx.transformers import corpus
from tests.conformance.refutation import refute
from tests.support import ROOT, regraft

NAMES = sorted(path.stem for path in corpus.FOLDER.glob("*.onnx") if "wide" not in path.stem)
ROTARY = ("gemma", "llama", "mistral", "neox", "qwen2")
UPGRADED = [name for name in NAMES if name.startswith(("bert", "gpt2", "llama", "t5", "whisper"))]

COMPARE = """
import sys
from pathlib import Path
from tests.conformance.onnx.transformers import corpus
for path in Path(sys.argv[1]).glob("*.fast*.onnx"):
    old = corpus.open_session(path.with_name(path.name.partition(".")[0] + ".onnx"))
    for fault in corpus.faults(old, corpus.open_session(path), corpus.cases_for(old)):
        print(path.name, fault)
    print("compared", file=sys.stderr)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("transformers")
    for name in NAMES:
        source = folder / f"{name}.onnx"
        onnx.save(corpus.load(name), source)
        regraft("apply", "-r", "onnx/accelerate", source, "-o", folder / f"{name}.fast.onnx")
        if name in UPGRADED:
            rules = ["-r", "onnx/upgrade", "--set", "opset=23", "-r", "onnx/accelerate"]
            regraft("apply", *rules, source, "-o", folder / f"{name}.fast23.onnx")
    return folder


def ops_of(path):
    return Counter(node.op_type for node in onnx.load(path).graph.node)


def assert_right(source, result):
    assert checker_complaint(result) is None
    check_interface(onnx.load(source), onnx.load(result))
    old, new = corpus.open_session(source), corpus.open_session(result)
    assert list(corpus.faults(old, new, corpus.cases_for(old))) == []


@pytest.mark.parametrize("name", NAMES)
def test_every_layer_is_fused_and_right(name, folder):
    source, result = folder / f"{name}.onnx", folder / f"{name}.fast.onnx"
    before, after = ops_of(source), ops_of(result)
    assert (
        after["MultiHeadAttention"] + after["Attention"] == before["Softmax"] + before["Attention"]
    )
    assert after["Softmax"] == after["Erf"] == after["Tanh"] == 0
    assert after["RotaryEmbedding"] == (4 if name.startswith(ROTARY) else 0)
    assert_right(source, result)


@pytest.mark.parametrize("name", UPGRADED)
def test_opset_23_gets_standard_ops(name, folder):
    result = folder / f"{name}.fast23.onnx"
    assert {node.domain for node in onnx.load(result).graph.node} == {""}
    after = ops_of(result)
    assert after["Attention"] >= 2
    assert after["Softmax"] == after["ReduceMean"] == 0
    assert_right(folder / f"{name}.onnx", result)


def test_the_results_are_right_in_the_newest_onnxruntime(folder):
    command = [newest_python(), "-B", "-c", COMPARE, folder]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert done.stdout == ""
    assert done.stderr.count("compared") == len(NAMES) + len(UPGRADED)


@pytest.mark.parametrize("name", [n for n in NAMES if n.startswith(("gpt2", "llama", "qwen2"))])
def test_the_fused_op_gives_the_cache_without_copies_of_heads(name, folder):
    graph = onnx.load(folder / f"{name}.fast.onnx").graph
    makers = {value: node for node in graph.node for value in node.output}
    assert all(makers[value.name].op_type.endswith("Attention") for value in graph.output[1:])
    cache = {value.name for value in graph.output[1:]}
    assert {node.op_type for node in graph.node if cache & set(node.input)} <= {"MatMul"}


@pytest.mark.parametrize("name", ["gpt2_past_eager_op14", "qwen2_past_sdpa_op20_dynamo"])
def test_a_second_run_changes_nothing(name, folder, tmp_path):
    first, second = folder / f"{name}.fast.onnx", tmp_path / "second.onnx"
    regraft("apply", "-r", "onnx/accelerate", first, "-o", second)
    assert second.read_bytes() == first.read_bytes()


@pytest.mark.parametrize("name", ["llama_past_sdpa_op18", "qwen2_past_sdpa_op20_dynamo"])
@pytest.mark.parametrize("kind", ["key", "value"])
def test_a_nan_in_the_cache_shows_where_it_did(name, kind, folder):
    old, new = (corpus.open_session(folder / f"{name}{end}.onnx") for end in ("", ".fast"))
    inputs = corpus.feeds(old, corpus.Case(2, 2, 3))
    inputs[f"past_key_values.1.{kind}"][1, 0, 1, 2] = np.nan
    want, got = (corpus.results(session, inputs)["logits"] for session in (old, new))
    assert np.isnan(want).any() == (kind == "value")
    np.testing.assert_allclose(got, want, atol=1e-4, equal_nan=True)


EMPTY_BATCH = """
import sys
from pathlib import Path
from tests.conformance.onnx.transformers import corpus
old, new = (corpus.open_session(Path(path)) for path in sys.argv[1:])
inputs = {name: x[:0] for name, x in corpus.feeds(old, corpus.Case(1, 7, 3)).items()}
want, got = ([x.shape for x in session.run(None, inputs)] for session in (old, new))
assert got == want, got
"""


def test_rotation_and_grouped_heads_take_an_empty_batch(folder):
    # The export itself takes one only in the newest onnxruntime.
    paths = [folder / f"qwen2_past_sdpa_op20_dynamo{end}.onnx" for end in ("", ".fast")]
    subprocess.run([newest_python(), "-B", "-c", EMPTY_BATCH, *paths], cwd=ROOT, check=True)


def test_a_stored_triangle_does_not_hide_the_length_from_simplify(folder, tmp_path):
    source, result = folder / "gpt2_past_eager_op14.onnx", tmp_path / "simple.onnx"
    regraft("apply", "-r", "onnx/simplify", source, "-o", result)
    assert ops_of(result).total() <= 149
    assert_right(source, result)


def test_what_is_known_of_a_cache():
    assert "5 passed" in regraft("test", Path(__file__).with_name("cache_lengths.graft")).stdout


def test_the_rules_survive_refutation():
    families = ["attention", "attention-operands", "attention-spellings", "contrib-layers"]
    families += ["causal-masks", "decoding", "grouped-heads", "masks", "rotary"]
    report = refute(*(f"onnx/{family}" for family in families), "--trials", 1)
    assert {one["outcome"] for one in report.values()} == {"survived"}
