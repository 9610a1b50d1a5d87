# A linear layer on tensor cores, summed in float and rounded once. The trap: thousands of terms are added in
# another order than the CPU's, so 16-bit results differ in the last place, and by far more of a result near zero.
# trigger: m=33 n=65 k=4096 dtype=float16
# usual: m=64 n=64 k=128 dtype=bfloat16
import torch
import triton
import triton.language as tl

import lanefuzz as lf


@triton.jit(do_not_specialize=["m", "n"])
def linear_kernel(x, w, out, m, n, k, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    cols = tl.program_id(1) * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, TILE):
        inner = start + tl.arange(0, TILE)
        x_tile = tl.load(
            x + rows[:, None] * k + inner[None, :], mask=(rows[:, None] < m) & (inner[None, :] < k), other=0.0
        )
        w_tile = tl.load(
            w + cols[None, :] * k + inner[:, None], mask=(cols[None, :] < n) & (inner[:, None] < k), other=0.0
        )
        total = tl.dot(x_tile, w_tile, total)
    tl.store(
        out + rows[:, None] * n + cols[None, :],
        total.to(out.dtype.element_ty),
        mask=(rows[:, None] < m) & (cols[None, :] < n),
    )


def linear(x, w):
    (m, k), n = x.shape, w.shape[0]
    out = torch.empty((m, n), dtype=x.dtype, device=x.device)
    linear_kernel[(triton.cdiv(m, 64), triton.cdiv(n, 64))](x.contiguous(), w.contiguous(), out, m, n, k, TILE=64)
    return out


@lf.target
def long_matmul():
    m, n, k = lf.size("m", 1, 130), lf.size("n", 1, 130), lf.size("k", 1, 4096)
    dtype = lf.choice("dtype", [torch.bfloat16, torch.float16])
    x, w = lf.tensor("x", (m, k), dtype), lf.tensor("w", (n, k), dtype)
    lf.compare(linear, torch.nn.functional.linear, x, w)
