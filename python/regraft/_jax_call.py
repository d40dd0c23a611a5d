"""Calls a JAX function by way of its rewritten StableHLO, under any of JAX's transformations."""

import contextlib
import dataclasses
import re
from collections.abc import Callable, Sequence
from typing import Any, cast

import jax
from jax.custom_batching import custom_vmap
from jax.custom_derivatives import SymbolicZero

from regraft._api import Rules, apply
from regraft._errors import Error

# From arrays to a list of arrays, with no tracers in its closure.
Flat = Callable[..., list[Any]]

_CUSTOM_CALL = re.compile(r'custom_call @(?:"([^"]*)"|([\w.$]+))')


def call_rewritten(rules: Rules, function: Callable[..., Any], arguments: Any) -> Any:
    """`function(arguments)`. Only what is being traced is an operand; the rest is constant."""
    leaves, tree = jax.tree.flatten(arguments)
    traced = _tracers(leaves)
    program, results = jax.make_jaxpr(
        lambda *values: function(tree.unflatten(_replaced(leaves, traced, values))),
        return_shape=True,
    )(*traced.values())
    captured = _tracers(program.consts)

    def flat(*values: Any) -> list[Any]:
        constants = _replaced(program.consts, captured, values[len(traced) :])
        return list(jax.core.eval_jaxpr(program.jaxpr, constants, *values[: len(traced)]))

    operands = [*traced.values(), *captured.values()]
    if any(isinstance(operand, jax.Ref) for operand in operands):
        raise Error("a rewritten function cannot take a jax.Ref; give it the array")
    with _mesh_of(operands):
        outputs = _differentiable(rules, flat)(*operands)
    return jax.tree.structure(results).unflatten(outputs)


def _mesh_of(operands: Sequence[Any]) -> contextlib.AbstractContextManager[Any]:
    """`jax.export` counts the devices of the context, which explicit shardings may do without."""
    for operand in operands:
        mesh = jax.typeof(operand).sharding.mesh
        if mesh.explicit_axes and jax.sharding.get_abstract_mesh().empty:
            context: contextlib.AbstractContextManager[Any] = jax.sharding.use_abstract_mesh(mesh)
            return context
    return contextlib.nullcontext()


def _tracers(values: Sequence[Any]) -> dict[int, Any]:
    return {i: value for i, value in enumerate(values) if isinstance(value, jax.core.Tracer)}


def _replaced(values: Sequence[Any], places: dict[int, Any], new: Sequence[Any]) -> list[Any]:
    by_place = dict(zip(places, new, strict=True))
    return [by_place.get(i, value) for i, value in enumerate(values)]


def _differentiable(rules: Rules, function: Flat) -> Flat:
    """JAX cannot differentiate HLO, so the derivatives are those of `function` as it is."""
    call = jax.custom_jvp(_batchable(rules, function))

    def jvp(primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[list[Any], list[Any]]:
        # A zero tangent must stay out: its operand may have no derivative, or an infinite one.
        moving = {i: one for i, one in enumerate(tangents) if not isinstance(one, SymbolicZero)}
        _, derivatives = jax.jvp(
            lambda *values: function(*_replaced(primals, moving, values)),
            [primals[i] for i in moving],
            list(moving.values()),
        )
        return call(*primals), derivatives

    call.defjvp(jvp, symbolic_zeros=True)
    return cast(Flat, call)


def _batchable(rules: Rules, function: Flat) -> Flat:
    """Nor can it batch HLO, so the batched function is rewritten in its turn."""
    call = custom_vmap(lambda *values: _call_exported(rules, function, values))

    def batched(size: int, is_batched: list[bool], *values: Any) -> tuple[list[Any], list[bool]]:
        axes = tuple(0 if one else None for one in is_batched)
        outputs = _batchable(rules, jax.vmap(function, axes, axis_size=size))(*values)
        return outputs, [True] * len(outputs)

    call.def_vmap(batched)
    return cast(Flat, call)


def _call_exported(rules: Rules, function: Flat, values: Sequence[Any]) -> list[Any]:
    jitted = jax.jit(function)
    # The program is used in this process only, so no custom call can have gone out of date.
    lowered = jitted.trace(*values).lower(
        lowering_platforms=(jax.export.default_export_platform(),)
    )
    targets = {quoted or bare for quoted, bare in _CUSTOM_CALL.findall(lowered.as_text())}
    unchecked = [jax.export.DisabledSafetyCheck.custom_call(target) for target in targets]
    exported = jax.export.export(jitted, disabled_checks=unchecked)(*values)
    module, _ = apply(rules, exported.mlir_module_serialized, format="mlir")
    return list(dataclasses.replace(exported, mlir_module_serialized=module).call(*values))
