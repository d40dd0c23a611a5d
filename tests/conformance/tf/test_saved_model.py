"""SavedModel folders and MetaGraphDefs come out as TensorFlow can load them."""

import resource
import shutil
import signal
import subprocess
import sys

import pytest

from tests.conformance.tf.oracle.graphs import read_message, wire
from tests.support import regraft

RULE = "match AddV2(a, b) rewrite Sub(a, Neg(b))"

# These run apart, since the oracle cannot fork once TensorFlow has started its threads.
EXPORT = """
import pathlib, tensorflow as tf
pathlib.Path("words.txt").write_text("a b")
model = tf.Module()
model.weight = tf.Variable(tf.range(100_000.0))
model.words = tf.saved_model.Asset("words.txt")
model.f = tf.function(lambda x: x + model.weight[3], input_signature=[tf.TensorSpec([])])
tf.saved_model.save(model, "v2", signatures=model.f)

v1 = tf.compat.v1
with tf.Graph().as_default(), v1.Session() as session:
    x = v1.placeholder(tf.float32, [], name="x")
    y = tf.add(x, v1.Variable(3.0, use_resource=False), name="y")
    tf.negative(y)
    v1.add_to_collection(v1.GraphKeys.ASSET_FILEPATHS, tf.constant("words.txt"))
    session.run(v1.global_variables_initializer())
    v1.train.Saver().save(session, "checkpoint/model")
    builder = v1.saved_model.Builder("v1")
    signatures = {"f": v1.saved_model.predict_signature_def({"x": x}, {"y": y})}
    assets = v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS)
    builder.add_meta_graph_and_variables(session, ["serve"], signatures, assets)
    builder.add_meta_graph(["train"], signatures)
    builder.save()
    builder.save(as_text=True)
"""
LOAD = """
import sys, tensorflow as tf
model = tf.saved_model.load("v2")
assert model.f(1.0) == 4 and tf.io.read_file(model.words) == b"a b"
for tag in ["serve", "train"]:
    assert tf.saved_model.load("v1", tags=[tag]).signatures["f"](tf.constant(1.0))["y"] == 4
with tf.Graph().as_default(), tf.compat.v1.Session() as session:
    tf.compat.v1.train.import_meta_graph("model.meta").restore(session, sys.argv[1])
    assert session.run("y:0", {"x:0": 1.0}) == 4
"""


def python(script, *args, cwd):
    done = subprocess.run([sys.executable, "-c", script, *args], cwd=cwd, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    python(EXPORT, cwd=folder)
    return folder


@pytest.fixture
def model(exported, tmp_path):
    return shutil.copytree(exported / "v2", tmp_path / "model")


def test_rewritten_models_load(exported, tmp_path):
    meta = exported / "checkpoint" / "model.meta"
    regraft("apply", "-e", RULE, "--keep", "y", meta, "-o", tmp_path / "model.meta")
    for name in ["v1", "v2"]:
        regraft("apply", "-e", RULE, exported / name, "-o", tmp_path / name)
        regraft("find", "AddV2(*_)", tmp_path / name, status=1)
    python(LOAD, exported / "checkpoint" / "model", cwd=tmp_path)


def test_models_load_after_replacing_each_other(exported, tmp_path):
    shutil.copy(exported / "checkpoint" / "model.meta", tmp_path)
    for name, other in [("v1", "v2"), ("v2", "v1")]:
        shutil.copytree(exported / other, tmp_path / name)
        regraft("apply", "-e", RULE, exported / name, "-o", tmp_path / name)
        regraft("apply", "-e", RULE, exported / name, "-o", tmp_path / f"fresh-{name}")
        assert contents(tmp_path / name) == contents(tmp_path / f"fresh-{name}")
    python(LOAD, exported / "checkpoint" / "model", cwd=tmp_path)


def test_a_change_in_place_drops_the_fingerprint(model):
    before = contents(model)
    regraft("apply", "-e", RULE, model, "-o", model)
    assert [path.name for path in before.keys() - contents(model).keys()] == ["fingerprint.pb"]


def test_a_plain_copy_is_exact(model, tmp_path):
    regraft("apply", model, "-o", tmp_path / "copy")
    assert contents(tmp_path / "copy") == contents(model)


def test_a_model_in_text_is_read(exported, tmp_path):
    source = shutil.copytree(exported / "v1", tmp_path / "text")
    (source / "saved_model.pb").unlink()
    regraft("apply", source, "-o", tmp_path / "binary")
    result = read_message(tmp_path / "binary" / "saved_model.pb")
    assert wire(result) == wire(read_message(source / "saved_model.pbtxt"))
    assert (tmp_path / "binary" / "variables" / "variables.index").exists()


def test_a_name_that_a_signature_needs_cannot_go(exported, tmp_path):
    rule = "match Placeholder() as n where name(n) == 'x' set n.@name = 'z'"
    refusal = regraft("apply", "-e", rule, exported / "v1", "-o", tmp_path / "out", status=2)
    assert "'x', which is needed by that name" in refusal.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("target", ["secret", "secret/key"])
def test_a_link_out_of_the_folder_is_not_read(model, target, tmp_path):
    (tmp_path / "secret").mkdir()
    (tmp_path / "secret" / "key").write_text("private")
    (model / "assets" / "link").symlink_to(tmp_path / target)
    assert "leads out" in regraft("apply", model, "-o", tmp_path / "out", status=2).stderr
    assert not (tmp_path / "out").exists()


def test_a_link_out_of_the_output_is_not_written_through(model, tmp_path):
    for name in ["out", "elsewhere"]:
        (tmp_path / name).mkdir()
    (tmp_path / "out" / "variables").symlink_to(tmp_path / "elsewhere")
    regraft("apply", model, "-o", tmp_path / "out", status=2)
    assert contents(tmp_path / "elsewhere") == contents(tmp_path / "out") == {}


def test_a_download_cache_of_links_opens(model, tmp_path):
    (tmp_path / "blobs").mkdir()
    original = contents(model)
    for number, name in enumerate(original):
        (model / name).symlink_to((model / name).rename(tmp_path / "blobs" / str(number)))
    regraft("apply", model, "-o", tmp_path / "out")
    assert contents(tmp_path / "out") == original


@pytest.mark.parametrize(("output", "room"), [("model", 1_000), ("old", 100_000)])
def test_a_failed_write_leaves_the_old_model_whole(exported, model, output, room, tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    shutil.copytree(exported / "v1", tmp_path / "old")
    before = contents(tmp_path)
    result = tmp_path / output
    regraft("apply", "-e", RULE, model, "-o", result, status=2, preexec_fn=limit_file_size)
    assert contents(tmp_path) == before
