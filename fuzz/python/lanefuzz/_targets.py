"""Marks functions as targets."""

import functools
import inspect
from collections.abc import Callable


class Target:
    """A function that lanefuzz runs again and again, and that pytest takes for a test."""

    def __init__(self, function: Callable[[], object]) -> None:
        functools.update_wrapper(self, function)
        self.function = function

    def __call__(self) -> None:
        self.function()


def target(function: Callable[[], object]) -> Target:
    """Makes a target of a function. It must depend only on what it draws, so that it can be run again."""
    if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
        raise TypeError(f"the target {function.__name__} must be a plain function, as calling it would run nothing")
    try:
        inspect.signature(function).bind()
    except TypeError:
        raise TypeError(f"the target {function.__name__} takes no arguments; draw them, as with lf.size") from None
    return Target(function)
