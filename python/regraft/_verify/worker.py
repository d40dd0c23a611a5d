"""A lasting child process that runs functions, so that an abort or a hang ends only one call."""

import atexit
import importlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
from multiprocessing.connection import Connection, Pipe
from typing import IO, Any

from regraft._errors import Error

_LAUNCHER = f"import sys; sys.path[:] = sys.argv[2:]; import {__name__} as w; w.serve(sys.argv[1])"
_LONGEST_MESSAGE = 800


class Failed(Error):
    """The function raised an exception, whose message this has."""


class Stopped(Failed):
    """The child ended during the call, and what it held is gone."""


class TimedOut(Stopped):
    """The call took longer than it was allowed."""


class _Child:
    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        self._log: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-c", _LAUNCHER, str(theirs.fileno())]
                + [os.path.abspath(folder) for folder in sys.path],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
            )

    def forget_output(self) -> None:
        self._log.seek(0)
        self._log.truncate()

    def cause_of_death(self, seconds: float) -> Stopped:
        status = self.process.wait()
        if status == -signal.SIGALRM:
            return TimedOut(f"it did not finish within {seconds:g} s")
        cause = signal.strsignal(-status) if status < 0 else f"status {status}"
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LONGEST_MESSAGE))
        last_words = " ".join(self._log.read().decode(errors="replace").split())
        return Stopped(f"the runtime's process ended ({cause}) {last_words}".strip())

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        self.connection.close()
        self._log.close()


class Worker:
    """Starts its child at the first call, and again at the first after an abort or a time-out."""

    def __init__(self) -> None:
        self._child: _Child | None = None
        self._lock = threading.Lock()

    @property
    def is_running(self) -> bool:
        return self._child is not None and self._child.process.poll() is None

    def call(self, function: str, *arguments: Any, seconds: float) -> Any:
        """The result of `function`, which is named as "package.module:name".

        Arguments and result are pickled. The time to import the module does not count, and an
        `ImportError` in doing so is raised as it is. Any other problem is a `Failed`.
        """
        with self._lock:
            if not self.is_running:
                self.close()
            child = self._child = self._child or _Child()
            try:
                child.forget_output()
                child.connection.send((function, arguments, seconds, os.getcwd()))
                problem, result = child.connection.recv()
            except (EOFError, ConnectionError):
                stopped = child.cause_of_death(seconds)
                self.close()
                raise stopped from None
            except BaseException:  # Or the next call would get this one's answer.
                self.close()
                raise
        if problem:
            raise problem
        return result

    def close(self) -> None:
        if self._child:
            self._child.end()
            self._child = None


_workers: dict[str, Worker] = {}
os.register_at_fork(after_in_child=_workers.clear)


def worker_for(runtime: str) -> Worker:
    """This process's worker for a runtime. Importing one takes longer than most graphs run."""
    return _workers.setdefault(runtime, Worker())


@atexit.register
def _close_workers() -> None:
    for worker in _workers.values():
        worker.close()


def serve(descriptor: str) -> None:
    """The child's main loop."""
    connection = Connection(int(descriptor))
    os.set_inheritable(connection.fileno(), False)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The kernel keeps the time limit, so it holds in native code and if the parent is killed.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
    while True:
        try:
            connection.send(_answer(*connection.recv()))
        except (EOFError, ConnectionError):
            return


def _answer(
    function: str, arguments: tuple[Any, ...], seconds: float, folder: str
) -> tuple[Exception | None, Any]:
    module_name, _, name = function.partition(":")
    try:
        module = importlib.import_module(module_name)
    except ImportError as error:
        return ImportError(str(error)), None
    try:
        os.chdir(folder)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        return None, getattr(module, name)(*arguments)
    except Exception as error:  # The runtimes' errors share no narrower base, and do not pickle.
        kind = type(error) if isinstance(error, Failed) else Failed
        return kind(" ".join(str(error).split())[:_LONGEST_MESSAGE] or repr(error)), None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
