"""Named values, and what a target says about its input. Bounds are inclusive, and may depend on earlier values."""

import array
import ctypes
import enum
import functools
from collections.abc import Iterable
from typing import TypeVar

from . import _failures, _lines
from ._library import encode, running

Item = TypeVar("Item")


def _whole(name: str, *bounds: int) -> list[int]:
    try:
        return array.array("q", bounds).tolist()
    except TypeError:
        _failures.refuse(f'the bounds of "{name}" must be whole numbers, unlike {bounds}')
    except OverflowError:
        _failures.refuse(f'the bounds of "{name}" must fit 64 bits with a sign, unlike {bounds}')


@functools.lru_cache(maxsize=1024)
def _drawing(function: str, name: str, low: int, high: int) -> tuple[object, ...]:
    address = ctypes.cast(running().symbols[function], ctypes.c_void_p)
    return address, encode(name), *map(ctypes.c_int64, _whole(name, low, high))


def _draw(function: str, name: str, low: int, high: int) -> int:
    if type(low) is not int or type(high) is not int:  # it may be a tensor, or have no hash
        low, high = _whole(name, low, high)
    value: int = running().draw(*_drawing(function, name, low, high))
    return value


def integer(name: str, low: int, high: int) -> int:
    """A whole number. Minimizing moves it towards `low`, or towards zero if the range spans it."""
    return _draw("lf_int", name, low, high)


def size(name: str, low: int, high: int) -> int:
    """An extent: small, boundary and prime values first, and the whole range in time."""
    return _draw("lf_size", name, low, high)


def pow2(name: str, low: int, high: int) -> int:
    """A power of two."""
    return _draw("lf_pow2", name, low, high)


def multiple(name: str, low: int, high: int, step: int) -> int:
    """A multiple of `step`."""
    return int(running().multiple(encode(name), *_whole(name, low, high, step)))


def real(name: str, low: float, high: float) -> float:
    """A real number."""
    return float(running().real(encode(name), low, high))


def _name_of(item: object) -> str:
    """Empty for an item whose text may differ between processes."""
    if isinstance(item, enum.Enum):
        return item.name
    if isinstance(item, tuple | list):
        return "x".join(map(_name_of, item))
    if item is None or isinstance(item, str | int | float) or type(item).__name__ in ("dtype", "memory_format"):
        return str(item).removeprefix("torch.")
    return str(getattr(item, "__name__", ""))


def choice(name: str, items: Iterable[Item]) -> Item:
    """One of the items, of which the first is the simplest. A case holds its name, as in `dtype = bfloat16`."""
    library = running()
    if isinstance(items, set | frozenset):
        _failures.refuse(f'the choices of "{name}" must have an order, which a set has not; use a list')
    listed = list(items)
    names = (ctypes.c_char_p * len(listed))(*(encode(_name_of(item)) for item in listed))
    return listed[int(library.choose(encode(name), names, len(listed)))]


def assume(condition: object) -> None:
    """Discards the input unless the condition holds."""
    running()
    if not condition:
        line = _lines.current()
        _failures.stop("discard", f"lf.assume does not hold on line {line.line if line else '?'}")


def check(ok: object, message: object = "") -> None:
    """Fails as a mismatch unless `ok`."""
    passed = getattr(running(), "pass")
    if not ok:
        _failures.stop("mismatch", f"lf.check failed: {message}".removesuffix(": "), line=_lines.current())
    passed()


def item_set(items: str | Iterable[str]) -> int:
    """With the bits of lf_accept."""
    return int(running().items(encode(items if isinstance(items, str) else ",".join(items))))


def accept(*items: str) -> None:
    """Says that the code must cope with these items, so that a failure under one is a finding.

    They are special-values, large-values, offset-views, strided-views and side-stream.
    """
    running().accept(item_set(items))
