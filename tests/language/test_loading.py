"""Settings, documentation, and files that are not what they should be."""

import json
import re
from pathlib import Path

import pytest

from tests.support import ROOT, regraft

CASES = Path(__file__).parent / "cases"
MANY = 20_000


def write(tmp_path, text, name="rules.graft"):
    path = tmp_path / name
    path.write_text(text, encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("default", "given", "value"),
    [
        ("True", "FALSE", "False"),
        ("0", "-4", "-4"),
        ("0.5", "2", "2.0"),
        ('"a"', "true", '"true"'),
        ('"a"', "/job:x/device:CPU:0", '"/job:x/device:CPU:0"'),
        ("None", "3", "3"),
        ("None", "word", '"word"'),
        ("f32", "bf16", "bf16"),
        ("[1]", "2, 3", "[2, 3]"),
        ("[1]", "[]", "[]"),
        ('["a"]', "Relu,1", '["Relu", "1"]'),
        ("[]", "[Relu, Neg]", '["Relu", "Neg"]'),
    ],
)
def test_a_setting_is_typed_by_its_default(default, given, value, tmp_path):
    rules = f"""
        dialect onnx
        param p = {default}
        rule r {{ match Neg(x) where str([p]) == str([{value}]) rewrite Abs(x) }}
        test "t" {{ input x = f32[] given Neg(x) expect Abs(x) }}
    """
    assert "1 passed" in regraft("test", write(tmp_path, rules), "--set", f"p={given}").stdout


@pytest.mark.parametrize(
    ("default", "given", "wanted"),
    [
        ("True", "2", "a bool"),
        ("0", "1.5", "an int"),
        ("0.5", "nan", "a float"),
        ("[1]", "a", "a list"),
    ],
)
def test_a_setting_of_another_kind_is_refused(default, given, wanted, tmp_path):
    path = write(tmp_path, f"param p = {default}")
    errors = regraft("test", path, "--set", f"p={given}", status=2).stderr
    assert f"rules.graft:1:1: --set p={given}: this param needs {wanted}" in errors


def test_the_comment_right_above_a_declaration_documents_it(tmp_path):
    rules = """
        dialect onnx
        # Too far above.

        # Right above.
        rule first { match Neg(x) rewrite x }  # Beside.
        rule second { match Abs(x) rewrite x }
    """
    listing = regraft("list", write(tmp_path, rules)).stdout
    assert re.search(r"first\s+Right above\.", listing)
    assert "Too far" not in listing
    assert "Beside" not in listing


def test_yaml_documentation():
    listing = regraft("list", CASES / "everything.yaml").stdout
    for line in ["Two transposes in a row are one.", "A comment documents", "How near is near"]:
        assert line in listing


def test_rules_for_another_kind_of_graph_are_refused():
    graph = CASES / "imported" / "negate.txt"
    done = regraft("apply", "-r", CASES / "patterns.graft", graph, "--dry-run", status=2)
    assert "patterns.graft:2:9: these rules are for onnx, but the graph is hlo" in done.stderr


def chain(first, link):
    return "\n".join([first, *(link.format(this=n + 1, last=n) for n in range(1000))])


