"""What rules build, XLA must parse, verify and run."""

from pathlib import Path

import pytest
from regraft import verify

from tests.support import regraft

CASES = Path(__file__).parent / "cases/roundtrip"

MODULE = """HloModule m

plus {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT sum = f32[] add(a, b)
}

ENTRY %main (x: f32[4,6]) -> f32[4,6] {
  // Before.
  %x = f32[4,6] parameter(0)
  %same = f32[4,6] copy(%x), metadata={op_name="here"}
  ROOT %y = f32[4,6] tanh(%same)  // After.
}
"""

# Each is equal to x, and leaves the types of its inner nodes to the op table.
IDENTITIES = [
    "Transpose(Transpose(x, dimensions=[1, 0]), dimensions=[1, 0])",
    "Concatenate(Slice(x, slice=[[0, 1, 1], [0, 6, 1]]), Slice(x, slice=[[1, 4, 1], [0, 6, 1]]),"
    " dimensions=[0])",
    "GetTupleElement(Tuple(Slice(x, slice=[[0, 4, 3], [0, 6, 2]]), x), index=1)",
    'Select(Compare(x, Negate(x), direction="GT"), Abs(x), Negate(Abs(x)))',
    "Real(Complex(x, Exp(x)))",
    "Multiply(x, Broadcast(constant(1, f32), dimensions=[], @type=type(x)))",
    "Dot(x, constant([[float(i == j) for i in range(6)] for j in range(6)], f32),"
    " lhs_contracting_dims=[1], rhs_contracting_dims=[0])",
    "Negate(Reduce(Reshape(Negate(x), @type=f32[4, 1, 6]), constant(-0.0, f32), dimensions=[1],"
    ' to_apply="plus"))',
    "Clamp(-1e30, DynamicSlice(x, constant(0, i32), constant(0, i32), dynamic_slice_sizes=[4, 6]),"
    " 1e30)",
    'Pad(x, 0, padding="0_0x0_0")',
]


def rewrite(clauses, tmp_path, module=MODULE, status=0):
    (tmp_path / "in.hlo").write_text(module)
    result = regraft(
        "apply", "-e", clauses, tmp_path / "in.hlo", "-o", tmp_path / "out.hlo", status=status
    )
    return result.stderr if status else (tmp_path / "out.hlo").read_text()


@pytest.mark.parametrize("expression", IDENTITIES)
def test_new_instructions_are_valid(expression, tmp_path):
    text = rewrite(f"match Copy(x) rewrite {expression}", tmp_path)
    assert "copy(" not in text
    assert all(part in text for part in ("// Before.", "// After.", 'op_name="here"'))
    # A product with the identity matrix spreads a NaN along its row, so it gets finite numbers.
    finite = [[(6 * row + column - 11) / 8 for column in range(6)] for row in range(4)]
    inputs = {"parameter0": finite} if expression.startswith("Dot") else {}
    verification = verify(MODULE, text, inputs=inputs)
    assert verification, str(verification)


def test_a_parameter_can_become_the_root(tmp_path):
    text = rewrite("match Tanh(Copy(x)) rewrite x", tmp_path)
    assert "ROOT %x = f32[4,6] parameter(0)" in text


def test_an_implicit_broadcast_is_not_written(tmp_path):
    assert rewrite("match Copy(x) rewrite Multiply(x, 1.0)", tmp_path) == MODULE


def test_a_shape_that_cannot_be_inferred_is_asked_for(tmp_path):
    message = rewrite("match Copy(x) rewrite Reshape(Reshape(x))", tmp_path, status=2)
    assert "the Reshape built at 'same'" in message
    assert "@type" in message


def test_invalid_hlo_is_refused_with_its_place(tmp_path):
    module = MODULE.replace("add(a, b)", "add(a)")
    message = rewrite("match Copy(x) rewrite x", tmp_path, module, status=2)
    assert "in.hlo:6:20: add takes 2 operands, not 1" in message
    assert not (tmp_path / "out.hlo").exists()


def test_a_computation_may_have_the_name_of_an_op(tmp_path):
    module = "Negate { a = f32[] parameter(0) ROOT b = f32[] copy(a) }"
    assert " negate(a)" in rewrite("match Copy(x) rewrite Negate(x)", tmp_path, module)


def test_a_computation_moves_before_its_new_caller(tmp_path):
    module = """
    first { a = f32[] parameter(0) ROOT b = f32[] copy(a) }
    second { c = f32[] parameter(0) }
    main { x = f32[] parameter(0) y = f32[] call(x), to_apply=first }"""
    text = rewrite('match Copy(x) rewrite Call(x, to_apply="second")', tmp_path, module)
    assert verify(module, text)
    recursive = 'match Copy(x) rewrite Call(x, to_apply="first")'
    assert "calls itself" in rewrite(recursive, tmp_path, module, status=2)


@pytest.mark.parametrize("name", ["while_cond.short", "scan_rnn.operand_shapes", "literals.before"])
def test_cleaning_up_keeps_the_values(name, tmp_path):
    (tmp_path / "clean.graft").write_text(
        "dialect hlo\n"
        "rule inline_calls { match Call(*xs, to_apply=f) rewrite inline(f, xs) }\n"
        "pass main = sequence(fixpoint(inline_calls), cse(), dce())"
    )
    source, output = CASES / f"{name}.hlo", tmp_path / "out.hlo"
    regraft("apply", "-r", tmp_path / "clean.graft", source, "-o", output)
    verification = verify(source, output)
    assert verification, str(verification)
