"""A rule can build every valid instruction, and no invalid one."""

import re
from dataclasses import replace
from pathlib import Path

import jax
import jax.numpy as jnp
import pytest
from jax import lax
from jaxlib import _hlo
from regraft._verify.hlo_module import canonical

from tests.conformance.xla.instructions import INSTRUCTIONS, Instruction, mutations, op_of
from tests.support import regraft

MODULES = sorted(Path(__file__).parent.glob("cases/*/*.hlo"))

# These leave their result open. Without an @type they take that of what they replace.
NEED_A_TYPE = {
    *("bitcast", "bitcast-convert", "broadcast", "convert", "custom-call", "dynamic-reshape"),
    *("infeed", "iota", "reshape", "rng", "rng-bit-generator", "stochastic-convert"),
}


def apply(clauses, module, status=None):
    arguments = ("--format", "hlo", "--trace", "-e", clauses, "-", "-o", "-")
    return regraft("apply", *arguments, input=module, status=status)


def build(instruction):
    """The module in which a rule has built the instruction; None if it refuses to."""
    done = apply(instruction.rule(), instruction.hole())
    assert done.returncode in (0, 2), done.stderr
    return done.stdout if done.returncode == 0 and '"hole"' not in done.stdout else None


def root_of(module):
    return re.findall(r"ROOT \S+ = (.*)", canonical(module))[-1]


@pytest.mark.parametrize("instruction", INSTRUCTIONS, ids=str)
def test_a_valid_instruction_is_built(instruction):
    assert root_of(build(instruction)) == root_of(instruction.module())


@pytest.mark.parametrize(
    "instruction",
    [i for i in INSTRUCTIONS if i.opcode not in NEED_A_TYPE and "<=" in i.shape],
    ids=str,
)
def test_a_bounded_dimension_stays_bounded(instruction):
    rule = re.sub(r"rewrite (.*), @type=type\(old\)\)", r"rewrite Copy(\1))", instruction.rule())
    assert '"hole"' not in apply(rule, instruction.hole(), status=0).stdout


def test_sizes_computed_from_bounds_are_not_written_as_unbounded():
    hole = Instruction.parse("f32[<=2,3] negate(f32[<=2,3])").hole()
    flat = "Reshape(x, @type=tensor(f32, [shape(x)[0] * 3]))"
    done = apply(f"match CustomCall(x) as old rewrite Reshape({flat}, @type=type(old))", hole, 0)
    assert "?" not in done.stdout


# For each, XLA's verifier or its compiler refuses the instruction.
@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("s32[2] exponential(s32[2])", "Exp does not take s32"),
        ("f32[2] add(f32[2], f32[])", "HLO broadcasts only with Broadcast"),
        ("f32[3] negate(f32[2])", "Negate gives f32[2], not f32[3]"),
        ("f32[2] negate(f32[2]), dimensions={0}", "Negate has no attribute 'dimensions'"),
        ("f32[2] negate(f32[2]), _note=1", "Negate has no attribute '_note'"),
        ("f32[2] negate(f32[2]), shardng={replicated}", "did you mean 'sharding'"),
        ("f32[2] negate(f32[2]), sharding={devices=[2,2]<=[4]}", "{devices=[2,2]<=[4]}"),
        ("f32[2] negate(f32[2]), sharding={replicate}", "expected a sharding"),
        ("f32[2] negate(f32[2]), metadata={name=1}", "metadata has no field 'name'"),
        ("f32[2] negate(f32[2]), frontend_attributes={k=1}", "frontend_attributes"),
        ("pred[2] compare(f32[2], f32[2]), direction=LESS", "expected one of EQ"),
        ("f32[2] reverse(f32[2]), dimensions=0", "expected a list"),
        ("f32[5] reshape(f32[2,3])", "cannot turn f32[2,3] into f32[5]"),
        ("s32[6] reshape(f32[2,3])", "gives f32[6], not s32[6]"),
        ("f32[2,3] broadcast(f32[3]), dimensions={0}", "cannot make dimension 0"),
        ("f32[3] convert(s32[2])", "gives f32[2], not f32[3]"),
        ("f32[3] slice(f32[2]), slice={[0:3]}", "cannot take [0:3:1]"),
        ("f32[2] dynamic-slice(f32[4], f32[]), dynamic_slice_sizes={2}", "does not take f32"),
        ("f32[4] dynamic-update-slice(f32[4], f32[5], s32[])", "cannot write f32[5]"),
        ("f32[4] pad(f32[2], f32[]), padding=1x1", "expected text like"),
        (
            "f32[6,4] ragged-dot(f32[6,3], f32[5,3,4], s32[2]), lhs_contracting_dims={1},"
            " rhs_contracting_dims={1}, lhs_ragged_dims={0}, rhs_group_dims={0}",
            "needs a size for each group",
        ),
        ("f32[2] iota(), iota_dimension=1", "cannot count along dimension 1"),
        ("f32[] reduce(f32[2]), dimensions={0}, to_apply=sum", "needs an initial value"),
        ("f32[] reduce(f32[2], f32[]), dimensions={0}, to_apply=less", "to return f32[]"),
        ("f32[2] sort(f32[2]), dimensions={0}, to_apply=sum", "to return pred[]"),
        ("f32[2] fft(c64[2]), fft_length={2}", "needs the attribute 'fft_type'"),
        ("f32[4] fusion(f32[2]), kind=kLoop, calls=flip", "parameter 0 of 'flip'"),
        ("f32[2] all-reduce(f32[2]), replica_groups={{0,1},{1,2}}, to_apply=sum", "once"),
        ("f32[2] all-reduce(f32[2]), replica_groups={{0,1}}, to_apply=sum", "the module has 4"),
        ("f32[6] all-gather(f32[2]), dimensions={0}", "gives f32[8], not f32[6]"),
        ("f32[2] collective-permute(f32[2]), source_target_pairs={{0,1},{2,1}}", "target twice"),
        ("f32[2] all-reduce-start(f32[2]), to_apply=sum", "would never be done"),
        ("f32[2] all-reduce-done(f32[2])", "needs the start of its operation"),
    ],
)
def test_an_invalid_instruction_is_refused_with_the_reason(text, reason):
    instruction = Instruction.parse(text)
    done = apply(instruction.rule(), instruction.hole())
    assert (done.returncode, done.stdout) in ((0, instruction.hole()), (2, ""))
    assert reason in done.stderr


