# Rotary embedding in place, on neighbouring pairs. The tile's width is rounded up to a power of two and only its heads
# are masked, so with any other head size the spare lanes overwrite the next head, and the last head's pass the end.
# kinds: out-of-bounds
# trigger: tokens=1 heads=1 dim=40
# usual: tokens=16 heads=8 dim=128
import os

import lanefuzz as lf
import torch
import triton
import triton.language as tl

FIXED = bool(os.environ.get("FIXED"))


@triton.jit(do_not_specialize=["heads", "pairs"])
def rotate_kernel(x, cos, sin, heads, pairs, HEADS: tl.constexpr, PAIRS: tl.constexpr, FIXED: tl.constexpr):
    token = tl.program_id(0)
    head = tl.program_id(1) * HEADS + tl.arange(0, HEADS)[:, None]
    pair = tl.arange(0, PAIRS)[None, :]
    c = tl.load(cos + token * pairs + pair, mask=pair < pairs, other=0.0)
    s = tl.load(sin + token * pairs + pair, mask=pair < pairs, other=0.0)
    live = head < heads
    if FIXED:
        live = live & (pair < pairs)
    first = x + 2 * ((token * heads + head) * pairs + pair)
    a = tl.load(first, mask=live, other=0.0).to(tl.float32)
    b = tl.load(first + 1, mask=live, other=0.0).to(tl.float32)
    tl.store(first, a * c - b * s, mask=live)
    tl.store(first + 1, a * s + b * c, mask=live)


def rotate_(x, cos, sin):
    tokens, heads, dim = x.shape
    grid = (tokens, triton.cdiv(heads, 8))
    rotate_kernel[grid](x, cos, sin, heads, dim // 2, HEADS=8, PAIRS=triton.next_power_of_2(dim // 2), FIXED=FIXED)
    return x


def reference(x, cos, sin):
    a, b, c, s = x[..., 0::2], x[..., 1::2], cos[:, None], sin[:, None]
    return x.copy_(torch.stack((a * c - b * s, a * s + b * c), -1).flatten(-2))


@lf.target
def rotate_heads():
    tokens, heads = lf.size("tokens", 1, 64), lf.size("heads", 1, 40)
    dim = lf.multiple("dim", 32, 256, 8)
    dtype = lf.choice("dtype", [torch.float32, torch.bfloat16])
    x = lf.tensor("x", (tokens, heads, dim), dtype, inout=True)
    angle = lf.tensor("angle", (tokens, dim // 2), torch.float32, low=-3.14, high=3.14)
    lf.compare(rotate_, reference, x, angle.cos(), angle.sin())
