// A whole program whose host and kernel add to one counter in managed memory at the same time.
#include <cuda_runtime.h>

#include <cstdio>

enum { TURNS = 2000, THREADS = 64 };

__global__ void count(int *counter)
{
    for (int i = 0; i < TURNS; i++)
        atomicAdd_system(counter, 1);
}

int main()
{
    int *counter = nullptr, added = 0;
    cudaMallocManaged(&counter, sizeof *counter);
    *counter = 0;
    count<<<1, THREADS>>>(counter);
    while (cudaStreamQuery(nullptr) == cudaErrorNotReady)
        for (int i = 0; i < TURNS; i++, added++)
            __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
    printf("lost %d\n", added + TURNS * THREADS - *counter);
    return cudaFree(counter);
}
