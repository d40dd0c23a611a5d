"""The example plugin does what docs/extending.md says, and a bad plugin gives an ordinary error."""

import json
import shutil

import pytest

from tests.support import REGRAFT, ROOT, regraft

BUILT = REGRAFT.parent / "tests" / "plugin"
EXAMPLE = ["--plugin", BUILT / "example" / "libpipeline.so"]
FAULTY = ["--plugin", BUILT / "libfaulty.so"]
RULES = ROOT / "examples" / "plugin" / "pipeline.graft"
GRAPH = ROOT / "examples" / "plugin" / "chain.pbtxt"


def test_the_rule_file_passes_its_own_tests():
    regraft("test", *EXAMPLE, RULES)


def test_a_plugin_builds_graphs_and_keeps_state_for_one_run():
    rules = ROOT / "tests" / "plugin" / "building.graft"
    assert "2 passed" in regraft("test", "--plugin", BUILT / "libbuilding.so", rules).stdout


def test_a_plugin_hides_a_shipped_builtin_only_from_the_users_rules():
    rules = ROOT / "tests" / "plugin" / "hiding.graft"
    assert "1 passed" in regraft("test", "--plugin", BUILT / "libhiding.so", rules).stdout


def test_two_plugins_cannot_take_one_name(tmp_path):
    twin = shutil.copy(BUILT / "libhiding.so", tmp_path)
    result = regraft("list", "--plugin", BUILT / "libhiding.so", "--plugin", twin, status=2)
    assert "'nodes' is registered twice" in result.stderr


def test_function_action_and_pass_combine_with_shipped_rules():
    text = regraft("apply", *EXAMPLE, "-r", RULES, "-r", "tf/partition", GRAPH, "-o", "-").stdout
    assert text.count('op: "_Send"') == text.count('op: "_Recv"') == 1
    assert text.count('key: "_depth"') == 5


def test_the_analysis_prints_json():
    assert json.loads(regraft("analyze", *EXAMPLE, "depth", GRAPH).stdout) == {"depth": 3}


def test_builtins_are_listed_with_their_descriptions():
    listed = regraft("list", *EXAMPLE).stdout
    assert "stage(node, stages)" in listed
    assert "Moves a node, and the constants that only it reads." in listed


def test_without_the_plugin_its_builtins_are_unknown():
    done = regraft("check", RULES, status=2)
    assert "move_with_constants" in done.stdout + done.stderr


@pytest.mark.parametrize(
    "clause",
    ["where stage(n)", "where stage(n, 'two')", "where move_with_constants(n, '/cpu:1')"],
)
def test_calls_are_checked_when_rules_load(clause, tmp_path):
    (tmp_path / "bad.graft").write_text(
        f"dialect tf\nrule r {{ match Neg(_) as n\n{clause} erase n }}"
    )
    done = regraft("check", *EXAMPLE, tmp_path / "bad.graft", status=2)
    assert "bad.graft:3:" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("plugin", "rules", "message"),
    [
        (EXAMPLE, "rule r { match Tanh(_) as n where stage(n, 0) erase n }", "at least one stage"),
        (FAULTY, "rule r { match Tanh(_) as n where throw_anything(n) erase n }", "throw_anything"),
        (FAULTY, "pass main = failing_pass()", "the pass broke"),
    ],
)
def test_an_exception_is_an_ordinary_error(plugin, rules, message, tmp_path):
    file, result = tmp_path / "rules.graft", tmp_path / "out.pb"
    file.write_text(f"dialect tf\n{rules}")
    stderr = regraft("apply", *plugin, "-r", file, GRAPH, "-o", result, status=2).stderr
    assert message in stderr
    assert "rules.graft:2:" in stderr
    assert not result.exists()


def test_an_exception_in_an_analysis_is_an_ordinary_error():
    assert "threw" in regraft("analyze", *FAULTY, "failing", GRAPH, status=2).stderr


def test_a_skip_undoes_the_edits():
    rule = "match Tanh(_) as n do edit_then_skip(n)"
    done = regraft("apply", *FAULTY, "-e", rule, "--trace", GRAPH, "-o", "-")
    assert "changed its mind" in done.stderr
    assert done.stdout == regraft("apply", GRAPH, "-o", "-").stdout


def test_another_interface_version_is_refused():
    refusal = regraft("list", "--plugin", BUILT / "liboutdated.so", status=2)
    assert "interface version 0" in refusal.stderr
