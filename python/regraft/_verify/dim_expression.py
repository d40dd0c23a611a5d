"""Dims whose names are arithmetic on other dims, such as `past + new`."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "floor": math.floor,
    "ceil": math.ceil,
    "ceiling": math.ceil,
    "min": min,
    "max": max,
    "mod": operator.mod,
    "floordiv": operator.floordiv,
}


class DimExpression:
    """Raises `ValueError` if the text is not arithmetic."""

    def __init__(self, text: str) -> None:
        self.names: list[str] = []
        try:
            self._evaluate = self._compile(ast.parse(text.strip(), mode="eval").body)
        except (SyntaxError, RecursionError) as error:
            raise ValueError(text) from error

    def size(self, sizes: Mapping[str, int]) -> int | None:
        """None if these sizes give no size."""
        try:
            size = self._evaluate(sizes)
            return int(size) if size >= 0 and size == int(size) else None
        except (ArithmeticError, TypeError, ValueError):
            return None

    def _compile(self, node: ast.expr) -> Callable[[Mapping[str, int]], Any]:
        match node:
            case ast.Constant(value=int(number) | float(number)):
                return lambda _: number
            case ast.Name(id=name):
                self.names.append(name)
                return operator.itemgetter(name)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                function, operands = _OPERATORS[type(op)], [left, right]
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                function, operands = _OPERATORS[type(sign)], [operand]
            case ast.Call(ast.Name(id=name), operands, []) if name.lower() in _FUNCTIONS:
                function = _FUNCTIONS[name.lower()]
            case _:
                raise ValueError(ast.unparse(node))
        parts = [self._compile(part) for part in operands]
        return lambda sizes: function(*(part(sizes) for part in parts))
