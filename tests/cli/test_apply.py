import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.cli.helpers import HLO, ONNX, TF, hlo_module, refused, write
from tests.support import ROOT, regraft

SQRT_TO_CBRT = "match Sqrt(x) rewrite Cbrt(x)"


def test_no_rules_make_a_copy():
    done = regraft("apply", HLO, "-o", "copy.hlo")
    assert Path("copy.hlo").read_bytes() == Path(HLO).read_bytes()
    assert (done.stdout, done.stderr) == ("", "21 -> 21 nodes\n")


def test_summary_and_report():
    done = regraft("apply", "-r", "hlo/all-to-all", HLO, "-o", "out.hlo", "--report", "r.json")
    assert done.stderr == "21 -> 39 nodes\n  decompose_all_to_all  2\n"
    report = json.loads(Path("r.json").read_text())
    assert report.pop("seconds").keys() == {"read", "rewrite", "write"}
    assert report == {"nodes": {"before": 21, "after": 39}, "rules": {"decompose_all_to_all": 2}}


def test_rules_run_in_the_order_given():
    write("second.graft", "dialect hlo rule r { match Cbrt(x) rewrite Tanh(x) }")
    assert "tanh(" in regraft("apply", "-e", SQRT_TO_CBRT, "-r", "second.graft", HLO, "-o-").stdout
    assert "cbrt(" in regraft("apply", "-r", "second.graft", "-e", SQRT_TO_CBRT, HLO, "-o-").stdout


def test_dry_run_traces_and_writes_nothing():
    done = regraft("apply", "-e", SQRT_TO_CBRT, HLO, "-o", "out.hlo", "--dry-run", "--trace")
    assert "at sqrt.3 (Sqrt)" in done.stderr
    assert not Path("out.hlo").exists()


def test_skips_are_counted_and_traced():
    rule = "match Sqrt(x) rewrite Convert(x, @type=f16[8, 4])"
    errors = regraft("apply", "-e", rule, HLO, "--dry-run", "--trace").stderr
    assert "skipped" in errors.splitlines()[0] and "f16[8, 4]" in errors
    assert errors.endswith("0 (1 skipped)\n")


def test_in_place():
    regraft("apply", "-e", SQRT_TO_CBRT, HLO, "-o", HLO)
    assert "cbrt(" in Path(HLO).read_text()


def test_standard_streams():
    text = Path(HLO).read_text()
    assert regraft("apply", "--format", "hlo", "-", "-o", "-", input=text).stdout == text
    assert "--format" in refused("apply", "-", "-o", "-", input=text)


def test_conversion_follows_the_extension_or_the_format():
    regraft("apply", TF, "-o", "graph.pb")
    assert b'op: "Softmax"' not in Path("graph.pb").read_bytes()
    assert 'op: "Softmax"' in regraft("apply", "graph.pb", "-o", "-", "--format", "pbtxt").stdout
    os.rename(TF, "graph.txt")
    regraft("apply", "--format", "pbtxt", "graph.txt", "-o", "copy.txt")
    regraft("apply", "--format", "pbtxt", "copy.txt", "-o", "again.pb")
    assert Path("again.pb").read_bytes() == Path("graph.pb").read_bytes()


@pytest.mark.parametrize(
    ("default", "setting", "shown"),
    [("True", "FALSE", "False"), ("1", "-4", "-4"), ("0.5", "2", "2.0"), ('"a"', "b=c d", "b=c d")],
)
def test_set(default, setting, shown):
    write("p.graft", f'dialect hlo param p = {default} rule r {{ match Sqrt(_) fail f"<{{p}}>" }}')
    sets = ("-r", "hlo/all-to-all", "-r", "p.graft")
    assert f"<{shown}>" in refused("apply", *sets, "--set", f"p={setting}", HLO, "--dry-run")


