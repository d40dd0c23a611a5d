"""The chain on which four.graft runs, in terms that any format can spell."""

from collections.abc import Callable

NODES_PER_BLOCK = 20
REWRITES_PER_BLOCK = 4
NODES_LEFT_PER_BLOCK = 11


def chain(op: Callable[..., str], nodes: int, weights: Callable[[int], tuple[str, str]]) -> str:
    """Emits the nodes through `op`, starting from the value "x", and names the last value."""
    x = "x"
    for block in range(nodes // NODES_PER_BLOCK):
        w, b = weights(block)
        a = op("Tanh", op("Transpose", op("Transpose", x, perm=[1, 0]), perm=[1, 0]))
        a = op("Add", op("MatMul", op("Sigmoid", op("Neg", op("Neg", a))), w), b)
        g = op("Mul", op("Mul", a, op("Add", op("Erf", op("Div", a, "sqrt2")), "one")), "half")
        s = op("Softmax", op("Sub", op("Abs", g), op("Neg", x)), axis=-1)
        x = op("Tanh", op("Add", op("Sin", s), g))
    return x
