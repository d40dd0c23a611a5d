"""Fused attention keeps the results of hand-written masks, also where they are not finite."""

import subprocess
import sys

import onnx
import onnx.parser
import pytest

from tests.conformance.onnx.harness import newest_python
from tests.support import regraft

HEADS = "float[b,4,s,8] q, float[b,4,l,8] k, float[b,4,l,8] v"
SCORES = """
zero = Constant<value_float = 0.0>()
one = Constant<value_float = -1.0>()
infinite = Div(one, zero)
turned = Transpose<perm = [0, 1, 3, 2]>(k)
scores = MatMul(q, turned)
"""
WEIGHTED = "weights = Softmax<axis = -1>(logits) y = MatMul(weights, v)"
COPIES = """
axis = Constant<value_ints = [2]>()
twice = Constant<value_ints = [1, 1, 2, 1, 1]>()
sizes = Constant<value_ints = [0, 4, -1, 8]>()
spread = Unsqueeze(k2, axis)
wide = Expand(spread, twice)
k = Reshape(wide, sizes)
v = Identity(k)
"""


def filled(shape, fill, operands="shown, scores, fill"):
    """A Where on the scores. The comparison puts NaN in the keys that no query sees."""
    name = "hidden" if "hidden" in operands else "shown"
    body = f"fill = Constant<value_float = {fill}>() logits = Where({operands})"
    return f"{HEADS}, bool[{shape}] {name}", f"{SCORES} {body} {WEIGHTED}"


MODELS = {
    "padding": filled("b,1,1,l", -3.0),
    "hidden_padding": filled("b,1,1,l", -1e9, "hidden, fill, scores"),
    "shared_padding": filled("l", -1e4),
    "fixed_cache": filled("b,1,s,l", -3e38),
    "hidden_fixed_cache": filled("s,l", -3e38, "hidden, fill, scores"),
    "nan_replaced_later": (
        f"{HEADS}, bool[b,1,s,l] rows",
        f"""{SCORES} bias = Where(rows, zero, infinite) logits = Add(scores, bias)
        weights = Softmax<axis = -1>(logits) sums = MatMul(weights, v)
        lost = IsNaN(sums) y = Where(lost, one, sums)""",
    ),
    "groups_with_a_bias_for_each_head": (
        "float[b,4,s,8] q, float[b,2,l,8] k2, float[4,s,l] bias",
        f"{COPIES} {SCORES} logits = Add(scores, bias) {WEIGHTED}",
    ),
}

COMPARE = """
import sys
import numpy as np
import onnxruntime
random = np.random.default_rng(0)
for path in sys.argv[1:]:
    old, new = (onnxruntime.InferenceSession(path + end) for end in (".onnx", ".fast.onnx"))
    for sizes in [dict(b=3, s=2, l=6), dict(b=4, s=3, l=2), dict(b=1, s=1, l=1)]:
        feeds = {}
        for one in old.get_inputs():
            x = random.standard_normal([sizes.get(n, n) for n in one.shape], np.float32)
            feeds[one.name] = x > 0 if "bool" in one.type else x
        if "shown" in feeds or "hidden" in feeds:
            shown = feeds["shown"] if "shown" in feeds else ~feeds["hidden"]
            seen = np.atleast_2d(shown).any(axis=-2)
            feeds["k"] = np.where(seen[..., None], feeds["k"], np.float32("nan"))
        want, got = (session.run(None, feeds)[0] for session in (old, new))
        assert np.isfinite(want).all(), path
        np.testing.assert_allclose(got, want, atol=1e-4, err_msg=path)
"""


@pytest.fixture(scope="module")
def stems(tmp_path_factory):
    folder = tmp_path_factory.mktemp("masks")
    for name, (inputs, body) in MODELS.items():
        for opset in (17, 23):
            header = f'<ir_version: 10, opset_import: ["": {opset}]>'
            text = f"{header} g ({inputs}) => (float[b,4,s,8] y) {{ {body} }}"
            source, result = (folder / f"{name}{opset}{end}.onnx" for end in ("", ".fast"))
            onnx.save(onnx.parser.parse_model(text), source)
            regraft("apply", "-r", "onnx/accelerate", source, "-o", result)
    return [folder / f"{name}{opset}" for name in MODELS for opset in (17, 23)]


def test_each_is_fused(stems):
    for stem in stems:
        ops = {node.op_type for node in onnx.load(f"{stem}.fast.onnx").graph.node}
        assert "Softmax" not in ops, stem.name


@pytest.mark.parametrize("newest", [False, True])
def test_results_are_kept(newest, stems):
    python = newest_python() if newest else sys.executable
    subprocess.run([python, "-B", "-c", COMPARE, *stems], check=True)