def test_what_is_built_has_the_shape_that_xla_infers():
    """XLA's parser infers a shape that is left out, with the code that its verifier uses."""
    compared = 0
    for instruction in mutations(seed=1, count=400):
        if instruction.opcode in NEED_A_TYPE or not build(instruction):
            continue
        try:
            inferred = root_of(instruction.module(shape=""))
        except Exception as error:
            assert "cannot infer shape for opcode" in str(error), instruction
            continue
        inferred, stated = (
            re.findall(r"(?<=\[)[\d,]*(?=\])", text.replace("<=", ""))
            for text in (inferred.partition(f" {instruction.opcode}(")[0], instruction.shape)
        )
        assert inferred == stated, instruction
        compared += 1
    assert compared > 30


def test_an_attribute_of_a_later_release_is_carried_along():
    module = replace(INSTRUCTIONS[0], attributes=("novelty=1",)).module()
    assert "novelty=1" in apply("match Exp(x, **attrs) rewrite Log(x, **attrs)", module, 0).stdout


def test_an_attribute_of_a_later_release_can_be_declared(tmp_path):
    (tmp_path / "r.graft").write_text(
        "dialect hlo\nop Exp { attr novelty?: int }\nrule r { match Exp(_) as n set n.novelty = 1 }"
    )
    arguments = ("--format", "hlo", "-r", tmp_path / "r.graft", "-", "-o", "-")
    assert "novelty=1" in regraft("apply", *arguments, input=INSTRUCTIONS[0].module()).stdout


def test_an_attribute_of_another_op_is_not_carried_along():
    module = Instruction.parse("f32[2] reverse(f32[2]), dimensions={0}").module()
    assert apply("match Reverse(x, **attrs) rewrite Copy(x, **attrs)", module, 0).stdout == module


def test_an_instruction_that_we_would_not_build_can_be_annotated():
    module = Instruction.parse("f32[2] add(f32[2], bf16[2])").module()
    done = apply('match Add(_, _) as n set n.backend_config = "fast"', module, 0)
    assert 'backend_config="fast"' in done.stdout


PAIRS = """HloModule m, replica_count=2, num_partitions=2
sum { a = f32[] parameter(0) b = f32[] parameter(1) c = f32[] add(a, b) }
wrapped { a = f32[4] parameter(0) b = f32[4] tanh(a) }
ENTRY main {
  x = f32[4] parameter(0)
  a = f32[4] all-reduce-start(x), replica_groups={{0,1}}, to_apply=sum
  b = f32[4] all-reduce-done(a)
  c = (f32[4], f32[8]) all-gather-start(b), replica_groups={{0,1}}, dimensions={0}
  d = f32[8] all-gather-done(c)
  e = (f32[8], f32[8], u32[], u32[]) collective-permute-start(d), source_target_pairs={{0,1}}
  f = f32[8] collective-permute-done(e)
  g = (f32[8], f32[8], u32[]) copy-start(f)
  h = f32[8] copy-done(g)
  i = ((f32[8]), f32[4], s32[]) slice-start(h), slice={[0:4]}, async_execution_thread="main"
  j = ((f32[8]), f32[4], s32[]) slice-update(i)
  k = f32[4] slice-done(j)
  l = ((f32[4]), f32[4]) async-start(k), calls=wrapped
  m = f32[4] async-done(l)
  t = token[] after-all()
  n = (f32[4], u32[], token[]) send(m, t), channel_id=1
  o = token[] send-done(n), channel_id=1
  p = (f32[4], u32[], token[]) recv(o), channel_id=1
  ROOT q = (f32[4], token[]) recv-done(p), channel_id=1
}
"""


