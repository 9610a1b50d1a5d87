"""Fuzzes Triton, CuPy and PyTorch kernels against a reference.

    @lf.target
    def softmax_rows():
        x = lf.tensor("x", (lf.size("rows", 1, 256), lf.size("cols", 1, 8192)), torch.float32)
        lf.compare(softmax, lambda x: torch.softmax(x, -1), x)

Run the file with `lanefuzz fuzz FILE.py -o out`, or with pytest.
"""

import importlib
from typing import TYPE_CHECKING

from ._targets import Target, target
from ._values import accept, assume, check, choice, integer, multiple, pow2, real, size

if TYPE_CHECKING:
    from ._compare import compare
    from ._tensors import indices, tensor

__all__ = [
    "Target",
    "accept",
    "assume",
    "check",
    "choice",
    "compare",
    "indices",
    "integer",
    "multiple",
    "pow2",
    "real",
    "size",
    "target",
    "tensor",
]


def __getattr__(name: str) -> object:
    # These need PyTorch, which every run of pytest would otherwise import along with the plugin.
    module = {"compare": "._compare", "indices": "._tensors", "tensor": "._tensors"}.get(name)
    if module is None:
        raise AttributeError(f"module 'lanefuzz' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(module, __name__), name)
    return globals()[name]
