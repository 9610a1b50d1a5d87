# SiLU of a row's first half times its second half. The launcher takes the float4 kernel whenever the width
# is a multiple of 4, but a contiguous view may start at any element, so its 16-byte loads are misaligned.
# kinds: misaligned
# trigger: rows=1 width=4
# usual: rows=16 width=1024
# accept: offset-views
# needs: ninja
import os

import torch
from torch.utils.cpp_extension import load_inline

import lanefuzz as lf

FIXED = bool(os.environ.get("FIXED"))
NAME = "vector_silu_fixed" if FIXED else "vector_silu_bug"

CUDA = r"""
#include <cstdint>
#include <cuda_runtime.h>
__device__ float gated(float g, float u) { return g / (1.0f + expf(-g)) * u; }
__device__ float4 gated(float4 g, float4 u)
{
    return make_float4(gated(g.x, u.x), gated(g.y, u.y), gated(g.z, u.z), gated(g.w, u.w));
}
template <typename T> __global__ void silu_mul_kernel(const T *x, T *out, int width)
{
    const T *row = x + (size_t)blockIdx.x * 2 * width;
    for (int i = threadIdx.x; i < width; i += blockDim.x)
        out[(size_t)blockIdx.x * width + i] = gated(row[i], row[width + i]);
}
void launch_silu_mul(const float *x, float *out, int rows, int width, cudaStream_t stream)
{
    bool wide = width % 4 == 0;
#if FIXED
    wide = wide && (uintptr_t)x % 16 == 0 && (uintptr_t)out % 16 == 0;
#endif
    if (wide)
        silu_mul_kernel<<<rows, 128, 0, stream>>>((const float4 *)x, (float4 *)out, width / 4);
    else
        silu_mul_kernel<<<rows, 128, 0, stream>>>(x, out, width);
}
"""

CPP = r"""
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>
void launch_silu_mul(const float *x, float *out, int rows, int width, cudaStream_t stream);
static at::Tensor silu_mul(const at::Tensor &input)
{
    at::Tensor x = input.contiguous();
    at::Tensor out = at::empty({x.size(0), x.size(1) / 2}, x.options());
    launch_silu_mul(x.data_ptr<float>(), out.data_ptr<float>(), out.size(0), out.size(1),
                    c10::cuda::getCurrentCUDAStream().stream());
    return out;
}
TORCH_LIBRARY(@NAME@, m) { m.def("silu_mul", &silu_mul); }
"""

load_inline(
    NAME,
    CPP.replace("@NAME@", NAME),
    cuda_sources=CUDA,
    extra_cuda_cflags=[f"-DFIXED={int(FIXED)}"],
    is_python_module=False,
    no_implicit_headers=True,
)


def silu_mul(x):
    return getattr(torch.ops, NAME).silu_mul(x)


def reference(x):
    gate, up = x.chunk(2, dim=-1)
    return torch.nn.functional.silu(gate) * up


@lf.target
def vector_silu():
    rows, width = lf.size("rows", 1, 64), lf.size("width", 1, 4096)
    lf.compare(silu_mul, reference, lf.tensor("x", (rows, 2 * width), torch.float32))