RUNAWAY = {
    "brackets": ("param p = " + "[" * MANY, "nested more than 100 deep"),
    "calls": ("param p = " + "f(" * MANY, "nested more than 100 deep"),
    "f-strings": ("param p = " + 'f"{' * MANY, "nested more than 100 deep"),
    "signs": ("param p = " + "-" * MANY + "1", "nested more than 100 deep"),
    "powers": ("param p = 1" + "**1" * MANY, "nested more than 100 deep"),
    "conditionals": ("param p = " + "1 if 1 else " * MANY + "1", "nested more than 100 deep"),
    "generators": ("param p = " + "[1 for x in " * MANY, "nested more than 100 deep"),
    "targets": ("rule r { let " + "(" * MANY, "nested more than 100 deep"),
    "blocks": ("rule r { " + "if 1 { " * MANY, "nested more than 100 deep"),
    "else-ifs": ("rule r { " + "if 1 { } else " * MANY, "nested more than 100 deep"),
    "sums": ("param p = 1" + "+1" * MANY, "more than 300 operations deep"),
    "attributes": ("fn f(x) = x" + ".a" * MANY, "more than 300 operations deep"),
    "patterns": (chain("pattern p0(x) = x", "pattern p{this}(x) = p{last}(x)"), "expands to more"),
    "passes": (chain("pass p0 = once()", "pass p{this} = p{last}"), "expands to more"),
    "params": (chain("", "param p{last} = p{this}"), "expands to more"),
    "doubling": (
        "pass p0 = once()\n" + "".join(f"pass p{n + 1} = once(p{n}, p{n})\n" for n in range(60)),
        "expand to more than 1000000 parts",
    ),
    "repeating": (
        "pattern p(x) = _(x, x) rule r { match " + "p(" * 60 + "_(" + "_, " * MANY + ")" * 61 + "}",
        "expand to more than 1000000 parts",
    ),
    "errors": ("fn f() = [" + "unknown, " * MANY + "]", "unknown name"),
    "binary": ("\0\1\2", "not UTF-8 text"),
}


@pytest.mark.parametrize("name", RUNAWAY)
def test_runaway_text_is_refused(name, tmp_path):
    text, message = RUNAWAY[name]
    done = regraft("check", write(tmp_path, text), status=2)
    assert message in done.stdout + done.stderr


def test_a_thousand_rules_each_with_a_test_are_within_the_limits(tmp_path):
    text = "".join(
        f'rule r{n} {{ match Add(x, {n}) rewrite x }} test "{n}" {{ given 1 expect unchanged }}\n'
        for n in range(1100)
    )
    assert regraft("check", write(tmp_path, text)).stdout.endswith(": ok\n")


def test_runaway_yaml_is_refused(tmp_path):
    done = regraft("check", write(tmp_path, "params: " + "[" * MANY, "rules.yaml"), status=2)
    assert "nested more than 100 deep" in done.stdout + done.stderr


def test_a_folder_is_no_rule_file(tmp_path):
    done = regraft("check", tmp_path, status=2)
    assert "there is no rule file or shipped rule set" in done.stdout + done.stderr


SCHEMA = json.loads((ROOT / "docs" / "rules.schema.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("zzzzzzzz: 1", None),
        ("rules: [{zzzzzzzz: 1}]", "rule"),
        ("tests: [{zzzzzzzz: 1}]", "test"),
        ("imports: [{zzzzzzzz: 1}]", "namedImport"),
        ("params: {p: {zzzzzzzz: 1}}", "documented"),
        ("tests: [{name: t, given: {zzzzzzzz: 1}}]", "graph"),
    ],
)
def test_the_schema_has_the_keys_that_the_reader_has(text, part, tmp_path):
    done = regraft("check", write(tmp_path, text, "rules.yaml"), status=2)
    keys = re.search("the keys here are (.*)", done.stdout + done.stderr)[1].split(", ")
    assert keys == list((SCHEMA["definitions"][part] if part else SCHEMA)["properties"])


@pytest.mark.parametrize(
    "slip",
    [
        "op Mine { reslut = 1 }",
        "op Mine { pure = True }",
        "rule r { match Gemm(a, b) as n where n.transb rewrite MatMul(a, b) }",
        'fn never_called(x) = rank(x) + "a"',
    ],
)
def test_only_check_refuses_a_likely_slip(tmp_path, slip):
    rules = write(
        tmp_path,
        f"dialect onnx\n{slip}\nrule twice {{ match Neg(Neg(x)) rewrite x }}\n"
        'test "t" { input x = f32[2] given Relu(Neg(Neg(x))) expect Relu(x) }',
    )
    regraft("check", rules, status=2)
    assert "1 passed" in regraft("test", rules).stdout
    regraft("apply", "-r", rules, ROOT / "examples/onnx/block.onnxtxt", "--dry-run")
