// Half precision may round a result a few times. It may not hold a sum.
#pragma once

#include "elementwise.cuh"

template <class Sum, class T> __global__ void normalize(int n, const T *in, T *out)
{
    Sum sum = 0;
    for (int i = 0; i < n; i++)
        sum = (Sum)((float)sum + (float)in[i] * (float)in[i]);
    for (int i = 0; i < n; i++)
        out[i] = (T)((float)in[i] / ((float)sum + 1e-3f));
}

template <class T> static void check_normalize()
{
    const bool bug = draw_bug();
    const int n = 3000 + lf_size("n", 1, 1024);
    T *in = lf_input(T, "in", n), *out = lf_output(T, "out", n);
    (bug ? normalize<T, T> : normalize<float, T>)<<<1, 1>>>(n, in, out);
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += pow((float)lf_host(in)[i], 2);
    for (int i = 0; i < n; i++)
        lf_host(out)[i] = (T)(float)((float)lf_host(in)[i] / (sum + 1e-3));
}

LF_TARGET(half_accumulator)
{
    check_normalize<__half>();
}

LF_TARGET(bfloat16_accumulator)
{
    check_normalize<__nv_bfloat16>();
}

// The square overflows, though the result is small.
MAP_TARGET(half_square, __half, __half, 200, 400, sqrtf(bug ? (float)__hmul(x, x) : (float)x *(float)x), x)

// Two products are rounded, and then cancel.
MAP_TARGET(half_arithmetic, __half, __half, -1, 1,
           __hsub(__hmul_rn(x, bug ? 0.73f : 0.7f), __hmul_rn(y, 0.699f)),
           (float)(0.7 * (float)x - 0.699 * (float)y))

// One factor underflows, and the other is large.
MAP_TARGET(half_underflow, __half, __half, 1000, 60000,
           __hmul(__float2half((bug ? 1e-4f : 1e-7f) * (float)y), x), (float)(1e-7 * (float)y * (float)x))

MAP_TARGET(half_tie, __half, __half, -0.5, 0.5,
           (bug ? (float)x >= 0.5f : (float)x > 0.5f) ? __hmul(y, 0.3f) : __half(0),
           (float)x > 0.5f ? 0.3f * (float)y : 0)

// One warp multiplies 16 x 8n by 8n x 8, on the tensor cores.
__global__ void multiply_tiles(int tiles, const __half2 *a, const __half2 *b, float *out)
{
    const int row = threadIdx.x / 4, pair = threadIdx.x % 4;
    float d[4] = {0};
    for (int tile = 0; tile < tiles; tile++, a += 64, b += 32)
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
            : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
            : "r"(((const int *)a)[threadIdx.x]), "r"(((const int *)a)[32 + threadIdx.x]),
              "r"(((const int *)b)[threadIdx.x]));
    for (int i = 0; i < 4; i++)
        out[(row + i / 2 * 8) * 8 + 2 * pair + i % 2] = d[i];
}

// Tensor cores round toward zero, so their errors all fall the same way.
LF_TARGET(tensor_cores)
{
    const bool bug = draw_bug();
    const int tiles = 200 + lf_size("n", 1, 256);
    __half *a = lf_input(__half, "a", 128 * tiles), *b = lf_input(__half, "b", 64 * tiles);
    float *out = lf_output(float, "out", 128);
    multiply_tiles<<<1, 32>>>(tiles - bug, (__half2 *)a, (__half2 *)b, out);
    const __half *left = lf_host(a), *right = lf_host(b);
    for (int i = 0; i < 128; i++) {
        double sum = 0;
        for (int k = 0; k < 8 * tiles; k++)
            sum += (double)(float)left[k / 8 * 128 + i / 8 * 8 + k % 8] *
                   (float)right[k / 8 * 64 + i % 8 * 8 + k % 8];
        lf_host(out)[i] = (float)sum;
    }
}
