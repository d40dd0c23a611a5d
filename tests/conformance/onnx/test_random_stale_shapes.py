"""Random models whose stated shapes are stale or false give the same results after rewriting.

Every tensor that a step hands on is a matrix of four columns, so that any steps fit together at
any size. Whatever is stated of its rows and rank is drawn at random.
"""

import random

import numpy as np
import onnx
import pytest

from tests.conformance.onnx.corpus import count_ops
from tests.conformance.onnx.runtime import session_of
from tests.support import regraft

MODELS_PER_SEED = 12
CLEAN_UPS = "dialect onnx\npass main = fixpoint(cse(), dce(), fold_constants())"
RULES = [
    ["-r", "onnx/simplify"],
    ["-r", "clean.graft"],
    ["-e", "match Neg(Neg(x)) | Identity(x) rewrite x"],
    ["-e", "match Expand(x, _) | Slice(x, *_) as n where shape(x) == shape(n) rewrite x"],
]
# The rows of `a` and of `b`, the condition and the trip count.
RUNS = [(2, 2, True, 1), (1, 1, False, 0), (3, 5, True, 3), (4, 1, False, 2)]
PLACEHOLDERS = ["unk", "Dynamic", "unk__3", "None", "N/A", "-1", "?", ""]
FALSEHOODS = ["[1, 4]", "[2, 4]", "[2, 4]", "[3, 4]", "[n, 4]", "[unk, 4]", "[rows, 4]", ""]

STEPS = [
    "{y} = Tanh({p})",
    "{y} = Identity({p})",
    "{t} = Neg({p})  {y} = Neg({t})",
    "{y} = com.microsoft.Gelu({p})",
    "{y} = com.microsoft.SampleOp({p})",
    "{y} = local.Twice({p})",
    "{y} = local.Positive({p})",
    "{y} = Concat<axis = 0>({p}, {q})",
    "{y} = Slice({p}, zero, two)",
    "{t} = Size({q})  {t}f = Cast<to = 1>({t})  {y} = Div({p}, {t}f)",
    "{t} = Shape({q})  {t}r = Slice({p}, zero, one)  {y} = Expand({t}r, {t})",
    """{t} = Shape<end = 1>({p})  {t}s = Concat<axis = 0>({t}, two, two)
       {t}v = Reshape({p}, {t}s)  {t}w = Transpose<perm = [0, 2, 1]>({t}v)  {y} = Flatten({t}w)""",
    """{t} = Unsqueeze({p}, zero)  {t}t = Transpose<perm = [0, 2, 1]>({t})
       {t}m = MaxPool<kernel_shape = [2], strides = [2], pads = [1, 1], ceil_mode = 1>({t}t)
       {t}s = Squeeze({t}m, zero)  {y} = Transpose({t}s)""",
    """{t}, {y} = Scan({p}, {q}) <num_scan_inputs = 1, body = scan (float[?, 4] {t}s, float[4] {t}r)
         => (float[?, 4] {t}n, float[4] {t}o) {{
           {t}i = Identity({t}r)  {t}n = Add({t}s, {t}i)  {t}k = Size({t}s)
           {t}f = Cast<to = 1>({t}k)  {t}o = Div({t}r, {t}f) }}>""",
    """{t} = Loop(trips, go) <body = stack (int64 {t}i, bool {t}c) => (bool {t}d, float[4] {t}o) {{
           {t}d = Identity({t}c)  {t}o = ReduceSum<keepdims = 0>({q}, zero) }}>
       {y} = Concat<axis = 0>({t}, {p})""",
    # The first branch is invalid, which shows only once `axes` is folded.
    """{t}axes = Abs(zero)  {t} = Unsqueeze({p}, {t}axes)  {t}never = Less(trips, nought)
       {y} = If({t}never) <
         then_branch = bad () => (float[] {t}x) {{ {t}x = Squeeze({t}, two) }},
         else_branch = good () => (float[] {t}z) {{ {t}z = Relu({p}) }}>""",
]
FUNCTIONS = """
    <domain: "local", opset_import: ["": 18]>
    Twice (x) => (y) { y = Concat<axis = 0>(x, x) }
    <domain: "local", opset_import: ["": 18]>
    Positive (x) => (y) {
        k = Constant<value_int = 0>()  z = Constant<value_float = 0.0>()
        column = Gather<axis = 1>(x, k)  keep = Greater(column, z)
        kept = Compress<axis = 0>(x, keep)  y = Concat<axis = 0>(kept, x)
    }"""


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0

    def claim(self, name):
        is_false = self.random.random() < 0.35
        return f"float{self.random.choice(FALSEHOODS) if is_false else '[?, 4]'} {name}"

    def body(self, values, length, depth):
        """The text of some nodes, and the names of the matrices that they give."""
        nodes, made = [], []
        for _ in range(length):
            self.count += 1
            y, t = f"v{self.count}", f"t{self.count}"
            p, q = (self.random.choice((values + made)[-4:]) for _ in range(2))
            kind = self.random.random() if depth < 2 else 1
            if kind < 0.1:
                yes, no = (self.branch([p, q], depth) for _ in range(2))
                condition = self.random.choice(["c", "go"])
                nodes.append(f"{y} = If({condition}) <then_branch = {yes}, else_branch = {no}>")
            elif kind < 0.22:
                nodes.append(f"{y} = Loop(trips, go, {p}) <body = {self.loop(t, q, depth)}>")
            else:
                nodes.append(self.random.choice(STEPS).format(y=y, t=t, p=p, q=q))
            made.append(y)
        return "\n".join(nodes), made

    def graph(self, inputs, outputs, nodes, inner, constants=()):
        described = ", ".join([*constants, *map(self.claim, inner)])
        return f"g ({inputs}) => ({outputs}) {f'<{described}>' if described else ''} {{ {nodes} }}"

    def branch(self, values, depth):
        nodes, made = self.body(values, 2, depth + 1)
        return self.graph("", self.claim(made[-1]), nodes, made[:-1])

    def loop(self, t, outer, depth):
        nodes, made = self.body([outer, f"{t}state", f"{t}state"], 2, depth + 1)
        inputs = f"int64 {t}i, bool {t}more, {self.claim(f'{t}state')}"
        nodes += f"\n{t}again = Identity({t}more)"
        return self.graph(inputs, f"bool {t}again, {self.claim(made[-1])}", nodes, made[:-1])

    def model(self):
        """A model, and whether its inputs' rows bear a placeholder for a name."""
        is_vague = self.random.random() < 0.3
        nodes, made = self.body(["a", "b"], 7, 0)
        outputs = [made[-1], *self.random.sample(made[:-1], 2)]
        graph = self.graph(
            "float[n, 4] a, float[m, 4] b, bool c, int64 trips",
            ", ".join(map(self.claim, outputs)),
            nodes,
            [name for name in made if name not in outputs],
            ["int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}",
             "int64 nought = {0}, bool go = {1}"],
        )  # fmt: skip
        header = '<ir_version: 9, opset_import: ["": 18, "com.microsoft": 1, "local": 1]>'
        model = onnx.parser.parse_model(header + graph + FUNCTIONS)
        placeholder = self.random.choice(PLACEHOLDERS)
        for value in model.graph.input[:2] if is_vague else []:
            value.type.tensor_type.shape.dim[0].dim_param = placeholder
        return model, is_vague


