// Small errors, ties and thresholds in kernels that give each thread one element.
#pragma once

#include "../kinds/kinds.h"

template <class Function, class In, class Out>
__global__ void map(bool bug, int n, const In *x, const In *y, Out *out)
{
    if (global_index() < n)
        out[global_index()] = Function::device(bug, x[global_index()], y[global_index()]);
}

// `x` comes from the range, and `y` from [-1, 1].
template <class Function, class In = float, class Out = In> static void check_map(double lo, double hi)
{
    const bool bug = draw_bug();
    const int n = lf_size("n", 1, 65536);
    In *x = lf_input(In, "x", n), *y = lf_input(In, "y", n);
    Out *out = lf_output(Out, "out", n);
    lf_fill(x, lo, hi);
    map<Function><<<blocks_for(n, 64), 64>>>(bug, n, x, y, out);
    const In *host_x = lf_host(x), *host_y = lf_host(y);
    Out *want = lf_host(out);
    for (int i = 0; i < n; i++)
        want[i] = Function::host(host_x[i], host_y[i]);
}

// A target with a kernel and a reference that are each one expression of x and y.
#define MAP_TARGET(name, In, Out, lo, hi, on_device, on_host) \
    struct name##_function {                                  \
        __device__ static Out device(bool bug, In x, In y)    \
        {                                                     \
            return on_device;                                 \
        }                                                     \
        static Out host(In x, In y)                           \
        {                                                     \
            return on_host;                                   \
        }                                                     \
    };                                                        \
    LF_TARGET(name)                                           \
    {                                                         \
        check_map<name##_function, In, Out>(lo, hi);          \
    }

// The wrong sign hides beside numbers that are ten million times as large.
MAP_TARGET(small_beside_large, float, float2, 9e6, 11e6, make_float2(1.5f * x, (bug ? -0.3f : 0.3f) * y),
           make_float2(1.5 * x, 0.3 * y))

MAP_TARGET(wrong_epsilon, float, float, 0.05, 1, y / sqrtf(x + (bug ? 1e-6f : 1e-5f)), y / sqrt(x + 1e-5))

// Nothing rounds on the way to the comparison, though the result does.
MAP_TARGET(closed_interval, float, float, -0.5, 0.5,
           (bug ? fabsf(x) <= 0.5f : fabsf(x) < 0.5f) ? 0.3f * y : 0, fabsf(x) < 0.5f ? 0.3 * y : 0)

__host__ __device__ inline float interpolate_squares(bool bug, float at)
{
    const float cell = fminf(floorf(at), 127);
    return (cell * cell + (at - (bug ? floorf(at) : cell)) * (2 * cell + 1)) / 16384;
}

MAP_TARGET(table_end, float, float, 0, 1, interpolate_squares(bug, x * 128),
           interpolate_squares(false, x * 128))

// Far below zero, tanhf is exactly -1 and the result exactly 0.
MAP_TARGET(saturating_formula, float, float, -10, 10,
           0.5f * x * (1 + tanhf(0.7978845608f * (x + (bug ? 0.0447f : 0.044715f) * x * x * x))),
           0.5 * x * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * pow(x, 3)))))

// A result is no less wrong for being far smaller than the inputs.
MAP_TARGET(tiny_result, float, float, -1, 1, bug ? 0 : 1e-9f * x, 1e-9 * x)

// The compiler rounds the constant, and the subtraction is then exact.
MAP_TARGET(rounded_constant, float, float, 0.0999, 0.1001, x - (bug ? 0.100001f : 0.1f), x - 0.1)

// Where the divisor cancels, no digit of the quotient is right.
MAP_TARGET(pole, float, float, 0.3333333, 0.3333334, (bug ? 0 : y + 2) / (__fmul_rn(x, 3) - 1),
           (y + 2) / (3.0 * x - 1))

MAP_TARGET(intrinsics, float, float, 0.01, 50,
           __sinf(x) * __expf(y) + __fdividef(__logf(x), bug ? 2.001f : 2) + __powf(x, y) * __cosf(x),
           sin((double)x) * exp((double)y) + log((double)x) / 2 + pow((double)x, (double)y) * cos((double)x))

