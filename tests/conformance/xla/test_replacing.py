"""What a new instruction takes over, and what XLA asks of the computations around it."""

import pytest
from regraft import verify
from regraft._verify.hlo_module import Module

from tests.support import regraft

INLINE = "match Call(*xs, to_apply=f) rewrite inline(f, xs)"
PLUS = "plus { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }\n"


@pytest.fixture
def rewrite(tmp_path):
    """Gives the instructions of the result, as XLA reads them, by opcode."""

    def apply(rule, body, before="", header="", runs=True):
        source, result = tmp_path / "in.hlo", tmp_path / "out.hlo"
        source.write_text(f"HloModule m{header}\n{before}\nENTRY main {{\n{body}\n}}\n")
        regraft("apply", "-e", rule, source, "-o", result)
        assert not runs or (verification := verify(source, result)), str(verification)
        found = {}
        for instruction in Module.parse(result.read_text()).instructions():
            found.setdefault(instruction.opcode, []).append(instruction)
        return found

    return apply


def test_a_copied_sharding_yields_where_it_no_longer_holds(rewrite):
    found = rewrite(
        "match Exp(Reshape(x), **attrs) as e rewrite Reshape(Exp(x, **attrs), @type=type(e))",
        """x = f32[8] parameter(0)
           r = f32[2,4] reshape(x)
           e = f32[2,4] exponential(r), sharding={devices=[2,1]0,1}
           ROOT y = f32[2,4] tanh(e)""",
        header=", num_partitions=2",
    )
    assert "sharding" not in found["exponential"][0].attributes
    assert "sharding" in found["reshape"][0].attributes


@pytest.mark.parametrize(
    ("inner", "fires"),
    [("", True), (", sharding={maximal device=0}", True), (", sharding={replicated}", False)],
)
def test_an_old_instruction_takes_a_sharding_only_if_it_can(rewrite, inner, fires):
    found = rewrite(
        "match Copy(x) rewrite x",
        f"""x = f32[8] parameter(0)
            t = f32[8] tanh(x){inner}
            ROOT c = f32[8] copy(t), sharding={{maximal device=0}}""",
    )
    assert ("copy" not in found) == fires
    assert found["tanh" if fires else "copy"][0].attributes["sharding"] == "{maximal device=0}"


def test_none_declines_a_sharding(rewrite):
    found = rewrite(
        "match Tanh(x, sharding=_) rewrite Tanh(x, sharding=None)",
        "x = f32[8] parameter(0) ROOT t = f32[8] tanh(x), sharding={replicated}",
    )
    assert found["tanh"][0].attributes == {}


def test_inlined_instructions_have_their_own_and_the_calls_frontend_attributes(rewrite):
    found = rewrite(
        INLINE,
        """x = f32[8] parameter(0)
           ROOT y = f32[8] call(x), to_apply=f, frontend_attributes={a="outer",b="1,2"}""",
        'f { p = f32[8] parameter(0) ROOT t = f32[8] tanh(p), frontend_attributes={a="inner"} }',
    )
    assert found["tanh"][-1].attributes["frontend_attributes"] == '{a="inner",b="1,2"}'


def test_an_inlined_collective_leaves_no_twin_on_its_channel(rewrite):
    callee = """f { p = f32[8] parameter(0) ROOT r = f32[8] all-reduce(p), channel_id=1,
                    replica_groups={{0}}, to_apply=plus }"""
    call = "x = f32[8] parameter(0) y = f32[8] call(x), to_apply=f"
    found = rewrite(INLINE, call, PLUS + callee)
    assert len(found["all-reduce"]) == 1
    assert "call" not in found
    found = rewrite(INLINE, call + " z = f32[8] call(y), to_apply=f", PLUS + callee)
    assert sorted(i.attributes["channel_id"] for i in found["all-reduce"]) == ["1", "2"]
    assert "call" not in found


def test_a_collective_that_is_still_read_keeps_its_channel_to_itself(rewrite):
    found = rewrite(
        "match Negate(AllReduce(Negate(x), **attrs)) rewrite AllReduce(x, **attrs)",
        """x = f32[8] parameter(0)
           n = f32[8] negate(x)
           r = f32[8] all-reduce(n), channel_id=1, replica_groups={{0}}, to_apply=plus
           m = f32[8] negate(r)
           ROOT y = f32[8] multiply(m, r)""",
        PLUS,
    )
    channels = {i.attributes["channel_id"]: i.operands for i in found["all-reduce"]}
    assert sorted(channels) == ["1", "2"]
    assert channels["1"] == (found["negate"][0].name,)


def test_only_the_first_copy_of_a_channel_keeps_it(rewrite):
    found = rewrite(
        """match AllReduce(Add(a, b), **attrs)
           rewrite Add(AllReduce(a, **attrs), AllReduce(b, **attrs))""",
        """x = f32[8] parameter(0)
           s = f32[8] add(x, x)
           r = f32[8] all-reduce(s), channel_id=1, replica_groups={{0}}, to_apply=plus
           ROOT y = f32[8] all-gather(r), channel_id=2, replica_groups={{0}}, dimensions={0}""",
        PLUS,
    )
    assert sorted(i.attributes["channel_id"] for i in found["all-reduce"]) == ["1", "3"]


