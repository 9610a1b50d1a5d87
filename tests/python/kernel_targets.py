"""Targets with compiled kernels. tests/python/verdicts.py explains their comments."""

import ctypes

import cupy
import numpy
import torch
import triton
import triton.language as tl
from torch.utils.cpp_extension import load_inline

import lanefuzz as lf


@triton.jit(do_not_specialize=["count", "readable", "writable"])
def double_kernel(x, y, count, readable, writable, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + at, mask=at < readable)
    tl.store(y + at % count, 2 * value, mask=at < writable)


def double(x, more_reads=0, more_writes=0):
    y, n = torch.empty_like(x), len(x)
    double_kernel[(triton.cdiv(n + more_reads, 32),)](x, y, n, n + more_reads, n + more_writes, BLOCK=32)
    return y


# n=40 -> pass
# n=40 reads=1 -> out-of-bounds past the end of "x" \(40 float32s\).*line=18 .*launched .* at kernel_targets.py:24
# gpu: n=40 reads=1 -> out-of-bounds platform.backend=gpu
# n=40 writes=-1 -> unwritten result\[39\]
# n=32 reads=1 writes=1 -> out-of-bounds
# n=40 +special_values=nan +side_stream=yes -> pass
@lf.target
def triton_bounds():
    x = lf.tensor("x", lf.size("n", 1, 99))
    reads, writes = lf.integer("reads", 0, 1), lf.integer("writes", -1, 1)
    lf.compare(lambda x: double(x, reads, writes), lambda x: 2 * x, x)


# -> race double_kernel
@lf.target
def triton_race():
    x, y = lf.tensor("x", 64), torch.empty(32, device="cuda")
    double_kernel[(2,)](x, y, 32, 64, 64, BLOCK=32)


@triton.jit(do_not_specialize=["by"])
def add_in_place_kernel(x, by, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    tl.store(x + at, tl.load(x + at + by) + 1)


# With 8 elements, four lanes of a warp load each, and so do all other warps.
# warps=1 -> pass
# warps=4 -> pass spare copy
# warps=1 by=1 -> race
@lf.target
def triton_in_place():
    warps, by = lf.choice("warps", [1, 4]), lf.integer("by", 0, 1)

    def kernel(x):
        add_in_place_kernel[(1,)](x, by, BLOCK=8, num_warps=warps)

    def reference(x):
        x[:8] = x[by : 8 + by] + 1

    lf.compare(kernel, reference, lf.tensor("x", 9, inout=True))


@triton.jit
def read_back_kernel(x, scratch, y, STORED: tl.constexpr, BLOCK: tl.constexpr, HAS_BARRIER: tl.constexpr):
    at = tl.arange(0, STORED)
    tl.store(scratch + at, tl.load(x + at) + 1)
    if HAS_BARRIER:
        tl.debug_barrier()
    tl.store(y + tl.arange(0, BLOCK), 2 * tl.load(scratch + at))


# All 128 threads load what one has stored. That matters only if the other warps have something to store.
# Under that schedule, they run first.
# stored=8 block=8 -> pass
# cpu: stored=8 block=8 +schedule=1 -> pass spare copy
# stored=1 block=32 -> pass
# stored=1 block=64 -> race another warp of its block
# cpu: stored=1 block=64 +schedule=1 -> mismatch spare copy
# cpu: stored=1 block=128 +schedule=1 -> race another warp of its block
# stored=1 block=128 barrier=1 -> pass
@lf.target
def triton_reads_back():
    stored, block, has_barrier = lf.pow2("stored", 1, 8), lf.pow2("block", 8, 128), lf.integer("barrier", 0, 1)

    def kernel(x):
        y = x.new_empty(block)
        read_back_kernel[(1,)](x, torch.ones_like(x), y, stored, block, has_barrier)
        return y

    lf.compare(kernel, lambda x: (2 * (x + 1)).expand(block), lf.tensor("x", stored))


@triton.jit
def row_products_kernel(x, y, out):
    at = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]
    tl.store(out + tl.arange(0, 16), tl.sum(tl.load(x + at) * tl.load(y + at), 1))


# Each lane fuses its own product into the sum, so the copies that go to shared memory differ.
# -> pass
@lf.target
def triton_copies_of_a_sum():
    def kernel(x, y):
        out = x.new_empty(16)
        row_products_kernel[(1,)](x, y, out, num_warps=8)
        return out

    lf.compare(kernel, lambda x, y: (x * y).sum(1), lf.tensor("x", (16, 16)), lf.tensor("y", (16, 16)))


@triton.jit
def triple_product_kernel(x, y, out):
    tl.store(out, (3 * tl.load(x).to(tl.float32)).to(tl.bfloat16).to(tl.float32) * tl.load(y))


