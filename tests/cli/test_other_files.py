"""A run harms no file that it reads, and none that belongs to another model or to the user."""

import os
import shutil
import stat
import subprocess
import time
from pathlib import Path

import onnx
import pytest
from onnx import TensorProto, helper

from tests.cli.helpers import HLO, TF, hlo_module, refused, snapshot, write
from tests.support import REGRAFT, ROOT, regraft
from tests.support.protobuf import field

SIZE = 4096
RENAMES = "rename,renameat,renameat2"
RULE = "match Log(x) rewrite Exp(x)"
BUMP = "match Abs(constant(w)) rewrite Abs(constant(w + 1))"


def onnx_model(path, fill, location=None, size=SIZE, padding=0):
    """A model whose one weight holds the byte `fill`, in a file of its own."""
    location = location or Path(path).stem + ".bin"
    weight = TensorProto(name="w", data_type=TensorProto.UINT8, dims=[size])
    weight.data_location = TensorProto.EXTERNAL
    weight.external_data.add(key="location", value=location)
    nodes = [helper.make_node("Abs", ["w"], ["v0"], doc_string=" " * padding)]
    nodes += [helper.make_node("Sign", [f"v{i}"], [f"v{i + 1}"]) for i in range(padding // 200)]
    output = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.UINT8, [size])
    graph = helper.make_graph(nodes, "g", [], [output], [weight])
    write(path, helper.make_model(graph).SerializeToString())
    write(Path(path).parent / location, bytes([fill]) * size)
    return path


def fill_of(path):
    (fill,) = set(onnx.load(path, format="protobuf").graph.initializer[0].raw_data)
    return fill


def data_files(folder="."):
    return sorted(path.name for path in Path(folder).glob("*.data"))


def saved_model(folder, asset, files=()):
    graph = regraft("apply", TF, "-o", "-", "--format", "pb", text=False).stdout
    meta_graph = field(2, graph) + field(6, field(2, asset.encode()))
    write(f"{folder}/saved_model.pb", b"\x08\x01" + field(2, meta_graph))
    for name in ["variables/variables.index", "fingerprint.pb", f"assets/{asset}", *files]:
        write(f"{folder}/{name}", f"{name} of {folder}")
    return folder


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in files
        if not path.name.startswith(".regraft-")
    }


def at_renames(action, log=os.devnull):
    return ["strace", "-fqq", "-o", log, f"-etrace={RENAMES}", f"-einject={RENAMES}:{action}"]


@pytest.mark.parametrize("keep", [os.rename, shutil.copy, os.link])
@pytest.mark.parametrize("name", ["kept.onnx", "out.onnx.bak"])
def test_an_earlier_output_keeps_its_weights(keep, name):
    regraft("apply", onnx_model("a.onnx", 1), "-o", "out.onnx")
    keep("out.onnx", name)
    for fill in (2, 3, 4):
        regraft("apply", onnx_model("a.onnx", fill), "-o", "out.onnx")
        assert (fill_of(name), fill_of("out.onnx")) == (1, fill)
    assert len(data_files()) == 2


def test_old_weights_do_not_pile_up():
    for fill in range(4):
        regraft("apply", onnx_model("a.onnx", fill), "-o", "out.onnx")
        assert fill_of("out.onnx") == fill and len(data_files()) == 1
    regraft("apply", "block.onnxtxt", "-o", "out.onnx")
    assert data_files() == []


def test_old_weights_do_not_pile_up_in_place():
    onnx_model("a.onnx", 0)
    write("bump.graft", f"rule r {{ {BUMP} }} pass main = once(r)")
    for fill in range(1, 5):
        regraft("apply", "-r", "bump.graft", "a.onnx", "-o", "a.onnx")
        assert fill_of("a.onnx") == fill and len(data_files()) == 1
    assert Path("a.bin").exists()


@pytest.mark.parametrize("is_read", [False, True])
def test_a_data_file_from_elsewhere_stays(is_read):
    onnx_model("out.onnx", 7, "out.onnx.data")
    if not is_read:
        os.remove("out.onnx")
    regraft("apply", onnx_model("a.onnx", 1), "-o", "out.onnx")
    assert fill_of("out.onnx") == 1
    assert Path("out.onnx.data").read_bytes() == b"\x07" * SIZE


