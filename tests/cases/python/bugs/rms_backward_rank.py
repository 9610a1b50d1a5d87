# RMS norm over the last dimension, with its backward pass. The weight's gradient is summed over x.shape[0] rows, which
# is all of them only for a matrix. The output and the input's gradient are right for any rank.
# kinds: mismatch
# trigger: rank=3 batch=1 seq=2 cols=16
# usual: rank=2 batch=64 cols=512
import os

import lanefuzz as lf
import torch
import triton
import triton.language as tl

FIXED = bool(os.environ.get("FIXED"))
EPS, MAX_COLS = 1e-5, 512


@triton.jit(do_not_specialize=["cols"])
def forward_kernel(x, weight, y, scales, cols, eps, BLOCK: tl.constexpr):
    row, col = tl.program_id(0), tl.arange(0, BLOCK)
    v = tl.load(x + row * cols + col, mask=col < cols, other=0.0).to(tl.float32)
    scale = tl.rsqrt(tl.sum(v * v) / cols + eps)
    tl.store(scales + row, scale)
    tl.store(y + row * cols + col, v * scale * tl.load(weight + col, mask=col < cols, other=0.0), mask=col < cols)


@triton.jit(do_not_specialize=["cols"])
def backward_kernel(x, weight, scales, dy, dx, dw_rows, cols, BLOCK: tl.constexpr):
    row, col = tl.program_id(0), tl.arange(0, BLOCK)
    at, live, scale = row * cols + col, col < cols, tl.load(scales + row)
    unit = tl.load(x + at, mask=live, other=0.0).to(tl.float32) * scale
    g = tl.load(dy + at, mask=live, other=0.0).to(tl.float32)
    gw = g * tl.load(weight + col, mask=live, other=0.0)
    tl.store(dx + at, (gw - unit * (tl.sum(gw * unit) / cols)) * scale, mask=live)
    tl.store(dw_rows + at, g * unit, mask=live)


class RmsNorm(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, weight):
        x, weight, cols = x.contiguous(), weight.contiguous(), x.shape[-1]
        y, scales = torch.empty_like(x), torch.empty(x.numel() // cols, dtype=torch.float32, device=x.device)
        forward_kernel[(len(scales),)](x, weight, y, scales, cols, EPS, BLOCK=MAX_COLS)
        ctx.save_for_backward(x, weight, scales)
        return y

    @staticmethod
    def backward(ctx, dy):
        x, weight, scales = ctx.saved_tensors
        dx, dw_rows, cols = torch.empty_like(x), torch.empty_like(x, dtype=torch.float32), x.shape[-1]
        backward_kernel[(len(scales),)](x, weight, scales, dy.contiguous(), dx, dw_rows, cols, BLOCK=MAX_COLS)
        rows = x.numel() // cols if FIXED else x.shape[0]
        return dx, dw_rows.as_strided((rows, cols), (cols, 1)).sum(0).to(weight.dtype)


def reference(x, weight):
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + EPS) * weight


@lf.target
def rms_backward_rank():
    leading = [("batch", 64), ("seq", 16), ("heads", 4)][: lf.integer("rank", 2, 4) - 1]
    shape = (*(lf.size(name, 1, most) for name, most in leading), lf.size("cols", 16, MAX_COLS))
    dtype = lf.choice("dtype", [torch.float32, torch.bfloat16])
    x, weight = lf.tensor("x", shape, dtype), lf.tensor("weight", shape[-1:], dtype)
    lf.compare(RmsNorm.apply, reference, x, weight, backward=True)
