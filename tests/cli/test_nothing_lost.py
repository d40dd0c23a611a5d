"""Whatever stops a run, the input and an earlier output stay whole, and nothing is left behind."""

import contextlib
import ctypes
import os
import resource
import signal
import subprocess
from pathlib import Path

import onnx
import pytest
from onnx import TensorProto, helper

from tests.cli.helpers import HLO, TF, refused, snapshot, write
from tests.support import REGRAFT, regraft
from tests.support.protobuf import field

KIB = 1024
MIB = 1024 * KIB


def model_with_weights(path, location, size):
    """An ONNX model whose one weight is `size` bytes at `location`, which is not written."""
    weight = TensorProto(name="w", data_type=TensorProto.UINT8, dims=[size])
    weight.data_location = TensorProto.EXTERNAL
    weight.external_data.add(key="location", value=location)
    output = helper.make_tensor_value_info("y", TensorProto.UINT8, [size])
    graph = helper.make_graph([helper.make_node("Abs", ["w"], ["y"])], "g", [], [output], [weight])
    return write(path, helper.make_model(graph).SerializeToString())


def plain_file(folder, size):
    write(f"{folder}/m.hlo", Path(HLO).read_text() + f"// {'x' * size}\n")
    return f"{folder}/m.hlo", "match Sqrt(x) rewrite Cbrt(x)"


