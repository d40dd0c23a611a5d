"""Files as people have them, and names as models have them."""

import json
import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import onnx
import pytest
from onnx import TensorProto, helper

from tests.cli.helpers import HLO, ONNX, TF, hlo_module, refused, write
from tests.support import ROOT, regraft

EXAMPLES = ROOT / "examples"
TASKS = [
    (HLO, "hlo/fuse_logistic.graft", "out.hlo"),
    (TF, "tf/check_numerics.yaml", "out.pb"),
    (ONNX, "onnx/fuse_gelu.graft", "out.onnx"),
]
HABITS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "no final line break": str.rstrip,
    "blank lines": lambda text: f"\n\n{text}\n\n",
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "tabs": lambda text: text.replace(" = ", "\t=\t").replace(": ", ":\t"),
}


def result(graph, rules, output):
    """The rewritten graph as `show` lists it, since untouched HLO keeps its own line ends."""
    assert "no rule applied" not in regraft("apply", "-r", rules, graph, "-o", output).stderr
    return regraft("show", output).stdout


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize(("graph", "rules", "output"), TASKS)
def test_editors_habits(graph, rules, output, habit):
    clean = result(graph, EXAMPLES / rules, output)
    write(graph, HABITS[habit](Path(graph).read_text()))
    write(rules, HABITS[habit]("# Größe, 尺寸\n" + (EXAMPLES / rules).read_text()))
    assert result(graph, rules, output) == clean


@pytest.mark.parametrize(("graph", "rules", "output"), TASKS)
def test_paths_with_spaces_accents_and_capitals(graph, rules, output):
    clean = result(graph, EXAMPLES / rules, output)
    folder = Path("mes modèles (新)")
    folder.mkdir()
    graph = shutil.copy(graph, folder / f"le réseau {graph.upper()}")
    rules = shutil.copy(EXAMPLES / rules, folder / f"règles {Path(rules).name.upper()}")
    assert result(graph, rules, folder / f"à {output.upper()}") == clean


@pytest.mark.parametrize(("graph", "rules", "output"), TASKS)
def test_utf16_is_named(graph, rules, output):
    write(rules, (EXAMPLES / rules).read_text().encode("utf-16"))
    assert "not UTF-8" in refused("apply", "-r", rules, graph, "-o", output)
    write(graph, Path(graph).read_text().encode("utf-16"))
    assert "UTF-16" in refused("apply", graph, "-o", output)


def test_a_comment_does_not_swallow_a_graph_with_cr_line_ends():
    write(TF, Path(TF).read_text().replace("\n", "\r"))
    assert "end in CR" in refused("show", TF)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("rules:\n\t- name: r\n", "not tabs"), ("dialect:\u00a0hlo\nrules: []\n", "no-break space")],
)
def test_what_only_looks_like_a_space_in_yaml(text, cause):
    assert cause in refused("check", write("r.yaml", text))


def test_libraries_in_the_working_directory_are_not_loaded():
    write("libstdc++.so.6", "not a library")
    regraft("--version")


AWKWARD = [
    'say "hi"',
    "{a|b} <i> &amp; \\N",
    'a"]; n0 -> n0 [label="',
    "two\nlines\r\ttabbed",
    "ends in \\",
    "naïve 模型",
    "</text><script>",
    "rewrite",
    "f32",
]


def onnx_chain(names):
    nodes = [
        helper.make_node("Relu", [source], [name], name=name)
        for source, name in zip(["x", *names], names, strict=False)
    ]
    x, y = (helper.make_tensor_value_info(n, TensorProto.FLOAT, [2]) for n in ("x", names[-1]))
    return helper.make_model(helper.make_graph(nodes, "g", [x], [y]))


def svg_texts(path):
    return [text.text for text in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def test_names_stay_text_in_json_listings_and_pictures():
    onnx.save(onnx_chain(AWKWARD), "m.onnx")
    matches = json.loads(regraft("find", "Relu(x)", "m.onnx", "--json").stdout)
    assert [match["root"] for match in matches] == AWKWARD
    assert [match["bindings"]["x"] for match in matches[1:]] == AWKWARD[:-1]

    body = regraft("show", "m.onnx").stdout.split("\n\n")[1]
    assert len(body.splitlines()) == len(AWKWARD) + 2
    pattern = regraft("show", "m.onnx", "--around", "f32", "--depth", 1).stdout.split("match ")[1]
    regraft("find", pattern, "m.onnx")

    regraft("show", "m.onnx", "-o", "m.svg")
    shown = [json.dumps(name) if "\n" in name else name for name in AWKWARD]
    assert [name for name in shown if name not in svg_texts("m.svg")] == []
    assert Path("m.svg").read_text().count('class="edge"') == len(AWKWARD) + 1

    onnx.save(onnx_chain(["y"]), "other.onnx")
    regraft("diff", "m.onnx", "other.onnx", "-o", "d.svg", status=1)
    assert set(shown) <= set(svg_texts("d.svg"))


def test_names_that_are_not_utf8():
    write("m.onnx", onnx_chain(["caf?"]).SerializeToString().replace(b"caf?", b"caf\xe9"))
    found = regraft("find", "Relu(_)", "m.onnx", "--json", text=False).stdout
    assert json.loads(found)[0]["root"] == "caf\ufffd"
    regraft("show", "m.onnx", "-o", "m.svg")
    assert '"caf\\xe9"' in svg_texts("m.svg")
    regraft("show", "m.onnx", "--around", os.fsdecode(b"caf\xe9"))


@pytest.mark.parametrize("text", AWKWARD)
@pytest.mark.parametrize(
    ("graph", "op", "attribute", "clauses"),
    [
        (
            HLO,
            "CustomCall",
            "custom_call_target",
            "match Sqrt(x) rewrite CustomCall(x, custom_call_target=t, @name=t, @type=type(x))",
        ),
        (
            TF,
            "CheckNumerics",
            "message",
            "match Log(x) rewrite CheckNumerics(x, message=t, @name=t)",
        ),
    ],
    ids=["hlo", "pbtxt"],
)
def test_text_from_a_rule_stays_text(graph, op, attribute, clauses, text):
    write("r.graft", f'dialect any param t = "" rule r {{ {clauses} }}')
    regraft("apply", "-r", "r.graft", "--set", f"t={text}", graph, "-o", graph)
    found = json.loads(regraft("find", f"{op}(_, {attribute}=t)", graph, "--json").stdout)
    assert [match["bindings"] for match in found] == [{"t": text}]


def test_quoted_braces_in_hlo_survive_a_rewrite():
    metadata = r'metadata={op_name="a}, b=\"{\n" source_file="é.py"}'
    write("m.hlo", hlo_module("x = f32[2] parameter(0)", f"ROOT y = f32[2] sqrt(x), {metadata}"))
    output = regraft("apply", "-e", "match Sqrt(x) rewrite Cbrt(x)", "m.hlo", "-o", "-").stdout
    assert f"cbrt(x), {metadata}" in output
