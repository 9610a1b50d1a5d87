// wgmma and wmma, correct unless the value `bug` is set. verdicts.sh lists the bugs in these orders.
// lint: nvcc only
#include "tiles.cuh"

#include <mma.h>

enum WarpgroupBug {
    CORRECT,
    EARLY_READ,
    NO_COMMIT,
    LAX_WAIT,
    EARLY_REFILL,
    NO_FENCE,
    NO_SECOND_FENCE,
    NO_PROXY_FENCE,
    EARLY_OVERWRITE,
    STRAY_DESCRIPTOR,
    ABSENT_WARP,
    WARP_AT_BARRIER
};

#define SUMS(d) "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7])
#define PRODUCT "wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7}, "
#define WGMMA(operation, sums) asm volatile("wgmma." operation ";" : SUMS(sums)::"memory")

// Doubles one product from shared memory, and adds `turns` more whose A is in registers.
template <WarpgroupBug BUG> __global__ void warpgroup(int turns, float *out)
{
    __shared__ Tile<64> a;
    __shared__ Tile<COLUMNS> b;
    const int row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4, pair = threadIdx.x % 4 * 2;
    a.fill(left_at);
    b.fill(right_at);
    if (BUG != NO_PROXY_FENCE)
        asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    if (BUG == ABSENT_WARP && threadIdx.x >= 96)
        return;
    if (BUG == WARP_AT_BARRIER && threadIdx.x >= 96)
        __syncthreads();

    float sums[8] = {};
    if (BUG != NO_FENCE)
        WGMMA("fence.sync.aligned", sums);
    asm volatile(PRODUCT "%8, %9, 1, 1, 1, 0, 0;"
                 : SUMS(sums)
                 : "l"(a.descriptor()), "l"(b.descriptor() + (BUG == STRAY_DESCRIPTOR)));
    if (BUG != NO_COMMIT)
        WGMMA("commit_group.sync.aligned", sums);
    if (BUG == EARLY_OVERWRITE && threadIdx.x == 0)
        b.pieces[0][0][0] = __int2half_rn(9);
    if (BUG == LAX_WAIT)
        WGMMA("wait_group.sync.aligned 1", sums);
    else if (BUG != EARLY_READ)
        WGMMA("wait_group.sync.aligned 0", sums);
    for (float &sum : sums)
        sum *= 2;

#pragma unroll 1
    for (int turn = 0; turn < turns; turn++) {
        uint32_t words[4];
        for (int i = 0; i < 4; i++)
            words[i] = *(volatile uint32_t *)&a.pieces[i / 2][row + i % 2 * 8][pair];
        if (BUG != NO_SECOND_FENCE)
            WGMMA("fence.sync.aligned", sums);
        asm volatile(PRODUCT "{%8, %9, %10, %11}, %12, 1, 1, 1, 0;"
                     : SUMS(sums)
                     : "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]), "l"(b.descriptor()));
        WGMMA("commit_group.sync.aligned", sums);
        if (BUG != EARLY_REFILL)
            WGMMA("wait_group.sync.aligned 0", sums);
    }
    WGMMA("wait_group.sync.aligned 0", sums);
    for (int i = 0; i < 8; i++)
        out[(row + i / 2 % 2 * 8) * COLUMNS + i / 4 * 8 + pair + i % 2] = sums[i];
}

LF_TARGET(warpgroup)
{
    float *out = expect_product(64, 5);
    LAUNCH_WITH_BUG(warpgroup, WARP_AT_BARRIER, 128, 3, out);
}

// As Triton's compiler has it: all threads store one value, and no proxy fence follows cp.async.
__global__ void staged(float *out)
{
    __shared__ Tile<64> tile;
    __shared__ float scale;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, 0; cp.async.wait_all;" ::"r"(
                     shared_address(&tile) + threadIdx.x * 16),
                 "l"(out)
                 : "memory");
    asm volatile("st.shared.f32 [%0], 0f00000000;" ::"r"(shared_address(&scale)) : "memory");
    __syncthreads();
    float sums[8] = {};
    WGMMA("fence.sync.aligned", sums);
    asm volatile(PRODUCT "%8, %8, 1, 1, 1, 0, 0;" : SUMS(sums) : "l"(tile.descriptor()));
    WGMMA("commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0", sums);
    out[threadIdx.x] = sums[0] + scale;
}

