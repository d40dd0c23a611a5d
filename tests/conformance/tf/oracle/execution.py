"""Runs two graphs in TensorFlow and compares their values."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import tensorflow as tf
from regraft._verify.tensorflow import importable, localize, open_session
from tensorflow.core.framework.graph_pb2 import GraphDef

from tests.conformance.tf.oracle.graphs import (
    CONTROL,
    SWITCH,
    Graph,
    Port,
    Wrong,
    gist,
    require,
)


@dataclass
class Case:
    """The contents of case.json."""

    about: str = ""
    refuse: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    feeds: list[dict[str, Any]] = field(default_factory=lambda: [{}])
    fetches: list[str] = field(default_factory=list)
    timeout: float = 10.0
    execute: bool = True
    values_only: bool = False


def make_feeds(graph: Graph, given: dict[str, Any], seed: int) -> dict[str, Any]:
    """The given values, plus random ones for other placeholders (unknown sizes are 2)."""
    random = np.random.default_rng(seed)
    feeds = {str(Port.parse(name)): value for name, value in given.items()}
    for name in graph.having(["Placeholder"]):
        dtype = tf.as_dtype(graph.attr(name, "dtype").type)
        shape = [d.size if d.size >= 0 else 2 for d in graph.attr(name, "shape").shape.dim]
        if dtype.is_floating:
            feeds.setdefault(f"{name}:0", random.uniform(-1, 1, shape))
        elif dtype.is_integer or dtype.is_bool:
            feeds.setdefault(f"{name}:0", random.integers(0, 2 if dtype.is_bool else 4, shape))
    return feeds


def fetches_of(graph: Graph, case: Case) -> list[Port]:
    if case.fetches:
        return [Port.parse(text) for text in case.fetches]
    frames = graph.frames()
    leaves = [
        name
        for name in graph.nodes
        if not graph.users[name] and not frames[name] and graph.op(name) not in SWITCH
    ]
    return [Port(name, 0 if graph.output_types(name) else CONTROL) for name in leaves]


def run(
    proto: GraphDef,
    source: Graph,
    case: Case,
    targets: Iterable[str] = (),
    one_device: bool = False,
) -> list[Any]:
    """Runs `proto`, unoptimised, on the case's feeds; returns all values in a flat list."""
    local, devices = localize(proto, one_device)
    wanted = [importable(str(port)).lstrip("^") for port in fetches_of(source, case)]
    extra = [importable(name) for name in targets]
    values = []
    with tf.Graph().as_default():
        tf.graph_util.import_graph_def(local, name="")
        with open_session(devices, case.timeout) as session:
            for seed, given in enumerate(case.feeds):
                feeds = {importable(k): v for k, v in make_feeds(source, given, seed).items()}
                values += session.run([wanted, extra], feeds)[0]
    return values


def require_same_values(
    before: Graph,
    variants: dict[str, GraphDef],
    case: Case,
    targets: Iterable[str] = (),
    one_device: bool = False,
) -> None:
    """Runs INPUT (on one device if asked) and each variant of OUTPUT, and compares."""
    if not case.execute:
        return
    fetches = fetches_of(before, case)
    require(fetches, "bad case: nothing to fetch")
    try:
        expected = run(before.proto, before, case, one_device=one_device)
    except (tf.errors.OpError, ValueError) as error:
        raise Wrong(f"bad case: TensorFlow cannot run INPUT: {gist(error)}") from error
    for label, proto in variants.items():
        try:
            actual = run(proto, before, case, targets)
        except tf.errors.DeadlineExceededError as error:
            raise Wrong(f"{label} hangs in TensorFlow ({case.timeout:g} s)") from error
        except (tf.errors.OpError, ValueError, KeyError) as error:
            raise Wrong(f"TensorFlow cannot run {label}: {gist(error)}") from error
        for i, (want, got) in enumerate(zip(expected, actual, strict=True)):
            where = f"{fetches[i % len(fetches)]} on feed {i // len(fetches)}"
            require(close(want, got), f"{label}: {where} is {got}, expected {want}")


def close(want: Any, got: Any) -> bool:
    want, got = np.asarray(want), np.asarray(got)
    if want.shape != got.shape or want.dtype != got.dtype:
        return False
    if want.dtype.kind not in "fcV":  # NumPy files bfloat16 under V.
        return bool(np.array_equal(want, got))
    tolerance = 1e-2 if want.dtype.itemsize <= 2 else 1e-4
    want, got = want.astype(np.complex128), got.astype(np.complex128)
    return bool(np.allclose(got, want, rtol=tolerance, atol=tolerance / 10, equal_nan=True))