def test_rules_for_any_dialect():
    write("any.graft", "dialect any rule r { match Softmax(x) rewrite Relu(x) }")
    for graph in (TF, ONNX):
        assert "  r  1\n" in regraft("apply", "-r", "any.graft", graph, "--dry-run").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.hlo"], "cannot read missing.hlo: No such file"),
        (["missing"], "cannot read missing: No such file"),
        (["-r", "missing.graft", HLO], "missing.graft"),
        (["-r", "hlo/all-to-al", HLO], "hlo/all-to-all"),
        (["-r", "hlo/all-to-all", TF], "these rules are for hlo, but the graph is tf"),
        (["-r", "hlo/all-to-all", "--set", "min_aray_rank=2", HLO], "mean 'min_array_rank'?"),
        (["-r", "hlo/all-to-all", "--set", "min_array_rank=x", HLO], "min_array_rank"),
        (["--set", "novalue", HLO], "KEY=VALUE"),
        (["--format", "json", HLO], "unknown format 'json'"),
        (["--frobnicate", HLO], "--frobnicate"),
        (["--plugin", "missing.so", HLO], "cannot load the plugin missing.so"),
        (["--report", HLO, HLO], "would overwrite"),
        (["--report", "./out.hlo", HLO], "would overwrite"),
        (["--report", "missing/r.json", HLO], "cannot write missing/r.json"),
        ([TF], "format hlo does not hold graphs of dialect tf"),
    ],
)
def test_bad_arguments(arguments, message):
    assert message in refused("apply", *arguments, "-o", "out.hlo")


def test_output_is_required():
    assert "-o OUTPUT" in refused("apply", HLO)


def test_invalid_hlo():
    write("bad.hlo", hlo_module("  x = f32[2] parameter(0)", "  ROOT y = f32[2] negate(z)"))
    message = refused("apply", "bad.hlo", "-o", "out.hlo")
    assert message.startswith("bad.hlo:4:26: ") and "negate(z)" in message and "^" in message


def test_invalid_rule():
    write("bad.graft", "dialect hlo\nrule r {\n  match Sqtr(x)\n  rewrite x\n}\n")
    message = refused("apply", "-r", "bad.graft", HLO, "-o", "out.hlo")
    assert message.startswith("bad.graft:3:9: ") and "'Sqrt'" in message and "^" in message


def test_dimension_that_does_not_divide():
    exchange = "ROOT swap = f32[3] all-to-all(x), replica_groups={{0,1}}, dimensions={0}"
    write("odd.hlo", hlo_module("x = f32[3] parameter(0)", exchange, header=", replica_count=2"))
    message = refused("apply", "-r", "hlo/all-to-all", "odd.hlo", "-o", "out.hlo")
    assert "all-to-all.graft:" in message and "swap" in message


def test_rules_that_never_settle():
    write(
        "loop.graft",
        "dialect hlo\n"
        "rule ping { match Sqrt(x) rewrite Cbrt(x) }\n"
        "rule pong { match Cbrt(x) rewrite Sqrt(x) }\n",
    )
    message = refused("apply", "-r", "loop.graft", HLO, "-o", HLO, "--report", "r.json")
    assert "ping" in message and "pong" in message and "loop.graft:" in message


def test_help_and_version():
    commands = ["apply", "find", "explain", "check", "test", "show", "diff", "analyze", "list"]
    overview = regraft("--help").stdout
    for command in commands:
        assert f"\n  {command} " in overview
        assert "--plugin" in regraft(command, "--help").stdout
    assert regraft("--version").stdout.startswith("regraft 0.")
    assert regraft(status=2).stderr == overview


def test_list():
    library = regraft("list").stdout
    for name in ("hlo/all-to-all", "tf/partition", "onnx/simplify", "rank(", "buffer-symbols"):
        assert f"\n  {name}" in library
    contents = regraft("list", "hlo/all-to-all").stdout
    assert "min_array_rank = 0" in contents and "decompose_all_to_all" in contents


def test_analyze():
    assert "classes" in json.loads(regraft("analyze", "buffer-symbols", TF).stdout)
    assert "buffer-symbols" in refused("analyze", "buffers", TF)


def test_verify_hands_over_to_the_python_package():
    write("site/regraft/__init__.py", "")
    write("site/regraft/__main__.py", "import sys; print(sys.argv[1:]); sys.exit(1)")
    done = regraft("verify", "a b", "--x", status=1, env=os.environ | {"PYTHONPATH": "site"})
    assert done.stdout == "['verify', 'a b', '--x']\n"


@pytest.mark.parametrize("python", ["python3", "./no-python"])
def test_verify_without_the_package(python):
    write("bare", f'#!/bin/sh\nexec {python} -S "$@"\n').chmod(0o755)
    chosen = "./bare" if python == "python3" else python
    environment = os.environ | {"REGRAFT_PYTHON": chosen, "PYTHONPATH": ""}
    assert "Python package" in refused("verify", "a", "b", env=environment)


def test_the_demonstration():
    done = subprocess.run([ROOT / "scripts" / "run"], capture_output=True, text=True, check=True)
    assert "decompose_all_to_all  2" in done.stdout and "+ " in done.stdout