def test_collectives_that_shared_a_channel_still_do(rewrite):
    found = rewrite(
        "match AllReduce(Negate(x), **attrs) rewrite Negate(AllReduce(x, **attrs))",
        """x = f32[8] parameter(0)
           n = f32[8] negate(x)
           r = f32[8] all-reduce(n), channel_id=1, replica_groups={{0}}, to_apply=plus
           t = f32[8] tanh(r)
           ROOT y = f32[8] all-reduce(t), channel_id=1, replica_groups={{0}}, to_apply=plus""",
        PLUS,
    )
    assert found["negate"][0].operands == (found["all-reduce"][0].name,)
    assert [i.attributes["channel_id"] for i in found["all-reduce"]] == ["1", "1"]


def test_successors_wait_for_what_replaces_an_instruction(rewrite):
    found = rewrite(
        "match Copy(x) as c replace c with Negate(Negate(x))",
        """x = f32[8] parameter(0)
           c = f32[8] copy(x)
           s = f32[8] sine(x), control-predecessors={c}
           ROOT y = f32[8] add(s, c)""",
    )
    assert "copy" not in found
    assert found["sine"][0].predecessors == (found["negate"][-1].name,)


def test_parameters_go_from_nested_fusions(rewrite):
    found = rewrite(
        "match Subtract(Add(a, b), b) rewrite a",
        """x = f32[8] parameter(0)
           c = f32[8] copy(x)
           ROOT y = f32[8] fusion(c, x), kind=kLoop, calls=outer""",
        """inner (b: f32[8], a: f32[8]) -> f32[8] {
             b = f32[8] parameter(0) a = f32[8] parameter(1) s = f32[8] add(a, b)
             d = f32[8] subtract(s, b) ROOT t = f32[8] tanh(d) }
           outer { q = f32[8] parameter(0) p = f32[8] parameter(1)
             f = f32[8] fusion(q, p), kind=kLoop, calls=inner ROOT n = f32[8] negate(f) }""",
        runs=False,  # The CPU backend has no nested fusions.
    )
    assert [len(fusion.operands) for fusion in found["fusion"]] == [1, 1]
    assert "copy" not in found


SCHEDULED = """x = f32[4]{0} parameter(0)
  kept = f32[4]{0} fusion(x), kind=kLoop, calls=waves
  mine = f32[4]{0} copy(kept)
  changed = f32[4]{0} fusion(mine), kind=kLoop, calls=update
  ROOT both = (f32[4]{0}, f32[4]{0}) tuple(kept, changed)"""
KERNELS = """waves { a = f32[4]{0} parameter(0) ROOT s = f32[4]{0} sine(a) }
update { b = f32[4]{0} parameter(0) nine = f32[1]{0} constant({9}) at = s32[] constant(0)
  ROOT u = f32[4]{0} dynamic-update-slice(b, nine, at) }"""


def test_a_copy_that_shields_a_buffer_stays_once_xla_has_scheduled(rewrite):
    rule = "match Copy(x) rewrite x"
    assert "copy" in rewrite(rule, SCHEDULED, KERNELS, ", is_scheduled=true")
    assert "copy" not in rewrite(rule, SCHEDULED, KERNELS)


MESH = ', frontend_attributes={xla.sdy.meshes={mesh = #sdy.mesh<["a"=2]>}}, num_partitions=2'
SHARDED = r'"#sdy.sharding_per_value<[<@mesh, [{\"a\"}]>]>"'


@pytest.mark.parametrize(
    "body", ["ROOT p = f32[4] parameter(0)", "p = f32[4] parameter(0) ROOT n = f32[4] negate(p)"]
)
def test_a_shard_map_stays_a_call(rewrite, body):
    axes = r'xla.sdy.manual_axes="#sdy<manual_axes{\"a\"}>"'
    found = rewrite(
        INLINE,
        f"""x = f32[8] parameter(0)
            l = f32[4] custom-call(x), custom_call_target="xla.sdy.GlobalToLocalShape",
              custom_call_has_side_effect=true,
              frontend_attributes={{xla.sdy.in_shardings={SHARDED},{axes}}}
            c = f32[4] call(l), to_apply=xla.sdy.manual_computation_body.1
            ROOT g = f32[8] custom-call(c), custom_call_target="xla.sdy.LocalToGlobalShape",
              custom_call_has_side_effect=true,
              frontend_attributes={{xla.sdy.out_shardings={SHARDED},{axes}}}""",
        f"xla.sdy.manual_computation_body.1 {{ {body} }}",
        header=MESH,
    )
    assert len(found["call"]) == 1


@pytest.mark.parametrize(
    "rule",
    [INLINE, "match Call(x) rewrite Add(x, Broadcast(1.0, dimensions=[], @type=type(x)))"],
)
def test_a_shardy_sharding_does_not_pass_to_another_shape(rewrite, rule):
    found = rewrite(
        rule,
        f"""x = f32[8] parameter(0)
            c = f32[8] call(x), to_apply=f,
              frontend_attributes={{mine="1",xla.sdy.sharding={SHARDED}}}
            ROOT y = f32[8] tanh(c)""",
        """f { p = f32[8] parameter(0) k = f32[] constant(1)
               b = f32[8] broadcast(k), dimensions={} ROOT s = f32[8] add(p, b) }""",
        header=MESH,
    )
    assert "call" not in found
    assert found["constant"][-1].attributes["frontend_attributes"] == '{mine="1"}'
