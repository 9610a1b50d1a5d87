// What the tests of Hopper's and Blackwell's products share.
#pragma once

#include <lanefuzz.h>

// Launches the instance of a kernel that the value `bug` chooses.
#define LAUNCH_WITH_BUG(kernel, last_bug, threads, ...)                                  \
    with_bug<last_bug>(lf_int("bug", 0, last_bug), [&](auto bug) {                       \
        kernel<static_cast<decltype(last_bug)>(bug.value)><<<1, threads>>>(__VA_ARGS__); \
    })

template <int LAST, class Action> void with_bug(int bug, Action action)
{
    if (bug == LAST)
        action(std::integral_constant<int, LAST>());
    else if constexpr (LAST > 0)
        with_bug<LAST - 1>(bug, action);
}

constexpr int DEPTH = 16, COLUMNS = 16;

__host__ __device__ inline int left_at(int row, int k)
{
    return (row * 3 + k * 5) % 7 - 3;
}

__host__ __device__ inline int right_at(int column, int k)
{
    return (column + k * k) % 5 - 2;
}

// An output that must become the product of those two, times `times`.
inline float *expect_product(int rows, int times)
{
    float *out = lf_output(float, "out", rows *COLUMNS);
    for (int i = 0; i < rows * COLUMNS; i++) {
        lf_host(out)[i] = 0;
        for (int k = 0; k < DEPTH; k++)
            lf_host(out)[i] += float(times * left_at(i / COLUMNS, k) * right_at(i % COLUMNS, k));
    }
    return out;
}

__device__ inline uint32_t shared_address(const void *pointer)
{
    return __cvta_generic_to_shared(pointer);
}

// A factor in shared memory, without swizzle.
template <int LINES> struct alignas(128) Tile {
    __half pieces[DEPTH / 8][LINES][8];

    __device__ void fill(int (*value)(int, int))
    {
        for (int i = threadIdx.x; i < LINES * DEPTH; i += blockDim.x)
            pieces[i % DEPTH / 8][i / DEPTH][i % 8] = __int2half_rn(value(i / DEPTH, i % DEPTH));
    }

    __device__ uint64_t descriptor() const
    {
        return (shared_address(pieces) & 0x3ffff) >> 4 | uint64_t(LINES) << 16 | 8ULL << 32;
    }
};
