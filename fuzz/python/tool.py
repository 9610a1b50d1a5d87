"""Does the Python part of a command: tool.py doctor|init|export ARGUMENT... fuzz/cli/python_tool.c starts it."""

import importlib
import sys

if sys.version_info < (3, 10):  # noqa: UP036 - the user chooses the interpreter
    sys.exit(sys.executable + " is older than Python 3.10; name a newer one in LANEFUZZ_PYTHON")

sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
try:
    importlib.import_module("lanefuzz._tools." + sys.argv[1]).main(*sys.argv[2:])
except OSError as error:
    sys.exit(str(error))
