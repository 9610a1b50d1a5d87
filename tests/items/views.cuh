// Bugs that need a buffer which starts in the middle of a vector.
#pragma once

#include "../kinds/kinds.h"

__host__ __device__ inline int phase(const void *pointer)
{
    return (int)((uintptr_t)pointer / sizeof(int) % 4);
}

// The first `head` elements, and those behind the last whole vector, go one by one.
__global__ void copy_by_fours(int n, int head, const int *in, int *out)
{
    const int vectors = (n - head) / 4;
    for (int i = threadIdx.x; i < vectors; i += blockDim.x)
        ((int4 *)(out + head))[i] = ((const int4 *)(in + head))[i];
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        if (i < head || i >= head + 4 * vectors)
            out[i] = in[i];
}

template <class Launcher> static void check_copy(Launcher launcher)
{
    const int n = lf_size("n", 1, 256);
    int *in = lf_input(int, "in", n), *out = lf_output(int, "out", n);
    launcher(n, in, out);
    memcpy(lf_host(out), lf_host(in), n * sizeof(int));
}

// It looks only at the input's alignment.
static void check_wide_copy(bool bug)
{
    check_copy([=](int n, const int *in, int *out) {
        copy_by_fours<<<1, 32, 0, lf_stream()>>>(n, phase(in) == 0 && (bug || phase(out) == 0) ? 0 : n, in,
                                                 out);
    });
}

// Where both are out of step alike, the head is miscounted.
static void check_shared_phase(bool bug)
{
    check_copy([=](int n, const int *in, int *out) {
        const int head = phase(in) != phase(out) ? n : bug ? phase(in) : (4 - phase(in)) % 4;
        copy_by_fours<<<1, 32, 0, lf_stream()>>>(n, head < n ? head : n, in, out);
    });
}

__global__ void clear_and_copy(int before, int n, const int *in, int *out)
{
    for (int i = (int)threadIdx.x - before; i < n; i += blockDim.x)
        out[i] = i < 0 ? 7 : in[i];
}

// It writes from the start of the vector, which belongs to the view's neighbour.
static void check_aligned_down(bool bug)
{
    check_copy([=](int n, const int *in, int *out) {
        clear_and_copy<<<1, 32, 0, lf_stream()>>>(bug ? phase(out) : 0, n, in, out);
    });
}
