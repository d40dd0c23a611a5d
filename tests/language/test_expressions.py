"""Expressions mean what they mean in Python, which is the oracle here."""

import random

from tests.support import regraft

EXPRESSIONS = r"""
1 + 2 * 3 - 4
(1 + 2) * 3
10 - 3 - 2
-7 // 2
-7 % 3
7 / 2
2 ** 3 ** 2
-2 ** 2
2 ** -1
- - + 3
[0x1F, 1_000, 1e3, 1.5E-2, .5, 5., -9223372036854775808]
1 < 2 < 3
1 < 3 < 2
(1 < 3) < 2
1 == 1.0 != 2
not 1 == 2
not 0 and 0
0 or 2 and 3
[] or "empty"
0 and 1 // 0
2 in [1, 2] and 3 not in [1, 2]
"ell" in "hello"
[None is None, [] is not None]
1 if 0 else 2 if 0 else 3
1 if 1 else 1 // 0
[1, 2,] + [] + [3] * 2
[0, *[1, 2], *[], 3]
[1, 2, 3][-1]
[[1, 2], [3]][0][1]
[[0, 1, 2, 3, 4][a:b] for a in [None, 1, -2] for b in [None, 3]]
[0, 1, 2, 3, 4][::2] + [0, 1, 2][::-1] + [0, 1, 2][1:] + [0, 1, 2][:1] + [0, 1][:]
[[0, 1, 2, 3][a::b] for a, b in [[1, 2]]]
[x * y for x in range(4) if x if x != 2 for y in range(x)]
[x for x in [1, 2] for x in [x, x]]
[[x for x in range(x)] for x in range(3)]
[a + b + c for a, (b, c) in [[1, [2, 3]]]]
[a for a, in [[1]]]
[1 if x else 2 for x in [0, 1]]
all(x > 0 for x in [1, 2]) and any(x > 1 for x in (1, 2))
2 in (1, 2,) and len(()) == 0 and len((1,)) == 1
sorted([1, 3, 2], reverse=True)
max(*[1, 3], 2)
"a" 'b' f"{1}" "c"
'''it's "quoted"''' + ""
len("\n\t\\\"\'\0\101\x41")
"\u00e9\U0001F600" == "é😀"
r"\n\"" + "# no comment"
f"{1 + 1} {{braces}} {'inner'} {[1, 2]} {None} {0.5}"
f'''{f"{1}"}{ 2 }'''
"a/b/c".split("/")[1].upper()
"-".join(str(n) for n in range(3))
f"{7:03d} {-7:04} {7:<3}| {7:^4} {7:+} {7: } {255:#x} {255:X} {5:08b} {8:o} {1234567:,} {True:d}"
f"{0.5:.2f} {2:.1f} {1.0:5} {-1.5:08.3f} {1234.5:,.1f} {0.256:.1%} {1e-5:e} {1e20:g} {2.0:.3}"
f"{'ab':>4} {'ab':é^5} {'abc':.2} {'a':3s}| {1:{2 + 1}} {0.5:{6}.{2}f} {1!r} {'a'!s:>2} {1:}"
f"{1 != 2} {[0, 1, 2][1:]} {1 if 0 else 2:>2}"
"{} {:>3} {{}}".format(1, "a") + "{1}{0:.1f}".format(2, 3) + format(3, "02")
["-5".zfill(4), "a".ljust(3, "."), "a".rjust(2), "aB c1d".title(), "aB".capitalize()]
[*"a.b.c".partition("."), *"a.b.c".rpartition("."), *"a".partition("."), *"a".rpartition(".")]
[[s.isalpha(), s.isalnum(), s.isspace(), s.islower(), s.isupper()] for s in ["", "a1", "AB", " "]]
"a\r\nb\n\nc\n".splitlines() + ["abab".find("a", at) for at in [1, -2, 3, 9]]
[bool(0), bool([0]), bool("")]
[[a, b, c] for a, *b, c in [[1, 2], [1, 2, 3, 4]]] + [b for _, (*b, _) in [[1, [2, 3]]]]
""".strip().splitlines()


def random_expression(rng, depth):
    """A chain with few parentheses, so that precedence decides its meaning."""
    if depth == 0:
        return rng.choice(["0", "1", "2", "3", "-2", "True"])
    first, second, third = (random_expression(rng, rng.randrange(depth)) for _ in range(3))
    operator = rng.choice(["+", "-", "*", "//", "%", "<", "==", ">=", "!=", "and", "or"])
    forms = [f"{first} {operator} {second}"] * 6
    forms += [f"({first})", f"-{first}", f"not {first}", f"{first} if {second} else {third}"]
    return rng.choice(forms)


def assert_agree(expressions, tmp_path):
    """Each is a rule that fails with the value that it found, if that is not Python's."""
    lines = ["dialect onnx"]
    for number, expression in enumerate(expressions):
        lines.append(f"rule r{number} {{ match Neg(x) let found = {expression}")
        lines.append(f"  if found != {eval(expression)!r} {{ fail str(found) }} rewrite Abs(x) }}")
        lines.append(
            f'test "{number}" {{ input x = f32[] run r{number} given Neg(x) expect Abs(x) }}'
        )
    path = tmp_path / "expressions.graft"
    path.write_text("\n".join(lines), encoding="utf-8")
    assert f"{len(expressions)} passed, 0 failed" in regraft("test", path).stdout


def test_each_construct(tmp_path):
    assert_agree(EXPRESSIONS, tmp_path)


def test_precedence_of_random_chains(tmp_path):
    rng = random.Random(0)
    expressions = []
    while len(expressions) < 400:
        expression = random_expression(rng, 5)
        try:
            eval(expression)
        except (SyntaxError, ZeroDivisionError):
            continue
        expressions.append(expression)
    assert_agree(expressions, tmp_path)
