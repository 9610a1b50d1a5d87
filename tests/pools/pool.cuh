// A pool that packs its pieces without gaps, and kernels that use them.
#pragma once

#include <lanefuzz_pool.h>

struct pool {
    int *next;

    int *take(int count)
    {
        void *piece = lf_carve(next, count * sizeof(int)); // the carving
        next += count;
        return static_cast<int *>(piece);
    }

    // Only the latest piece is given back.
    void give_back(int *piece)
    {
        next = static_cast<int *>(lf_uncarve(piece)); // the uncarving
    }
};

__global__ void fill(int *data, int first, int value)
{
    data[first + static_cast<int>(threadIdx.x)] = value + static_cast<int>(threadIdx.x);
}

__global__ void add(const int *from, int *to)
{
    to[threadIdx.x] += from[threadIdx.x];
}

__global__ void clear_four(int4 *data)
{
    *data = make_int4(0, 0, 0, 0);
}