LF_TARGET(staged)
{
    float *out = lf_output(float, "out", 128);
    staged<<<1, 128>>>(out);
    memset(lf_host(out), 0, 128 * sizeof *out);
}

enum WarpBug { WHOLE_WARP, ODD_STRIDE, LONG_STRIDE, OWN_POINTERS, ABSENT_LANE, NO_BARRIER };

// The second warp writes the factors, and the first multiplies them.
template <WarpBug BUG> __global__ void warp(float *out)
{
    namespace wmma = nvcuda::wmma;
    __shared__ __align__(32) __half a[16][DEPTH + 8], b[DEPTH][COLUMNS];
    for (int i = threadIdx.x - 32; i >= 0 && i < 16 * DEPTH; i += 32) {
        a[i / DEPTH][i % DEPTH] = __int2half_rn(left_at(i / DEPTH, i % DEPTH));
        b[i % DEPTH][i / DEPTH] = __int2half_rn(right_at(i / DEPTH, i % DEPTH));
    }
    if (BUG != NO_BARRIER)
        __syncthreads();
    if (threadIdx.x >= (BUG == ABSENT_LANE ? 31 : 32))
        return;
    wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> left;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::row_major> right;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
    wmma::fill_fragment(sums, 0);
    wmma::load_matrix_sync(left, a[0] + (BUG == OWN_POINTERS ? threadIdx.x / 16 * 8 : 0),
                           BUG == ODD_STRIDE    ? 20
                           : BUG == LONG_STRIDE ? 32
                                                : DEPTH + 8);
    wmma::load_matrix_sync(right, b[0], COLUMNS);
    wmma::mma_sync(sums, left, right, sums);
    wmma::store_matrix_sync(out, sums, COLUMNS, wmma::mem_row_major);
}

LF_TARGET(warp)
{
    float *out = expect_product(16, 1);
    LAUNCH_WITH_BUG(warp, NO_BARRIER, 64, out);
}

// One tile of tf32, whose inputs lose 13 bits. The bug leaves out the last step of the depth.
__global__ void truncated(int depth, int end, const float *a, const float *b, float *out)
{
    namespace wmma = nvcuda::wmma;
    wmma::fragment<wmma::matrix_a, 16, 16, 8, wmma::precision::tf32, wmma::row_major> left;
    wmma::fragment<wmma::matrix_b, 16, 16, 8, wmma::precision::tf32, wmma::col_major> right;
    wmma::fragment<wmma::accumulator, 16, 16, 8, float> sums;
    wmma::fill_fragment(sums, 0);
    for (int k = 0; k < end; k += 8) {
        wmma::load_matrix_sync(left, a + k, depth);
        wmma::load_matrix_sync(right, b + k, depth);
        wmma::mma_sync(sums, left, right, sums);
    }
    wmma::store_matrix_sync(out, sums, 16, wmma::mem_row_major);
}

LF_TARGET(truncated)
{
    constexpr int LONG_DEPTH = 256;
    const float *a = lf_input(float, "a", 16 * LONG_DEPTH), *b = lf_input(float, "b", 16 * LONG_DEPTH);
    float *out = lf_output(float, "out", 16 * 16);
    truncated<<<1, 32>>>(LONG_DEPTH, LONG_DEPTH - 8 * lf_int("bug", 0, 1), a, b, out);
    for (int i = 0; i < 16 * 16; i++) {
        double sum = 0;
        for (int k = 0; k < LONG_DEPTH; k++)
            sum += double(lf_host(a)[i / 16 * LONG_DEPTH + k]) * lf_host(b)[i % 16 * LONG_DEPTH + k];
        lf_host(out)[i] = float(sum);
    }
}
