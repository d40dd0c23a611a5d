"""Tags name families of ops in each dialect's table."""

import re

import pytest

from tests.support import ROOT, regraft

# For each dialect: an elementwise op, a view and a reduction of x = f32[1, 2], and a negation.
SAMPLES = {
    "onnx": ("Exp(x)", "Flatten(x)", "ReduceSum(x)", "Neg"),
    "tf": ("Exp(x)", "Squeeze(x)", "Sum(x, constant([0], i32))", "Neg"),
    "hlo": ("Exp(x)", "Reshape(x, @type=f32[2])", None, "Negate"),
}
TAGS = ["elementwise", "view", "reduction"]


def passes(text, folder):
    (folder / "rules.graft").write_text(text)
    return regraft("test", folder / "rules.graft").returncode == 0


@pytest.mark.parametrize("dialect", SAMPLES)
@pytest.mark.parametrize("tag", TAGS)
def test_an_op_has_its_own_tag_and_no_other(dialect, tag, tmp_path):
    *samples, negation = SAMPLES[dialect]
    text = f"""dialect {dialect}
    rule r {{ match {negation}(v) where has_tag(v, "{tag}") rewrite Abs(v) }}"""
    for own, sample in [*zip(TAGS, samples, strict=True), (None, "x")]:
        if sample:
            expected = f"Abs({sample})" if own == tag else "unchanged"
            text += f'''
            test "{own}" {{ input x = f32[1, 2] given {negation}({sample}) expect {expected} }}'''
    assert passes(text, tmp_path)


def test_a_declaration_gives_tags(tmp_path):
    text = """dialect onnx
    op Sin { tags = ["odd"] }
    rule r { match Neg(_(x) as n) where has_tag(n, "odd") rewrite rebuild(n, [Neg(x)]) }
    test "t" { input x = f32[2] given [Neg(Sin(x)), Neg(Cos(x))] expect [Sin(Neg(x)), Neg(Cos(x))] }
    """
    assert passes(text, tmp_path)


@pytest.mark.parametrize("dialect", SAMPLES)
def test_each_tagged_op_is_described_and_tagged_once(dialect):
    folder = ROOT / "rules" / dialect / "ops"
    tagged = re.findall(r"^op (\w+)", (folder / "tags.graft").read_text(), re.MULTILINE)
    tables = "".join(path.read_text() for path in folder.iterdir())
    assert len(tagged) == len(set(tagged))
    assert set(tagged) <= set(re.findall(r"^op (\w+)\(", tables, re.MULTILINE))
