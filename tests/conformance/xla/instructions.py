"""One valid instruction or more for each opcode, and seeded mutations of them."""

import random
import re
from dataclasses import dataclass, replace

from regraft._verify.hlo_module import split_outside_brackets

COMPUTATIONS = {
    "sum": "a = f32[] parameter(0) b = f32[] parameter(1) c = f32[] add(a, b)",
    "isum": "a = s32[] parameter(0) b = s32[] parameter(1) c = s32[] add(a, b)",
    "less": "a = f32[] parameter(0) b = f32[] parameter(1) c = pred[] compare(a, b), direction=LT",
    "both": "a = f32[] parameter(0) i = s32[] parameter(1) b = f32[] parameter(2)"
    " j = s32[] parameter(3) c = (f32[], s32[]) tuple(a, j)",
    "keys": "a = f32[] parameter(0) b = f32[] parameter(1) i = s32[] parameter(2)"
    " j = s32[] parameter(3) c = pred[] compare(a, b), direction=LT",
    "flip": "a = f32[4] parameter(0) c = f32[4] negate(a)",
    "fill": "a = f32[] parameter(0) c = f32[4] broadcast(a), dimensions={}",
    "stop": "a = f32[4] parameter(0) c = pred[] constant(false)",
}

# Operands are given by their shapes.
VALID = """
f32[2,3] exponential(f32[2,3])
f32[<=4] tanh(f32[<=4])
c64[2] sqrt(c64[2])
bf16[2] floor(bf16[2])
f32[2] erf(f32[2])
s32[2] count-leading-zeros(s32[2])
u32[2] popcnt(u32[2])
u32[2] negate(u32[2])
pred[2] not(pred[2])
s32[2] sign(s32[2])
f32[2] abs(c64[2])
s32[2] abs(s32[2])
f32[2] real(f32[2])
f64[2] imag(c128[2])
pred[2] is-finite(f32[2])
f32[2,3] add(f32[2,3], f32[2,3])
pred[2] maximum(pred[2], pred[2])
f32[<=4] subtract(f32[4], f32[<=4])
s32[2] power(s32[2], s32[2])
s32[2] shift-left(s32[2], s32[2])
pred[2] xor(pred[2], pred[2])
c64[2] complex(f32[2], f32[2])
pred[2] compare(f32[2], f32[2]), direction=LT, type=TOTALORDER
pred[2] compare(u32[2], u32[2]), direction=GE, type=UNSIGNED
f32[2] select(pred[2], f32[2], f32[2])
f32[2] clamp(f32[], f32[2], f32[2])
f32[2] reduce-precision(f32[2]), exponent_bits=5, mantissa_bits=2
s32[2,<=3] convert(f32[2,<=3])
s32[2] stochastic-convert(f32[2], u32[2])
s32[2] bitcast-convert(f32[2])
u8[2,4] bitcast-convert(f32[2])
f32[3] bitcast-convert(bf16[3,2])
f32[3,2] bitcast(f32[2,3])
f32[2,3] copy(f32[2,3])
f32[2,3,4] broadcast(f32[2,4]), dimensions={0,2}
f32[2,3] broadcast(f32[])
f32[6] reshape(f32[2,3])
f32[<=6] dynamic-reshape(f32[<=2,3], s32[])
f32[4,<=2,3] transpose(f32[<=2,3,4]), dimensions={2,0,1}
f32[2,3] reverse(f32[2,3]), dimensions={1}
f32[2,7] concatenate(f32[2,3], f32[2,4]), dimensions={1}
f32[<=6] concatenate(f32[2], f32[<=4]), dimensions={0}
f32[5,<=4] pad(f32[2,<=3], f32[]), padding=1_1_1x-1_2_0
s32[] get-dimension-size(f32[2,<=3]), dimensions={1}
f32[2,<=3] set-dimension-size(f32[2,3], s32[]), dimensions={1}
f32[2,2] slice(f32[4,6]), slice={[1:3], [0:6:4]}
f32[<=3,1] slice(f32[<=4,<=2]), slice={[0:3], [0:1]}
f32[2,<=6] dynamic-slice(f32[4,<=6], s32[], s32[]), dynamic_slice_sizes={2,6}
f32[4,6] dynamic-update-slice(f32[4,6], f32[2,6], u32[], u32[])
f32[<=3,4] gather(f32[8,4], s32[<=3,1]), offset_dims={1}, collapsed_slice_dims={0},
  start_index_map={0}, index_vector_dim=1, slice_sizes={1,4}
f32[2,4,3] gather(f32[2,8,4], s32[2,3]), offset_dims={1}, collapsed_slice_dims={1},
  start_index_map={1}, operand_batching_dims={0}, start_indices_batching_dims={0},
  index_vector_dim=2, slice_sizes={1,1,4}
f32[8,4] scatter(f32[8,4], s32[3,1], f32[3,4]), update_window_dims={1}, inserted_window_dims={0},
  scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum
(f32[2,8], s32[2,8]) scatter(f32[2,8], s32[2,8], s32[2,3], f32[2,3], s32[2,3]),
  update_window_dims={}, inserted_window_dims={1}, scatter_dims_to_operand_dims={1},
  input_batching_dims={0}, scatter_indices_batching_dims={0}, index_vector_dim=2, to_apply=both
s32[2,3] iota(), iota_dimension=1
f32[<=2,4] dot(f32[<=2,3], f32[3,4]), lhs_contracting_dims={1}, rhs_contracting_dims={0}
f32[5,2,4] dot(bf16[2,5,3], f32[5,4,3]), lhs_batch_dims={1}, lhs_contracting_dims={2},
  rhs_batch_dims={0}, rhs_contracting_dims={2}, operand_precision={highest,high}
f32[6,4] ragged-dot(f32[6,3], f32[2,3,4], s32[2]), lhs_contracting_dims={1},
  rhs_contracting_dims={1}, lhs_ragged_dims={0}, rhs_group_dims={0}
f32[<=2,4,6,4] convolution(f32[<=2,8,8,3], f32[3,2,3,4]),
  window={size=3x2 stride=2x1 pad=1_1x0_0 rhs_dilate=1x2}, dim_labels=b01f_01io->b01f
f32[2,6,7] convolution(f32[2,4,4], f32[6,2,1]), window={size=1 lhs_dilate=2},
  dim_labels=bf0_oi0->bf0, feature_group_count=2
f32[2,4] convolution(f32[4,3], f32[3,4]), dim_labels=bf_io->bf, batch_group_count=2
f32[<=2] reduce(f32[<=2,3], f32[]), dimensions={1}, to_apply=sum
(f32[3], s32[3]) reduce(f32[2,3], s32[2,3], f32[], s32[]), dimensions={0}, to_apply=both
f32[2,3] reduce-window(f32[4,6], f32[]), window={size=2x3 stride=2x2 pad=0_0x0_1}, to_apply=sum
f32[4,6] select-and-scatter(f32[4,6], f32[2,3], f32[]), window={size=2x2 stride=2x2}, select=less,
  scatter=sum
pred[2,3] map(f32[2,3], f32[2,3]), dimensions={0,1}, to_apply=less
f32[2,3] sort(f32[2,3]), dimensions={1}, is_stable=true, to_apply=less
(f32[4], s32[4]) sort(f32[4], s32[4]), dimensions={0}, to_apply=keys
(f32[2,3], s32[2,3]) topk(f32[2,4]), k=3, largest=true
f32[2,3] rng(f32[], f32[]), distribution=rng_normal
(u64[2], u32[4]) rng-bit-generator(u64[2]), algorithm=rng_philox
f32[2,3,3] cholesky(f32[2,3,3]), lower=true
f32[3,4] triangular-solve(f32[3,3], f32[3,4]), left_side=true, transpose_a=NO_TRANSPOSE
c64[2,4] fft(c64[2,4]), fft_type=FFT, fft_length={4}
c64[2,3] fft(f32[2,4]), fft_type=RFFT, fft_length={2,4}
f32[2,4] fft(c64[2,3]), fft_type=IRFFT, fft_length={4}
f32[2,3] batch-norm-inference(f32[2,3], f32[3], f32[3], f32[3], f32[3]), epsilon=0.5,
  feature_index=1
(f32[2,3], f32[3], f32[3]) batch-norm-training(f32[2,3], f32[3], f32[3]), epsilon=0.5,
  feature_index=1
(f32[2,3], f32[2], f32[2]) batch-norm-grad(f32[2,3], f32[2], f32[2], f32[2], f32[2,3]),
  epsilon=0.5, feature_index=0
(f32[2], s32[]) tuple(f32[2], s32[])
s32[] get-tuple-element((f32[2], s32[])), index=1
(f32[2], s32[]) opt-barrier((f32[2], s32[]))
token[] after-all(token[], token[])
f32[2] add-dependency(f32[2], token[])
(f32[2], token[]) infeed(token[])
token[] outfeed(f32[2], token[]), outfeed_shape=f32[2]
f32[4] call(f32[4]), to_apply=flip
f32[4] fusion(f32[]), kind=kLoop, calls=fill
f32[4] while(f32[4]), condition=stop, body=flip
f32[4] conditional(pred[], f32[4], f32[]), true_computation=flip, false_computation=fill
f32[4] conditional(s32[], f32[], f32[4]), branch_computations={fill, flip}
f32[2] custom-call(f32[2], s32[3]), custom_call_target="f", api_version=API_VERSION_TYPED_FFI,
  operand_layout_constraints={f32[2]{0}, s32[3]{0}}, output_to_operand_aliasing={{}: (0, {})}
f32[2] all-reduce(f32[2]), replica_groups={{0,1},{2,3}}, to_apply=sum
(s32[2], s32[]) all-reduce(s32[2], s32[]), replica_groups={{0,1,2,3}}, channel_id=1,
  use_global_device_ids=true, to_apply=isum
f32[2,6] all-gather(f32[2,3]), replica_groups={{0,2},{1,3}}, dimensions={1}
f32[2,3] reduce-scatter(f32[8,3]), replica_groups={}, dimensions={0}, to_apply=sum
f32[4,3] all-to-all(f32[4,3]), replica_groups={{0,1},{2,3}}, dimensions={0}
(f32[3], f32[3]) all-to-all(f32[3], f32[3]), replica_groups={{0,1},{2,3}}
f32[3] collective-broadcast(f32[3]), replica_groups={{0,1},{2,3}}
f32[3] collective-permute(f32[3]), source_target_pairs={{0,1},{1,2}}
u32[] replica-id()
f32[4,2] negate(f32[4,2]), sharding={devices=[2,1,2]<=[4] last_tile_dim_replicate}
(f32[4], s32[]) tuple(f32[4], s32[]), sharding={{devices=[4]0,1,2,3}, {replicated}}
f32[2] negate(f32[2]), metadata={op_name="a" source_line=3}, frontend_attributes={k="v"}
"""

