"""The builtin passes `cse()` and `dce()`."""

import random
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from regraft._verify.onnx import Program

from tests.support import regraft


@pytest.mark.parametrize("dialect", ["hlo", "tf", "onnx"])
def test_cases(dialect):
    regraft("test", Path(__file__).with_name(f"cleanup_{dialect}.graft"))


def clean(folder, source, name):
    rules = folder / "clean.graft"
    rules.write_text("dialect any\npass main = sequence(cse(), dce())\n")
    regraft("apply", "-r", rules, source, "-o", folder / name)
    return folder / name


def vector(name):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, [2])


def redundant_graph(chance, prefix, outer, output_count, depth):
    """Has so few ops and values to choose from that many nodes repeat, and many are dead."""
    nodes, values = [], list(outer)
    for i in range(12):
        name = f"{prefix}{i}"
        op = chance.choice(["Neg", "Identity", "Add", "Sub", "Constant"] + ["If"] * (depth > 0))
        inputs = chance.choices(values[:3] + values[-2:], k=2 if op in ("Add", "Sub") else 1)
        attributes = {}
        if op == "Constant":
            inputs, attributes = [], {"value_floats": [1.0, chance.choice([2.0, 3.0])]}
        if op == "If":
            inputs = ["p"]
            for role in ("then_branch", "else_branch"):
                attributes[role] = redundant_graph(chance, f"{name}{role[0]}", values, 1, depth - 1)
        nodes.append(helper.make_node(op, inputs, [name], **attributes))
        values.append(name)
    outputs = chance.sample(values[len(outer) :], output_count)
    return helper.make_graph(nodes, prefix, [], map(vector, outputs))


def run(path, condition):
    feeds = {"x": np.float32([5, 7]), "fed": np.float32([11, 13]), "p": np.array(condition)}
    program = Program(path)
    return {name: value.tolist() for name, value in program.run(feeds, program.outputs).items()}


@pytest.mark.parametrize("seed", range(30))
def test_values_and_names_are_kept_and_a_second_run_changes_nothing(tmp_path, seed):
    graph = redundant_graph(random.Random(seed), "n", ["x", "w", "fed"], 5, depth=2)
    condition = helper.make_tensor_value_info("p", TensorProto.BOOL, [])
    graph.input.extend([vector("x"), vector("fed"), condition])
    graph.initializer.extend(numpy_helper.from_array(np.float32([1, 2]), n) for n in ("w", "fed"))
    before = tmp_path / "before.onnx"
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), before)

    after = clean(tmp_path, before, "after.onnx")
    onnx.checker.check_model(after, full_check=True)
    assert after.stat().st_size < before.stat().st_size
    for taken in (True, False):
        assert run(after, taken) == run(before, taken)
    assert clean(tmp_path, after, "again.onnx").read_bytes() == after.read_bytes()
