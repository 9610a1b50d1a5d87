"""The target that `lanefuzz doctor` runs."""

import importlib.util
from typing import Any

import torch

import lanefuzz as lf

copy: Any = torch.clone
if importlib.util.find_spec("triton"):
    import triton
    import triton.language as tl

    def copy_one(source, destination):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN201 - Triton reads them
        tl.store(destination, tl.load(source))

    copy_kernel = triton.jit(copy_one)

    def launch(x: torch.Tensor) -> torch.Tensor:
        out = torch.empty_like(x)
        copy_kernel[(1,)](x, out)
        return out

    copy = launch


@lf.target
def probe() -> None:
    lf.compare(copy, torch.clone, lf.tensor("x", lf.size("n", 1, 1)))
