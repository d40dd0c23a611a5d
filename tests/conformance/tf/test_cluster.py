"""tf/cluster, as TensorFlow compiles and runs its results."""

import json
import random
from pathlib import Path

import pytest
import tensorflow as tf

from tests.conformance.tf.harness import assert_same_values, save
from tests.conformance.tf.oracle.execution import Case
from tests.conformance.tf.oracle.graphs import Graph, read_message, require_kept
from tests.conformance.tf.oracle.xla import forced
from tests.conformance.tf.random_graphs import shuffled, spell_device
from tests.support import regraft

v1 = tf.compat.v1
CASES = sorted(Path(__file__).with_name("clustering").glob("*.pbtxt"))
UNCOUNTED = ("Const", "Identity", "IdentityN", "NoOp")


def cluster(source, folder, *options):
    once, twice = folder / "once.pb", folder / "twice.pb"
    regraft("apply", "-r", "tf/cluster", *options, source, "-o", once)
    regraft("apply", "-r", "tf/cluster", *options, once, "-o", twice)
    assert once.read_bytes() == twice.read_bytes()
    return once


def assert_within(count, wanted):
    least, most = (wanted, wanted) if isinstance(wanted, int) else wanted
    assert least <= count <= most


def random_graph(seed):
    """Matrices on two devices, with control edges, a branch, text, and shapes that are computed."""
    rng = random.Random(seed)
    with tf.Graph().as_default() as graph:
        values = [v1.placeholder(tf.float32, [2, 2], name="x")]
        dims = tf.strings.to_number(["2", "2"], tf.int32)
        steps = [
            lambda a, b: tf.tanh(a + b),
            lambda a, b: tf.sin(tf.matmul(a, b)),
            lambda a, _: tf.reshape(a * 0.5, tf.abs(dims)),
            lambda a, b: tf.concat([tf.split(a, 2)[1], tf.split(b, 2)[0]], 0),
            lambda a, _: tf.debugging.check_numerics(a, ""),
            lambda a, _: tf.strings.to_number(tf.strings.as_string(a)),
        ]
        for _ in range(20):
            a, b = rng.choice(values), rng.choice(values)
            earlier = [tf.cos(rng.choice(values)).op] if rng.random() < 0.2 else []
            with (
                tf.device(spell_device(rng, int(rng.random() < 0.2))),
                tf.control_dependencies(earlier),
            ):
                values.append(rng.choice(steps)(a, b))
        a, b = rng.sample(values, 2)
        tf.identity(v1.cond(a[0, 0] > 0, lambda: tf.tanh(a * b), lambda: -b), name="chosen")
    return shuffled(rng, graph)


@pytest.mark.parametrize("source", CASES, ids=lambda path: path.stem)
def test_case(source, tmp_path):
    case = json.loads(source.with_suffix(".json").read_text())
    keep = case.get("keep", [])
    result = cluster(source, tmp_path, *(f"--keep={name}" for name in keep))
    before, after = (Graph(read_message(path)) for path in (source, result))
    calls = [name for name in after.nodes if after.attr(name, "_XlaMustCompile").b]
    assert_within(len(calls), case["clusters"])
    assert len(after.functions) - len(before.functions) == len(calls)
    assert_within(
        sum(after.op(n) not in UNCOUNTED for n in after.nodes) - len(calls), case["outside"]
    )
    require_kept(before, after, [*case.get("stay", []), *keep])
    runs = Case(feeds=case.get("feeds", [{}]), fetches=case["fetches"])
    assert_same_values(before, {"the result": after.proto}, runs)


@pytest.mark.parametrize("fallback", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_random_graph_gives_the_same_values(seed, fallback, tmp_path):
    source = save(random_graph(seed), tmp_path / "random.pb")
    result = cluster(source, tmp_path, "--set", f"fallback={fallback}")
    regraft("apply", "-r", "tf/xla-fallback", result, "-o", tmp_path / "expanded.pb")
    before, after = (Graph(read_message(path)) for path in (source, tmp_path / "expanded.pb"))
    assert after.having(["_XlaRun" if fallback else "PartitionedCall"])
    variants = {f"use_xla={x}": forced(after, x) for x in ([True, False] if fallback else [True])}
    leaves = [name for name in before.nodes if not before.users[name] and "cond" not in name]
    runs = Case(feeds=[{}, {}], fetches=leaves, timeout=60)
    assert_same_values(before, variants, runs)


def test_the_rule_sets_own_tests_pass_and_fire_every_rule():
    assert "no test fires" not in regraft("test", "tf/cluster").stdout