def external_data(folder, size):
    write(f"{folder}/m.onnx.data", os.urandom(KIB) * (size // KIB))
    model_with_weights(f"{folder}/m.onnx", "m.onnx.data", size)
    return f"{folder}/m.onnx", "match Abs(x) rewrite Sign(x)"


def saved_model(folder, size):
    graph = regraft("apply", TF, "-o", "-", "--format", "pb", text=False).stdout
    write(f"{folder}/m/saved_model.pb", b"\x08\x01" + field(2, field(2, graph)))
    write(f"{folder}/m/variables/variables.data", os.urandom(KIB) * (size // KIB))
    return f"{folder}/m", "match Log(x) rewrite Exp(x)"


KINDS = pytest.mark.parametrize("make", [plain_file, external_data, saved_model])


def limit_files_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def obey_permissions():
    """Root writes anywhere, unless it gives up the capability to."""
    drop_from_bounding_set, override_permissions = 24, 1
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(drop_from_bounding_set, override_permissions) == 0


@KINDS
@pytest.mark.parametrize("has_old_output", [False, True])
def test_disk_fills_during_the_largest_file(make, has_old_output):
    source, rule = make("in", MIB)
    os.mkdir("out")
    if has_old_output:
        make("out", 2 * KIB)
    target = source.replace("in/", "out/")
    message = refused(
        "apply", "-e", rule, source, "-o", target, preexec_fn=limit_files_to(MIB // 2)
    )
    assert "cannot write out/m" in message


@KINDS
def test_disk_is_full_in_place(make):
    source, rule = make("in", MIB)
    message = refused("apply", "-e", rule, source, "-o", source, preexec_fn=limit_files_to(16))
    assert "cannot write in/m" in message


@KINDS
def test_folder_is_unwritable(make):
    source, rule = make("in", KIB)
    for folder in (Path(source), Path("in")):
        folder.chmod(0o555 if folder.is_dir() else 0o644)
    message = refused("apply", "-e", rule, source, "-o", source, preexec_fn=obey_permissions)
    assert "Permission denied" in message


def test_output_is_write_protected():
    write("out.hlo", "old").chmod(0o444)
    assert "Permission denied" in refused(
        "apply", HLO, "-o", "out.hlo", preexec_fn=obey_permissions
    )


def test_output_folder_is_missing():
    assert "cannot write no/out.hlo" in refused("apply", HLO, "-o", "no/out.hlo")


@pytest.mark.parametrize("command", [["apply", HLO, "-o", "-"], ["show", HLO], ["list"]])
def test_standard_output_is_full(command):
    with open("/dev/full", "w") as full:
        done = regraft(
            *command, status=2, capture_output=False, stdout=full, stderr=subprocess.PIPE
        )
    assert "No space left" in done.stderr


def bytes_being_written(pid):
    """The size of the largest file that the process has open and that has no name yet."""
    with contextlib.suppress(OSError):
        files = [link.stat() for link in Path(f"/proc/{pid}/fd").iterdir() if int(link.name) > 2]
        return max((file.st_size for file in files if file.st_nlink == 0), default=0)
    return 0


def signal_while_writing(arguments, number, size):
    """False if the program was too quick to be caught with its largest file half written."""
    with subprocess.Popen([REGRAFT, *arguments], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and bytes_being_written(process.pid) == 0:
            pass
        process.send_signal(signal.SIGSTOP)
        caught = 0 < bytes_being_written(process.pid) < size // 2
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
    return caught and process.returncode == -number


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize(
    ("make", "folder"),
    [(plain_file, "in"), (plain_file, "out"), (external_data, "out"), (saved_model, "out")],
)
def test_signal_during_writing(make, folder, number):
    size = 32 * MIB
    for _ in range(10):
        source, rule = make("in", size)
        make("out", KIB)
        before = snapshot()
        arguments = ["apply", "-e", rule, source, "-o", source.replace("in/", f"{folder}/")]
        if signal_while_writing(arguments, number, size):
            assert snapshot() == before
            return
    pytest.skip("this file system copies too fast to be interrupted")


def weights_of(path):
    return onnx.load(path).graph.initializer[0].raw_data


def test_in_place_keeps_external_data():
    source, rule = external_data("in", KIB)
    weights = weights_of(source)
    regraft("apply", "-e", rule, source, "-o", source)
    assert weights_of(source) == weights and onnx.load(source).graph.node[0].op_type == "Sign"


def test_in_place_keeps_a_saved_models_variables():
    source, rule = saved_model("in", KIB)
    before = snapshot()
    regraft("apply", "-e", rule, source, "-o", source)
    after = snapshot()
    assert after.keys() == before.keys()
    assert [path.name for path in after if after[path] != before[path]] == ["saved_model.pb"]


def test_output_may_not_replace_the_inputs_weights():
    source, _ = external_data("in", KIB)
    assert "m.onnx.data" in refused("apply", source, "-o", "in/m.onnx.data")


@pytest.mark.parametrize("location", ["../private", "sub/../../private", "{}/private", "link"])
def test_weights_outside_the_models_folder(location, work):
    write("private", b"1234")
    model_with_weights("in/m.onnx", location.format(work), 4)
    os.makedirs("in/sub")
    os.mkdir("out")
    os.symlink("../private", "in/link")
    assert location.format(work) in refused("apply", "in/m.onnx", "-o", "out/m.onnx")


def test_saved_model_that_links_outside():
    source, _ = saved_model("in", KIB)
    write("private", b"1234")
    os.symlink("../../../private", f"{source}/variables/link")
    assert "link" in refused("apply", source, "-o", "out")


def test_links_in_the_output_folder_are_not_written_through():
    source, _ = external_data("in", KIB)
    write("private", b"1234")
    os.mkdir("out")
    os.symlink("../private", "out/m.onnx.data")
    regraft("apply", source, "-o", "out/m.onnx")
    assert Path("private").read_bytes() == b"1234"
    assert weights_of("out/m.onnx") == weights_of(source)


def test_hugging_face_cache():
    """Both the model and its weights are links into one folder of blobs."""
    write("cache/blobs/b2", b"1234")
    model_with_weights("cache/blobs/b1", "model.onnx_data", 4)
    os.makedirs("cache/snapshots/main")
    os.symlink("../../blobs/b1", "cache/snapshots/main/model.onnx")
    os.symlink("../../blobs/b2", "cache/snapshots/main/model.onnx_data")
    regraft("apply", "cache/snapshots/main/model.onnx", "-o", "out.onnx")
    assert weights_of("out.onnx") == b"1234"