def test_asynchronous_halves_can_be_rebuilt(tmp_path):
    rebuild_all(PAIRS, tmp_path)


@pytest.mark.parametrize(
    ("clauses", "reason"),
    [
        ("match AllReduceStart(x) rewrite Copy(x)", "would stand in for a start"),
        ("match AllReduceDone(x) rewrite AllGatherDone(x)", "needs the start of its operation"),
        ("match CopyStart(x) rewrite CopyStart(Tuple(x))", "CopyStart gives"),
        ("match Tanh(x) rewrite Negate(Tanh(Negate(x)))", "may hold only one instruction"),
        ("match RecvDone(x) rewrite RecvDone(x, channel_id=2)", "needs the channel of its start"),
        (
            'match Parameter() as p set p.sharding = "{devices=[4]<=[4]}"',
            "each of the 2 partitions",
        ),
        ("match Parameter() as p set p.parameter_number = 7", "cannot change its number"),
    ],
)
def test_what_would_not_fit_the_module_is_skipped(clauses, reason):
    done = apply(clauses, PAIRS, 0)
    assert done.stdout == PAIRS
    assert reason in done.stderr


@pytest.mark.parametrize(
    "clauses",
    [
        "match AllReduceDone(AllReduceStart(x, **attrs)) rewrite AllReduce(x, **attrs)",
        'match AllReduceDone(start) rewrite AllReduce(inputs(start)[0], to_apply="sum")',
    ],
)
def test_a_pair_that_is_replaced_goes_whole(clauses):
    result = apply(clauses, PAIRS, 0).stdout
    assert " all-reduce(x)" in result
    assert "all-reduce-start" not in result


def rebuild_all(text, tmp_path):
    """Builds each instruction again from its parts, and requires that none is refused."""
    opcodes = set(re.findall(r"[]})]\s+([a-z][\w-]*)\(", re.sub(r'".*"', "", text)))
    ops = sorted(op_of(opcode) for opcode in opcodes - {"parameter"})
    rules = [
        f"rule r{op} {{ match {op}(*xs, **attrs) as old "
        f"rewrite {op}(*xs, **attrs, @type=type(old)) }}"
        for op in ops
    ]
    declared = [f"op {op} {{ open }}" for op in ops if op.endswith(("Start", "Update", "Done"))]
    main = f"pass main = once({', '.join(f'r{op}' for op in ops)})"
    (tmp_path / "all.graft").write_text("\n".join(["dialect hlo", *declared, *rules, main]))
    arguments = ("--format", "hlo", "--trace", "-r", tmp_path / "all.graft", "-", "-o", "-")
    done = regraft("apply", *arguments, input=text)
    assert re.findall(r"^skipped .*", done.stderr, re.MULTILINE) == []
    assert done.stdout != text
    _hlo.hlo_module_from_text(done.stdout)


@pytest.mark.parametrize("source", MODULES, ids=lambda path: path.name)
def test_every_instruction_of_a_module_can_be_rebuilt(source, tmp_path):
    rebuild_all(source.read_text(), tmp_path)


def windows(x):
    image = x.reshape(1, 4, 4, 4)
    layout = ("NHWC", "HWIO", "NHWC")
    kernel = x.reshape(2, 2, 2, 8)
    y = lax.conv_general_dilated(image, kernel, (2, 1), "SAME", None, (1, 2), layout, 2)
    pooled = lax.reduce_window(y, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "SAME")
    return pooled.sum() + jnp.cumsum(x, 1).sum() + lax.pad(x, 0.0, [(1, -1, 2), (0, 0, 0)]).sum()


def indices(x):
    order = jnp.argsort(x, axis=1)
    picked = jnp.take_along_axis(x, order, 1) + x.at[order[0], 1:3].mul(2, unique_indices=True)
    rows = jax.vmap(lambda row, i: lax.dynamic_slice(row, (i,), (2,)))(x, order[:, 0])
    return picked.sum() + rows.sum() + lax.top_k(x, 3)[0].sum() + x[jnp.argmax(x[0]), ::-2].sum()


def numbers(x):
    spectrum = jnp.fft.irfft2(jnp.fft.rfft2(x)) + jnp.abs(jnp.fft.fft(x))
    noise = jax.random.normal(jax.random.key(0, impl="rbg"), x.shape)
    low = jnp.einsum("ab,cb->ca", x.astype("bfloat16"), x, precision="highest")
    solved = jnp.linalg.solve(x, jnp.linalg.cholesky(x))
    return (spectrum + noise + low + solved + lax.reduce_precision(x, 5, 2)).sum()


