import shutil

from tests.packaging.tools import build_example, check_decomposes, check_program, run
from tests.support import ROOT

FETCHING_PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(fetching LANGUAGES CXX)
include(FetchContent)
FetchContent_Declare(regraft GIT_REPOSITORY ${URL} GIT_TAG main)
FetchContent_MakeAvailable(regraft)
add_subdirectory(embed)
"""


def check_embedding(program, folder):
    check_decomposes(folder, program, "hlo/all-to-all", "in.hlo", "out.hlo")


def test_the_installed_tree_can_be_moved(installed, tmp_path):
    check_program(installed / "bin/regraft", tmp_path)
    assert str(installed) in run("ldd", installed / "bin/regraft")
    assert (installed / "share/regraft/rules/hlo/all-to-all.graft").is_file()


def test_the_debian_package(tmp_path):
    run("cpack", "--config", ROOT / "build/CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (package,) = tmp_path.glob("regraft_*.deb")
    assert "libprotobuf" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, tmp_path / "unpacked")
    check_program(tmp_path / "unpacked/usr/bin/regraft", tmp_path)


def test_find_package(installed, tmp_path):
    check_embedding(build_example("embed", installed, tmp_path) / "embed", tmp_path)


def test_a_plugin_built_against_the_installed_tree(installed, plugin, tmp_path):
    example = ROOT / "examples/plugin"
    arguments = ["--plugin", plugin, "-r", example / "pipeline.graft", example / "chain.pbtxt"]
    assert "cpu:1" in run(installed / "bin/regraft", "apply", *arguments, "-o", "-", cwd=tmp_path)


def test_fetch_content(repository, cmake_flags, tmp_path):
    shutil.copytree(ROOT / "examples/embed", tmp_path / "embed")
    (tmp_path / "CMakeLists.txt").write_text(FETCHING_PROJECT)
    configure = ["cmake", "-GNinja", "-S", tmp_path, f"-DURL={repository.as_uri()}", *cmake_flags]
    configure.append(f"-DFETCHCONTENT_BASE_DIR={tmp_path / 'fetched'}")
    # The first configuration fetches the sources in which the second can then lie.
    build = tmp_path / "fetched/regraft-src/build"
    run(*configure, "-B", tmp_path / "first")
    run(*configure, "-B", build)
    run("cmake", "--build", build, CCACHE_BASEDIR=tmp_path)
    check_embedding(build / "embed/embed", tmp_path)
    assert "_tests" not in run("ninja", "-C", build, "-t", "targets", "all")
