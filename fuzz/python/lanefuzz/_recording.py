"""Writes down what a run draws and what its tensors hold, for `triage --export`.

A run that finds an empty folder within the given one leaves record.json and the tensors' bytes in it. All is
written at once, since the run may end the process.
"""

import ctypes
import json
import re
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch

from . import _compilers, _tensors
from ._compilers import _wrap, paused
from ._library import library
from ._operators import copy_to_host
from ._run import Current
from ._targets import Target
from ._tensors import current_stream

_ALIGNMENT = 256  # of what cudaMalloc gives
_KERNEL_SOURCES = (".cu", ".cuh", ".cpp", ".cc", ".c", ".h", ".hpp", ".ptx")
_NOT_USERS = [
    Path(folder).resolve()
    for folder in (sysconfig.get_path("stdlib"), *site.getsitepackages(), str(Path(__file__).parent))
]


def _users_modules() -> Iterator[tuple[Path, Path]]:
    """Each file that is no installed package's, with the folder that it is imported from."""
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if not isinstance(file, str) or not file.endswith((".py", ".so")) or "-packages/" in file:
            continue
        path, names = Path(file).absolute(), name.split(".")
        parts = path.parent.parts if path.name == "__init__.py" else (*path.parent.parts, path.name.partition(".")[0])
        # Debian's sitecustomize.py is a link out of the standard library.
        places = (path.resolve(), path.parent.resolve())
        is_users = not any(place.is_relative_to(folder) for place in places for folder in _NOT_USERS)
        if is_users and list(parts[-len(names) :]) == names:
            yield path, Path(*parts[: -len(names)])


class _Recorder:
    def __init__(self, folder: Path) -> None:
        self.top = folder
        self.folder: Path | None = None  # while a run is recorded
        self.record: dict[str, Any] = {}
        self.opened: set[Path] = set()

    def save(self) -> None:
        if self.folder:
            (self.folder / "record.json").write_text(json.dumps(self.record))

    def note_opened(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str | Path) and str(arguments[0]).endswith(_KERNEL_SOURCES):
            self.opened.add(Path(arguments[0]).absolute())

    def note_sources(self) -> None:
        with paused():
            modules = dict(_users_modules())
            roots = {root for path, root in modules.items() if path.suffix == ".py"}
            files = {path: root for root in roots for path in self.opened if path.resolve().is_relative_to(root)}
            self.record["sources"] = {
                str((path if path in modules else path.resolve()).relative_to(root)): str(path)
                for path, root in (files | modules).items()
                if root in roots and path.is_file()
            }
            self.save()

    def run(self, original: Callable[..., None], target: Target) -> None:
        empty = [folder for folder in self.top.glob("*") if not any(folder.iterdir())]
        if not empty:
            return original(target)
        self.folder = empty[-1]
        self.record = {"values": {}, "tensors": {}, "gradients": [], "configurations": []}
        self.record["side_stream"] = current_stream() != 0
        self.note_sources()
        try:
            original(target)
        finally:
            self.note_sources()  # some are imported late
            self.folder = None

    def draw(self, original: Callable[..., Any], /, *arguments: Any) -> Any:
        value = original(*arguments)
        if self.folder:
            name = next(argument for argument in arguments if isinstance(argument, bytes))
            self.record["values"][name.decode()] = value
            self.save()
        return value

    def make(self, original: Callable[..., torch.Tensor], name: str, /, *arguments: Any, **keywords: Any) -> Any:
        tensor = original(name, *arguments, **keywords)
        if not self.folder:
            return tensor
        count = len(self.record["tensors"]) + len(self.record["gradients"])
        file = self.folder / f"{count + 1}-{re.sub(r'[^A-Za-z0-9_.]', '_', name)}.bin"
        storage = tensor.untyped_storage()
        with paused():
            whole = copy_to_host(tensor.as_strided((storage.nbytes() // tensor.itemsize,), (1,), 0), b"the export")
            file.write_bytes((ctypes.c_char * whole.nbytes).from_address(whole.data_ptr()) if whole.nbytes else b"")
        saved = {
            "file": str(file.relative_to(self.top.parent)),
            "dtype": str(tensor.dtype),
            "shape": tuple(tensor.shape),
            "strides": tensor.stride(),
            "offset": storage.data_ptr() % _ALIGNMENT // tensor.itemsize,
        }
        if Current.run.is_in_kernel:
            self.record["gradients"].append(saved)
        else:
            self.record["tensors"][name] = saved
        self.save()
        return tensor

    def tune(
        self, choose: Callable[..., Any], original: Callable[..., Any], /, *arguments: Any, **keywords: Any
    ) -> Any:
        has_choice = len(arguments[0].configs) > 1

        def launch(tuner: Any, /, *arguments: Any, **keywords: Any) -> Any:
            if self.folder and has_choice:
                self.record["configurations"].append((tuner.base_fn.__name__, str(tuner.configs[0])))
                self.save()
            return original(tuner, *arguments, **keywords)

        return choose(launch, *arguments, **keywords)


def install(folder: Path) -> None:
    """Comes before the user's file is imported."""
    recorder = _Recorder(folder)
    sys.addaudithook(recorder.note_opened)
    _wrap(Target, "__call__", recorder.run)
    for name in ("draw", "multiple", "real", "choose"):
        _wrap(library, name, recorder.draw)
    for name in ("make", "indices"):
        _wrap(_tensors, name, recorder.make)
    _wrap(_compilers, "_run_autotuner", recorder.tune)
