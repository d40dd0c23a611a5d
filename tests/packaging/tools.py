import os
import shutil
import subprocess

from tests.support import ROOT, regraft

MODULE = ROOT / "tests/conformance/xla/cases/all-to-all/moe_dispatch.hlo"


def run(*command, cwd=None, **variables):
    """Runs a command that must succeed, with more environment variables, and gives its output."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": ""} | {key: str(value) for key, value in variables.items()},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, f"{command}: {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def check_decomposes(folder, *command):
    """`command` turns in.hlo into out.hlo as the program in the build folder does."""
    shutil.copy(MODULE, folder / "in.hlo")
    run(*command, cwd=folder)
    expected = regraft("apply", "-r", "hlo/all-to-all", MODULE, "-o", "-").stdout
    assert expected != MODULE.read_text()
    assert (folder / "out.hlo").read_text() == expected


def check_program(program, folder):
    check_decomposes(folder, program, "apply", "-r", "hlo/all-to-all", "in.hlo", "-o", "out.hlo")
    # This needs the module that lies beside the library.
    text = run(program, "apply", ROOT / "examples/plugin/chain.pbtxt", "-o", "-", cwd=folder)
    assert "node {" in text


def build_example(name, installed, folder):
    source = shutil.copytree(ROOT / "examples" / name, folder / name)
    run("cmake", "-GNinja", "-S", source, "-B", folder / "b", f"-DCMAKE_PREFIX_PATH={installed}")
    run("cmake", "--build", folder / "b")
    return folder / "b"
