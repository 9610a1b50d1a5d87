# Copies each token's keys to its slot of a paged cache. A batch is padded with tokens whose slot is -1,
# and the kernel stores those too: at place -1 of page 0, which lies before the cache.
# kinds: out-of-bounds
# trigger: tokens=1 padding=1
# usual: pages=8 page_size=16 heads=4 dim=64 tokens=32 padding=0 shuffle=1
import os

import torch
import triton
import triton.language as tl

import lanefuzz as lf

FIXED = bool(os.environ.get("FIXED"))
PADDING_SLOT = -1


@triton.jit(do_not_specialize=["heads", "page_size", "dim"])
def store_keys_kernel(keys, cache, slots, heads, page_size, dim, BLOCK: tl.constexpr, FIXED: tl.constexpr):
    token, head = tl.program_id(0), tl.program_id(1)
    slot = tl.load(slots + token)
    if FIXED:
        if slot < 0:
            return
    page, place = slot // page_size, slot % page_size
    cols = tl.arange(0, BLOCK)
    key = tl.load(keys + (token * heads + head) * dim + cols, mask=cols < dim)
    tl.store(cache + ((page * heads + head) * page_size + place) * dim + cols, key, mask=cols < dim)


def store_keys(keys, cache, slots):
    """keys is (tokens, heads, dim), and cache is (pages, heads, page_size, dim)."""
    assert cache.is_contiguous()
    tokens, heads, dim = keys.shape
    store_keys_kernel[(tokens, heads)](
        keys.contiguous(), cache, slots, heads, cache.shape[2], dim, BLOCK=128, FIXED=FIXED
    )


def reference(keys, cache, slots):
    page_size = cache.shape[2]
    for key, slot in zip(keys, slots.tolist(), strict=True):
        if slot != PADDING_SLOT:
            cache[slot // page_size, :, slot % page_size] = key


@lf.target
def cache_slots():
    pages, page_size = lf.size("pages", 1, 16), lf.pow2("page_size", 1, 32)
    heads, dim = lf.size("heads", 1, 8), lf.multiple("dim", 8, 128, 8)
    tokens, padding = lf.size("tokens", 1, min(64, pages * page_size)), lf.size("padding", 0, 7)
    shuffle = torch.Generator().manual_seed(lf.integer("shuffle", 0, 1000))
    taken = torch.randperm(pages * page_size, generator=shuffle)[:tokens].tolist()
    slots = torch.tensor(taken + [PADDING_SLOT] * padding, dtype=torch.int64, device="cuda")
    keys = lf.tensor("keys", (tokens + padding, heads, dim), torch.float16)
    cache = lf.tensor("cache", (pages, heads, page_size, dim), torch.float16, inout=True)
    lf.compare(store_keys, reference, keys, cache, slots)
