"""What XLA's parser reads but never prints is read, copied, and rewritten into what XLA runs."""

import io
import re

import jax
import pytest
from jaxlib import _hlo, _jax
from regraft import verify
from regraft._verify.hlo_module import canonical

from tests.conformance.xla.instructions import INSTRUCTIONS
from tests.support import regraft

SUM = "{ a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = add(a, negate(negate(b))) }"
FLIP = "{ p = f32[4] parameter(0) ROOT q = negate(negate(p)) }"


def entry(body, signature=""):
    return f"HloModule m\n\nENTRY e {signature}{{\n  x = f32[4] parameter(0)\n  {body}\n}}\n"


# Each negates something twice.
FORMS = {
    "no shapes": entry("m = negate(x)\n  n = negate(m)\n  ROOT y = add(x, n)"),
    "nested": entry("ROOT y = f32[4] add(x, f32[4] negate(f32[4] negate(x)))"),
    "nested, with no root": entry("y = add(tanh(x), negate(negate(tanh(x))))"),
    "nested in the root": entry("ROOT y = negate(negate(tanh(x)))"),
    "nested constant": entry("y = add(negate(negate(x)), f32[4] broadcast(f32[] constant(2)))"),
    "nested parameter": entry(
        "y = add(x, negate(negate(f32[4] parameter(1))))", "(x: f32[4], z f32[4]) -> f32[4] "
    ),
    "beside a nest": entry("m = negate(x) n = negate(m) y = tuple(n, add(x, tanh(x)))"),
    "read by a nest": entry("m = negate(x) n = negate(m) y = add(x, tanh(cosine(n)))"),
    "inline": entry(f"y = reduce(x, f32[] constant(0)), to_apply={SUM}, dimensions={{0}}"),
    "inline in inline": entry(
        f"y = call(x), to_apply={{ // Outer.\n r = f32[4] parameter(0)"
        f" s = call(r), to_apply={FLIP} }}"
    ),
    "inline branches": entry(
        "y = conditional(s32[] constant(1), x, x),"
        f" branch_computations={{{{ p = f32[4] parameter(0) }}, {FLIP}}}"
    ),
    "inline, with no entry": f"e {{ x = f32[4] parameter(0) y = call(x), to_apply={FLIP} }}",
    "inline fusion": entry(f"y = f32[4] fusion(x), kind=kLoop, calls={FLIP}"),
    "colons": "HloModule m:, replica_count=1 ENTRY e: { x: = f32[4] parameter(0)"
    " m = f32[4] negate(x:) ROOT: = f32[4] negate(m,) }",
    "no spaces": "HloModule m, entry_computation_layout={(f32[4]{0})->f32[4]{0}}ENTRY e{"
    "x =f32[4]parameter(0),metadata={op_name='a }'}m =negate(x),metadata={}ROOT%y=negate(m)}",
    "lone": "// One.\n%y = f32[4] add(f32[4] %a, negate(negate(a))) // Two.",
    "lone, with no names": "f32[4] subtract(f32[4], negate(negate(f32[4])))",
    "lone, with an inline": "y = reduce(f32[4] a, f32[] constant(0)), dimensions={0},"
    f" to_apply={SUM}",
}
each_form = pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)


def apply(text, *arguments):
    return regraft("apply", "--format", "hlo", *arguments, "-", "-o", "-", input=text).stdout


def require_same_values(before, after):
    verification = verify(canonical(before), canonical(after))
    assert verification, str(verification)


@each_form
def test_a_copy_is_exact(text):
    assert apply(text) == text


@each_form
def test_a_rewrite_keeps_the_values(text):
    result = apply(text, "-e", "match Negate(Negate(x)) rewrite x")
    assert "negate" not in result
    assert all(comment in result for comment in ("// Outer.", "// Two.") if comment in text)
    require_same_values(text, result)


@each_form
def test_every_instruction_can_be_reprinted(text):
    result = apply(text, "-e", 'match _(*_) as n set n.backend_config = "b"')
    assert result.count('backend_config="b"') == canonical(text).count(" = ")
    require_same_values(text, result)


@each_form
def test_cleaning_up_keeps_the_values(text, tmp_path):
    (tmp_path / "clean.graft").write_text(
        "dialect hlo\n"
        "rule inline_calls { match Call(*xs, to_apply=f) rewrite inline(f, xs) }\n"
        "pass main = sequence(fixpoint(inline_calls), cse(), dce())"
    )
    require_same_values(text, apply(text, "-r", tmp_path / "clean.graft"))


def test_untouched_shorthands_stay_as_they_are():
    text = entry(
        f"s = reduce(tanh( x ), f32[] constant(0)), dimensions={{0}}, to_apply={SUM}\n"
        "  c = f32[4] copy(x)\n  ROOT y = (f32[], f32[4]) tuple(s, c)"
    )
    result = apply(text, "-e", "match Copy(x) rewrite x")
    assert result.partition("\n  ROOT y")[0] == text.partition("\n  c = f32[4] copy")[0]


def test_a_shape_that_is_left_out_is_the_one_that_xla_infers():
    compared = 0
    for instruction in INSTRUCTIONS:
        text = instruction.module(shape="")
        try:
            proto = _hlo.hlo_module_from_text(text).as_serialized_hlo_module_proto()
        except _jax.JaxRuntimeError:
            continue
        theirs = str(_hlo.XlaComputation(proto).program_shape().result_shape())
        probe = text.replace("ROOT it", "it").removesuffix("}\n") + "ROOT same = copy(it)\n}"
        result = apply(probe, "-e", "match Copy(x) rewrite OptimizationBarrier(x)")
        ours = result.rpartition(" = ")[2].partition(" opt-barrier(")[0]
        assert without_layouts(ours) == without_layouts(theirs), instruction
        compared += 1
    assert compared > 60


def without_layouts(shape):
    return re.sub(r"\{.*?\}", "", shape)


def other_forms():
    lowered = jax.jit(lambda x: -x).lower(1.0)
    proto = lowered.compiler_ir("hlo").as_serialized_hlo_module_proto()
    size = len(proto)
    assert 1 << 7 <= size < 1 << 14
    bytecode = io.BytesIO()
    lowered.compiler_ir().operation.write_bytecode(bytecode)
    return {
        "StableHLO or other MLIR text": [
            lowered.as_text().encode(),
            lowered.as_text(debug_info=True).encode(),
            lowered.compiler_ir().operation.get_asm(print_generic_op_form=True).encode(),
            b"// RUN: opt\nfunc.func @main() { return }",
            b"module {\n  func.func private @f()\n}",
        ],
        "MLIR bytecode": [bytecode.getvalue()],
        "binary HloModuleProto": [proto, bytes([10, size & 127 | 128, size >> 7]) + proto],
        "HloProto as text": [b'name: "m"\nentry_computation_name: "main"\n'],
    }


@pytest.mark.parametrize("name", ["m.hlo", "m.txt", "m.pb", "m.pbtxt", "m.onnx", "m"])
def test_other_forms_of_a_program_are_named(name, tmp_path):
    for form, samples in other_forms().items():
        for sample in samples:
            (tmp_path / name).write_bytes(sample)
            assert form in regraft("apply", tmp_path / name, "-o", "-", status=2).stderr


def test_stablehlo_on_standard_input_is_named():
    text = jax.jit(lambda x: -x).lower(1.0).as_text()
    done = regraft("apply", "--format", "hlo", "-", "-o", "-", input=text, status=2)
    assert "StableHLO" in done.stderr


def test_a_computation_may_be_named_module():
    text = "module { func.func = f32[] constant(1) }"
    assert apply(text) == text
