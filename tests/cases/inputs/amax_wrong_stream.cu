// Finds a tensor's largest magnitude and scales the tensor to the range of fp8, on the caller's stream. The memset
// that clears the maximum names no stream, so on a non-blocking stream nothing orders it with the kernels.
// kinds: race uninitialized mismatch
// trigger: n=1
// usual: n=4096
// accept: side-stream
// under: side_stream=yes
// lint: nvcc only
#include <lanefuzz.h>

#define FP8_MAX 448.0f

// Magnitudes are ordered as their bits are, so an integer atomic will do.
__global__ void find_amax(int n, const float *in, float *amax)
{
    float largest = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        largest = fmaxf(largest, fabsf(in[i]));
    for (int step = 16; step > 0; step /= 2)
        largest = fmaxf(largest, __shfl_xor_sync(0xffffffff, largest, step));
    if (threadIdx.x % 32 == 0)
        atomicMax((unsigned *)amax, __float_as_uint(largest));
}

__global__ void scale_to_range(int n, const float *in, const float *amax, float *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = *amax > 0 ? in[i] / *amax * FP8_MAX : 0;
}

static void rescale(int n, const float *in, float *amax, float *out, cudaStream_t stream)
{
    int blocks = (n + 255) / 256;
#ifdef FIXED
    cudaMemsetAsync(amax, 0, sizeof(float), stream);
#else
    cudaMemsetAsync(amax, 0, sizeof(float));
#endif
    find_amax<<<min(blocks, 32), 256, 0, stream>>>(n, in, amax);
    scale_to_range<<<blocks, 256, 0, stream>>>(n, in, amax, out);
}

static void rescale_serial(int n, const float *in, float *amax, float *out)
{
    *amax = 0;
    for (int i = 0; i < n; i++)
        *amax = fmaxf(*amax, fabsf(in[i]));
    for (int i = 0; i < n; i++)
        out[i] = *amax > 0 ? in[i] / *amax * FP8_MAX : 0;
}

LF_TARGET(amax_wrong_stream)
{
    int n = lf_size("n", 1, 65536);
    float *in = lf_input(float, "in", n);
    float *amax = lf_output(float, "amax", 1);
    float *out = lf_output(float, "out", n);

    rescale(n, in, amax, out, lf_stream());
    rescale_serial(n, lf_host(in), lf_host(amax), lf_host(out));
}
