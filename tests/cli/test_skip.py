"""--skip, and the edits of the interface that a format refuses."""

import json

import pytest

from tests.support import ROOT, regraft

RULES = """dialect onnx
rule negations { match Neg(Neg(x)) rewrite x }
rule relus { match Relu(Relu(x)) rewrite Relu(x) }
pass shorten = fixpoint(relus)
pass main = sequence(negations, shorten, cse())
test "both" { input x = f32[2]  given Relu(Relu(Neg(Neg(x))))  expect Relu(x) }
"""
MODEL = """<opset_import: ["": 18]> g (float[2] x) => (float[2] y) {
  a = Neg(x)  b = Neg(a)  c = Relu(b)  d = Relu(c)  e = Abs(x)  f = Abs(x)  y = Sum(d, e, f) }"""


@pytest.fixture
def files(tmp_path):
    (tmp_path / "rules.graft").write_text(RULES)
    (tmp_path / "model.onnxtxt").write_text(MODEL)
    return tmp_path / "rules.graft", tmp_path / "model.onnxtxt"


def applied(*arguments):
    report = json.loads(regraft("apply", *arguments, "--dry-run", "--report", "-").stdout)
    return {rule for rule, count in report["rules"].items() if count}


@pytest.mark.parametrize(
    ("names", "left"),
    [
        (["negations"], {"relus", "cse"}),
        (["shorten"], {"negations", "cse"}),
        (["relus", "cse"], {"negations"}),
        (["main"], set()),
    ],
)
def test_rules_passes_and_builtin_passes_are_turned_off(files, names, left):
    assert applied("-r", *files, *(f"--skip={name}" for name in names)) == left


def test_a_name_may_be_of_any_of_the_sets_or_an_imported_family(files):
    rules, model = files
    options = ["-r", "onnx/simplify", "--skip", "clips", "--skip", "arithmetic"]
    assert {"negations", "relus"} <= applied(*options, "-r", rules, model)
    assert "relus" not in applied(*options, "-r", rules, "--skip", "relus", model)


def test_the_other_commands_leave_them_out(files):
    listing = regraft("serve-trials", files[0], "--skip", "shorten", input="").stdout
    assert [rule["name"] for rule in json.loads(listing)["rules"]] == ["negations"]
    text = regraft("explain", "-r", *files, "--skip", "shorten").stdout
    assert "negations" in text
    assert "relus" not in text
    regraft("test", files[0])
    assert "FAILED" in regraft("test", files[0], "--skip", "relus", status=1).stdout


@pytest.mark.parametrize("command", ["apply", "explain", "test", "serve-trials"])
def test_an_unknown_name_is_an_error(files, command):
    operands = {"apply": ["--dry-run", "-r", *files], "explain": ["-r", *files]}
    done = regraft(command, *operands.get(command, files[:1]), "--skip", "relu", status=2, input="")
    assert "did you mean 'relus'" in done.stderr


def test_hlo_has_no_edits_of_the_interface():
    module = ROOT / "examples/hlo/experts.hlo"
    done = regraft("apply", module, "--dry-run", "--outputs", "copy", status=2)
    assert "dialect hlo cannot be edited" in done.stderr
