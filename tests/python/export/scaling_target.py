import os

import torch
import torch.fx.experimental.symbolic_shapes  # a backward pass would import it in each fork
from scaling import Scale

import lanefuzz as lf


@lf.target
def scaled():
    rows, cols = lf.size("rows", 1, 4), lf.multiple("cols", 2, 8, 2)
    factor = lf.choice("sign", [1, -1]) * lf.real("factor", 0.5, 2)
    x = lf.tensor("x/'\"", (rows, cols), torch.float32)
    order = lf.indices("order", rows, 0, 100)
    atol = 1e-4 if os.environ.get("QUICK") else None  # measuring rounding takes triage thousands of runs
    lf.compare(Scale.apply, lambda x, order, factor: x * factor, x, order, factor, backward=True, atol=atol)