def control(x):
    carry, rows = lax.scan(lambda c, row: (c + row.sum(), jnp.tanh(row * c)), 0.0, x)
    return lax.switch(carry.astype(int), [jnp.sin, jnp.cos, jax.nn.gelu], rows).sum()


@pytest.mark.parametrize("function", [windows, indices, numbers, control])
def test_every_instruction_of_a_jax_program_can_be_rebuilt(function, tmp_path):
    lowered = jax.jit(jax.value_and_grad(function)).lower(jnp.ones((8, 8), "float32"))
    rebuild_all(lowered.as_text("hlo"), tmp_path)
    rebuild_all(lowered.compile().as_text(), tmp_path)


MIXED_PRECISION = """
plus { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }
f {
  a = bf16[2] parameter(0) b = f32[] parameter(1)
  ROOT c = f32[] reduce(a, b), dimensions={0}, to_apply=plus
}
ENTRY e { x = bf16[2] parameter(0) y = f32[] parameter(1) ROOT z = f32[] call(x, y), to_apply=f }
"""


@pytest.mark.parametrize(
    ("rule", "text", "count"),
    [
        ("match Call(*xs, to_apply=f) rewrite inline(f, xs)", "reduce(x, y)", 1),
        ("match Reduce(Parameter() as a, b, **k) rewrite Reduce(Abs(a), b, **k)", "abs(", 1),
        ("match Call(a, b) rewrite Reduce(a, b, dimensions=[0], to_apply='plus')", "reduce(", 1),
    ],
)
def test_only_the_files_own_fault_is_forgiven(rule, text, count):
    assert apply(rule, MIXED_PRECISION, status=0).stdout.count(text) == count


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("Add(x, Broadcast(x, dimensions=[]))", "f32[4, 6]"),
        ("Compare(x, Reshape(x), direction='LT')", "bool[4, 6]"),
        ("Clamp(x, x, Reshape(x))", "f32[4, 6]"),
        ("Reverse(x, dimensions=[2])", "f32[4, 6]"),
        ("Slice(x, slice=[[0, 8, 2]])", "f32[4]"),
        ("DynamicSlice(x, Reshape(x), dynamic_slice_sizes=[2, 9])", "f32[2, 9]"),
        ("DynamicUpdateSlice(x, x)", "f32[4, 6]"),
        ("Dot(x, x, lhs_contracting_dims=[1], rhs_contracting_dims=[0])", "f32[4, 6]"),
        ("AllToAll(x, replica_groups=[[0, 1, 2]], dimensions=[0])", "f32[4, 6]"),
        ("CollectivePermute(x, source_target_pairs=[[0, 1], [0, 1]])", "f32[4, 6]"),
    ],
)
def test_a_sketch_in_a_rules_test_has_a_type(tmp_path, expression, expected):
    rules = tmp_path / "sketch.graft"
    rules.write_text(f"""dialect hlo
        rule drop {{ match Copy(v)  where type(v) == {expected}  rewrite v }}
        test "typed" {{ input x = f32[4, 6]  given Copy({expression})  expect {expression} }}""")
    regraft("test", rules)


@pytest.mark.parametrize(
    ("template", "good", "bad"),
    [
        ("Exp(x, result_accuracy='%s')", "{mode=highest}", "highest"),
        ("Exp(x, result_accuracy='%s')", "{tolerance={atol=0.1,rtol=0,ulps=2}}", "{mode=best}"),
        ("Exp(x, sharding='%s')", "{maximal device=0}", "{maximal}"),
        ("Exp(x, sharding='%s')", "{devices=[2]1,0}", "{devices=[2]0,7}"),
        ("Exp(x%s)", "", ", parameter_replication='{true}'"),
        (
            "Domain(x, domain='{%s, entry={replicated}, exit={replicated}}')",
            'kind="sharding"',
            'kind="other"',
        ),
        ("AllReduce(x, to_apply='plus', channel_id=%s)", "1", "0"),
        (
            "Call(x, to_apply='same', is_composite=True%s)",
            """, frontend_attributes='{composite.name="a.b"}'""",
            "",
        ),
    ],
)
def test_an_attribute_is_written_only_as_xla_takes_it(template, good, bad):
    module = """HloModule m, num_partitions=2
        plus { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }
        same { ROOT p = f32[2] parameter(0) }
        ENTRY e { x = f32[2] parameter(0) ROOT y = f32[2] tanh(x) }"""
    rule = "match Tanh(x) rewrite " + template
    assert "tanh(" not in canonical(apply(rule % good, module, status=0).stdout)
    assert apply(rule % bad, module).stdout in ("", module)
