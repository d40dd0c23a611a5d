"""Builtins in Python, in the installed package beside ONNX."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import regraft

EXAMPLE = Path(__file__).parents[3] / "examples/plugin"
MODEL = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["": 17]>
    g (float[n, 2] x) => (float[n, 1] y) <float[2, 1] w = {0.5, 0.001}> {
        [leak] h = LeakyRelu<alpha = 0.25>(x)
        [product] y = MatMul(h, w)
    }""")


def command(*arguments):
    words = [sys.executable, "-m", "regraft", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, check=False)


def holds(condition):
    return bool(regraft.find("MatMul(h, constant(w) as c) as m", MODEL, where=condition))


def test_nodes_can_be_read_during_the_call_and_only_then():
    kept = []

    @regraft.function
    def look(node):
        operand, weights = node.inputs
        assert (node.op, node.name, node.dtype, node.shape) == (
            "MatMul",
            "product",
            "f32",
            ("n", 1),
        )
        assert (operand.attrs, operand.users, operand.constant) == ({"alpha": 0.25}, (node,), None)
        assert weights.constant.shape == (2, 1)
        assert not weights.constant.flags.writeable
        with pytest.raises(AttributeError):
            node.op = "Add"
        kept.append(node)
        return operand

    assert holds("look(m) == h")
    with pytest.raises(regraft.Error, match="only within the call"):
        _ = kept[0].op


@pytest.mark.parametrize(
    "value",
    ["None", "True", "-7", "0.5", r'"é\xff"', "[1, [2]]", '{"a": 1}', "{c: 1, [2]: 3}", "f16", "w",
     "type(h)", "m", "uses(h)", "cast(w, bf16)", "cast(w, bool)", "reshape(w, [1, 2, 1])"],
)  # fmt: skip
def test_every_kind_of_data_comes_back_as_it_went(value):
    @regraft.function
    def same(x):
        return x

    assert holds(f"same({value}) == {value}")


def test_arguments_are_checked_and_defaults_filled():
    @regraft.function
    def scaled(x, by=2, *, plus=0):
        return np.int32(x * by + plus)

    @regraft.function
    def backwards(*items):
        return np.array(items, ">f4")[::-1]

    assert holds("[scaled(3), scaled(3, 4), scaled(3, plus=1)] == [6, 12, 7]")
    assert holds("list(backwards(1, 2)) == [2.0, 1.0]")
    with pytest.raises(regraft.Error, match="scaled"):
        holds("scaled()")


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ({1}, "a set"),
        (2**70, "64 bits"),
        (np.array([None]), "object"),
        (np.ma.array([1], mask=[1]), "masked"),
        (np.datetime64(1, "ns"), "datetime64"),
    ],
)
def test_a_result_that_rules_cannot_use_is_an_error(result, message):
    @regraft.function
    def odd():
        return result

    with pytest.raises(regraft.Error, match=message):
        holds("odd()")


def test_a_function_hides_a_shipped_builtin_from_the_users_rules_only(tmp_path):
    onnx.save(MODEL, tmp_path / "in.onnx")
    (tmp_path / "p.py").write_text("import regraft\n@regraft.function\ndef rank(x): return 9")
    command = [sys.executable, "-m", "regraft", "apply", "--plugin", "p.py", "in.onnx", "--dry-run"]
    own = "match LeakyRelu(x) where rank(x) == 9 rewrite Neg(Neg(Relu(x)))"
    command += ["-e", own, "-r", "onnx/simplify"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "cancel_negations" in done.stderr


def test_the_command_loads_a_python_file(tmp_path):
    onnx.save(MODEL, tmp_path / "in.onnx")
    rules = ["--plugin", EXAMPLE / "sparsity.py", "-r", EXAMPLE / "prune.graft"]
    done = command("apply", *rules, tmp_path / "in.onnx", "-o", "-")
    [weights] = onnx.ModelProto.FromString(done.stdout).graph.initializer
    assert onnx.numpy_helper.to_array(weights).tolist() == [[0.5], [0.0]]
    assert command("test", *rules).returncode == 0
    refuted = command("refute", EXAMPLE / "prune.graft", *rules[:2], "--trials", 200)
    assert b"REFUTED" in refuted.stdout, refuted.stderr


def test_an_exception_names_the_rule_and_the_line_and_nothing_is_written(tmp_path):
    onnx.save(MODEL, tmp_path / "in.onnx")
    plugin = tmp_path / "mine.py"
    plugin.write_text("import regraft\n@regraft.function\ndef bad(n):\n    print(n)\n    1 / 0\n")
    (tmp_path / "r.graft").write_text(
        "dialect onnx rule trial { match MatMul(a, _) where bad(a) erase a }"
    )
    arguments = ["apply", "--plugin", plugin, "-r", tmp_path / "r.graft", tmp_path / "in.onnx"]
    done = command(*arguments, "-o", tmp_path / "out.onnx")
    assert (done.returncode, done.stdout) == (2, b"")
    for part in ["ZeroDivisionError", 'mine.py", line 5', "in rule trial", "r.graft:1:"]:
        assert part in done.stderr.decode()
    assert not (tmp_path / "out.onnx").exists()

    plugin.write_text("def broken(:\n")
    assert b'mine.py", line 1' in command(*arguments, "--dry-run").stderr


def test_numpys_types_and_widest_floats_are_results():
    @regraft.function
    def facts(w):
        return w.dtype, np.longdouble(0.5)

    assert holds("facts(w) == [f32, 0.5]")


def test_an_exception_comes_before_its_notes_and_an_interrupt_stays_one():
    error = ValueError("cause")
    error.add_note("remark")

    @regraft.function
    def failing():
        raise error

    with pytest.raises(regraft.Error, match=r"(?s)raised ValueError: cause.*remark"):
        holds("failing()")
    error = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt):
        holds("failing()")


def test_plugins_keep_their_own_helpers_and_names(tmp_path):
    def plugin(folder, name):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "helper.py").write_text(f"HOME = {folder!r}")
        text = f"import helper, regraft\n@regraft.function\ndef {name}(): return helper.HOME"
        (tmp_path / folder / "plugin.py").write_text(text)
        return tmp_path / folder / "plugin.py"

    first = plugin("a", "one")
    for path in (first, plugin("b", "two"), first):
        regraft.load_plugin(path)
    assert holds('[one(), two()] == ["a", "b"]')
    with pytest.raises(regraft.Error, match="already defined 'one'"):
        regraft.load_plugin(plugin("c", "one"))