IRREGULAR = {
    "count-leading-zeros": "Clz",
    "cosine": "Cos",
    "exponential": "Exp",
    "exponential-minus-one": "Expm1",
    "log-plus-one": "Log1p",
    "opt-barrier": "OptimizationBarrier",
    "popcnt": "PopulationCount",
    "sine": "Sin",
    "topk": "TopK",
}


def op_of(opcode):
    return IRREGULAR.get(opcode) or "".join(word.capitalize() for word in opcode.split("-"))


def as_rule_value(key, text):
    if key == "epsilon":
        return text
    if key == "branch_computations":
        return str(re.findall(r"\w+", text)).replace("'", '"')
    return text if text.startswith('"') else '"' + text.replace('"', '\\"') + '"'


@dataclass(frozen=True)
class Instruction:
    shape: str
    opcode: str
    operands: tuple
    attributes: tuple

    @staticmethod
    def parse(line):
        head, *attributes = (part.strip() for part in split_outside_brackets(line, ","))
        shape, opcode, inside = re.fullmatch(r"(.*?) ([a-z][\w-]*)\((.*)\)", head).groups()
        operands = [part.strip() for part in split_outside_brackets(inside, ",") if part.strip()]
        return Instruction(shape, opcode, tuple(operands), tuple(attributes))

    def __str__(self):
        return ", ".join(
            [f"{self.shape} {self.opcode}({', '.join(self.operands)})", *self.attributes]
        )

    def module(self, shape=None):
        """The instruction as the root of a module for four replicas."""
        used = set(re.findall(r"\w+", " ".join(self.attributes)))
        names = ", ".join(f"p{i}" for i in range(len(self.operands)))
        root = f"ROOT it = {self.shape if shape is None else shape} {self.opcode}({names})"
        return "\n".join(
            [
                "HloModule m, replica_count=4",
                *(f"{name} {{ {body} }}" for name, body in COMPUTATIONS.items() if name in used),
                "ENTRY main {",
                *(f"  p{i} = {operand} parameter({i})" for i, operand in enumerate(self.operands)),
                ", ".join([root, *self.attributes]),
                "}\n",
            ]
        )

    def hole(self):
        """The module with a custom call in the instruction's place."""
        head = self.module().rpartition("ROOT it = ")[0]
        names = ", ".join(f"p{i}" for i in range(len(self.operands)))
        return f'{head}ROOT it = {self.shape} custom-call({names}), custom_call_target="hole"\n}}\n'

    def rule(self):
        """A rule that fills the hole."""
        pairs = (attribute.split("=", 1) for attribute in self.attributes)
        given = "".join(f"{key}={as_rule_value(key, value)}, " for key, value in pairs)
        return (
            'match CustomCall(*xs, custom_call_target="hole") as old '
            f"rewrite {op_of(self.opcode)}(*xs, {given}@type=type(old))"
        )

    def mutate(self, rng):
        """Changes a number, an element type, a rank or a word, or drops or repeats a part."""
        if rng.random() < 0.2:
            field = rng.choice(["operands", "attributes"])
            parts = list(getattr(self, field))
            if parts:
                part = parts.pop(rng.randrange(len(parts)))
                if field == "operands" and rng.random() < 0.5:
                    parts = [*self.operands, part]
                return replace(self, **{field: tuple(parts)})
        text = str(self)
        if rng.random() < 0.15:
            old = rng.choice(re.findall(r"\w+\[", text))
            if old not in ("token[", "devices["):
                return Instruction.parse(text.replace(old, rng.choice(ELEMENTS) + "["))
        edits = [(m, new) for old, news in EDITS for m in re.finditer(old, text) for new in [news]]
        match, choices = rng.choice(edits)
        return Instruction.parse(text[: match.start()] + rng.choice(choices) + text[match.end() :])


ELEMENTS = ["pred", "s32", "u32", "bf16", "f32", "f64", "c64"]
EDITS = [
    (r"(?<=[\[{,=:_x])\d+(?![\d.f])", ["0", "1", "2", "3", "4", "6"]),
    (r"\b(pred|token|[a-z]+\d+)(?=\[)", ELEMENTS),
    (r",\d+(?=[]}])", ["", ",1,2"]),
    (r"(?<=\w)\[(?=\])", ["[1", "[2"]),
    (r"(?<==)(sum|isum|less|both|keys|flip|fill|stop)\b", list(COMPUTATIONS)),
    (r"(?<==)([A-Z][A-Z_]+|kLoop|rng_\w+)\b", ["EQ", "SIGNED", "IFFT", "kInput", "rng_uniform"]),
]

INSTRUCTIONS = [Instruction.parse(line) for line in VALID.replace("\n  ", " ").strip().split("\n")]


def mutations(seed, count):
    rng = random.Random(seed)
    return list(dict.fromkeys(rng.choice(INSTRUCTIONS).mutate(rng) for _ in range(count)))
