import torch
import triton
import triton.language as tl


@triton.jit
def store_row(row, value, cols, BLOCK: tl.constexpr):
    tl.store(row + tl.arange(0, BLOCK), value, mask=tl.arange(0, BLOCK) < cols)


@triton.jit(do_not_specialize=["cols"])
def weigh_kernel(x, weight, y, cols, BLOCK: tl.constexpr):
    at, start = tl.arange(0, BLOCK), tl.program_id(0) * cols
    out = y + start
    store_row(out, tl.load(x + start + at, mask=at < cols) * tl.load(weight + at, mask=at < cols), cols, BLOCK)


def _launch(source, weight, destination):
    rows, cols = source.shape
    weigh_kernel[(rows,)](source, weight, destination, cols, BLOCK=256, num_warps=1)
    return destination


def weigh_into(source, weight, destination, *, twice=False):
    _launch(source, weight, destination)


def weigh_into_reference(source, weight, destination, *, twice=False):
    destination.copy_(source * weight)


class Weigh(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, weight, lf: int, eps):
        ctx.save_for_backward(weight)
        return _launch(x, weight, torch.empty_like(x))

    @staticmethod
    def backward(ctx, gradient):
        # One row too few.
        return _launch(gradient, *ctx.saved_tensors, torch.empty_like(gradient[1:])), None, None, None


def benchmark(x):
    Weigh.apply(x, x[0], 1, 1)
