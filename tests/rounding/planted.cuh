// Correct reductions in many orders, and the same with an error planted just above the bound that
// docs/comparing.md states.
#pragma once

#include "sums.cuh"

enum Reduction { SUM, DOT, PRODUCT, NORM, SOFTMAX };
enum Plant { NO_ERROR, SMALL_ERROR, LARGE_ERROR, DROPPED_TERM };

struct Problem {
    Reduction reduction;
    int n, dropped; // an index, or -1
    bool reverses, fuses;
    float factor; // of the result
};

__device__ float add_term(const Problem &p, float total, float x, float y)
{
    if (p.reduction == PRODUCT)
        return total * x;
    if (p.reduction == SUM)
        return total + x;
    if (p.reduction == SOFTMAX)
        return total + (p.fuses ? __expf(x) : expf(x));
    const float other = p.reduction == DOT ? y : x;
    return p.fuses ? fmaf(x, other, total) : __fadd_rn(total, __fmul_rn(x, other));
}

// Threads stride over the terms, each block makes a tree, and sums go on through atomics.
template <class Operation> __global__ void reduce(Problem p, const float *x, const float *y, float *total)
{
    float mine = Operation::NOTHING;
    for (int i = global_index(); i < p.n; i += gridDim.x * blockDim.x) {
        const int at = p.reverses ? p.n - 1 - i : i;
        mine = at == p.dropped ? mine : add_term(p, mine, x[at], y[at]);
    }
    mine = reduce_block<Operation>(mine);
    if (threadIdx.x == 0)
        atomicAdd(total, mine);
}

// Of a softmax, only one element gets the error.
__global__ void finish(Problem p, const float *x, const float *total, float *out)
{
    const int i = global_index();
    if (i >= (p.reduction == SOFTMAX ? p.n : 1))
        return;
    const float result = p.reduction == SOFTMAX
                             ? (p.fuses ? __expf(x[i]) * (1 / *total) : expf(x[i]) / *total)
                         : p.reduction == NORM ? sqrtf(*total)
                                               : *total;
    out[i] = p.factor != 1 && (p.reduction != SOFTMAX || i == p.n / 2) ? result * p.factor : result;
}

static void reduce_serial(const Problem &p, const float *x, const float *y, float *out)
{
    double total = p.reduction == PRODUCT;
    for (int i = 0; i < p.n; i++)
        total = p.reduction == PRODUCT   ? total * x[i]
                : p.reduction == SOFTMAX ? total + exp((double)x[i])
                : p.reduction == SUM     ? total + x[i]
                                         : total + (double)x[i] * (p.reduction == DOT ? y[i] : x[i]);
    *out = (float)(p.reduction == NORM ? sqrt(total) : total);
    for (int i = 0; p.reduction == SOFTMAX && i < p.n; i++)
        out[i] = (float)(exp((double)x[i]) / total);
}

__attribute__((noinline)) static double stated_bound(const Problem &p, int threads, int blocks,
                                                     bool is_random)
{
    // The roundings on the longest way from a term to the result; in a product, all of them.
    const double chain =
        p.reduction == PRODUCT ? p.n : blocks_for(p.n, threads * blocks) + log2(threads) + blocks;
    return 5e-6 + (is_random && p.reduction != PRODUCT ? 1e-6 * sqrt(chain) : 5e-7 * chain);
}

LF_TARGET(planted)
{
    Problem p = {(Reduction)lf_int("reduction", SUM, SOFTMAX), (int)lf_size("n", 1, 1000000), -1};
    const int threads = 1 << lf_int("log_threads", 0, 10), drawn_blocks = lf_size("blocks", 1, 64);
    const int blocks = p.reduction == PRODUCT ? 1 : drawn_blocks;
    p.reverses = lf_int("reverses", 0, 1);
    p.fuses = lf_int("fuses", 0, 1);
    const Plant plant = (Plant)lf_int("plant", NO_ERROR, DROPPED_TERM);
    const bool is_signed = lf_int("signed", 0, 1), is_random = lf_int("data_is_random", 0, 1);
    const double sign = lf_int("error_is_negative", 0, 1) ? -1 : 1;
    p.factor = 1;
    // Working out the bound rounds, which would keep an exact sum from being seen as exact.
    if (plant == SMALL_ERROR || plant == LARGE_ERROR) {
        const double bound = stated_bound(p, threads, blocks, is_random);
        p.factor = (float)(1 + sign * 1.02 * (plant == LARGE_ERROR ? 1e-4 + bound : bound));
    }
    p.dropped = plant == DROPPED_TERM ? p.n / 3 : -1;

    float *x = lf_input(float, "x", p.n), *y = lf_input(float, "y", p.n),
          *total = lf_scratch(float, "total", 1);
    float *out = lf_output(float, "out", p.reduction == SOFTMAX ? p.n : 1);
    if (p.reduction == PRODUCT) {
        lf_fill(x, 1 - 0.5 / p.n - 1e-5, 1 + 0.5 / p.n + 1e-5);
    } else if (!is_signed) {
        lf_fill(x, 0.1, 1);
        lf_fill(y, 0.1, 1);
    }
    cudaMemset(total, 0, sizeof(float));
    (p.reduction == PRODUCT ? reduce<Multiply> : reduce<Add>)<<<blocks, threads>>>(p, x, y, total);
    finish<<<blocks_for(p.reduction == SOFTMAX ? p.n : 1, 256), 256>>>(p, x, total, out);
    reduce_serial(p, lf_host(x), lf_host(y), lf_host(out));
}
