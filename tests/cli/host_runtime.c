// Stands in for the runtime's memory calls, through the linker's --wrap. It packs allocations as CUDA does.
#include <cuda_runtime_api.h>
#include <string.h>

enum { ALIGNMENT = 512 };

cudaError_t __wrap_cudaMalloc(void **pointer, size_t bytes)
{
    static _Alignas(ALIGNMENT) char memory[16 * ALIGNMENT];
    static size_t used;
    *pointer = memory + used;
    used += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return used <= sizeof memory ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t __wrap_cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind)
{
    (void)kind;
    memcpy(to, from, bytes);
    return cudaSuccess;
}

cudaError_t __wrap_cudaMemset(void *to, int byte, size_t bytes)
{
    memset(to, byte, bytes);
    return cudaSuccess;
}

cudaError_t __wrap_cudaFree(void *pointer)
{
    (void)pointer;
    return cudaSuccess;
}

cudaError_t __wrap_cudaDeviceSynchronize(void)
{
    return cudaSuccess;
}

cudaError_t __wrap_cudaGetLastError(void)
{
    return cudaSuccess;
}
