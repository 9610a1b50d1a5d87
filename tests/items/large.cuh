// Bugs that need large values, and correct kernels that they could be held against.
#pragma once

#include "special.cuh"

enum class Shift { NONE, SENTINEL, MAXIMUM };

template <Shift WRONG> __global__ void softmax(bool bug, int n, const float *x, float *out)
{
    const Shift shift = bug ? WRONG : Shift::MAXIMUM;
    float most = shift == Shift::SENTINEL ? -1e9f : -INFINITY, sum = 0;
    for (int i = 0; i < n; i++)
        most = shift == Shift::NONE ? 0 : fmaxf(most, x[i]);
    for (int i = 0; i < n; i++)
        sum += expf(x[i] - most);
    for (int i = 0; i < n; i++)
        out[i] = expf(x[i] - most) / sum;
}

static void check_naive_softmax(bool bug)
{
    check_row<float>(bug, softmax<Shift::NONE>, 1, false, softmax_serial);
}

static void check_sentinel(bool bug)
{
    check_row<float>(bug, softmax<Shift::SENTINEL>, 1, false, softmax_serial);
}

static double sum_of_squares(int n, const double *x)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i] * x[i];
    return sum;
}

__global__ void rms_norm(bool bug, int n, const __half *x, __half *out)
{
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += bug && isinf((float)__hmul(x[i], x[i])) ? INFINITY : (float)x[i] * (float)x[i];
    for (int i = 0; i < n; i++)
        out[i] = (float)x[i] * rsqrtf(sum / (float)n + 1e-5f);
}

static void check_half_norm(bool bug)
{
    check_row<__half>(bug, rms_norm, 1, false, [](int n, const double *x, double *out) {
        const double scale = 1 / sqrt(sum_of_squares(n, x) / n + 1e-5);
        for (int i = 0; i < n; i++)
            out[i] = x[i] * scale;
    });
}

// The squares overflow long before the length does.
__global__ void length(bool bug, int n, const float *x, float *out)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += bug ? x[i] * x[i] : (double)x[i] * x[i];
    *out = (float)sqrt(sum);
}

static void check_float_length(bool bug)
{
    check_row<float>(bug, length, 1, true,
                     [](int n, const double *x, double *out) { *out = sqrt(sum_of_squares(n, x)); });
}

__global__ void count_bytes(bool bug, int n, const uint8_t *x, int *counts)
{
    if (global_index() < n)
        atomicAdd(&counts[bug ? (int8_t)x[global_index()] : x[global_index()]], 1);
}

static void check_signed_bytes(bool bug)
{
    const int n = lf_size("n", 1, 256);
    uint8_t *x = lf_input(uint8_t, "x", n);
    int *counts = lf_inout(int, "counts", 256);
    lf_fill(counts, 0, 0);
    count_bytes<<<blocks_for(n, 64), 64, 0, lf_stream()>>>(bug, n, x, counts);
    for (int i = 0; i < n; i++)
        lf_host(counts)[lf_host(x)[i]]++;
}

// ---- Correct ----

template <class T> __device__ T warp_sum(T value)
{
    for (int step = 16; step > 0; step /= 2)
        value += __shfl_xor_sync(0xffffffff, value, step);
    return value;
}

// With `is_coarse`, the first factor keeps only ten bits, as on the tensor cores.
template <class T> __global__ void dot(bool is_coarse, int n, const T *x, const T *y, T *out)
{
    T sum = 0;
    for (int i = threadIdx.x; i < n; i += 32)
        sum += (is_coarse && isfinite(x[i]) ? __uint_as_float(__float_as_uint(x[i]) & ~0x1fff) : x[i]) * y[i];
    sum = warp_sum(sum);
    if (threadIdx.x == 0)
        *out = sum;
}

// Products and partial sums can overflow where the result does not.
template <class T> static void check_cancelling_dot(bool is_coarse)
{
    const int n = lf_size("n", 1, 256);
    T *x = lf_input(T, "x", n), *y = lf_input(T, "y", n), *out = lf_output(T, "out", 1);
    if (is_coarse)
        lf_tolerance(out, 2e-3, 1e-3 * n);
    dot<<<1, 32, 0, lf_stream()>>>(is_coarse, n, x, y, out);
    long double sum = 0;
    for (int i = 0; i < n; i++)
        sum += (long double)lf_host(x)[i] * lf_host(y)[i];
    *lf_host(out) = (T)sum;
}

static void check_approximate_dot(bool)
{
    check_cancelling_dot<float>(true);
}

__global__ void centre(bool, int n, const float *x, float *out)
{
    float sum = 0;
    for (int i = threadIdx.x; i < n; i += 32)
        sum += x[i];
    sum = warp_sum(sum);
    for (int i = threadIdx.x; i < n; i += 32)
        out[i] = x[i] - sum / (float)n;
}

static void check_mean(bool)
{
    check_row<float>(false, centre, 32, false, [](int n, const double *x, double *out) {
        double sum = 0;
        for (int i = 0; i < n; i++)
            sum += x[i];
        for (int i = 0; i < n; i++)
            out[i] = x[i] - sum / n;
    });
}

// SiLU, GELU, softplus and a sine, by turns.
template <class T> __host__ __device__ T activate(int turn, T x)
{
    switch (turn % 4) {
    case 0:
        return x / (1 + exp(-x));
    case 1:
        return T(0.5) * x * (1 + tanh(T(0.7978845608028654) * (x + T(0.044715) * x * x * x)));
    case 2:
        return x > 20 ? x : log1p(exp(x));
    default:
        return sin(T(0.1) * x);
    }
}

__global__ void activations(bool, int n, const float *x, float *out)
{
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        out[i] = activate(i, x[i]);
}

static void check_activations(bool)
{
    check_row<float>(false, activations, 32, false, [](int n, const double *x, double *out) {
        for (int i = 0; i < n; i++)
            out[i] = activate(i, x[i]);
    });
}

__global__ void inverse_length(bool, int, const float *x, float *out)
{
    *out = (float)(*x / sqrt((double)*x * *x + 1));
}

// Here it is the reference that overflows, and gives 0.
static void check_coarse_reference(bool)
{
    check_row<float>(false, inverse_length, 1, true, [](int, const double *x, double *out) {
        const float first = (float)*x;
        *out = first / sqrtf(first * first + 1);
    });
}

// Results come to the very end of the type's range.
__global__ void scale_halves(bool, int n, const __half *x, __half *out)
{
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        out[i] = __hmul(__hmul(x[i], 1.1f), 1.3f);
}

static void check_half_product(bool)
{
    check_row<__half>(false, scale_halves, 32, false, [](int n, const double *x, double *out) {
        for (int i = 0; i < n; i++)
            out[i] = x[i] * 1.1 * 1.3;
    });
}
