// Reductions in float.
#pragma once

#include "../kinds/kinds.h"

enum { TREE_THREADS = 128 };

struct Add {
    static constexpr float NOTHING = 0;
    __device__ static float join(float a, float b)
    {
        return a + b;
    }
};

struct Multiply {
    static constexpr float NOTHING = 1;
    __device__ static float join(float a, float b)
    {
        return a * b;
    }
};

// Of a block whose size is a power of two.
template <class Operation> __device__ float reduce_block(float value)
{
    __shared__ float parts[1024];
    parts[threadIdx.x] = value;
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            parts[threadIdx.x] = Operation::join(parts[threadIdx.x], parts[threadIdx.x + half]);
    }
    __syncthreads();
    return parts[0];
}

__global__ void mean_square(int terms, int divisor, const float *in, float *out)
{
    float sum = 0;
    for (int i = threadIdx.x; i < terms; i += TREE_THREADS)
        sum += in[i] * in[i];
    sum = reduce_block<Add>(sum);
    if (threadIdx.x == 0)
        *out = sum / (float)divisor;
}

static void check_mean_square(int dropped, int divisor_slip)
{
    const int n = 8000 + lf_size("n", 1, 4096);
    float *in = lf_input(float, "in", n), *out = lf_output(float, "out", 1);
    mean_square<<<1, TREE_THREADS>>>(n - dropped, n - divisor_slip, in, out);
    const float *x = lf_host(in);
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += (double)x[i] * x[i];
    *lf_host(out) = (float)(sum / n);
}

LF_TARGET(dropped_term)
{
    check_mean_square(draw_bug(), 0);
}

LF_TARGET(wrong_divisor)
{
    check_mean_square(0, draw_bug());
}

__global__ void sum_of_bytes(int n, float scale, const int8_t *in, float *out)
{
    if (global_index() < n)
        atomicAdd(out, scale * (float)in[global_index()]);
}

// The terms cancel and leave their roundings, in the order of the atomics. No input is a float.
LF_TARGET(dequantized_sum)
{
    const bool bug = draw_bug();
    const int n = 2 * lf_size("n", 1, 4096);
    int8_t *in = lf_input(int8_t, "in", n);
    float *out = lf_output(float, "out", 1);
    lf_fill(in, 1, 7);
    for (int i = 0; i < n / 2; i++)
        lf_host(in)[n - 1 - i] = (int8_t)-lf_host(in)[i];
    lf_upload(in);
    cudaMemset(out, 0, sizeof(float));
    sum_of_bytes<<<blocks_for(n, 64), 64>>>(n - bug, 0.037f, in, out);
    *lf_host(out) = 0;
}

__global__ void sum_after_one(int n, const float *in, float *out)
{
    float sum = 1;
    for (int i = 0; i < n; i++)
        sum += in[i];
    *out = sum - 1;
}

// Each term is below half a unit in the last place, so the float sum never moves.
LF_TARGET(absorbed_terms)
{
    const bool bug = draw_bug();
    const int n = 4000 + lf_size("n", 1, 4096);
    float *in = lf_input(float, "in", n), *out = lf_output(float, "out", 1);
    lf_fill(in, 2e-8, 5e-8);
    sum_after_one<<<1, 1>>>(n, in, out);
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += lf_host(in)[i];
    *lf_host(out) = (float)(bug ? 10 * sum : sum);
}

__global__ void find_largest(int n, const float *in, float *out)
{
    *out = in[0];
    for (int i = 1; i < n; i++)
        *out = fmaxf(*out, in[i]);
}

// Nothing rounds, so a neighbour will not do, however close it is.
LF_TARGET(exact_maximum)
{
    const bool bug = draw_bug();
    const int n = lf_size("n", 2, 4096);
    float *in = lf_input(float, "in", n), *out = lf_output(float, "out", 1);
    lf_host(in)[0] = 1.1f;
    lf_host(in)[n - 1] = nextafterf(1.1f, 2);
    lf_upload(in);
    find_largest<<<1, 1>>>(n - bug, in, out);
    *lf_host(out) = lf_host(in)[n - 1];
}
