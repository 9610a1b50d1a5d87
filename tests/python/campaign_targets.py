import ctypes
import itertools
import os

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


@triton.jit(do_not_specialize=["count", "last"])
def scale_kernel(x, y, count, last):
    at = tl.arange(0, 64)
    tl.store(y + at, 3 * tl.load(x + at, mask=at < count), mask=at <= last)


runs = itertools.count()


def scale_until_late(surplus):
    """Goes wrong only in a job, and only once a GPU's runs are left in flight."""
    is_late = next(runs) > 500 and "LANEFUZZ_JOB" in os.environ

    def scale(x):
        y = torch.empty_like(x)
        scale_kernel[(1,)](x, y, x.numel() - (is_late and not surplus), x.numel() - 1 + is_late * surplus)
        return y

    lf.compare(scale, lambda x: 3 * x, lf.tensor("x", (lf.size("rows", 1, 9), 5), low=1, high=2, accept=()))


@lf.target
def late_mismatch():
    scale_until_late(0)


@lf.target
def late_overrun():
    scale_until_late(1)


@lf.target
def unused():
    lf.check(False)
