# Limits logits smoothly, as cap * tanh(x / cap). The kernel builds tanh from an exponential, which
# overflows once x passes about 44 * cap, and infinity over infinity is NaN where the answer is cap.
# kinds: mismatch
# trigger: rows=1 vocab=64 cap=1
# usual: rows=8 vocab=4096 cap=30
# accept: large-values
# needs: cupy
import os

import cupy
import lanefuzz as lf
import numpy
import torch

FIXED = bool(os.environ.get("FIXED"))

SOURCE = r"""
extern "C" __global__ void soft_cap_kernel(const float *x, float *out, int count, float cap)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    float z = x[i] / cap;
#if FIXED
    out[i] = cap * tanhf(z);
#else
    float grown = expm1f(2.0f * z);
    out[i] = cap * (grown / (grown + 2.0f));
#endif
}
"""
kernel = cupy.RawKernel(SOURCE, "soft_cap_kernel", options=(f"-DFIXED={int(FIXED)}",))


def cap_logits(x, cap):
    x = x.contiguous()
    out = torch.empty_like(x)
    count = x.numel()
    args = (numpy.uint64(x.data_ptr()), numpy.uint64(out.data_ptr()), numpy.int32(count), numpy.float32(cap))
    with cupy.cuda.ExternalStream(torch.cuda.current_stream().cuda_stream):
        kernel(((count + 255) // 256,), (256,), args)
    return out


def reference(x, cap):
    return cap * torch.tanh(x / cap)


@lf.target
def soft_cap():
    rows, vocab = lf.size("rows", 1, 16), lf.size("vocab", 1, 8192)
    cap = lf.real("cap", 1, 100)
    lf.compare(cap_logits, reference, lf.tensor("x", (rows, vocab), torch.float32), cap)
