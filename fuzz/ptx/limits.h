// The limits of a launch, which are the same on every GPU that CUDA 12 and 13 support.
#pragma once

#include "base/memory.h"
#include "ptx/module.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_BLOCK_THREADS = 1024,
    MAX_BLOCK_Z = 64,
    MAX_GRID_X = INT32_MAX,
    MAX_GRID_YZ = 65535,
    PORTABLE_CLUSTER_BLOCKS = 8,
    MAX_CLUSTER_BLOCKS = 16,
    DEFAULT_SHARED_BYTES = 48 * 1024,
};

// By axis.
static const uint32_t MAX_GRID[3] = {MAX_GRID_X, MAX_GRID_YZ, MAX_GRID_YZ};
static const uint32_t MAX_BLOCK[3] = {MAX_BLOCK_THREADS, MAX_BLOCK_THREADS, MAX_BLOCK_Z};

// As far as its launch bounds say.
static inline uint32_t max_threads_of(const struct ptx_function *kernel)
{
    uint64_t threads = kernel->max_threads[0] ? 1 : MAX_BLOCK_THREADS;
    for (int axis = 0; axis < 3; axis++)
        threads = MIN(threads * MAX(kernel->max_threads[axis], 1), MAX_BLOCK_THREADS);
    return (uint32_t)threads;
}

// False, and all ones, if the kernel requires no size of cluster.
static inline bool required_cluster_of(const struct ptx_function *kernel, uint32_t cluster[3])
{
    static const char directive[] = ".reqnctapercluster";
    const char *text = kernel->other_directives ? strstr(kernel->other_directives, directive) : NULL;
    char *rest = text ? (char *)text + strlen(directive) : NULL;
    for (int axis = 0; axis < 3; axis++) {
        const uint32_t extent = rest ? (uint32_t)strtoul(rest + strspn(rest, " ,"), &rest, 0) : 1;
        cluster[axis] = MAX(extent, 1);
    }
    return text;
}
