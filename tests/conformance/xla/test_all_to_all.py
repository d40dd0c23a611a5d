import re
from pathlib import Path

import pytest
from regraft import verify
from regraft._verify.hlo_module import Module

from tests.conformance.xla.oracle import Wrong, check_all_to_all
from tests.support import regraft

CASES = Path(__file__).parent / "cases/all-to-all"
TOKEN = re.compile(
    r"""(backend_config|frontend_attributes)=.*  # Blobs, which XLA compares as text.
    | //.* | /\*.*?\*/ | "(\\.|[^"\\])*" | '[^']*'
    | <= | -> | [%\w.+-]+[=:]? | [][(){},]""",
    re.VERBOSE,
)


def read(path):
    return Module.parse(path.read_text())


def decompose(source, output, rank=None, status=0):
    settings = ["--set", "decompose_to_tuple=false", "--set", f"min_array_rank={rank}"]
    arguments = ["-r", "hlo/all-to-all", *(settings if rank else []), source, "-o", output]
    return regraft("apply", *arguments, status=status)


@pytest.mark.parametrize("rank", [None, 2, 4, 6])
@pytest.mark.parametrize("source", sorted(CASES.glob("*.hlo")), ids=lambda path: path.stem)
def test_decomposition(source, rank, tmp_path):
    once, twice = tmp_path / "once.hlo", tmp_path / "twice.hlo"
    decompose(source, once, rank)
    check_all_to_all(read(source), read(once), rank)
    if once.read_bytes() != source.read_bytes():
        verification = verify(source, once, tolerance=1e-5)
        assert verification, str(verification)
    decompose(once, twice, rank)
    assert twice.read_bytes() == once.read_bytes()


@pytest.mark.parametrize("rank", [None, 4])
def test_a_dimension_that_does_not_divide_is_refused(rank, tmp_path):
    result = decompose(CASES / "invalid/not_divisible.hlo", tmp_path / "out.hlo", rank, status=2)
    assert "swap" in result.stderr
    assert "does not divide among 4 devices" in result.stderr
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(("folder", "rank"), [("xla-tuple", None), ("xla-rank4", 4)])
def test_the_oracle_accepts_what_xla_makes(folder, rank):
    outputs = sorted((CASES / folder).glob("*.hlo"))
    assert outputs
    for output in outputs:
        check_all_to_all(read(CASES / output.name), read(output), rank)


def test_the_oracle_rejects_a_copy():
    module = read(CASES / "scheduled.hlo")
    with pytest.raises(Wrong):
        check_all_to_all(module, module, None)


@pytest.mark.parametrize(
    "gap", ["\n", " /* , } ' */ ", ' // "{\r\n'], ids=["line", "block", "rest"]
)
@pytest.mark.parametrize("source", sorted(CASES.glob("*.hlo")), ids=lambda path: path.stem)
def test_line_breaks_and_comments_may_stand_between_tokens(source, gap, tmp_path):
    text = TOKEN.sub(
        lambda token: token[0] + ("\n" if "//" in token[0] else gap), source.read_text()
    )
    (tmp_path / "in.hlo").write_text(text)
    decompose(tmp_path / "in.hlo", tmp_path / "out.hlo")
    check_all_to_all(read(source), read(tmp_path / "out.hlo"), None)
