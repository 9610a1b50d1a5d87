"""Looks for what Python targets need. It prints rows of STATE, SUBJECT and TEXT, with tabs between them.

The state is `ok`, `optional` for what only some targets miss, `absent` without PyTorch, or `broken`.
"""

import importlib.metadata
import importlib.util
import os
import platform
import runpy
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

Row = tuple[str, str, str]


def _pip(*arguments: str) -> str:
    return shlex.join([sys.executable, "-m", "pip", "install", *arguments])


def _folder_of(package: str) -> Path | None:
    found = importlib.util.find_spec(package)
    return Path(found.origin).parent if found and found.origin else None


def _check_torch(cuda: str) -> Row:
    # From 2.11 on, the usual wheels are for CUDA 13.
    wheels = ["--upgrade", "torch>=2.11"] if cuda == "13" else ["torch<2.11"]
    folder = _folder_of("torch")
    if not folder:
        return "absent", "PyTorch", f"Python targets need it: {_pip(*wheels)}"
    facts = runpy.run_path(str(folder / "version.py"))
    version, its_cuda = facts["__version__"], facts.get("cuda")
    if str(its_cuda).partition(".")[0] == cuda:
        return "ok", "PyTorch", f"{version}, for CUDA {its_cuda}"
    built = f"for CUDA {its_cuda}" if its_cuda else "without CUDA"
    remedy = _pip("--force-reinstall", *wheels)
    return "broken", "PyTorch", f"{version} is built {built}, and lanefuzz for CUDA {cuda}: {remedy}"


def _check_triton() -> Iterator[Row]:
    """Triton compiles a launcher in C for each kernel."""
    folder = _folder_of("triton")
    if not folder:
        yield "optional", "Triton", f"Triton kernels need it: {_pip('triton')}"
        return
    versions = [found.version for found in importlib.metadata.distributions(name="triton")]
    yield "ok", "Triton", versions[0] if versions else str(folder)
    header = Path(sysconfig.get_path("include"), "Python.h")
    if not header.exists():
        package = f"python{sysconfig.get_python_version()}-dev"
        yield "broken", "Python.h", f"Triton needs {header} (on Debian and Ubuntu: apt-get install {package})"
    if not any(map(shutil.which, [os.environ["CC"]] if os.environ.get("CC") else ["gcc", "clang"])):
        yield "broken", "C compiler", "Triton needs one, in PATH or in CC (on Debian and Ubuntu: apt-get install gcc)"


def main(cuda: str) -> None:
    rows = [("ok", "Python", f"{sys.executable} ({platform.python_version()})"), _check_torch(cuda)]
    if rows[-1][0] == "ok":
        rows += _check_triton()
    for row in rows:
        print("\t".join(" ".join(cell.splitlines()) for cell in row))
