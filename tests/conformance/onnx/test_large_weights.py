"""Memory follows the largest tensor, and neither blocks, threads nor spilling change a result."""

import os
import resource
import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from tests.conformance.onnx.harness import simplify
from tests.conformance.onnx.runtime import run
from tests.support import REGRAFT, regraft

MIB = 2**20
WIDTH = 1024
LAYERS = 40
# A child's peak includes its parent's size at the fork, so a bare interpreter starts the program.
LAUNCHER = """
import os, sys
child = os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:])
_, status, usage = os.wait4(child, 0)
print(os.waitstatus_to_exitcode(status), usage.ru_maxrss * 1024, file=sys.stderr)
"""


def peak_of(*arguments, status=0):
    command = [sys.executable, "-SIc", LAUNCHER, REGRAFT, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    found, peak = map(int, done.stderr.split()[-2:])
    assert found == status, done.stderr
    return peak


def model_of(signature, body, **weights):
    header = '<ir_version: 8, opset_import: ["": 17]>'
    model = onnx.parser.parse_model(f"{header} g {signature} {{ {body} }}")
    model.graph.initializer.extend(numpy_helper.from_array(w, name) for name, w in weights.items())
    return model


def save_layers(path, layer, shape, **options):
    """`layer` leads from v@ to v#, and reads the 4 MiB of w@."""
    matrix = np.random.default_rng(0).normal(0, WIDTH**-0.5, (WIDTH, WIDTH)).astype(np.float32)
    weights = {f"w{i}": np.roll(matrix, i).reshape(shape) for i in range(LAYERS)}
    body = "\n".join(layer.replace("@", str(i)).replace("#", str(i + 1)) for i in range(LAYERS))
    dims = ", ".join(map(str, [1, *shape[1:]]))
    signature = f"(float[{dims}] v0) => (float[{dims}] v{LAYERS})"
    gain = np.linspace(0.9, 1.1, WIDTH, dtype=np.float32)
    onnx.save(model_of(signature, body, gain=gain, **weights), path, **options)
    return [{"v0": np.linspace(-1, 1, WIDTH, dtype=np.float32).reshape(1, *shape[1:])}]


TRANSPOSED = "t@ = Transpose(w@) v# = MatMul(v@, t@)"
SIMPLIFY = ["-r", "onnx/simplify"]
HALVE = """match MatMul(x, constant(w))
           rewrite MatMul(x, Cast(constant(cast(w, f16)), to=f32))"""
FOLDS = {
    "builtin": (TRANSPOSED, (WIDTH, WIDTH), SIMPLIFY, True),
    "rule": (
        "c@ = Conv(v@, w@) v# = BatchNormalization(c@, gain, gain, gain, gain)",
        (WIDTH, WIDTH, 1),
        SIMPLIFY,
        False,
    ),
    "cast": ("v# = MatMul(v@, w@)", (WIDTH, WIDTH), ["-e", HALVE], True),
}


@pytest.mark.parametrize("name", FOLDS)
def test_memory_follows_the_largest_tensor(name, tmp_path):
    layer, shape, rules, is_external = FOLDS[name]
    source, result = tmp_path / "in.onnx", tmp_path / "out.onnx"
    feeds = save_layers(source, layer, shape, save_as_external_data=is_external)
    (tmp_path / "tiny.onnx").write_bytes(
        model_of("(float[1] x) => (float[1] y)", "y = Neg(x)").SerializeToString()
    )
    most = peak_of("apply", *rules, tmp_path / "tiny.onnx", "--dry-run") + 80 * MIB
    # The sanitizers hold freed memory back.
    is_measured = "ASAN_OPTIONS" not in os.environ
    assert peak_of("apply", *rules, source, "-o", result) < most or not is_measured
    assert peak_of("diff", source, result, status=1) < most or not is_measured

    nodes = onnx.load(result, load_external_data=False).graph.node
    assert len(nodes) == (2 * LAYERS if name == "cast" else LAYERS)
    [wanted], [found] = run(source, feeds), run(result, feeds)
    for output, values in wanted.items():
        np.testing.assert_allclose(found[output], values, atol=0.01 * np.abs(values).max())


@pytest.mark.parametrize("lack", ["folder", "room"])
def test_no_room_to_spill_is_an_error_that_loses_nothing(lack, tmp_path):
    source = tmp_path / "in.onnx"
    save_layers(source, TRANSPOSED, (WIDTH, WIDTH))
    before = source.stat()
    message = regraft(
        *("apply", *SIMPLIFY, source, "-o", source),
        status=2,
        env=os.environ | {"TMPDIR": str(tmp_path / "missing" if lack == "folder" else tmp_path)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (MIB, MIB)),
    ).stderr
    assert f"cannot keep new tensors in {tmp_path}" in message and "TMPDIR" in message
    assert list(tmp_path.iterdir()) == [source]
    assert (source.stat().st_ino, source.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


BLOCKWISE = {
    "broadcast": ("float", "y = Mul(a, row)"),
    "three operands": ("float", "y = Max(a, row, column)"),
    "comparison": ("bool", "y = Less(a, column)"),
    "choice": ("float", "y = Where(mask, a, row)"),
    "cast": ("float16", "y = Cast<to = 10>(a)"),
    "transposition": ("float", "y = Transpose<perm = [2, 0, 1]>(a)"),
    "gather": ("float", "y = Gather<axis = 1>(a, order)"),
    "concatenation": ("float", "y = Concat<axis = 1>(a, b)"),
}


@pytest.mark.parametrize("name", BLOCKWISE)
def test_folds_of_many_blocks_are_exact_with_any_number_of_threads(name):
    random = np.random.default_rng(0)
    shape = (7, 331, 307)
    weights = {
        "a": (random.normal(size=shape) * 10.0 ** random.integers(-9, 5, shape)).astype(np.float32),
        "b": random.normal(size=(7, 50, 307)).astype(np.float32),
        "row": random.normal(size=307).astype(np.float32),
        "column": random.normal(size=(331, 1)).astype(np.float32),
        "mask": random.random((7, 1, 307)) < 0.5,
        "order": random.permutation(331),
    }
    dtype, body = BLOCKWISE[name]
    model = model_of(f"() => ({dtype}[?, ?, ?] y)", body, **weights).SerializeToString()
    folded = simplify(model)
    assert all(
        n.op_type in ("Constant", "Identity") for n in onnx.load_from_string(folded).graph.node
    )
    np.testing.assert_array_equal(run(folded, [{}])[0]["y"], run(model, [{}])[0]["y"])

    one_core = {min(os.sched_getaffinity(0))}
    alone = regraft(
        *("apply", *SIMPLIFY, "--format", "onnx", "-", "-o", "-"),
        input=model,
        text=False,
        preexec_fn=lambda: os.sched_setaffinity(0, one_core),
    )
    assert alone.stdout == folded
