#include <lanefuzz.h>
#include <stdio.h>

__global__ void mark(int *out)
{
    *out = 1;
}

LF_TARGET(shared_memory)
{
    const int bytes = 1024 * (int)lf_size("kibibytes", 1, 227);
    int *out = lf_output(int, "out", 1);
    cudaDeviceProp gpu;
    cudaGetDeviceProperties(&gpu, 0);
    printf("compute capability %d.%d, %d threads\n", gpu.major, gpu.minor, gpu.maxThreadsPerMultiProcessor);
    cudaFuncSetAttribute(mark, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    mark<<<1, 1, bytes>>>(out);
    *lf_host(out) = 1;
}
