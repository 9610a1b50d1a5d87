// A library with a CUDA runtime of its own, which a program opens and closes.
#include <cuda_runtime.h>

__global__ void clear(int *data)
{
    data[threadIdx.x] = 0;
}

extern "C" void plugin_fill(int n, int filled)
{
    int *data = nullptr;
    cudaMalloc(&data, n * sizeof(int));
    clear<<<1, filled>>>(data);
    cudaFree(data);
}
