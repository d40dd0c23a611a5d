"""The `regraft` command of the Python package."""

import os
import signal
import sys
from pathlib import Path

from regraft._refute import command as refute_command
from regraft._verify import command


def main() -> int:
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
