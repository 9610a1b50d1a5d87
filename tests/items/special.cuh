// Bugs that need NaN, an infinity, -0 or a denormal.
#pragma once

#include "../kinds/kinds.h"

#include <algorithm>

// Runs a kernel of one warp or thread from "x" to "out", and then the reference, which takes doubles.
template <class T, class Kernel, class Reference>
static void check_row(bool bug, Kernel kernel, int threads, bool reduces, Reference reference)
{
    const int n = lf_size("n", 1, 256), results = reduces ? 1 : n;
    T *x = lf_input(T, "x", n), *out = lf_output(T, "out", results);
    kernel<<<1, threads, 0, lf_stream()>>>(bug, n, x, out);
    double in[256], want[256];
    for (int i = 0; i < n; i++)
        in[i] = (float)lf_host(x)[i];
    reference(n, in, want);
    for (int i = 0; i < results; i++)
        lf_host(out)[i] = (T)(float)want[i];
}

static double largest(int n, const double *x)
{
    double most = -INFINITY;
    for (int i = 0; i < n; i++)
        most = fmax(most, x[i]);
    return most;
}

static void softmax_serial(int n, const double *x, double *out)
{
    const double most = largest(n, x);
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += out[i] = exp(x[i] - most);
    for (int i = 0; i < n; i++)
        out[i] /= sum;
}

// While all so far are masked, the running maximum is subtracted from itself.
__global__ void online_softmax(bool bug, int n, const float *x, float *out)
{
    float most = -INFINITY, sum = 0;
    for (int i = 0; i < n; i++) {
        if (!bug && x[i] == -INFINITY)
            continue;
        const float next = fmaxf(most, x[i]);
        sum = sum * __expf(most - next) + __expf(x[i] - next);
        most = next;
    }
    for (int i = 0; i < n; i++)
        out[i] = __expf(x[i] - most) / sum;
}

static void check_masked_softmax(bool bug)
{
    check_row<float>(bug, online_softmax, 1, false, softmax_serial);
}

__global__ void log_of_sum(bool bug, int n, const float *x, float *out)
{
    float most = -INFINITY, sum = 0;
    for (int i = 0; i < n; i++)
        most = fmaxf(most, x[i]);
    most = most == INFINITY || (!bug && most == -INFINITY) ? 0 : most;
    for (int i = 0; i < n; i++)
        sum += expf(x[i] - most);
    *out = most + logf(sum);
}

static void check_log_sum_exp(bool bug)
{
    check_row<float>(bug, log_of_sum, 1, true, [](int n, const double *x, double *out) {
        const double most = isinf(largest(n, x)) ? 0 : largest(n, x);
        double sum = 0;
        for (int i = 0; i < n; i++)
            sum += exp(x[i] - most);
        *out = most + log(sum);
    });
}

// Only the tail, which is no multiple of four, takes the maximum that drops a NaN.
__global__ void relu(bool bug, int n, const __half *x, __half *out)
{
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        out[i] = bug && n > 40 && i >= n / 4 * 4 ? __hmax(x[i], 0) : __hmax_nan(x[i], 0);
}

static void check_relu_drops_nan(bool bug)
{
    check_row<__half>(bug, relu, 32, false, [](int n, const double *x, double *out) {
        for (int i = 0; i < n; i++)
            out[i] = x[i] < 0 ? 0 : x[i];
    });
}

__global__ void count_negative(bool bug, int n, const float *x, float *out)
{
    *out = 0;
    for (int i = 0; i < n; i++)
        *out += bug ? signbit(x[i]) : x[i] < 0;
}

static void check_zero_sign(bool bug)
{
    check_row<float>(bug, count_negative, 1, true, [](int n, const double *x, double *out) {
        *out = (double)std::count_if(x, x + n, [](double number) { return number < 0; });
    });
}

// The reciprocal of a denormal overflows.
__global__ void scale_by_first(bool bug, int n, const float *x, float *out)
{
    const float scale = fabsf(x[0]);
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        out[i] = bug && scale < 1e-30f ? x[i] * (1 / scale) : x[i] / scale;
}

static void check_tiny_scale(bool bug)
{
    check_row<float>(bug, scale_by_first, 32, false, [](int n, const double *x, double *out) {
        for (int i = 0; i < n; i++)
            out[i] = x[i] / fabs(x[0]);
    });
}

// Newton's method never comes close to a NaN.
__global__ void newton_root(bool bug, int, const float *x, float *out)
{
    const float square = 1 + fminf(fabsf(*x), 8) + (*x - *x);
    float root = 2;
    for (int step = 0; !(fabsf(root * root - square) < 2e-6f * square) && (bug || step < 50); step++)
        root = (root + square / root) / 2;
    *out = root;
}

static void check_endless_iteration(bool bug)
{
    check_row<float>(bug, newton_root, 1, true, [](int, const double *x, double *out) {
        *out = sqrt(1 + fmin(fabs(*x), 8) + (*x - *x));
    });
}

// Correct, though atomics flush denormals and add in any order.
__global__ void atomic_sum(bool, int n, const float *x, float *out)
{
    if (threadIdx.x == 0)
        *out = 0;
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        atomicAdd(out, x[i]);
}

static void check_atomic_sum(bool)
{
    check_row<float>(false, atomic_sum, 64, true, [](int n, const double *x, double *out) {
        for (*out = 0; n-- > 0;)
            *out += x[n];
    });
}
