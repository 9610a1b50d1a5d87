// Each target here draws "bug": at 1 it must be flagged, and at 0 it is the fixed version.
#pragma once

#include <lanefuzz.h>

static inline bool draw_bug()
{
    return lf_int("bug", 0, 1);
}

__device__ inline int global_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

static inline int blocks_for(int count, int threads)
{
    return (count + threads - 1) / threads;
}

template <class T> __global__ void copy(int n, const T *in, T *out)
{
    if (global_index() < n)
        out[global_index()] = in[global_index()];
}

template <class T> static void launch_copy(int n, const T *in, T *out)
{
    copy<<<blocks_for(n, 64), 64>>>(n, in, out);
}

// The frame of most targets: the output should be a copy of the input.
struct Copying {
    bool bug = draw_bug();
    int n = lf_size("n", 2, 64);
    int *in = lf_input(int, "in", n);
    int *out = lf_output(int, "out", n);

    void reference() const
    {
        memcpy(lf_host(out), lf_host(in), n * sizeof(int));
    }
};
