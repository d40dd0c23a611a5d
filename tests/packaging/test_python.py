import shlex
import sys
from pathlib import Path

import pytest

from tests.packaging.tools import check_decomposes, check_program, run
from tests.support import ROOT

INSTALLED = Path(__file__).parent / "installed"


def new_environment(folder):
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin"


def build_with_pip(command, cmake_flags, folder):
    run(
        *command,
        cwd=folder,
        TMPDIR=folder,
        CCACHE_BASEDIR=folder,
        SKBUILD_BUILD_DIR="build",
        SKBUILD_CMAKE_ARGS=";".join(cmake_flags),
    )


def check_environment(programs, folder):
    check_program(programs / "regraft", folder)
    (folder / "out.hlo").unlink()
    code = "import regraft; regraft.apply('hlo/all-to-all', 'in.hlo', 'out.hlo')"
    check_decomposes(folder, programs / "python", "-c", code)

    (folder / "mine.py").write_text("import regraft\n@regraft.function\ndef kind(n): return n.op")
    arguments = ["--plugin", "mine.py", "_(*_) as n", "--where", "kind(n) == 'AllToAll'", "in.hlo"]
    assert "2 matches" in run(programs / "regraft", "find", *arguments, cwd=folder)
    assert (programs.parent / "share/man/man1/regraft.1").is_file()
    assert (programs.parent / "share/bash-completion/completions/regraft").is_file()


def check_beside_jax(programs, folder):
    """JAX is borrowed from its own environment, which saves installing it."""
    [packages] = programs.parent.glob("lib/*/site-packages")
    [borrowed] = python_with("xla").parents[1].glob("lib/*/site-packages")
    (packages / "jax.pth").write_text(str(borrowed))
    (folder / "wrong.graft").write_text("dialect hlo\nrule wrong { match Negate(x) rewrite x }")
    refute = f"{shlex.quote(str(programs / 'regraft'))} refute wrong.graft; echo $?"
    assert run("sh", "-c", refute, cwd=folder).endswith("\n1\n")
    code = "import regraft.jax; print(regraft.jax.rewrite(lambda x: -x, 'wrong.graft')(2.0))"
    assert run(programs / "python", "-c", code, cwd=folder) == "2.0\n"


@pytest.fixture(scope="module")
def wheel(repository, cmake_flags, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run("git", "clone", repository, folder / "sources")
    build_with_pip([sys.executable, "-m", "pip", "wheel", "./sources"], cmake_flags, folder)
    (built,) = folder.glob("regraft-*.whl")
    # Nothing that is installed may lean on the folder in which it was built.
    (folder / "sources").rename(folder / "gone")
    return built


@pytest.fixture(scope="module")
def package(wheel, tmp_path_factory):
    """A folder that adds the installed package to any of the runtimes' environments."""
    folder = tmp_path_factory.mktemp("package")
    run(sys.executable, "-m", "pip", "install", "--target", folder, wheel)
    return folder


def python_with(runtime):
    return Path(run(ROOT / "scripts/python-env", runtime).strip()) / "bin/python"


def test_a_wheel_in_a_new_environment(wheel, tmp_path):
    programs = new_environment(tmp_path / "venv")
    run(programs / "pip", "install", "--no-index", wheel)
    check_environment(programs, tmp_path)

    version = "import importlib.metadata as m; print(m.version('regraft'))"
    assert run(programs / "python", "-c", version).strip() in run(programs / "regraft", "--version")
    verify = f"{shlex.quote(str(programs / 'regraft'))} verify in.hlo out.hlo 2>&1; echo $?"
    assert run("sh", "-c", verify, cwd=tmp_path).endswith("pip install 'regraft[jax]'\n2\n")
    check_beside_jax(programs, tmp_path)


def test_pip_install_from_a_git_url(repository, cmake_flags, tmp_path):
    programs = new_environment(tmp_path / "venv")
    url = f"git+{repository.as_uri()}"
    build_with_pip([programs / "pip", "install", url], cmake_flags, tmp_path)
    check_environment(programs, tmp_path)
    check_beside_jax(programs, tmp_path)


def test_the_wheel_has_its_own_protobuf_and_its_types(package):
    [module] = package.glob("regraft/lib*/libregraft-text-*.so")
    libraries = run("ldd", module, LD_LIBRARY_PATH="/usr/lib/x86_64-linux-gnu").splitlines()
    assert [str(package) in line for line in libraries if "libprotobuf" in line] == [True]
    assert (package / "regraft/py.typed").is_file()
    assert (package / "regraft/_core.pyi").is_file()


def test_the_wheel_has_the_notices_of_its_libraries(package):
    notices = {path.stem: path.read_text() for path in package.glob("*.dist-info/licenses/*")}
    carried = "boost cli11 fmt nanobind nlohmann-json protobuf protozero robin-map yaml-cpp"
    assert sorted(name for name, text in notices.items() if "Copyright" in text) == carried.split()


def test_python_loads_a_plugin(package, plugin):
    code = (
        f"import regraft; regraft.load_plugin({str(plugin)!r}); "
        "text = open('chain.pbtxt', 'rb').read(); "
        "print(regraft.apply('pipeline.graft', text, format='pbtxt')[0])"
    )
    example = ROOT / "examples/plugin"
    assert "cpu:1" in run(sys.executable, "-c", code, cwd=example, PYTHONPATH=package)


@pytest.mark.parametrize(
    ("runtime", "subject"),
    [("onnx", "onnx"), ("onnx", "functions"), ("tf", "tf"), ("xla", "xla"), ("xla", "stablehlo")],
)
def test_the_api(runtime, subject, package, tmp_path):
    checks = INSTALLED / f"check_{subject}.py"
    pytest_alone = ["-m", "pytest", "-c", "/dev/null", "--noconftest", "-p", "no:cacheprovider"]
    run(python_with(runtime), *pytest_alone, checks, cwd=tmp_path, PYTHONPATH=package)


@pytest.mark.parametrize("first", ["regraft", "runtime"])
@pytest.mark.parametrize("runtime", ["onnx", "tf", "xla"])
def test_either_order_of_imports(runtime, first, package, tmp_path):
    script = INSTALLED / "beside.py"
    run(python_with(runtime), script, runtime, first, cwd=tmp_path, PYTHONPATH=package)
