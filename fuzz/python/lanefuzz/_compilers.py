"""Has Triton, CuPy and PyTorch compile what lanefuzz needs: PTX with line information, and no timing."""

import ctypes
import functools
import hashlib
import importlib._bootstrap
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import _failures, _values
from ._library import library
from ._run import Current

_MOST_KERNEL_NAME = 36


class paused:
    """Time in here is no hang and, if it goes to compiling, not the input's cost."""

    def __init__(self, is_compiling: bool = False) -> None:
        self.is_compiling = is_compiling

    def __enter__(self) -> None:
        library.pause(True, self.is_compiling)

    def __exit__(self, *_: object) -> None:
        library.pause(False, self.is_compiling)


def _wrap(owner: object, name: str, wrapper: Callable[..., Any]) -> None:
    """`wrapper` gets the original function before the arguments."""
    original = getattr(owner, name)
    setattr(
        owner, name, functools.wraps(original)(lambda *arguments, **keywords: wrapper(original, *arguments, **keywords))
    )


def _compiling(original: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    with paused(is_compiling=True):
        return original(*arguments, **keywords)


def _load_triton_kernel(original: Callable[..., Any], kernel: Any) -> None:
    if kernel.module is None:
        library.symbols.lf_pair_cubin(kernel.kernel, ctypes.c_size_t(len(kernel.kernel)), kernel.asm["ptx"].encode())
        _compiling(original, kernel)


def _draw_configuration(tuner: Any, count: int) -> int:
    """By its place among all, so that a case means the same one when the pruning changes."""
    drawn = Current.run.configurations
    if tuner not in drawn:
        name = tuner.base_fn.__name__[:_MOST_KERNEL_NAME]
        namesakes = sum(other.base_fn.__name__[:_MOST_KERNEL_NAME] == name for other in drawn)
        drawn[tuner] = _values.integer(f"{name}{namesakes + 1 if namesakes else ''}.config", 0, count - 1)
    return drawn[tuner]


def _run_autotuner(original: Callable[..., Any], tuner: Any, /, *arguments: Any, **keywords: Any) -> Any:
    from triton.compiler.errors import CompileTimeAssertionFailure
    from triton.runtime.errors import OutOfResources, PTXASError

    every = tuner.configs
    if len(every) <= 1:
        return original(tuner, *arguments, **keywords)
    tuner.nargs = dict(zip(tuner.arg_names, arguments, strict=False))
    allowed = list(tuner.prune_configs(keywords))
    place = _draw_configuration(tuner, len(every)) if library.is_running_target else 0
    chosen = every[place] if any(every[place] is other for other in allowed) else allowed[place % len(allowed)]
    tuner.configs = [chosen]
    try:
        return original(tuner, *arguments, **keywords)
    except (OutOfResources, CompileTimeAssertionFailure, PTXASError) as exception:
        if not library.is_running_target:
            raise
        _failures.stop("discard", f"the autotuner would skip {chosen}: {exception}")
    finally:
        tuner.configs = every


def _adapt_autotuner(kind: type) -> None:
    if "run" in vars(kind):
        # Looked up at each call, as a recording replaces it.
        _wrap(kind, "run", lambda *arguments, **keywords: _run_autotuner(*arguments, **keywords))


def _skip_timing(_original: object, function: Callable[[], object], *_: object, **keywords: Any) -> float | list[float]:
    function()
    return [1.0] * len(keywords["quantiles"]) if keywords.get("quantiles") else 1.0


def _hash_with_path(original: Callable[[Any], str], source: Any) -> str:
    """Else a copy of a kernel gets the cached lines of the first file that had it."""
    return hashlib.sha256(os.fsencode(original(source) + source.fn.fn.__code__.co_filename)).hexdigest()


def _adapt_triton(triton: Any) -> None:
    _wrap(triton.compiler.ASTSource, "hash", _hash_with_path)
    _wrap(triton.testing, "do_bench", _skip_timing)
    _wrap(triton.compiler.CompiledKernel, "_init_handles", _load_triton_kernel)
    _wrap(triton.runtime.JITFunction, "_do_compile", _compiling)
    _adapt_autotuner(triton.runtime.Autotuner)
    triton.runtime.Autotuner.__init_subclass__ = classmethod(_adapt_autotuner)


def _compile_for_cupy(original: Callable[..., Any], source: str, options: tuple[str, ...] = (), **keywords: Any) -> Any:
    return _compiling(original, source, (*options, "--generate-line-info"), **keywords)


def _adapt_cupy(cupy: Any) -> None:
    _wrap(cupy.cuda.compiler, "_compile_module_with_cache", _compile_for_cupy)
    # Without its pool, each array is an allocation of its own, and has exact bounds.
    cupy.cuda.set_allocator(cupy.cuda.malloc_async)


def _adapt_dynamo(dynamo: Any) -> None:
    _wrap(dynamo.convert_frame, "_compile", _compiling)
    # Past these limits the function would run uncompiled, and so untested.
    dynamo.config.recompile_limit = dynamo.config.accumulated_recompile_limit = 1 << 20


_ADAPTERS: dict[str, Callable[[Any], None]] = {
    "triton": _adapt_triton,
    "cupy": _adapt_cupy,
    "torch._dynamo": _adapt_dynamo,
    "torch._inductor.compile_fx": lambda module: _wrap(module, "_compile_fx_inner", _compiling),
    "torch._inductor.runtime.triton_heuristics": lambda module: _wrap(
        module.CachingAutotuner, "bench", lambda *_, **__: 1.0
    ),
}


def _import(original: Callable[..., Any], name: str, *arguments: Any) -> Any:
    is_new = name not in sys.modules
    module = _compiling(original, name, *arguments)
    if is_new and name in _ADAPTERS:
        _ADAPTERS.pop(name)(module)
    return module


def prepare_for_forks() -> None:
    """Each fork would spend a second on these: in its first backward pass, and at Triton's first launch."""
    importlib.import_module("torch.fx.experimental.symbolic_shapes")
    if "triton" in sys.modules:
        sys.modules["triton.runtime.cache"].triton_key()


def install(driver_folder: Path) -> None:
    """Comes before any of them is imported."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "lanefuzz")
    if not library.has_gpu:
        os.environ["TRITON_LIBCUDA_PATH"] = str(driver_folder)
    os.environ.update(
        TRITON_DISABLE_LINE_INFO="0",
        TRITON_INTERPRET="0",
        CUPY_COMPILE_WITH_PTX="1",
        CUPY_CACHE_SAVE_CUDA_SOURCE="1",
        NVCC_APPEND_FLAGS=os.environ.get("NVCC_APPEND_FLAGS", "") + " -lineinfo",
        # Builds with other flags would drive each other out of the usual folder.
        TORCH_EXTENSIONS_DIR=str(Path(os.environ.get("TORCH_EXTENSIONS_DIR") or cache, "lanefuzz_extensions")),
        TORCHINDUCTOR_COMPILE_THREADS="1",
        TORCHINDUCTOR_USE_STATIC_CUDA_LAUNCHER="0",
        TORCHINDUCTOR_SHAPE_PADDING="0",
    )
    _wrap(importlib._bootstrap, "_find_and_load", _import)
    # A launcher that waits for another program is waiting for a compiler.
    _wrap(subprocess.Popen, "wait", _compiling)
    _wrap(subprocess.Popen, "communicate", _compiling)
