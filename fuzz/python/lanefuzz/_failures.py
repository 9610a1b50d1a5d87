"""Ends a run with a verdict of the Python side's."""

import subprocess
import traceback
from typing import NoReturn

from . import _lines
from ._library import Line, RunIsOver, encode, running

# Whatever the input is, these are faults of the installation or of the machine.
_NO_FINDINGS = (ImportError, OSError, MemoryError, subprocess.SubprocessError)
_LAST_LINES = 4


def stop(kind: str, message: str, *, subject: str = "", line: Line | None = None) -> NoReturn:
    """`kind` is as for lf_python_stop. The message's first line is the headline."""
    headline, *notes = message.splitlines() or [""]
    running().stop(encode(kind), encode(headline), encode("\n".join(notes)), encode(subject), line)
    raise RunIsOver


def _stop_for_error(message: str, line: Line | None) -> NoReturn:
    stop("error", f"{line.file.decode()}:{line.line}: {message}" if line else message)


def refuse(message: str) -> NoReturn:
    """For a mistake in the target itself."""
    _stop_for_error(message, _lines.current())


def _summary(exception: BaseException) -> str:
    """A compiler quotes much of the source, and says last what is wrong."""
    first, *rest = "".join(traceback.format_exception_only(exception)).splitlines()
    return "\n".join([first, *rest[-_LAST_LINES:]])


def stop_for_exception(kind: str, culprit: str, exception: BaseException) -> NoReturn:
    frames = reversed(list(traceback.walk_tb(exception.__traceback__)))
    line = _lines.first_of_users(frames)
    message = f"{culprit} raised {_summary(exception)}"
    cause = exception
    while cause.__cause__:
        cause = cause.__cause__
    if cause is not exception:
        message += f"\nbecause of {_summary(cause)}"
    if isinstance(exception, _NO_FINDINGS):
        _stop_for_error(message, line)
    if "CUDAPluggableAllocator does not yet support" in message:
        stop("unsupported", f"with lanefuzz's allocator, {message}")
    if kind == "assert":
        headline, _, rest = message.partition("\n")
        message = f"{headline}\nif this is how it rejects a shape, add lf.assume or pass --exit-discards\n{rest}"
    stop(kind, message, subject=type(exception).__name__, line=line)