def test_a_link_into_another_folder_is_replaced():
    os.symlink(onnx_model("store/v1.onnx", 1), "latest.onnx")
    regraft("apply", onnx_model("a.onnx", 2), "-o", "latest.onnx")
    assert (fill_of("store/v1.onnx"), fill_of("latest.onnx")) == (1, 2)


def test_a_link_within_the_folder_is_followed():
    os.symlink(onnx_model("v1.onnx", 1), "latest.onnx")
    for fill in (2, 3):
        regraft("apply", onnx_model("a.onnx", fill), "-o", "latest.onnx")
        assert fill_of("v1.onnx") == fill_of("latest.onnx") == fill
    assert Path("latest.onnx").is_symlink() and len(data_files()) == 1


def test_weights_have_their_models_mode():
    write("out.onnx", "old").chmod(0o600)
    regraft("apply", onnx_model("a.onnx", 1), "-o", "out.onnx")
    assert {stat.S_IMODE(path.stat().st_mode) for path in Path().glob("out.*")} == {0o600}


def test_a_location_may_step_back_within_the_folder():
    os.mkdir("sub")
    regraft("apply", onnx_model("a.onnx", 1, "sub/../w.bin"), "-o", "out.onnx")
    assert fill_of("out.onnx") == 1


def test_two_runs_to_one_output():
    slow = [REGRAFT, "apply", onnx_model("a.onnx", 1), "-o", "out.onnx"]
    onnx_model("b.onnx", 2, size=2 * SIZE)
    with subprocess.Popen([*at_renames("delay_exit=300000"), *slow]) as first:
        while first.poll() is None and not data_files():
            time.sleep(0.01)
        regraft("apply", "b.onnx", "-o", "out.onnx")
    assert first.returncode == 0
    assert fill_of("out.onnx") == 2 and len(data_files()) == 1


@pytest.mark.parametrize("option", ["-o", "--report"])
@pytest.mark.parametrize("victim", ["a.bin", "main.graft", "sub/more.graft", "link", "plugin.so"])
def test_nothing_that_is_read_is_written_over(option, victim):
    write("main.graft", 'import "sub/more.graft"')
    write("sub/more.graft", "fn f(x) = x")
    os.symlink("sub/more.graft", "link")
    shutil.copy(ROOT / "build/tests/plugin/libfaulty.so", "plugin.so")
    outputs = {"-o": "out.onnx", option: victim}
    arguments = ["--plugin", "./plugin.so", "-r", "main.graft", onnx_model("a.onnx", 1)]
    message = refused("apply", *arguments, *(word for pair in outputs.items() for word in pair))
    assert "would overwrite" in message


@pytest.mark.parametrize("has_old_output", [False, True])
def test_the_report_is_not_the_outputs_weights(has_old_output):
    onnx_model("a.onnx", 1)
    if has_old_output:
        regraft("apply", "a.onnx", "-o", "out.onnx")
    assert "report" in refused("apply", "a.onnx", "-o", "out.onnx", "--report", "out.onnx.data")


@pytest.mark.parametrize(
    "report",
    [
        "in/saved_model.pb",
        "in/assets/a",
        "out/saved_model.pb",
        "out/variables/variables.index",
        ".",
    ],
)
def test_the_report_is_no_part_of_a_saved_model(report):
    refused("apply", saved_model("in", "a"), "-o", saved_model("out", "b"), "--report", report)


@pytest.mark.parametrize(
    "output", ["in/variables", "in/variables/variables.index", "in/fingerprint.pb"]
)
def test_the_output_is_no_part_of_the_saved_model_that_is_read(output):
    assert "a part of the input" in refused("apply", saved_model("in", "a"), "-o", output)


def test_a_picture_is_not_drawn_over_its_graph():
    os.symlink(HLO, "graph.dot")
    shutil.copy(HLO, "other.hlo")
    assert "the input" in refused("show", HLO, "-o", "graph.dot")
    assert "the input" in refused("diff", "other.hlo", HLO, "-o", "graph.dot")


def test_emitted_graphs_do_not_replace_a_tests_own():
    shutil.copy(HLO, "r-t.before.hlo")
    write("r.graft", 'dialect hlo test "t" { given file "r-t.before.hlo" expect unchanged }')
    assert "a test's graph" in refused("test", "r.graft", "--emit", ".")


