"""Finds the line of the user's own code among Python's frames."""

import ctypes
import functools
import sys
import sysconfig
from collections.abc import Iterable
from types import CodeType, FrameType

from ._library import Line, encode

_PACKAGES = {"lanefuzz", "torch", "triton", "cupy", "cupyx", "numpy", "__main__"}
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


@functools.cache
def _is_users(module: str, file: str) -> bool:
    is_standard = file.startswith(_STANDARD_LIBRARY) and "-packages/" not in file
    return module.partition(".")[0] not in _PACKAGES and not is_standard and not file.startswith("<")


def is_users(frame: FrameType) -> bool:
    return _is_users(frame.f_globals.get("__name__") or "", frame.f_code.co_filename)


@functools.cache
def line_in(code: CodeType, number: int) -> Line:
    """It lasts for good, as the library wants."""
    return Line(encode(code.co_name), encode(code.co_filename), number)


def first_of_users(frames: Iterable[tuple[FrameType, int]]) -> Line | None:
    return next((line_in(frame.f_code, number) for frame, number in frames if is_users(frame)), None)


def current() -> Line | None:
    frame: FrameType | None = sys._getframe()
    while frame and not is_users(frame):
        frame = frame.f_back
    return line_in(frame.f_code, frame.f_lineno or 0) if frame else None


def current_address() -> int | None:
    line = current()
    return ctypes.addressof(line) if line else None
