"""Applies the rules of four.graft with onnxscript: INPUT OUTPUT."""

import json
import sys
from typing import Any

import onnx_ir as ir
from onnxscript.rewriter import pattern


def are_inverse(context: Any, p: Any, q: Any, **_: Any) -> bool:
    first, second = p.as_ints(), q.as_ints()
    return [first[i] for i in second] == list(range(len(first)))


def are_matrices(context: Any, a: Any, b: Any, **_: Any) -> bool:
    return all(value.shape is not None and len(value.shape) == 2 for value in (a, b))


RULES = [
    pattern.RewriteRule(lambda op, x: op.Neg(op.Neg(x)), lambda op, x: op.Identity(x)),
    pattern.RewriteRule(
        lambda op, x, p, q: op.Transpose(op.Transpose(x, perm=p), perm=q),
        lambda op, x, **_: op.Identity(x),
        are_inverse,
    ),
    pattern.RewriteRule(
        lambda op, a, b, c: op.Add(op.MatMul(a, b), c),
        lambda op, a, b, c: op.Gemm(a, b, c),
        are_matrices,
    ),
    pattern.RewriteRule(
        lambda op, x: op.Mul(op.Mul(x, op.Add(op.Erf(op.Div(x, 2**0.5)), 1.0)), 0.5),
        lambda op, x: op.Gelu(x),
    ),
]

if __name__ == "__main__":
    model = ir.load(sys.argv[1])
    rewrites = pattern.RewriteRuleSet(RULES).apply_to_model(model)
    ir.save(model, sys.argv[2])
    print(json.dumps({"rewrites": rewrites}))
