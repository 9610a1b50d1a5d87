// lint: nvcc only, with the folders and definitions that CMake gives
#include <stages.cuh>

static __global__ void increment(int *numbers)
{
    atomicAdd(&numbers[threadIdx.x], 1);
}

void STAGE(int *numbers, const Mistake *mistakes)
{
    int *copy;
    cudaMalloc(&copy, BLOCK * sizeof(int));
    cudaMemcpy(copy, numbers, BLOCK * sizeof(int), cudaMemcpyDeviceToDevice);
    increment<<<1, BLOCK + (*mistakes == OVERRUN)>>>(copy);
    if (*mistakes == UNMODELLED_CALL)
        cudaMemcpyPeer(numbers, 0, copy, 0, BLOCK * sizeof(int));
    else
        cudaMemcpy(numbers, copy, BLOCK * sizeof(int), cudaMemcpyDeviceToDevice);
    cudaFree(copy);
#ifdef NEXT
    NEXT(numbers, mistakes + 1);
#endif
}
