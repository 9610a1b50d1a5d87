"""The `lanefuzz` command that pip installs, which hands over to the real program."""

import os
import signal
import subprocess
import sys
from pathlib import Path

_EXIT_TROUBLE = 2
_EXIT_OF_LOADER = 127


def program() -> Path:
    """A wheel has the installation within the package. Otherwise the package is lib/lanefuzz/python/lanefuzz."""
    package = Path(__file__).absolute().parent
    within = package / "installation"
    return (within if within.is_dir() else package.parents[3]) / "bin/lanefuzz"


def main() -> None:
    os.environ["LANEFUZZ_PYTHON"] = os.environ.get("LANEFUZZ_PYTHON") or sys.executable
    # A wheel cannot depend on the system's packages, and the loader's message does not name them.
    trial = subprocess.run([program(), "--version"], capture_output=True, text=True, errors="replace")
    if trial.returncode == _EXIT_OF_LOADER:
        remedy = "on Debian and Ubuntu: sudo apt-get install afl++ libinih1 libjansson4 libgomp1"
        print(f"{trial.stderr}lanefuzz: install the libraries that it needs ({remedy})", file=sys.stderr)
        sys.exit(_EXIT_TROUBLE)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(program(), ["lanefuzz", *sys.argv[1:]])
