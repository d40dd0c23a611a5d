"""Operators and functions, judged by Python and NumPy wherever they have the same thing."""

import itertools
import math
import random

import numpy as np
import onnx
import pytest

from tests.builtin.probe import UNKNOWN, error_of, evaluate, spell

PATTERN = "Sum(x, y, z, constant(c) as k)"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    parsed = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        g (float[2, N, ?] x, float[2, N, 3] y, float[] z) => (float[] out)
        <float[2, 3] k = {1, 2, 3, 4, 5, 6.1}> { out = Sum(x, y, z, k) }""")
    parsed.graph.input[2].type.tensor_type.ClearField("shape")
    path = tmp_path_factory.mktemp("expressions") / "model.onnx"
    onnx.save(parsed, path)
    return path


def plain(value):
    """Python's value as rules have it: every sequence is a list."""
    if isinstance(value, str | int | float | None):
        return value
    return [plain(element) for element in value]


def check_against_python(model, expressions):
    """Expressions that Python refuses are left to the tests of errors."""
    expected = {}
    for text in expressions:
        try:
            expected[text] = repr(plain(eval(text, dict(vars(math)))))
        except (ZeroDivisionError, IndexError, ValueError):
            continue
    found = map(repr, evaluate(model, PATTERN, expected))
    assert dict(zip(expected, found, strict=True)) == expected


def test_numbers(model):
    numbers = ["0", "1", "-1", "7", "-7", "3", "True", "0.1", "-2.5", "1e20", "2147483649"]
    operators = ["+", "-", "*", "/", "//", "%", "==", "!=", "<", "<=", ">", ">="]
    triples = itertools.product(numbers, operators, numbers)
    check_against_python(model, [f"({a}) {op} ({b})" for a, op, b in triples])


def test_slices_and_ranges(model):
    bounds = ["", "0", "1", "3", "9", "-1", "-2", "-9"]
    steps = ["", "1", "2", "-1", "-2", "9223372036854775807", "-9223372036854775807"]
    slices = [":".join(parts) for parts in itertools.product(bounds, bounds, steps)]
    texts = [f"{xs}[{part}]" for xs in ["[1, 2, 3, 4]", '"añ€b"', "[]"] for part in slices]
    ranges = itertools.product(bounds[1:], bounds[1:], steps[1:])
    check_against_python(model, texts + [f"range({', '.join(parts)})" for parts in ranges])


def test_string_methods(model):
    texts = ['""', '"a"', '"/job:a/device:GPU:0"', '"  two  words "', '"ééaé"', '"042"']
    calls = """split() split(":") split(":",1) split(None,1) rsplit(":",1) rsplit(None,1) strip()
        lstrip() rstrip() strip("é0") lstrip("/é") find("a") rfind("a") find("zz") index("a")
        count("a") count("") replace("a","bb") replace(":","",1) startswith("/job") endswith("0")
        removeprefix("/job") removesuffix(":0") isdigit() join(["x","y"]) join([])"""
    check_against_python(model, [f"{text}.{call}" for text in texts for call in calls.split()])


def test_functions(model):
    texts = """
        len([1,[2,3]]) len("añ") sum([]) sum([1,2.5]) sum([[1],[2,3]],[]) prod([2,3,4]) prod([])
        min([3,1,2]) min(3,1.0,1) max(["a","b"]) max([1,2],[1,3]) abs(-3) abs(-0.0) all([])
        all([1,""]) any([0,[0]]) any([]) sorted([3,1,2]) sorted([[2,1],[1,9]],reverse=True)
        sorted("bca") reversed([1,2]) zip([1,2,3],"ab") enumerate("ab") enumerate([7],1)
        list("ab") int(-2.9) int("-12") int(True) float(3) float("1e3") str(12) str(2.0) str(None)
        str("a") sqrt(2) exp(1) log(2) floor(-2.5) ceil(-2.5) round(2.5) round(3.5) [1,2].index(2)
        [1,1.0,2].count(1) [1]*3 2*"ab" [1]*-1 [1]+[2] "a"+"b" [1,2]<[1,2,0] "B"<"a" [1]==[1.0]
        None==0 "GPU:0".lower() "gpu:0".upper() 9007199254740993==9007199254740992.0 [1,2][-1]
        dict([["a",1],["b",2],["a",3]]).items() dict([["a",1]]).get("b") dict([["a",1]])["a"]
        dict([["a",1]]).get("b",2) dict([["a",1]]).keys() dict([["a",1]]).values() -True"""
    spaced = ["1 in [1.0]", '"b" not in "abc"', "None is None", "[] is not None"]
    check_against_python(model, texts.split() + spaced)


