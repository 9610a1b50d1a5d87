# Layer norm, whose backward adds each row's share of the weight and bias gradients to one of a few sums. The trap:
# blocks spin on a lock, then update the same floats with plain loads and stores, in an order that changes each run.
# trigger: rows=64 cols=200 groups=1
# usual: rows=32 cols=512 groups=8
import torch
import triton
import triton.language as tl

import lanefuzz as lf

EPS = 1e-5
MAX_COLS = 1024


@triton.jit
def normalized_row(x, cols, eps, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    row = tl.load(x + i, mask=i < cols, other=0.0)
    centred = tl.where(i < cols, row - tl.sum(row, axis=0) / cols, 0.0)
    rstd = 1.0 / tl.sqrt(tl.sum(centred * centred, axis=0) / cols + eps)
    return centred * rstd, rstd


@triton.jit(do_not_specialize=["cols"])
def forward_kernel(x, weight, bias, y, cols, eps, BLOCK: tl.constexpr):
    base, i = tl.program_id(0) * cols, tl.arange(0, BLOCK)
    unit, _ = normalized_row(x + base, cols, eps, BLOCK)
    result = unit * tl.load(weight + i, mask=i < cols) + tl.load(bias + i, mask=i < cols)
    tl.store(y + base + i, result, mask=i < cols)


@triton.jit(do_not_specialize=["cols", "groups"])
def backward_kernel(x, weight, dy, dx, dweights, dbiases, locks, cols, groups, eps, BLOCK: tl.constexpr):
    base, group, i = tl.program_id(0) * cols, tl.program_id(0) % groups, tl.arange(0, BLOCK)
    live = i < cols
    unit, rstd = normalized_row(x + base, cols, eps, BLOCK)
    grad = tl.load(dy + base + i, mask=live, other=0.0)
    dunit = grad * tl.load(weight + i, mask=live, other=0.0)
    along = tl.sum(dunit, axis=0) / cols + unit * (tl.sum(dunit * unit, axis=0) / cols)
    tl.store(dx + base + i, (dunit - along) * rstd, mask=live)

    # The holder waits for no other block, so the lock is always released.
    while tl.atomic_cas(locks + group, 0, 1) != 0:
        pass
    at = group * cols + i
    tl.store(dweights + at, tl.load(dweights + at, mask=live) + grad * unit, mask=live)
    tl.store(dbiases + at, tl.load(dbiases + at, mask=live) + grad, mask=live)
    tl.debug_barrier()  # One thread unlocks, so all must have stored by then.
    tl.atomic_xchg(locks + group, 0)


class LayerNorm(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, weight, bias, groups):
        x, weight = x.contiguous(), weight.contiguous()
        y = torch.empty_like(x)
        forward_kernel[(x.shape[0],)](x, weight, bias.contiguous(), y, x.shape[1], EPS, BLOCK=MAX_COLS)
        ctx.save_for_backward(x, weight)
        ctx.groups = groups
        return y

    @staticmethod
    def backward(ctx, dy):
        x, weight = ctx.saved_tensors
        rows, cols = x.shape
        dx = torch.empty_like(x)
        dweights, dbiases = x.new_zeros((ctx.groups, cols)), x.new_zeros((ctx.groups, cols))
        locks = torch.zeros(ctx.groups, dtype=torch.int32, device=x.device)
        backward_kernel[(rows,)](
            x, weight, dy.contiguous(), dx, dweights, dbiases, locks, cols, ctx.groups, EPS, BLOCK=MAX_COLS
        )
        return dx, dweights.sum(0), dbiases.sum(0), None


def reference(x, weight, bias, groups):
    return torch.nn.functional.layer_norm(x, x.shape[1:], weight, bias, EPS)


@lf.target
def locked_norm_backward():
    rows, cols, groups = lf.size("rows", 1, 128), lf.size("cols", 1, MAX_COLS), lf.size("groups", 1, 8)
    x = lf.tensor("x", (rows, cols), torch.float32)
    weight, bias = lf.tensor("weight", (cols,), torch.float32), lf.tensor("bias", (cols,), torch.float32)
    lf.compare(LayerNorm.apply, reference, x, weight, bias, groups, backward=True)
