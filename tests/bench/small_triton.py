"""A small Triton kernel, for the rate of Python targets."""

import torch
import triton
import triton.language as tl

import lanefuzz as lf


@triton.jit(do_not_specialize=["count"])
def scale_kernel(x, y, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, 3 * tl.load(x + at, mask=at < count), mask=at < count)


def scale(x):
    y = torch.empty_like(x)
    scale_kernel[(triton.cdiv(len(x), 256),)](x, y, len(x), BLOCK=256)
    return y


@lf.target
def small_triton():
    lf.compare(scale, lambda x: 3 * x, lf.tensor("x", lf.size("n", 1, 1024)))