// Adding 1.5 * 2^52 is a step of these functions, which noise must leave alone.
MAP_TARGET(double_functions, double, double, -20, 20, exp(x) * sin(x * y) * (bug ? 1 + 1e-9 : 1),
           (double)(expl(x) * sinl((long double)x * y)))

MAP_TARGET(float_among_doubles, double, double, 1, 2, bug ? sqrtf((float)x) : sqrt(x), sqrt(x))

// Here it is the reference that cancels.
MAP_TARGET(coarse_reference, float, float, -1e-3, 1e-3, expm1f(bug ? 1.01f * x : x), expf(x) - 1)

// A value on the edge between two steps may fall either way.
MAP_TARGET(quantize, float, int, 0.3499999, 0.3500001,
           bug ? (int)(x * 10 - 0.5f) - 1 : __float2int_rn(x * 10), (int)lrint(x / 0.1))

// Under another rounding mode, the reference's rintf moves as far as the bug does.
MAP_TARGET(truncated_steps, float, float, 0, 1, (bug ? truncf(x * 127) : rintf(x * 127)) / 127,
           rintf(x * 127) / 127)

MAP_TARGET(threshold, float, float, 0.3333333, 0.3333334, x * 0.3f > (bug ? 0.09999f : 0.1f) ? y : 0,
           x * 0.3 > 0.1 ? y : 0)

__global__ void rotate_pairs(int position, const float2 *in, float2 *out)
{
    const int i = threadIdx.x;
    const float angle = (float)position * powf(10000, -(float)i / (float)blockDim.x);
    out[i] = {in[i].x * cosf(angle) - in[i].y * sinf(angle), in[i].x * sinf(angle) + in[i].y * cosf(angle)};
}

// The angle rounds in proportion to a parameter, which is in no buffer.
static void check_rotary(bool bug)
{
    const int n = lf_size("n", 1, 1024), position = 131071 - n;
    float2 *in = lf_input(float2, "in", n), *out = lf_output(float2, "out", n);
    rotate_pairs<<<1, n>>>(position + bug, in, out);
    for (int i = 0; i < n; i++) {
        const double angle = position * pow(10000, -(double)i / n);
        const float2 v = lf_host(in)[i];
        lf_host(out)[i] =
            make_float2(v.x * cos(angle) - v.y * sin(angle), v.x * sin(angle) + v.y * cos(angle));
    }
}

LF_TARGET(rotary)
{
    check_rotary(draw_bug());
}

LF_TARGET(correct_rotary)
{
    check_rotary(false);
}

__global__ void window_ends(float pi, float *out)
{
    out[threadIdx.x] = sinf(pi * (float)threadIdx.x);
}

// Both results are nothing but the rounding of pi, which arrives as a parameter.
LF_TARGET(rounded_parameter)
{
    const bool bug = draw_bug();
    const int n = lf_size("n", 2, 64);
    float *out = lf_output(float, "out", 2);
    window_ends<<<1, 2>>>(bug ? 3.14f : (float)M_PI, out);
    for (int i = 0; i < 2; i++)
        lf_host(out)[i] = (float)sin(M_PI * i * n / n);
}

__global__ void find_best(bool bug, int n, const float *in, int *best)
{
    *best = 0;
    for (int i = 1; i < n; i++)
        if (bug ? expf(in[i]) >= expf(in[*best]) : expf(in[i]) > expf(in[*best]))
            *best = i;
}

// Equal scores stay equal under noise, so the wrong side of a tie is not put down to rounding.
LF_TARGET(computed_tie)
{
    const bool bug = draw_bug();
    const int n = lf_size("n", 2, 64);
    float *in = lf_input(float, "in", n);
    int *best = lf_output(int, "best", 1), found = 0;
    find_best<<<1, 1>>>(bug, n, in, best);
    for (int i = 1; i < n; i++)
        found = lf_host(in)[i] > lf_host(in)[found] ? i : found;
    *lf_host(best) = found;
}
