#!/usr/bin/env python3
"""Runs clang-tidy on translation units, and remembers those that passed.

    scripts/tidy.py BUILD [SOURCE...] [-- CLANG_TIDY_FLAG...]

Without sources it takes every unit of the build folder. A unit is passed over only if it has passed
with the same clang-tidy, settings and flags, and the same bytes in every file that it includes.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "regraft/tidy"


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def fingerprint(settings: str, command: str) -> str:
    """It does not depend on where the checkout lies."""
    words = shlex.split(command)
    listing = output_of(*words[: words.index("-o")], "-M", words[-1])
    digest = hashlib.sha256((settings + command).replace(str(ROOT), "").encode())
    for path in shlex.split(listing.replace("\\\n", ""))[1:]:
        digest.update(Path(path).read_bytes().replace(bytes(ROOT), b""))
    return digest.hexdigest()


def main() -> int:
    build, *rest = sys.argv[1:]
    end = rest.index("--") if "--" in rest else len(rest)
    sources, flags = rest[:end], rest[end + 1 :]
    entries = json.loads((Path(build) / "compile_commands.json").read_text())
    commands = {entry["file"]: entry["command"] for entry in entries}
    settings = (
        output_of("clang-tidy", "--version") + (ROOT / ".clang-tidy").read_text() + str(flags)
    )
    PASSED.mkdir(parents=True, exist_ok=True)

    def passes(source: str) -> bool:
        # For a source that the build lacks, clang-tidy takes the flags of a neighbour.
        mark = PASSED / fingerprint(settings, commands[source]) if source in commands else None
        if mark and mark.exists():
            return True
        done = subprocess.run(["clang-tidy", "-p", build, "--quiet", *flags, source], check=False)
        if mark and done.returncode == 0:
            mark.touch()
        return done.returncode == 0

    units = [str(Path(source).resolve()) for source in sources] or list(commands)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(passes, units))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
