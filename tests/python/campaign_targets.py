import ctypes

import torch
import triton
import triton.language as tl

import lanefuzz as lf


@triton.autotune([triton.Config({"STRIDED": True}), triton.Config({"STRIDED": False})], key=[])
@triton.jit(do_not_specialize=["count", "stride"])
def copy_kernel(x, y, count, stride, STRIDED: tl.constexpr):
    at = tl.arange(0, 64)
    tl.store(y + at, tl.load(x + (at * stride if STRIDED else at), mask=at < count), mask=at < count)


def copy(x):
    if len(x) >= 40:
        ctypes.string_at(8)
    y = torch.empty(len(x), dtype=x.dtype, device=x.device)
    x = x if x.dtype == torch.bfloat16 and x.stride(0) else x.contiguous()
    copy_kernel[(1,)](x, y, len(x), x.stride(0))
    return y


@lf.target
def two_bugs():
    x = lf.tensor("x", lf.size("n", 1, 40), lf.choice("dtype", [torch.float32, torch.bfloat16]))
    lf.compare(copy, torch.clone, x)


@lf.target
def unused():
    lf.check(False)
