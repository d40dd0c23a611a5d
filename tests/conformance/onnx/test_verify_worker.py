"""The child process in which graphs run. It knows no runtime, so one dialect tests it."""

import os

import pytest
from regraft._verify.worker import Failed, Stopped, TimedOut, Worker


@pytest.fixture
def call():
    worker = Worker()
    yield lambda *arguments, seconds=60: worker.call(*arguments, seconds=seconds)
    worker.close()


def test_one_child_serves_many_calls_and_outlives_an_exception(call):
    child = call("os:getpid")
    with pytest.raises(Failed, match="invalid literal"):
        call("builtins:int", "x")
    with pytest.raises(ImportError, match="no_such_runtime"):
        call("no_such_runtime:run")
    assert call("os:getpid") == child != os.getpid()


def test_an_abort_ends_one_call_and_is_quoted(call):
    with pytest.raises(Stopped, match=r"Aborted.*check failed"):
        call("builtins:exec", "import os; os.write(2, b'check failed'); os.abort()")
    assert call("operator:add", 1, 2) == 3


def test_a_hang_in_native_code_ends_one_call(call):
    with pytest.raises(TimedOut, match="within 0.05 s"):
        call("builtins:sum", range(10**15), seconds=0.05)
    assert call("operator:add", 1, 2) == 3


def test_the_child_follows_the_working_directory(call, tmp_path, monkeypatch):
    call("os:getcwd")
    monkeypatch.chdir(tmp_path)
    assert call("os:getcwd") == os.getcwd()