def test_tensor_arithmetic_is_numpys(model):
    dtypes = {"i8": "int8", "u8": "uint8", "i16": "int16", "i32": "int32", "i64": "int64"}
    dtypes |= {"f16": "float16", "f32": "float32", "f64": "float64"}
    shapes = [(), (1,), (3,), (2, 1), (2, 3), (2, 1, 1)]
    chance = random.Random(1)

    def operand(may_be_plain):
        if may_be_plain and chance.random() < 0.3:
            number = chance.choice([2, 3, 0.1])
            return str(number), number
        name, shape = chance.choice(list(dtypes)), chance.choice(shapes)
        choices = [1, 2, 5, 9] + [0.1, -2.5] * name.startswith("f") + [-7] * name.startswith("i")
        data = np.reshape(chance.choices(choices, k=math.prod(shape)), shape)
        return f"cast({data.tolist()}, {name})", data.astype(dtypes[name])

    names = {numpy_name: name for name, numpy_name in dtypes.items()} | {"bool": "bool"}
    expressions, expected = [], []
    for _ in range(400):
        (left, a), (right, b) = operand(False), operand(True)
        op = chance.choice(["+", "*", "/", "//", "%", "<", ">="])
        result = np.asarray(eval(f"a {op} b", {"a": a, "b": b}))
        if op in "<>=" and result.ndim == 0:
            continue  # That is a plain bool.
        t = f"({left} {op} {right})"
        expressions.append(f"[str(dtype({t})), shape({t}), list(reshape(cast({t}, f64), [-1]))]")
        expected.append([names[result.dtype.name], list(result.shape), result.ravel().tolist()])
    for text, found, wanted in zip(
        expressions, evaluate(model, PATTERN, expressions), expected, strict=True
    ):
        assert found == wanted, text


def test_tensors(model):
    cases = {
        "c[1][2] == 6.1": "True",
        "c[0]": "f32[3]{1.0, 2.0, 3.0}",
        "c[::-1][0][[2, 0]]": "f32[2]{6.1, 4.0}",
        "transpose(c)[0]": "f32[2]{1.0, 4.0}",
        "shape(transpose(reshape(c, [1, -1, 2]), [2, 0, 1]))": "[2, 1, 3]",
        "(k * 2)[0] == [2, 4, 6]": "True",
        "[c == c, c == transpose(c), c[0] == [1, 2]]": "[True, False, False]",
        "[all(c > 0), any(c == 4), all(c == 4), 1 if c > 1 else 0]": "[True, True, False, 0]",
        "[len(c), size(c), min(c), sum(cast(c, i32)), 5 in c]": "[2, 6, 1.0, 21, True]",
        "[int(cast([[7]], i8)), cast(0.1, f16) == 0.1, cast(2, i64) > 1]": "[7, True, True]",
        "sqrt(cast([4, 9], i32))": "f64[2]{2.0, 3.0}",
        "abs(-cast([4, -9], i32))": "i32[2]{4, 9}",
        "floor(c / 2)[0]": "f32[3]{0.0, 1.0, 1.0}",
        "(c / 0)[0][0]": "inf",
        "full([2, 2], [1, 0], u8)": "u8[2, 2]{1, 0, 1, 0}",
        "full([100], 0.5)": "f32[100]{...}",
        'cast(["a", "b"], string)[1]': '"b"',
        "[tensor_of(x), tensor_of(k) == c]": "[None, True]",
        "[type(constant([1, 2])), type(constant(0.5)), type(constant([[1]], f16))]": (
            "[i64[2], f32[], f16[1, 1]]"
        ),
        "[tensor(i8, shape(x)), with_shape(type(x), [4]), tuple([type(k)])]": (
            '[i8[2, "N", None], f32[4], tuple([f32[2, 3]])]'
        ),
        "unique([2, 1, 2.0, True, [1], [1]])": "[2, 1, [1]]",
    }
    assert dict(zip(cases, spell(model, PATTERN, cases), strict=True)) == cases