@pytest.mark.parametrize("content", ["", "\n"])
@pytest.mark.parametrize(
    "name", ["m.hlo", "m.pb", "m.pbtxt", "m.meta", "m/saved_model.pb", "m.onnx", "m.onnxtxt"]
)
def test_an_empty_file_is_refused(name, content):
    assert "the file is empty" in refused("show", write(name, content))


@pytest.mark.parametrize("change", ["cut off", "rewritten"])
@pytest.mark.parametrize("victim", ["a.onnx", "a.bin", "a.hlo"])
def test_an_input_that_changes_during_the_run(victim, change):
    onnx_model("a.onnx", 1, size=2**21, padding=2**20)
    signs = (f"v{i + 1} = f32[] sign(v{i}) // {' ' * 200}" for i in range(5000))
    write("a.hlo", hlo_module("v0 = f32[] parameter(0)", *signs))
    source = victim.replace(".bin", ".onnx")
    command = [REGRAFT, "apply", "-e", "match Sign(x) rewrite Abs(x)", source, "-o", "out" + source]
    # The trace is longer than a pipe holds, so the run waits until it is read.
    with subprocess.Popen([*command, "--trace"], stderr=subprocess.PIPE, text=True) as process:
        process.stderr.readline()
        write(victim, b"" if change == "cut off" else b"\x02" * os.path.getsize(victim))
        before = snapshot()
        message = process.stderr.readlines()[-1]
    assert process.returncode == 2 and f"{victim} has changed" in message
    assert snapshot() == before


OLD_FILES = ["variables/variables.data-00001-of-00002", "saved_model.pbtxt"]
USERS_FILES = ["notes.txt", "assets/mine", "variables/notes", "runs/1/log"]


def test_a_saved_model_replaces_the_old_one_and_not_the_users_files():
    saved_model("out", "old", OLD_FILES + USERS_FILES)
    Path("out").chmod(0o700)
    users = {name: data for name, data in contents("out").items() if name in USERS_FILES}
    folder = os.stat("out")
    regraft("apply", "-e", RULE, saved_model("in", "new"), "-o", "fresh")
    regraft("apply", "-e", RULE, "../in", "-o", ".", cwd="out")
    assert contents("out") == contents("fresh") | users
    assert (os.stat("out").st_ino, os.stat("out").st_mode) == (folder.st_ino, folder.st_mode)
    assert not list(Path().rglob(".regraft-*"))


def test_a_users_file_in_the_way_of_a_saved_model():
    saved_model("in", "a", ["README"])
    regraft("apply", "in", "-o", "ours")
    write("in/README", "newer")
    regraft("apply", "in", "-o", "ours")
    assert contents("ours") == contents("in")
    write("theirs/README", "precious")
    assert "in the way" in refused("apply", "in", "-o", "theirs")


@pytest.mark.parametrize("output", ["old", "in", "absent"])
def test_a_saved_model_is_old_or_new_after_any_kill(output):
    saved_model("start/in", "new")
    saved_model("start/old", "old", OLD_FILES + USERS_FILES)
    command = [REGRAFT, "apply", "-e", RULE, "in", "-o", output]
    subprocess.run(command, cwd=shutil.copytree("start", "end"), check=True)
    whole = [contents(f"{moment}/{output}") for moment in ("start", "end")]
    for count in range(1, 30):
        folder = shutil.copytree("start", f"killed{count}")
        done = subprocess.run([*at_renames(f"signal=KILL:when={count}"), *command], cwd=folder)
        assert contents(f"{folder}/{output}") in whole
        if done.returncode == 0:
            break
    assert done.returncode == 0 and count > 1


def test_a_saved_model_where_folders_cannot_be_exchanged():
    regraft("apply", saved_model("in", "new"), "-o", "fresh")
    refusal = ["strace", "-qq", "-o", os.devnull, "-einject=renameat2:error=EINVAL"]
    output = saved_model("out", "old", OLD_FILES)
    subprocess.run([*refusal, REGRAFT, "apply", "in", "-o", output], check=True)
    assert contents("out") == contents("fresh")
    assert not list(Path().rglob(".regraft-*"))


