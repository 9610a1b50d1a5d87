"""The calls of lib/lanefuzz/python.so, which fuzz/harness/python/exports.h declares."""

import ctypes
import functools
import sys
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_longdouble, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import TYPE_CHECKING, Any


class RunIsOver(BaseException):
    """Unwinds the target, as lanefuzz has its verdict. It is no Exception, so that user code lets it pass."""


class Line(ctypes.Structure):
    _fields_ = (("function", c_char_p), ("file", c_char_p), ("line", ctypes.c_uint32))


Load = ctypes.CFUNCTYPE(c_void_p)
CallTarget = ctypes.CFUNCTYPE(None, c_char_p, c_size_t)
CurrentLine = ctypes.CFUNCTYPE(c_void_p)


class Hooks(ctypes.Structure):
    _fields_ = (("load", Load), ("call_target", CallTarget), ("current_line", CurrentLine))


class Tensor(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_char_p),
        ("scalar", c_int),
        ("element_bytes", c_size_t),
        ("rank", c_size_t),
        ("is_inout", c_bool),
        ("suiting", c_uint),
        ("accepted", c_uint),
        ("range", POINTER(c_longdouble)),
        ("strides", c_int),
    )


# Each has its result and then its parameters.
_CALLS: dict[str, tuple[Any, ...]] = {
    "redirect_libraries": (None, c_void_p),
    "register": (None, c_char_p),
    "main": (None, POINTER(Hooks), c_int, POINTER(c_char_p), c_char_p),
    "accept": (None, c_uint),
    "pass": (None,),
    "begin_kernel": (None, c_void_p),
    "end_sides": (None,),
    "contents": (c_void_p, c_void_p),
    "pause": (None, c_bool, c_bool),
    "wait": (None, c_void_p),
    "note_stand_in": (None,),
    "measures_rounding": (c_bool,),
    "begin_operator": (None, c_bool),
    "end_operator": (c_bool, c_bool),
    "perturb_operand": (None, c_int, c_void_p, c_size_t, c_uint, c_int),
    "moves_saved_tensors": (c_bool,),
    "perturb_as_input": (None, c_int, c_void_p, c_size_t, c_char_p),
    "keep_change": (None, c_void_p, c_void_p),
    "keep_unseen_changes": (None, c_void_p),
    "share": (None, c_void_p),
}
_CALLS_THAT_MAY_END_THE_RUN: dict[str, tuple[Any, ...]] = {
    "draw": (c_int64, c_void_p, c_char_p, c_int64, c_int64),
    "multiple": (c_int64, c_char_p, c_int64, c_int64, c_int64),
    "real": (c_double, c_char_p, c_double, c_double),
    "choose": (c_size_t, c_char_p, POINTER(c_char_p), c_size_t),
    "items": (c_uint, c_char_p),
    "stop": (None, c_char_p, c_char_p, c_char_p, c_char_p, POINTER(Line)),
    "begin_reference": (c_bool, c_bool),
    "tensor": (c_void_p, POINTER(Tensor), c_char_p),
    "indices": (c_void_p, POINTER(Tensor), c_char_p, c_int64, c_int64, c_uint),
    "compare": (None, POINTER(Tensor), c_char_p, c_void_p, c_void_p, c_void_p, c_bool, c_double, c_double),
    "access": (c_void_p, c_char_p, c_void_p, c_bool, c_void_p, c_size_t, c_bool),
}
# These take no lock and wait for nothing, so other threads need not be let in.
_CALLS_THAT_KEEP_THE_GIL = {"draw", "multiple", "real", "choose", "contents", "begin_reference", "end_sides"}


def _load(path: Path) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(path), ctypes.RTLD_GLOBAL)
    except OSError as error:
        # pip may have put the CUDA runtime in another site-packages than lanefuzz, where the loader does not look.
        missing = str(error).partition(":")[0]
        if not missing.startswith("libcudart."):
            raise
        runtime = next((file for folder in sys.path for file in Path(folder).glob(f"nvidia/*/lib/{missing}")), None)
        if not runtime:
            sys.exit(f"{error}; `{sys.executable} -m pip install nvidia-cuda-runtime` gets that of CUDA 13")
        ctypes.CDLL(str(runtime))
        return ctypes.CDLL(str(path), ctypes.RTLD_GLOBAL)


class Library:
    """Has lf_python_NAME as the attribute NAME, and the rest in `symbols`."""

    path: Path
    symbols: ctypes.CDLL
    has_gpu = False
    is_running_target = False

    def open(self, path: Path) -> None:
        self.path = path
        # Its __gmon_start__ must be global, to see each library that is loaded after it.
        self.symbols = _load(path)
        quick_symbols = ctypes.PyDLL(str(path))
        must_return = c_bool.in_dll(self.symbols, "lf_python_must_return")

        def raise_if_over(result: Any, _function: object, _arguments: object) -> Any:
            if must_return.value:
                raise RunIsOver
            return result

        for name, (result, *parameters) in (_CALLS | _CALLS_THAT_MAY_END_THE_RUN).items():
            function = (quick_symbols if name in _CALLS_THAT_KEEP_THE_GIL else self.symbols)[f"lf_python_{name}"]
            function.restype, function.argtypes = result, parameters
            if name in _CALLS_THAT_MAY_END_THE_RUN:
                function.errcheck = raise_if_over
            setattr(self, name, function)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


library = Library()


def running() -> Library:
    """The library, for a call that only a target may make."""
    if not library.is_running_target:
        raise RuntimeError(
            "this call belongs in a function with @lf.target; run that by `lanefuzz fuzz FILE.py -o out` or pytest"
        )
    return library


@functools.lru_cache(maxsize=1024)
def encode(text: str) -> bytes:
    return text.replace("\0", "\\0").encode(errors="backslashreplace")
