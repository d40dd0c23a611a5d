"""Each test installs Regraft as a user would, in a folder outside the checkout.

A full compilation takes minutes, so every build here is given the main build's flags and lies, as
that does, in a folder `build` at the top of its sources. Then ccache has its objects, but for
FetchContent's first run: that puts the generated units in a folder of its own.
"""

import re
import shutil

import pytest

from tests.packaging.tools import build_example, run
from tests.support import ROOT

COMPILER_SETTINGS = (
    r"CMAKE_(BUILD_TYPE|COMPILE_WARNING_AS_ERROR|CXX_COMPILER(_LAUNCHER)?|\w+_FLAGS(_RELEASE)?)"
)


@pytest.fixture(scope="session")
def cmake_flags():
    cache = (ROOT / "build/CMakeCache.txt").read_text()
    entries = re.findall(r"(?m)^(\w+):\w+=(.+)$", cache)
    return [f"-D{key}={value}" for key, value in entries if re.fullmatch(COMPILER_SETTINGS, key)]


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git repository of the sources as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    left_out = shutil.ignore_patterns(".*", "__pycache__")
    for source in ROOT.iterdir():
        if source.is_file() and source.name != ".git":
            shutil.copy(source, folder)
        elif source.is_dir() and not source.name.startswith((".", "build")):
            shutil.copytree(source, folder / source.name, ignore=left_out)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    run("git", "init", "--initial-branch=main", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", *identity, "commit", "--no-gpg-sign", "--message=Sources", cwd=folder)
    return folder


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The installed tree, after being moved."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", ROOT / "build", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture(scope="session")
def plugin(installed, tmp_path_factory):
    """The example plugin, built against the installed tree."""
    return build_example("plugin", installed, tmp_path_factory.mktemp("plugin")) / "libpipeline.so"