@pytest.mark.parametrize("source", ["in", "in/saved_model.pb"])
@pytest.mark.parametrize(
    "output", ["in", "in/saved_model.pb", "copy", "copy/saved_model.pb", "linked_saved_model.pb"]
)
def test_only_an_unchanged_saved_model_keeps_its_fingerprint(source, output):
    shutil.copytree(saved_model("in", "a"), "copy")
    os.symlink("copy/saved_model.pb", "linked_saved_model.pb")
    fingerprint = Path("in" if output.startswith("in") else "copy", "fingerprint.pb")
    regraft("apply", source, "-o", output)
    assert fingerprint.exists()
    regraft("apply", "-e", RULE, source, "-o", output)
    assert not fingerprint.exists()


@pytest.mark.parametrize("name", ["/dev/stderr", "/dev/fd/2", "/proc/self/fd/2"])
@pytest.mark.parametrize(
    ("options", "sign"), [(["--dry-run", "--report"], '"nodes"'), (["-o"], "HloModule")]
)
def test_a_descriptor_is_written_to_and_its_log_stays(name, options, sign):
    log = write("run.log", "earlier\n")
    with log.open("a") as stream:
        regraft("apply", HLO, *options, name, capture_output=False, stderr=stream)
    assert log.read_text().startswith("earlier\n")
    assert sign in log.read_text()


def test_the_report_is_not_the_file_on_standard_input():
    with Path(HLO).open() as stream:
        options = ["--format", "hlo", "-o", "out.hlo", "--report", HLO]
        assert "it holds the input" in refused("apply", "-", *options, stdin=stream)


@pytest.mark.parametrize(("output", "report"), [("-", "out.hlo"), ("out.hlo", "-")])
def test_the_report_and_the_output_do_not_meet_on_standard_output(output, report):
    with Path("out.hlo").open("w") as stream:
        streams = {"capture_output": False, "stdout": stream, "stderr": subprocess.PIPE}
        message = refused("apply", HLO, "-o", output, "--report", report, **streams)
    assert "the report would overwrite" in message


def test_each_saved_model_of_a_chain_holds_its_own_report():
    write(f"{saved_model('a', 'words')}/report.json", "of an earlier run")
    Path("b").mkdir()
    for _ in range(2):
        regraft("apply", "a", "-o", "b", "--report", "b/report.json")
        assert '"nodes"' in Path("b/report.json").read_text()
    assert Path("a/report.json").read_text() == "of an earlier run"


def test_a_saved_model_over_links_to_its_own_files():
    before = contents(saved_model("a", "words"))
    shutil.copytree(Path("a").absolute(), "b", copy_function=os.symlink)
    regraft("apply", "-e", RULE, "a", "-o", "b")
    assert contents("a") == before
    assert contents("b").keys() == before.keys() - {"fingerprint.pb"}
    assert not any(path.is_symlink() for path in Path("b").rglob("*"))


def test_a_fingerprint_that_outlived_its_graph_goes():
    shutil.copytree(saved_model("a", "words"), "b")
    Path("b/saved_model.pb").unlink()
    regraft("apply", "-e", RULE, "a", "-o", "b")
    assert not Path("b/fingerprint.pb").exists()


@pytest.mark.parametrize("option", ["-o", "--report"])
def test_weights_are_known_behind_a_missing_folder_and_a_link(option):
    os.symlink(".", "here")
    options = ["-o", "out.onnx"] if option == "--report" else []
    message = refused("apply", onnx_model("a.onnx", 1), *options, option, "missing/../here/a.bin")
    assert "the input's weights" in message


@pytest.mark.parametrize("output", ["out.onnx", "out.onnx/", "out.onnx/."])
def test_a_folder_does_not_get_weights_without_a_model(output):
    Path("out.onnx").mkdir()
    message = refused("apply", onnx_model("a.onnx", 1), "--format", "onnx", "-o", output)
    assert "it is a folder" in message


def test_the_status_tells_which_saved_model_a_failed_rename_leaves():
    old, new = (contents(saved_model(name, f"{name}.txt")) for name in ("old", "new"))
    for step in range(1, 12):
        shutil.copytree("old", f"{step}/out")
        command = [*at_renames(f"error=EIO:when={step}"), REGRAFT, "apply", "new", "-o"]
        done = subprocess.run([*command, f"{step}/out"], capture_output=True, check=False)
        assert contents(f"{step}/out") == (new if done.returncode == 0 else old)
