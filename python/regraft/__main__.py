"""The `regraft` command of the Python package."""

import os
import signal
import sys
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


def main() -> int:
    if sys.argv[1:2] == ["hosted"]:
        return _host_command(sys.argv[2:])
    if sys.argv[1:2] == ["verify"]:
        return command.main(sys.argv[2:])
    if sys.argv[1:2] == ["refute"]:
        return refute_command.main(sys.argv[2:])
    program = Path(__file__).with_name("bin") / "regraft"
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execve(program, ["regraft", *sys.argv[1:]], os.environ | {"REGRAFT_PYTHON": sys.executable})


if __name__ == "__main__":
    sys.exit(main())
