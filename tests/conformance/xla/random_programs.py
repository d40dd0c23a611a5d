"""Seeded modules of nested loops, shared bodies, elementwise ops, dots and control edges."""

import random

ARRAY = "f32[3,3]"
UNARY = ["sine", "cosine", "tanh", "negate", "abs"]
BINARY = ["add", "subtract", "maximum"]
SLOTS = 3
STATE = f"(s32[], {', '.join([ARRAY] * SLOTS)})"
TEST = f"""{{
  state = {STATE} parameter(0)
  trip = s32[] get-tuple-element(state), index=0
  trips = s32[] constant(2)
  ROOT go = pred[] compare(trip, trips), direction=LT
}}"""


class Program:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.count = 0
        self.bodies = {0: [], 1: []}
        self.computations = []

    def add(self, lines, shape, instruction):
        self.count += 1
        lines.append(f"  v{self.count} = {shape} {instruction}")
        return f"v{self.count}"

    def block(self, lines, values, depth):
        """Adds to `values`, and gives one that depends on all that was added."""
        rng, first = self.rng, len(values)
        for _ in range(rng.randint(4, 10)):
            a, b = rng.choice(values), rng.choice(values)
            kind = rng.choice(["unary", "binary"] * 3 + ["dot", "splat", "after", "loop"])
            if kind == "loop" and depth > 0:
                values += self.loop(lines, values, depth - 1)
                continue
            if kind == "splat":
                scalar = self.add(lines, "f32[]", "constant(0.5)")
                b = self.add(lines, ARRAY, f"broadcast({scalar}), dimensions={{}}")
            instruction = {
                "unary": f"{rng.choice(UNARY)}({a})",
                "dot": f"dot({a}, {b}), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}",
                "after": f"sine({a}), control-predecessors={{{values[-1]}}}",
            }.get(kind, f"{rng.choice(BINARY)}({a}, {b})")
            values.append(self.add(lines, ARRAY, instruction))
        total = values[0]
        for value in values[first:]:
            total = self.add(lines, ARRAY, f"add({total}, {value})")
        return self.add(lines, ARRAY, f"sine({total})")

    def loop(self, lines, values, depth):
        if not self.bodies[depth] or self.rng.random() < 0.6:
            self.bodies[depth].append(self.body(depth))
        operands = [self.add(lines, "s32[]", "constant(0)"), *self.rng.choices(values, k=SLOTS)]
        start = self.add(lines, STATE, f"tuple({', '.join(operands)})")
        body = self.rng.choice(self.bodies[depth][-2:])
        loop = self.add(lines, STATE, f"while({start}), condition={body}_test, body={body}")
        return self.slots(lines, loop)

    def slots(self, lines, state):
        return [
            self.add(lines, ARRAY, f"get-tuple-element({state}), index={i + 1}")
            for i in range(SLOTS)
        ]

    def body(self, depth):
        lines = []
        state = self.add(lines, STATE, "parameter(0)")
        trip = self.add(lines, "s32[]", f"get-tuple-element({state}), index=0")
        trip = self.add(lines, "s32[]", f"add({trip}, {self.add(lines, 's32[]', 'constant(1)')})")
        slots = self.slots(lines, state)
        results = [trip, self.block(lines, list(slots), depth)]
        results += [
            slot if self.rng.random() < 0.7 else self.rng.choice(slots) for slot in slots[1:]
        ]
        name = f"body_{self.add(lines, STATE, 'tuple(' + ', '.join(results) + ')')}"
        self.computations += [f"{name}_test {TEST}", f"{name} {{", *lines, "}"]
        return name


def random_module(seed):
    program, lines = Program(seed), []
    values = [program.add(lines, ARRAY, f"parameter({i})") for i in range(2)]
    program.block(lines, [*program.loop(lines, values, 1), *values], 2)
    parts = ["HloModule random", *program.computations, "ENTRY main {", *lines, "}\n"]
    return "\n".join(parts)
