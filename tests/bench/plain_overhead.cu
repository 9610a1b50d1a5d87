// Prints the best milliseconds of overhead.cu's kernels on one line, for other tools to be timed on them.
#include "overhead.cu"

#include <algorithm>
#include <cstdio>

enum { FLOATS = 64 << 20, SIDE = 1024, REPEATS = 5 };

static float *buffers[3];

static float best_milliseconds(void (*kernel)(const float *, const float *, float *, int), dim3 grid,
                               dim3 block, int size)
{
    cudaEvent_t start, end;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    float best = 0;
    for (int i = 0; i < REPEATS; i++) {
        cudaEventRecord(start);
        kernel<<<grid, block>>>(buffers[0], buffers[1], buffers[2], size);
        cudaEventRecord(end);
        cudaEventSynchronize(end);
        float milliseconds = 0;
        cudaEventElapsedTime(&milliseconds, start, end);
        best = i ? std::min(best, milliseconds) : milliseconds;
    }
    return best;
}

int main()
{
    for (float *&buffer : buffers) {
        cudaMalloc(&buffer, FLOATS * sizeof(float));
        cudaMemset(buffer, 0x3c, FLOATS * sizeof(float));
    }
    const dim3 grid(SIDE / TILE, SIDE / TILE), block(TILE, TILE);
    const float times[] = {best_milliseconds(streaming, FLOATS / 256, 256, FLOATS),
                           best_milliseconds(naive_product, grid, block, SIDE),
                           best_milliseconds(tiled_product, grid, block, SIDE)};
    if (cudaDeviceSynchronize() != cudaSuccess)
        return 1;
    printf("milliseconds %.3f %.3f %.3f\n", times[0], times[1], times[2]);
}
