"""The `regraft` command of the Python package."""

import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from regraft._refute import command as refute_command
from regraft._verify import command


def _host_command(arguments: list[str]) -> int:
    """Runs a command in this process, for the program, which has found that it needs Python."""
    try:
        from regraft import _core
    except ImportError as error:
        print(f"regraft: this needs Regraft's package as pip installs it: {error}", file=sys.stderr)
        return 2
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    # Standard output may carry a graph, into which a plugin must not print.
    sys.stdout = sys.stderr
    return _core.run_command([os.fsencode(word) for word in ["regraft", *arguments]])


def _end_quietly_on_a_closed_pipe(run: Callable[[list[str]], int]) -> int:
    """The signal itself must stay ignored, since these commands write to their workers' pipes."""
    try:
        status = run(sys.argv[2:])
        sys.stdout.flush()
    except BrokenPipeError:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.raise_signal(signal.SIGPIPE)
        raise
    return status


def main() -> int:
    if sys.argv[1:2] == ["hosted"]:
        return _host_command(sys.argv[2:])
    if sys.argv[1:2] == ["verify"]:
        return _end_quietly_on_a_closed_pipe(command.main)
    if sys.argv[1:2] == ["refute"]:
        return _end_quietly_on_a_closed_pipe(refute_command.main)
    program = Path(__file__).with_name("bin") / "regraft"
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execve(program, ["regraft", *sys.argv[1:]], os.environ | {"REGRAFT_PYTHON": sys.executable})


if __name__ == "__main__":
    sys.exit(main())
