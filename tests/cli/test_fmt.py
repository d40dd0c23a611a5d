"""`regraft fmt`."""

import random
import re

import pytest

from tests.support import ROOT, regraft

MESSY = """\
# About the file.
dialect   onnx



param limit=3 # at most
fn f( a,b = - 1 )=a [ 1 : , : : 2 ] . T+ f'{a[ "k" ]!r:>{b}} # no comment' # one
# Two negations.
rule r{match Neg(Neg(x ? ),* _,** rest,@name = n)as y where not x in[1,2,]
  # inside

  for a,b in zip(x,x){if a{fail "é"}elif b{erase y}else{erase x erase y}}
rewrite com.microsoft::Gelu (x,k={1:2,** rest})
# last
}op Own(* xs:T[N],c ? :ref T)->(y){since 2 pure attr k ? :int}
"""

TIDY = """\
# About the file.
dialect onnx

param limit = 3  # at most
fn f(a, b=-1) = a[1:, ::2].T + f'{a[ "k" ]!r:>{b}} # no comment'  # one

# Two negations.
rule r {
  match   Neg(Neg(x?), *_, **rest, @name=n) as y
  where   not x in [1, 2,]
  # inside

  for a, b in zip(x, x) {
    if a {
      fail "é"
    } elif b {
      erase y
    } else {
      erase x
      erase y
    }
  }
  rewrite com.microsoft::Gelu(x, k={1: 2, **rest})
  # last
}

op Own(*xs: T[N], c?: ref T) -> (y) { since 2  pure  attr k?: int }
"""

WRAPPED = """\
fn is_wanted(first_operand, second_operand) =
  rank(first_operand) == rank(second_operand) and dtype(first_operand) == dtype(second_operand)
  and known(shape(first_operand))

rule long {
  match   Gemm(first_operand, second_operand, third_operand, alpha=first_factor, beta=second_factor,
               **rest)
  let     body = graph(state: type(first_operand)) {
            let next = Neg(state)
            return [next, state]
          }
  rewrite first_operand if is_wanted(first_operand, second_operand)
          else second_operand if is_wanted(second_operand, third_operand)
          else third_operand
}
"""

SAMPLES = [*ROOT.glob("examples/**/*.graft"), *ROOT.glob("rules/hlo/*.graft")]


def laid_out(text):
    return regraft("fmt", "-", input=text).stdout


def test_spaces_and_lines_are_settled_and_comments_stay():
    assert laid_out(MESSY) == TIDY
    assert laid_out(TIDY) == TIDY


def test_long_lines_break_where_they_bind_most_loosely():
    assert laid_out(" ".join(WRAPPED.split())) == WRAPPED


@pytest.mark.parametrize("text", ["", "\n\n", "# only a comment"])
def test_a_file_without_declarations(text):
    assert laid_out(text) == (text + "\n" if text.strip() else "")


@pytest.mark.parametrize("seed", range(4))
def test_comments_anywhere_are_kept_in_order_and_a_second_run_changes_nothing(seed):
    choose = random.Random(seed)
    text = "\n".join(path.read_text() for path in sorted(SAMPLES))
    atom = r'#.*\n|"""[\s\S]*?"""|"(?:\\.|[^"\\\n])*"|[ (,\[]'
    count = iter(range(10**6))

    def scatter(found):
        if len(found[0]) > 1 or choose.random() > 0.05:
            return found[0]
        return found[0] + choose.choice(["", "\n", "\n\n"]) + f"# mark {next(count)}\n"

    commented = re.sub(atom, scatter, text)
    result = laid_out(commented)
    assert re.findall(r"# mark \d+", result) == re.findall(r"# mark \d+", commented)
    assert "".join(result.split()) == "".join(commented.split())
    assert laid_out(result) == result


def test_check_names_the_files_and_changes_none(tmp_path):
    messy, tidy = tmp_path / "messy.graft", tmp_path / "tidy.graft"
    messy.write_text(MESSY)
    tidy.write_text(TIDY)
    assert regraft("fmt", "--check", tidy, messy, status=1).stdout == f"{messy}: would change\n"
    assert messy.read_text() == MESSY


def test_a_file_is_rewritten_through_its_link_and_keeps_its_mode(tmp_path):
    real, link = tmp_path / "real.graft", tmp_path / "link.graft"
    real.write_bytes(b"\xef\xbb\xbf" + MESSY.replace("\n", "\r\n").encode())
    real.chmod(0o640)
    link.symlink_to(real)
    regraft("fmt", link)
    assert link.is_symlink()
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (TIDY.encode(), 0o640)


def test_a_broken_file_is_left_alone_and_the_others_are_done(tmp_path):
    broken, messy = tmp_path / "broken.graft", tmp_path / "messy.graft"
    broken.write_text("rule  r { match Neg(x }")
    messy.write_text(MESSY)
    errors = regraft("fmt", broken, tmp_path, tmp_path / "a.yaml", messy, status=2).stderr
    assert f"{broken}:1:23: expected ',' or ')'" in errors
    assert "Is a directory" in errors
    assert "a.yaml is YAML" in errors
    assert (broken.read_text(), messy.read_text()) == ("rule  r { match Neg(x }", TIDY)
