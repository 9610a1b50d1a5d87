// Kernels for the executor, in one translation unit because nvcc takes seconds to start on each.
// lint: nvcc only
#include <lanefuzz.h>

#include <alloca.h>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_radix_sort.cuh>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda_pipeline.h>

namespace cg = cooperative_groups;

constexpr unsigned ALL = 0xffffffff;

// An output whose element i must become expected(i).
template <class Expected> static int *expect(const char *name, int count, Expected expected)
{
    int *out = lf_output(int, name, count);
    for (int i = 0; i < count; i++)
        lf_host(out)[i] = expected(i);
    return out;
}

static bool bug()
{
    return lf_int("bug", 0, 1);
}

static int *zeros(const char *name, int count)
{
    int *buffer = lf_scratch(int, name, count);
    cudaMemset(buffer, 0, count * sizeof(int));
    return buffer;
}

// Correct kernels, whose results a GPU confirms.
#include "atomics.cuh"
#include "calls.cuh"
#include "clusters.cuh"
#include "libraries.cuh"
#include "textures.cuh"
#include "video.cuh"
#include "warps.cuh"
// Kernels that are correct unless the value `bug` is set.
#include "faults.cuh"
#include "races.cuh"