def feed_of(a, b, condition, trips):
    numbers = np.random.default_rng(a).normal(size=(a + b, 4)).astype(np.float32)
    return {"a": numbers[:a], "b": numbers[a:], "c": np.array(condition), "trips": np.array(trips)}


def successful_runs(model, reuses_memory):
    """False shapes make onnxruntime refuse some models, and some sizes."""
    runs = []
    for feed in [feed_of(*run) for run in RUNS]:
        try:
            runs.append((feed, session_of(model, reuses_memory=reuses_memory).run(None, feed)))
        except Exception:  # onnxruntime's errors share no narrower base
            continue
    return runs


@pytest.mark.parametrize("seed", [0, 7, 11, 16])
def test_results_stay(seed, tmp_path):
    (tmp_path / "clean.graft").write_text(CLEAN_UPS)
    generator = Generator(seed)
    compared = removed = 0
    for _ in range(MODELS_PER_SEED):
        model, is_vague = generator.model()
        # onnxruntime itself takes inputs' dims of one placeholder name for equal when it plans.
        runs = successful_runs(model, reuses_memory=not is_vague)
        for rules in RULES if runs else []:
            arguments = ["apply", *rules, "--format", "onnx", "-", "-o", "-"]
            done = regraft(*arguments, input=model.SerializeToString(), text=False, cwd=tmp_path)
            result = onnx.load_from_string(done.stdout)
            removed += count_ops(result) < count_ops(model)
            try:
                session = session_of(result, reuses_memory=not is_vague)
                for feed, wanted in runs:
                    for got, expected in zip(session.run(None, feed), wanted, strict=True):
                        np.testing.assert_allclose(got, expected, 1e-4, 1e-5, strict=True)
                    compared += 1
            except Exception as error:
                error.add_note("\n".join([str(rules), *map(onnx.printer.to_text, (model, result))]))
                raise
    assert compared >= 4 * MODELS_PER_SEED
    assert removed >= MODELS_PER_SEED
