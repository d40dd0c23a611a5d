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


def assert_clustered_alike(graph, folder, *options, feeds=None):
    """Gives the result, expanded if it has a fallback, once `y` has come out the same."""
    source = save(graph.as_graph_def(), folder / "in.pb")
    result = folder / "expanded.pb"
    regraft("apply", "-r", "tf/cluster", "-r", "tf/xla-fallback", *options, source, "-o", result)
    before, after = (Graph(read_message(path)) for path in (source, result))
    assert_same_values(
        before, {"the result": after.proto}, Case(feeds=[feeds or {}], fetches=["y"])
    )
    return after


def test_what_xla_refuses_or_computes_differently_stays(tmp_path):
    with tf.Graph().as_default() as graph:
        x = tf.sin(-v1.placeholder(tf.float32, [2, 2], name="x"))
        whole = -v1.placeholder(tf.int32, [2], name="whole")
        z = -v1.placeholder(tf.complex64, [2], name="z")
        margins = [[0, 0], [1, 1], [1, 0], [0, 0]]
        results = [
            tf.raw_ops.Equal(x=whole, y=[1, 2, 3], incompatible_shape_error=False),
            tf.raw_ops.NotEqual(x=whole, y=[[1], [2]], incompatible_shape_error=False),
            tf.raw_ops.Round(x=whole),
            tf.raw_ops.Cast(x=whole, DstT=tf.int8, Truncate=True),
            tf.raw_ops.Cast(x=z, DstT=tf.bool),
            tf.raw_ops.RsqrtGrad(y=z, dy=z),
            tf.acosh(z),
            tf.nn.max_pool2d(tf.cast(whole, tf.float32)[None, :, None, None], 2, 1, margins),
            tf.maximum(x, 0.0),
            tf.nn.relu6(x),
            tf.reduce_max(x, 1),
            tf.argmin(x, 1),
        ]
        parts = [tf.reshape(tf.cast(result, tf.complex64), [-1]) for result in results]
        tf.concat(parts, 0, name="y")
    feeds = {"x": [[float("nan"), 1], [2, float("nan")]], "z": [0.3 + 0.5j, -2j]}
    after = assert_clustered_alike(graph, tmp_path, feeds=feeds)
    assert not after.having(["NotEqual", "Sin"])


def test_a_maximum_joins_if_nans_do_not_matter(tmp_path):
    with tf.Graph().as_default() as graph:
        tf.maximum(tf.sin(v1.placeholder(tf.float32, [2], name="x")), 0.0, name="y")
    after = assert_clustered_alike(graph, tmp_path, "--set", "ignore_nans=true")
    assert not after.having(["Maximum"])


def test_a_view_of_a_variable_shows_a_later_write(tmp_path):
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [2, 2], name="x")
        variable = tf.raw_ops.VariableV2(shape=[2, 2], dtype=tf.float32)
        view = tf.reshape(tf.identity(tf.raw_ops.Assign(ref=variable, value=x)), [4])
        with tf.control_dependencies([tf.sin(tf.sin(view))]):
            write = tf.raw_ops.AssignAdd(ref=variable, value=x)
        with tf.control_dependencies([write]):
            tf.debugging.check_numerics(view, "", name="y")
    assert not assert_clustered_alike(graph, tmp_path).having(["Sin"])


def test_a_fallback_without_results(tmp_path):
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [2], name="x")
        with tf.control_dependencies([tf.cos(tf.sin(x))]):
            tf.debugging.check_numerics(x, "", name="y")
    assert assert_clustered_alike(graph, tmp_path, "--set", "fallback=true").having(["_XlaRun"])


def test_a_signature_needs_only_its_own_feeds(tmp_path):
    with tf.Graph().as_default() as graph:
        x, label = (v1.placeholder(tf.float32, [2], name=name) for name in ("x", "label"))
        scale = tf.exp(-tf.constant([1.0, 2.0]))
        setup = tf.group(tf.sin(scale), name="setup")
        y = tf.tanh(x * scale, name="y")
        loss = tf.square(y - label, name="loss")
        v1.add_to_collection("saved_model_main_op", setup)
        meta = v1.train.export_meta_graph()
        for name, feeds, fetch in [("serve", [x], y), ("judge", [x, label], loss)]:
            inputs = {tensor.op.name: tensor for tensor in feeds}
            signature = v1.saved_model.predict_signature_def(inputs, {"result": fetch})
            meta.signature_def[name].CopyFrom(signature)
    result = tmp_path / "out.meta"
    regraft("apply", "-r", "tf/cluster", save(meta, tmp_path / "in.meta"), "-o", result)
    after = Graph(v1.MetaGraphDef.FromString(result.read_bytes()).graph_def)

    def feeds_of(name):
        earlier = [feeds_of(text.lstrip("^").split(":")[0]) for text in after.nodes[name].input]
        return {name} if after.op(name) == "Placeholder" else set().union(*earlier)

    assert [feeds_of(name) for name in ("setup", "y", "loss")] == [set(), {"x"}, {"x", "label"}]
    assert len(after.having(["PartitionedCall"])) == 3
    before = Graph(graph.as_graph_def())
    assert_same_values(before, {"the result": after.proto}, Case(fetches=["y", "loss"]))


def test_the_rule_sets_own_tests_pass_and_fire_every_rule():
    assert "no test fires" not in regraft("test", "tf/cluster").stdout
