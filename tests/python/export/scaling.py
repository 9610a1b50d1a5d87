"""One configuration of the autotuner gives a wrong gradient."""

import os

import torch
import triton
import triton.language as tl

calls = []  # all that each launch was given


@triton.autotune([triton.Config({"BLOCK": block}, num_warps=1) for block in (32, 64)], key=[])
@triton.jit(do_not_specialize=["n"], do_not_specialize_on_alignment=["x", "out"])
def scale_kernel(x, out, n, factor, fault, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(x + at, mask=at < n) * (factor + fault * (BLOCK - 32)), mask=at < n)


def scale(x, factor, fault):
    out = torch.empty(x.shape, device=x.device)
    scale_kernel[(1,)](x.contiguous(), out, x.numel(), factor, fault)
    is_on_side = torch.cuda.current_stream() != torch.cuda.default_stream()
    calls.append((x.tolist(), x.stride(), x.data_ptr() % 256, factor, is_on_side, scale_kernel.best_config.kwargs))
    return out


class Scale(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, order, factor):
        ctx.factor = factor
        calls.append(order.tolist())
        return scale(x, factor, 0.0)

    @staticmethod
    def backward(ctx, gradient):
        return scale(gradient, ctx.factor, 0.0 if os.environ.get("FIXED") else 0.01), None, None
