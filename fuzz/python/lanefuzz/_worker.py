"""Imports the user's file, and hands the process over to the library."""

import contextlib
import ctypes
import gc
import importlib.util
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from . import _compilers, _failures, _lines
from ._library import CallTarget, CurrentLine, Hooks, Load, RunIsOver, encode, library
from ._run import Current, Run
from ._targets import Target

_MOST_MESSAGE = 800
_GARBAGE_WORTH_COLLECTING = 5000


class _Worker:
    torch: Any
    tensors: Any
    operators: object

    def __init__(self, folder: Path, file: str) -> None:
        self.folder, self.file = folder, file
        self.targets: dict[str, Target] = {}
        self.hooks = Hooks(Load(self.load), CallTarget(self.call_target), CurrentLine(_lines.current_address))

    def import_torch(self) -> None:
        """Nothing here starts CUDA, which would not outlive a fork."""
        path = Path(self.file).resolve()
        compile(path.read_bytes(), path, "exec")  # so that a syntax error need not wait for PyTorch
        library.redirect_libraries(vars(ctypes)["_cast_addr"])
        if not library.has_gpu:
            ctypes.CDLL(str(self.folder / "driver/libcuda.so.1"), ctypes.RTLD_GLOBAL)
        _compilers.install(self.folder / "driver")
        import torch

        from . import _compare, _operators, _tensors  # noqa: F401 - the first run should not wait for them

        if not torch.version.cuda:
            raise ImportError(
                f"PyTorch {torch.__version__} is built without CUDA; `pip install torch` gets one with it"
            )
        self.torch, self.tensors = torch, _tensors
        torch.set_num_threads(1)  # a pool would not outlive the fork server's fork
        torch.autograd.set_multithreading_enabled(False)
        self.operators = _operators.install()
        if library.has_gpu:
            with contextlib.suppress(ImportError):
                importlib.import_module("triton")
            _compilers.prepare_for_forks()

    def import_targets(self) -> None:
        self.torch.cuda._device_count_nvml = lambda: -1  # NVML would count the machine's GPUs, and not lanefuzz's one
        os.environ["TORCH_CUDA_ARCH_LIST"] = "{}.{}+PTX".format(*self.torch.cuda.get_device_capability())
        self.default_stream = self.torch.cuda.default_stream()
        self.generators = (self.torch.default_generator, *self.torch.cuda.default_generators[: library.has_gpu])
        if records := os.environ.get("LANEFUZZ_RECORD"):
            importlib.import_module("._recording", __package__).install(Path(records))
        module = _import_file(Path(self.file).resolve())
        self.targets = {name: value for name, value in vars(module).items() if isinstance(value, Target)}
        _compilers.prepare_for_forks()
        for name in self.targets:
            library.register(encode(name))

    def attempt(self, step: Callable[[], None]) -> str | None:
        """Returns why it has failed."""
        try:
            step()
        except BaseException as exception:
            return _describe(self.file, exception)
        finally:
            gc.freeze()
        return None

    def load(self) -> int | None:
        failure = self.attempt(self.import_targets)
        if not failure and not self.targets:
            failure = f"{self.file} holds no target: put @lf.target above a function"
        self.failure = ctypes.create_string_buffer(encode(failure or ""))
        return ctypes.addressof(self.failure) if failure else None

    def run(self, target: Target, stream: int) -> None:
        Current.run = Run()
        for generator in self.generators:
            generator.manual_seed(0)
        if stream != self.tensors.current_stream():
            self.torch.cuda.set_stream(self.torch.cuda.ExternalStream(stream) if stream else self.default_stream)
        try:
            target()
            self.tensors.keep_changes()
            if not Current.run.comparisons:
                library.keep_unseen_changes(self.tensors.current_stream())
        except RunIsOver:
            raise
        except BaseException as exception:
            _failures.stop_for_exception("assert", "the launcher", exception)

    def call_target(self, name: bytes, stream: int) -> None:
        library.is_running_target = True
        try:
            self.run(self.targets[name.decode()], stream)
        except RunIsOver:
            pass
        finally:
            library.is_running_target = False
        # The collector could free a tensor from within any call of the device's, so it runs only here.
        if gc.get_count()[0] > _GARBAGE_WORTH_COLLECTING:
            with _compilers.paused(is_compiling=True):
                gc.collect()


def _import_file(path: Path) -> ModuleType:
    """As pytest does: the folder above its outermost package comes first on the path."""
    root, names = path.parent, [path.stem]
    while (root / "__init__.py").exists():
        root, names = root.parent, [root.name, *names]
    sys.path.insert(0, str(root))
    specification = importlib.util.spec_from_file_location(".".join(names), path)
    assert specification and specification.loader
    module = importlib.util.module_from_spec(specification)
    sys.modules.setdefault(module.__name__, module)
    specification.loader.exec_module(module)
    return module


def _describe(path: str, exception: BaseException) -> str:
    """Python's own message, with as many of the user's frames as fit in an error."""
    frames = [pair for pair in traceback.walk_tb(exception.__traceback__) if _lines.is_users(pair[0])]
    lines = traceback.StackSummary.extract(frames).format()
    message = "".join(traceback.format_exception_only(exception)).rstrip()
    while len(lines) > 1 and len("".join(lines) + message) > _MOST_MESSAGE:
        del lines[1]
    return f"{sys.executable} cannot import {path}:\n{''.join(lines)}{message}"


def main(folder: Path, arguments: list[str]) -> None:
    """`folder` is lib/lanefuzz. The arguments are the file, and then those of a built target."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    sys.argv = arguments[:1]
    # The tools of this environment, such as ninja, even if it has not been activated.
    os.environ["PATH"] = os.environ.get("PATH", "") + os.pathsep + str(Path(sys.executable).parent)
    # Our forks would share such a lock, and one that is killed while it holds it would hang all the others.
    vars(multiprocessing).update(Lock=threading.Lock, RLock=threading.RLock)
    gc.disable()
    library.open(folder / "python.so")
    library.has_gpu = arguments[3:4] not in ([], ["cpu"])
    worker = _Worker(folder, arguments[0])
    failure = worker.attempt(worker.import_torch)
    words = [str(folder / "python-target"), *arguments]
    array = (ctypes.c_char_p * (len(words) + 1))(*map(os.fsencode, words))
    library.main(worker.hooks, len(words), array, failure and encode(failure))