# Three times y is exact in bfloat16, and three times x is not. So the reference is lucky, and the kernel not wrong.
# reference=bfloat16 -> pass imprecise
# reference=float32 -> mismatch
@lf.target
def triton_lucky_reference():
    precision = lf.choice("reference", [torch.bfloat16, torch.float32])

    def kernel(x, y):
        out = x.new_empty(1, dtype=torch.float32)
        triple_product_kernel[(1,)](x, y, out)
        return out

    def reference(x, y):
        return (3 * y.to(torch.promote_types(y.dtype, precision))).float() * x.float()

    x = lf.tensor("x", 1, torch.bfloat16, low=0.7, high=0.7)
    lf.compare(kernel, reference, x, lf.tensor("y", 1, torch.bfloat16, low=0.5, high=0.5))


tuned_kernel = triton.autotune(
    [triton.Config({"BLOCK": block}) for block in (32, 16, 48)],
    key=[],
    prune_configs_by={"early_config_prune": lambda configs, *_, **__: configs[:2]},
)(double_kernel)


def double_in_blocks_of_32(x):
    y, n = torch.empty_like(x), len(x)
    tuned_kernel[(triton.cdiv(n, 32),)](x, y, n, n, n)
    return y


# The last configuration is pruned, and would not compile.
# double_kernel.config=0 -> pass
# double_kernel.config=1 -> unwritten
# double_kernel.config=2 -> pass
@lf.target
def triton_autotuner():
    lf.compare(double_in_blocks_of_32, lambda x: 2 * x, lf.tensor("x", 32))


class TimingTuner(triton.runtime.Autotuner):
    def run(self, *arguments, **keywords):
        assert len(self.configs) == 1, "it would time them"
        return self.fn.run(*arguments, **keywords, **self.configs[0].kwargs)


own_tuner = TimingTuner(double_kernel, double_kernel.arg_names, tuned_kernel.configs, [], None, None)


# double_kernel.config=0 -> pass
# double_kernel.config=2 -> assert CompilationError.*power of 2
@lf.target
def triton_own_tuner():
    own_tuner[(1,)](lf.tensor("x", 32), torch.empty(32, device="cuda"), 32, 32, 32)
    lf.check(True)


SHIFT = cupy.RawKernel(
    """extern "C" __global__ void shift(const float *x, float *y, int by)
    {
        y[threadIdx.x] = x[threadIdx.x + by];
    }""",
    "shift",
)


def shift(x, by):
    y = cupy.empty(len(x), cupy.float32)
    SHIFT((1,), (len(x),), (cupy.from_dlpack(x), y, numpy.int32(by)))
    return torch.from_dlpack(y + 1)


# by=0 -> pass
# gpu: by=1 -> out-of-bounds platform.backend=gpu
# by=1 -> out-of-bounds function=shift .*line=3
@lf.target
def cupy_kernels():
    lf.compare(shift, lambda x, _: x + 1, lf.tensor("x", 8), lf.integer("by", 0, 1))


# -> use-after-free allocated in stale_pointer.*freed in stale_pointer
@lf.target
def stale_pointer():
    address = numpy.uint64(torch.zeros(1, device="cuda").data_ptr())
    SHIFT((1,), (1,), (address, address, numpy.int32(0)))


EXTENSION = ctypes.CDLL(
    load_inline(
        "copy_pairs",
        "",
        """__global__ void copy_pairs_kernel(const float2 *x, float2 *y) { y[threadIdx.x] = x[threadIdx.x]; }
        extern "C" void copy_pairs(const float2 *x, float2 *y, int count) { copy_pairs_kernel<<<1, count>>>(x, y); }""",
        is_python_module=False,
        no_implicit_headers=True,
    )
)


def copy_pairs(x):
    y = torch.empty_like(x)
    EXTENSION.copy_pairs(ctypes.c_void_p(x.data_ptr()), ctypes.c_void_p(y.data_ptr()), len(x) // 2)
    return y


# -> pass
# +offset=1 -> misaligned function=copy_pairs_kernel .*line=[1-9]
# gpu: +offset=1 -> misaligned platform.backend=gpu
# +side_stream=yes -> race
@lf.target
def extension():
    lf.compare(copy_pairs, torch.clone, lf.tensor("x", 8))


compiled_square = torch.compile(lambda x: x * x)


# power=2 -> pass
# power=3 -> mismatch function=triton_poi_fused
@lf.target
def compiled():
    power = lf.integer("power", 2, 3)
    lf.compare(compiled_square, lambda x: x**power, lf.tensor("x", 8))
