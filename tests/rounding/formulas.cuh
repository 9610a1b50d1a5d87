// Formulas that lose digits when they are right, beside bugs that are small.
#pragma once

#include "../kinds/kinds.h"

template <class T> __global__ void sum_in_order(int n, const T *in, T *sum)
{
    float total = 0;
    for (int i = 0; i < n; i++)
        total += (float)in[i];
    *sum = (T)total;
}

template <class T> static void check_sum(int n, double lo, double hi)
{
    const bool bug = draw_bug();
    T *in = lf_input(T, "in", n), *sum = lf_output(T, "sum", 1);
    lf_fill(in, lo, hi);
    sum_in_order<<<1, 1>>>(n - bug, in, sum);
    double total = 0;
    for (int i = 0; i < n; i++)
        total += (float)lf_host(in)[i];
    *lf_host(sum) = (T)(float)total;
}

// On constant data, every addition rounds the same way.
LF_TARGET(long_sum)
{
    check_sum<float>(lf_size("n", 1, 50000), 0, 1);
}

// No absolute tolerance would see this bug.
LF_TARGET(tiny_sum)
{
    check_sum<float>(lf_size("n", 1, 512), -1e-20, 1e-20);
}

LF_TARGET(half_sum)
{
    check_sum<__half>(lf_size("n", 1, 512), -1, 1);
}

LF_TARGET(bfloat16_sum)
{
    check_sum<__nv_bfloat16>(lf_size("n", 1, 512), -1, 1);
}

__global__ void variance_in_one_pass(int n, int divisor, const float *in, float *variance)
{
    float sum = 0, squares = 0;
    for (int i = 0; i < n; i++) {
        sum += in[i];
        squares += in[i] * in[i];
    }
    *variance = (squares - sum * sum / n) / divisor;
}

static double variance_serial(int n, const float *in)
{
    double mean = 0, squares = 0;
    for (int i = 0; i < n; i++)
        mean += (double)in[i] / n;
    for (int i = 0; i < n; i++)
        squares += pow(in[i] - mean, 2);
    return squares / n;
}

// Dividing by one more is a slip of at most a few per cent.
LF_TARGET(variance)
{
    const bool bug = draw_bug();
    const int n = lf_size("n", 2, 64);
    float *in = lf_input(float, "in", n), *variance = lf_output(float, "variance", 1);
    variance_in_one_pass<<<1, 1>>>(n, n + bug, in, variance);
    *lf_host(variance) = variance_serial(n, lf_host(in));
}

__global__ void inverse_deviation(const float *variance, float *scale)
{
    *scale = rsqrtf(*variance + 1e-5f);
}

// On constant data the variance is all rounding error, which the small addend then magnifies.
LF_TARGET(unstable_formula)
{
    const bool bug = draw_bug();
    const int n = lf_size("n", 2, 64);
    float *in = lf_input(float, "in", n), *scale = lf_output(float, "scale", 1);
    lf_fill(in, -0.5, 0.5);
    variance_in_one_pass<<<1, 1>>>(n, n + bug, in, scale);
    inverse_deviation<<<1, 1>>>(scale, scale);
    *lf_host(scale) = 1 / sqrt(variance_serial(n, lf_host(in)) + 1e-5);
}

__global__ void exponential_less_one(float one, const float *in, float *out)
{
    out[threadIdx.x] = __expf(in[threadIdx.x]) - one;
}

// Near zero, the subtraction leaves few digits.
LF_TARGET(cancelling_formula)
{
    const bool bug = draw_bug();
    const int n = lf_size("n", 1, 64);
    float *in = lf_input(float, "in", n), *out = lf_output(float, "out", n);
    exponential_less_one<<<1, n>>>(bug ? 1.005f : 1, in, out);
    for (int i = 0; i < n; i++)
        lf_host(out)[i] = expm1((double)lf_host(in)[i]);
}

__global__ void there_and_back(float slip, const float *in, float *out)
{
    out[threadIdx.x] = logf(expf(in[threadIdx.x]) + slip) - in[threadIdx.x];
}

// The result is nothing but rounding error, as is the loss of a classifier with one class.
LF_TARGET(vanishing_formula)
{
    const bool bug = draw_bug();
    const int n = lf_size("n", 1, 64);
    float *in = lf_input(float, "in", n), *out = lf_output(float, "out", n);
    there_and_back<<<1, n>>>(bug ? 1e-4f : 0, in, out);
    for (int i = 0; i < n; i++)
        lf_host(out)[i] = log(exp((double)lf_host(in)[i])) - lf_host(in)[i];
}

__global__ void step(bool bug, const float *in, float *out)
{
    out[threadIdx.x] = bug ? in[threadIdx.x] >= 0 : in[threadIdx.x] > 0;
}

// Any perturbation of a zero would move the reference as far as the bug does.
LF_TARGET(wrong_at_zero)
{
    const bool bug = draw_bug();
    const int n = lf_size("n", 1, 64);
    float *in = lf_input(float, "in", n), *out = lf_output(float, "out", n);
    lf_host(in)[n / 2] = 0;
    lf_upload(in);
    step<<<1, n>>>(bug, in, out);
    for (int i = 0; i < n; i++)
        lf_host(out)[i] = lf_host(in)[i] > 0;
}

__global__ void square_complex(double sign, const double2 *in, double2 *out)
{
    const double2 z = in[threadIdx.x];
    out[threadIdx.x] = {z.x * z.x - z.y * z.y, sign * 2 * z.x * z.y};
}

// A slip in the eighth digit is an error in a double.
LF_TARGET(complex_double)
{
    const bool bug = draw_bug();
    const int n = lf_size("n", 1, 64);
    double2 *in = lf_input(double2, "in", n), *out = lf_output(double2, "out", n);
    square_complex<<<1, n>>>(bug ? 1 + 1e-7 : 1, in, out);
    for (int i = 0; i < n; i++) {
        const double2 z = lf_host(in)[i];
        lf_host(out)[i] = {(z.x - z.y) * (z.x + z.y), 2 * z.x * z.y};
    }
}

__global__ void keep_positive(float least, const float *in, float *kept, int *count)
{
    if (in[threadIdx.x] > least)
        kept[atomicAdd(count, 1)] = in[threadIdx.x];
}

// The order is free, and the rest of the output stays unwritten on both sides.
LF_TARGET(compaction)
{
    const bool bug = draw_bug();
    const int n = lf_size("n", 32, 256);
    float *in = lf_input(float, "in", n), *kept = lf_output(float, "kept", n);
    int *count = lf_scratch(int, "count", 1);
    lf_unordered(kept, n);
    cudaMemset(count, 0, sizeof(int));
    keep_positive<<<1, n>>>(bug ? -0.5f : 0, in, kept, count);
    for (int i = n - 1, found = 0; i >= 0; i--)
        if (lf_host(in)[i] > 0)
            lf_host(kept)[found++] = lf_host(in)[i];
}
