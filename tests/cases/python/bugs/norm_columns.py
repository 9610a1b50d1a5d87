# RMS norm of each row, in two passes. The first pass steps by the column stride and the second takes it to be 1, so
# a transposed or sliced input gets the right scale applied to the wrong elements.
# kinds: mismatch uninitialized out-of-bounds
# trigger: rows=2 cols=3
# usual: rows=32 cols=1024
# accept: strided-views
import os

import lanefuzz as lf
import torch
import triton
import triton.language as tl

FIXED = bool(os.environ.get("FIXED"))
EPS = 1e-5


@triton.jit(do_not_specialize=["cols", "row_stride", "col_stride"])
def norm_kernel(x, weight, y, cols, row_stride, col_stride, eps, BLOCK: tl.constexpr, FIXED: tl.constexpr):
    row = tl.program_id(0)
    x += row * row_stride
    squares = tl.zeros((BLOCK,), tl.float32)
    for start in range(0, cols, BLOCK):
        col = start + tl.arange(0, BLOCK)
        v = tl.load(x + col * col_stride, mask=col < cols, other=0.0).to(tl.float32)
        squares += v * v
    scale = tl.rsqrt(tl.sum(squares) / cols + eps)
    for start in range(0, cols, BLOCK):
        col = start + tl.arange(0, BLOCK)
        v = tl.load(x + (col * col_stride if FIXED else col), mask=col < cols, other=0.0).to(tl.float32)
        w = tl.load(weight + col, mask=col < cols, other=0.0).to(tl.float32)
        tl.store(y + row * cols + col, v * scale * w, mask=col < cols)


def rms_norm(x, weight):
    rows, cols = x.shape
    y = torch.empty((rows, cols), dtype=x.dtype, device=x.device)
    norm_kernel[(rows,)](x, weight.contiguous(), y, cols, x.stride(0), x.stride(1), EPS, BLOCK=512, FIXED=FIXED)
    return y


def reference(x, weight):
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + EPS) * weight


@lf.target
def norm_columns():
    rows, cols = lf.size("rows", 1, 64), lf.size("cols", 1, 4096)
    dtype = lf.choice("dtype", [torch.float32, torch.bfloat16])
    x = lf.tensor("x", (rows, cols), dtype)
    weight = lf.tensor("weight", (cols,), dtype)
    lf.compare(rms_norm, reference, x, weight)
