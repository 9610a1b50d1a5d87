// What kernels and launches do wrong.
#pragma once

#include "kinds.h"

#include <assert.h>

LF_TARGET(global_overrun)
{
    Copying c;
    launch_copy(c.n + c.bug, c.in, c.out);
    c.reference();
}

__global__ void through_shared(int shift, const int *in, int *out)
{
    __shared__ int first[64], second[64];
    second[threadIdx.x] = 0;
    first[threadIdx.x + shift] = in[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = first[threadIdx.x + shift] + second[(threadIdx.x + 1) % blockDim.x];
}

LF_TARGET(shared_overrun)
{
    Copying c;
    through_shared<<<1, c.n>>>(64 - c.n + c.bug, c.in, c.out);
    c.reference();
}

__global__ void through_local(int n, int shift, const int *in, int *out)
{
    int kept[64];
    for (int i = 0; i < n; i++)
        kept[i + shift] = in[i];
    for (int i = 0; i < n; i++)
        out[i] = kept[i + shift];
}

LF_TARGET(local_overrun)
{
    Copying c;
    through_local<<<1, 1>>>(c.n, 64 - c.n + c.bug, c.in, c.out);
    c.reference();
}

__constant__ int zeros[16];

__global__ void add_constant(int at, const int *in, int *out)
{
    out[threadIdx.x] = in[threadIdx.x] + zeros[at];
}

LF_TARGET(constant_overrun)
{
    Copying c;
    add_constant<<<1, c.n>>>(15 + c.bug, c.in, c.out);
    c.reference();
}

LF_TARGET(copy_overrun)
{
    Copying c;
    cudaMemcpy(c.out, c.in, c.n * sizeof(int) + c.bug, cudaMemcpyDeviceToDevice);
    c.reference();
}

LF_TARGET(misaligned)
{
    Copying c;
    int *room = lf_scratch(int, "room", 4);
    launch_copy(1, (const int2 *)c.in, (int2 *)(room + 2 - c.bug));
    launch_copy(c.n, c.in, c.out);
    c.reference();
}

LF_TARGET(use_after_free)
{
    Copying c;
    int *staged;
    cudaMalloc(&staged, c.n * sizeof(int));
    launch_copy(c.n, c.in, staged);
    if (c.bug)
        cudaFree(staged);
    launch_copy(c.n, staged, c.out);
    if (!c.bug)
        cudaFree(staged);
    c.reference();
}

LF_TARGET(launch_error)
{
    Copying c;
    copy<<<1, 1024 + c.bug>>>(c.n, c.in, c.out);
    c.reference();
}

__global__ void reverse_twice(bool bug, const int *in, int *out)
{
    __shared__ int held[64];
    const int mirror = blockDim.x - 1 - threadIdx.x;
    held[threadIdx.x] = in[threadIdx.x];
    if (!bug)
        __syncthreads();
    out[mirror] = held[mirror];
}

LF_TARGET(race)
{
    Copying c;
    reverse_twice<<<1, c.n>>>(c.bug, c.in, c.out);
    c.reference();
}

// Both back ends must give the same verdict, though only the executor sees the race.
LF_TARGET(overrun_behind_race)
{
    Copying c;
    reverse_twice<<<1, c.n>>>(c.bug, c.in, c.out);
    launch_copy(c.n + c.bug, c.in, c.out);
    c.reference();
}

__global__ void split_at_barrier(int split, const int *in, int *out)
{
    if ((int)threadIdx.x < split) {
        asm volatile("bar.sync 0; // the first half");
        out[threadIdx.x] = in[threadIdx.x];
    } else {
        out[threadIdx.x] = in[threadIdx.x];
        asm volatile("bar.sync 0; // the second half");
    }
}

LF_TARGET(barrier_divergence)
{
    Copying c;
    split_at_barrier<<<1, c.n>>>(c.bug, c.in, c.out);
    c.reference();
}

__global__ void copy_short(int limit, const int *in, int *out)
{
    assert((int)threadIdx.x < limit);
    out[threadIdx.x] = in[threadIdx.x];
}

LF_TARGET(device_assert)
{
    Copying c;
    copy_short<<<1, c.n>>>(c.n - c.bug, c.in, c.out);
    c.reference();
}

__global__ void count_down(unsigned from, unsigned step, const int *in, int *out)
{
    for (volatile unsigned left = from; left != 0;)
        left = left - step;
    out[threadIdx.x] = in[threadIdx.x];
}

// The fixed version takes more turns than a first run allows.
LF_TARGET(endless_kernel)
{
    Copying c;
    count_down<<<1, c.n>>>(5001, 1 + c.bug, c.in, c.out);
    c.reference();
}

LF_TARGET(input_modified)
{
    Copying c;
    launch_copy(c.n, c.in, c.out);
    if (c.bug)
        cudaMemset(c.in + 1, 0xee, sizeof(int));
    c.reference();
}

LF_TARGET(unwritten_tail)
{
    Copying c;
    launch_copy(c.n - c.bug, c.in, c.out);
    c.reference();
}

// What reaches the output looks just like an element that was never written.
LF_TARGET(uninitialized_copied)
{
    Copying c;
    int *staged = lf_scratch(int, "staged", c.n);
    launch_copy(c.n - c.bug, c.in, staged);
    launch_copy(c.n, staged, c.out);
    c.reference();
}

__global__ void accumulate(const int *in, int *out)
{
    out[threadIdx.x] += in[threadIdx.x];
}

LF_TARGET(uninitialized_sum)
{
    Copying c;
    if (!c.bug)
        cudaMemset(c.out, 0, c.n * sizeof(int));
    accumulate<<<1, c.n>>>(c.in, c.out);
    c.reference();
}

__global__ void gather(const int *shift, const int *in, int *out)
{
    out[threadIdx.x] = in[(int)threadIdx.x + *shift];
}

// The read that goes out of bounds is only the effect.
LF_TARGET(uninitialized_index)
{
    Copying c;
    int *shift = lf_scratch(int, "shift", 1);
    if (!c.bug)
        cudaMemset(shift, 0, sizeof(int));
    gather<<<1, c.n>>>(shift, c.in, c.out);
    c.reference();
}

__global__ void find_peak(int n, const float *in, float *peak, float *out)
{
    for (int i = 0; i < n; i++)
        *peak = fmaxf(*peak, in[i]);
    *out = *peak;
}

// fmaxf drops a NaN, so the first poison gives the right answer.
LF_TARGET(uninitialized_maximum)
{
    const bool bug = draw_bug();
    const int n = lf_size("n", 1, 64);
    float *in = lf_input(float, "in", n), *out = lf_output(float, "out", 1);
    float *peak = lf_scratch(float, "peak", 1);
    if (!bug)
        launch_copy(1, in, peak);
    find_peak<<<1, 1>>>(n, in, peak, out);
    *lf_host(out) = -INFINITY;
    for (int i = 0; i < n; i++)
        *lf_host(out) = fmaxf(*lf_host(out), lf_host(in)[i]);
}

__global__ void copy_wrongly(int period, const int *in, int *out)
{
    out[threadIdx.x] = in[threadIdx.x] + (period && threadIdx.x % period == 1);
}

LF_TARGET(mismatch)
{
    Copying c;
    copy_wrongly<<<1, c.n>>>(8 * c.bug, c.in, c.out);
    c.reference();
}

// The first bug fires on all but one input in sixteen.
LF_TARGET(three_bugs)
{
    const int n = lf_size("n", 1, 256), mode = lf_int("mode", 0, 7);
    int *in = lf_input(int, "in", n), *out = lf_output(int, "out", n);
    copy<<<blocks_for(n, 16), 16>>>((n + 15) / 16 * 16, in, out);
    if (mode == 3)
        copy_wrongly<<<1, n>>>(8, in, out);
    if (mode == 5)
        copy_short<<<1, n>>>(32, in, out);
    memcpy(lf_host(out), lf_host(in), n * sizeof(int));
}

// The simplest inputs hang or overrun a host copy, and the campaign has to get past them to the last bug.
LF_TARGET(obstacles)
{
    const int n = lf_size("n", 1, 256);
    int *in = lf_input(int, "in", n), *out = lf_output(int, "out", n);
    count_down<<<1, n>>>(1, n == 1 ? 2 : 1, in, out);
    if (n > 100)
        copy_wrongly<<<1, n>>>(8, in, out);
    for (int i = 0; i < n + (n < 8); i++)
        lf_host(out)[i] = lf_host(in)[i];
}
