"""Weights in files of their own follow the model, and never lead outside its folder."""

import os
import shutil

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from regraft._verify.onnx import Program

from tests.conformance.onnx.oracle import assert_equivalent, assert_same, load, tensors
from tests.support import regraft
from tests.support.protobuf import length_prefix

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 4096\n"
DOUBLE_WEIGHTS = "match MatMul(x, constant(w)) rewrite Gemm(x, constant(w * 2), alpha=0.5)"


def weights(name, seed):
    values = np.random.default_rng(seed).normal(size=(32, 32)).astype(np.float32)
    return numpy_helper.from_array(values, name)


def save_model(path, **options):
    """Has external tensors in an initializer, an attribute and a subgraph."""
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        g (float[2, 32] x, bool c) => (float[2, 32] y) {
          k = Constant<value = float {0}>()
          a = MatMul(x, w)
          b = Gemm(a, k)
          y = If(c) <then_branch = yes () => (float[2, 32] t) { t = Gemm(b, inner) },
                     else_branch = no () => (float[2, 32] e) { e = Neg(b) }>
        }""")
    model.graph.initializer.append(weights("w", 0))
    model.graph.node[0].attribute[0].t.CopyFrom(weights("k", 1))
    helper.get_node_attr_value(model.graph.node[-1], "then_branch").initializer.append(
        weights("inner", 2)
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    options = {"location": "weights.bin", "convert_attribute": True} | options
    onnx.save(model, path, save_as_external_data=True, **options)
    return path


def edit_entries(path, **entries):
    model = load(path)
    for tensor in tensors(model):
        for entry in tensor.external_data:
            entry.value = entries.get(entry.key, entry.value)
    path.write_bytes(model.SerializeToString())


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def model(tmp_path):
    return save_model(tmp_path / "in" / "model.onnx")


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "result.onnx"


@pytest.mark.parametrize("one_file", [True, False])
def test_weights_follow_the_model(tmp_path, out, one_file):
    model = save_model(tmp_path / "in" / "model.onnx", all_tensors_to_one_file=one_file)
    regraft("apply", model, "-o", out)
    assert_same(model, out)
    assert names_in(out.parent) == ["result.onnx", "result.onnx.data"]


def test_new_weights_are_external_and_old_ones_are_left_out(model, out):
    regraft("apply", "-e", DOUBLE_WEIGHTS, model, "-o", out)
    assert_equivalent(model, out)
    assert out.stat().st_size < 1024
    assert out.with_suffix(".onnx.data").stat().st_size == 3 * 4096


def test_in_place_leaves_the_files_being_read_alone(tmp_path):
    model = save_model(tmp_path / "in" / "model.onnx", location="model.onnx.data")
    original = shutil.copytree(model.parent, tmp_path / "original") / model.name
    regraft("apply", "-e", DOUBLE_WEIGHTS, model, "-o", model)
    assert_equivalent(original, model)
    assert names_in(model.parent) == ["model.onnx", "model.onnx.1.data", "model.onnx.data"]
    data = [path.with_suffix(".onnx.data").read_bytes() for path in (original, model)]
    assert data[0] == data[1]


def test_an_older_outputs_weights_are_never_written_over(model, out):
    """Otherwise a kill between the two renames would pair the old model with new weights."""
    regraft("apply", model, "-o", out)
    regraft("apply", "-e", DOUBLE_WEIGHTS, model, "-o", out)
    assert_equivalent(model, out)
    assert names_in(out.parent) == ["result.onnx", "result.onnx.1.data"]
    regraft("apply", model, "-o", out)
    assert_same(model, out)
    assert names_in(out.parent) == ["result.onnx", "result.onnx.data"]


def test_an_older_outputs_weights_stay_if_they_may_be_shared(model, out):
    save_model(out, location="shared.bin")
    regraft("apply", model, "-o", out)
    assert names_in(out.parent) == ["result.onnx", "result.onnx.data", "shared.bin"]


def test_a_damaged_older_output_is_replaced(model, out):
    regraft("apply", model, "-o", out)
    out.write_text("<!DOCTYPE html>")
    regraft("apply", model, "-o", out)
    assert_same(model, out)
    assert names_in(out.parent) == ["result.onnx", "result.onnx.1.data", "result.onnx.data"]


@pytest.mark.parametrize("keep", [shutil.move, shutil.copy])
def test_an_output_that_was_put_aside_still_runs(model, out, keep):
    regraft("apply", model, "-o", out)
    kept = keep(out, out.with_name("kept.onnx"))
    for _ in range(2):
        regraft("apply", "-e", DOUBLE_WEIGHTS, model, "-o", out)
    assert_same(model, kept)
    assert_equivalent(model, out)


def test_output_may_not_be_the_weights(model):
    data = model.with_name("weights.bin")
    before = data.read_bytes()
    done = regraft("apply", model, "-o", data, status=2)
    assert "holds the input's weights" in done.stderr
    assert data.read_bytes() == before


def test_standard_output_holds_the_weights_itself(model, out):
    out.write_bytes(regraft("apply", model, "-o", "-", text=False).stdout)
    assert_same(model, out)


def test_standard_input_has_no_folder(model, out):
    arguments = ["apply", "--format", "onnx", "-", "-o", out]
    done = regraft(*arguments, input=model.read_bytes(), text=False, status=2, cwd=model.parent)
    assert b"not read from a file" in done.stderr


def test_links_into_a_hugging_face_cache_are_followed(model, tmp_path, out):
    snapshot = tmp_path / "snapshots" / "main"
    snapshot.mkdir(parents=True)
    for name, blob in (("model.onnx", "1a2b"), ("weights.bin", "3c4d")):
        (model.parent / name).rename(model.parent / blob)
        (snapshot / name).symlink_to(f"../../in/{blob}")
    regraft("apply", snapshot / "model.onnx", "-o", out)
    assert_same(snapshot / "model.onnx", out)


def test_a_link_at_the_data_file_is_not_written_through(model, tmp_path, out):
    precious = tmp_path / "precious"
    precious.write_text("keep")
    out.with_suffix(".onnx.data").symlink_to(precious)
    regraft("apply", model, "-o", out)
    assert_same(model, out)
    assert precious.read_text() == "keep"


@pytest.mark.parametrize("way", ["parent", "absolute", "file link", "folder link"])
def test_data_outside_the_folder_is_refused(model, tmp_path, out, way):
    (tmp_path / "in2").mkdir()
    outside = model.with_name("weights.bin").rename(tmp_path / "in2" / "weights.bin")
    model.with_name("file.bin").symlink_to(outside)
    model.with_name("folder").symlink_to(outside.parent)
    locations = {
        "parent": "../in2/weights.bin",
        "absolute": str(outside),
        "file link": "file.bin",
        "folder link": "folder/weights.bin",
    }
    edit_entries(model, location=locations[way])
    assert "outside the model's folder" in regraft("apply", model, "-o", out, status=2).stderr
    assert names_in(out.parent) == []


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda model, data: data.unlink(), "'weights.bin' is missing"),
        (lambda model, data: data.write_bytes(data.read_bytes()[:-1]), "'weights.bin' is cut off"),
        (lambda model, data: data.write_bytes(LFS_POINTER), "'weights.bin' is a Git LFS pointer"),
        (lambda model, data: edit_entries(model, location="."), "not a regular file"),
        (lambda model, data: edit_entries(model, offset="-1"), "not a number of bytes"),
        (lambda model, data: edit_entries(model, offset=str(2**64 - 1)), "is cut off"),
        (lambda model, data: model.write_bytes(LFS_POINTER), "the file is a Git LFS pointer"),
        (lambda model, data: model.write_bytes(model.read_bytes()[:200]), "is cut off"),
        (lambda model, data: model.write_bytes(model.read_bytes()[:-6]), "is cut off"),
        (lambda model, data: model.write_bytes(b""), "the file is empty"),
        (lambda model, data: model.write_text("<!DOCTYPE html>"), "is in another format"),
    ],
)
def test_damage_is_named(model, out, damage, message):
    damage(model, model.with_name("weights.bin"))
    done = regraft("apply", model, "-o", out, status=2)
    assert message in done.stderr
    assert "model.onnx" in done.stderr
    assert names_in(out.parent) == []


def test_a_model_too_large_for_protobuf_spills_its_weights(tmp_path, out):
    size = 2**31
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 17]>
        g (int64[1] i) => (uint8[1] y) { y = Gather(w, i) }""")
    graph = model.graph.SerializeToString()
    model.ClearField("graph")
    tensor = onnx.TensorProto(name="w", dims=[size], data_type=onnx.TensorProto.UINT8)
    head = tensor.SerializeToString() + length_prefix(9, size)
    head = graph + length_prefix(5, len(head) + size) + head
    with (tmp_path / "in.onnx").open("wb") as file:
        file.write(model.SerializeToString() + length_prefix(7, len(head) + size) + head)
        file.seek(size - 1, os.SEEK_CUR)  # The hole takes no room.
        file.write(b"\x07")

    regraft("apply", tmp_path / "in.onnx", "-o", out)
    last = Program(out).run({"i": np.array([size - 1])}, ["y"])["y"]
    out.with_suffix(".onnx.data").unlink()
    assert last.tolist() == [7]