def test_what_is_computed_from_an_unknown_is_unknown(model):
    texts = """
        rank(z) shape(z) rank(z)+1 len(shape(z)) shape(z)[0] range(rank(z)) [1,2][rank(z)]
        shape(x)[2]==shape(x)[2] shape(x)[1]==1 shape(x)[1]!=1 shape(x)[1]*2 shape(x)[1]>0
        -shape(x)[1] int(shape(x)[1]) sum(shape(x)) prod(shape(y)) max(shape(x)) sorted(shape(y))
        unique(shape(y)) all(shape(x)) size(y) shape(x)==shape(y) type(x)==type(x) c*shape(y)[1]
        constant(shape(y)) reshape(c,shape(x)) shape(x).index(3) zip([1],shape(z)) str(rank(z))
        tensor(f32,shape(z))"""
    texts = texts.split() + ["3 in shape(x)", "not rank(z) == 2", "rank(z) is None"]
    found = dict(zip(texts, evaluate(model, PATTERN, texts), strict=True))
    assert found == dict.fromkeys(texts, UNKNOWN)


def test_what_is_known_despite_an_unknown(model):
    true = ["shape(x)[1] == shape(y)[1]", "type(y) == type(y)", "2 in shape(x)", "any(shape(x))"]
    true += ["len(shape(x)) == 3", "shape(x) != [2, 1]", "known(None)", "known(shape(x)[:1])"]
    true += ['shape(y) == [2, "N", 3]', "known(type(k))"]
    false = ["known(shape(y))", "known(rank(z))", "known(type(y))", "type(x) == type(k)"]
    assert evaluate(model, PATTERN, true + false) == [True] * len(true) + [False] * len(false)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("1 // 0", "division by zero"),
        ("1.5 % 0", "division by zero"),
        ("cast([1], i32) // 0", "division by zero"),
        ("9223372036854775807 + 1", "integer overflow"),
        ("(-9223372036854775807 - 1) // -1", "integer overflow"),
        ("abs(-9223372036854775807 - 1)", "integer overflow"),
        ("prod(range(1, 30))", "integer overflow"),
        ("cast([100], i8) * 2", "integer overflow"),
        ("int(1e30)", "does not fit in i64"),
        ("constant(300, u8)", "does not fit in u8"),
        ('int("1x")', "cannot read"),
        ("sqrt(-1)", "no finite result"),
        ("[1][1]", "out of range"),
        ("[1][::0]", "cannot be zero"),
        ("min([])", "no elements"),
        ('1 < "a"', "cannot order an int and a string"),
        ("[1] + 1", "cannot apply '+' to a list and an int"),
        ("x + 1", "x is not one"),
        ("c + cast([1, 2], f32)", "do not broadcast"),
        ("1 if c else 0", "neither true nor false"),
        ("constant([[1], [1, 2]])", "one shape"),
        ("reshape(c, [4, -1])", "cannot reshape"),
        ("transpose(c, [0, 0])", "not a permutation"),
        ("range(9223372036854775807)", "past the limit"),
        ("[0] * 1000000000000", "past the limit"),
        ('"a" * 1000000000000', "past the limit"),
        ("full([100000, 100000], 0)", "past the limit"),
        ("full([100000, 1], 0) + full([100000], 0)", "past the limit"),
        ("[sum(xs) for xs in [range(100000)] for _ in xs]", "limit of 20000000 steps"),
        ("known([[[0] * 1000] * 1000] * 1000)", "past the limit"),
    ],
)
def test_misuse_is_an_error(model, expression, message):
    assert message in error_of(model, PATTERN, expression)


def test_searching_text_takes_linear_time(model):
    text, part = '("a" * 2000000)', '("a" * 1000000 + "b")'
    searches = [f"{part} in {text}", f"{text}.rfind({part})", f"{text}.strip({part}[::-1])"]
    assert evaluate(model, PATTERN, searches) == [False, -1, ""]
