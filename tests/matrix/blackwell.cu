// Blackwell's instructions, which only the executor runs here. verdicts.sh lists the bugs in this order.
// lint: nvcc only
#include "tiles.cuh"

#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

enum TensorBug {
    CORRECT,
    NO_MBARRIER_WAIT,
    NO_STORE_WAIT,
    OTHER_QUARTER,
    PAST_ALLOCATION,
    ODD_ALLOCATION,
    LEAK,
    BAD_DESCRIPTOR
};

// Triples a product. The first turn takes A from shared memory, and the others from tensor memory.
template <TensorBug BUG> __global__ void tensor_memory(float *out)
{
    constexpr uint32_t ROWS = 128, A_COLUMN = 16;
    constexpr uint32_t INSTRUCTION =
        1 << 4 | COLUMNS / 8 << 17 | (BUG == BAD_DESCRIPTOR ? 3 : ROWS / 16) << 24;
    __shared__ Tile<ROWS> a;
    __shared__ Tile<COLUMNS> b;
    __shared__ uint64_t done;
    __shared__ uint32_t base;
    const uint32_t warp = threadIdx.x / 32, barrier = shared_address(&done);
    if (warp == 0)
        asm volatile(
            "tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], %1;" ::"r"(shared_address(&base)),
            "r"(BUG == ODD_ALLOCATION ? 96 : 32)
            : "memory");
    if (threadIdx.x == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(barrier) : "memory");
    a.fill(left_at);
    b.fill([](int column, int k) { return column || k ? right_at(column, k) : 9; });
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();

    const uint32_t own = base + ((BUG == OTHER_QUARTER ? 0 : warp * 32) << 16);
    for (int word = 0; word < DEPTH / 2; word++)
        asm volatile("tcgen05.st.sync.aligned.32x32b.x1.b32 [%0], {%1};" ::"r"(own + A_COLUMN + word),
                     "r"(*(uint32_t *)&a.pieces[word / 4][threadIdx.x][word % 4 * 2]));
    if (BUG != NO_STORE_WAIT)
        asm volatile("tcgen05.wait::st.sync.aligned;");
    __syncthreads();
    if (threadIdx.x == 0) {
        b.pieces[0][0][0] = __int2half_rn(right_at(0, 0));
        asm volatile("fence.proxy.async;" ::: "memory");
    }
    if (threadIdx.x == 0)
        asm volatile(
            "tcgen05.mma.cta_group::1.kind::f16 [%0], %1, %2, %3, 0;"
            "tcgen05.mma.cta_group::1.kind::f16 [%0], [%4], %2, %3, 1;"
            "tcgen05.cp.cta_group::1.128x256b [%4 + 8], %1;"
            "tcgen05.mma.cta_group::1.kind::f16 [%0], [%4 + 8], %2, %3, {%6, %6, %6, %6}, 1;"
            "tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%5];" ::"r"(base),
            "l"(a.descriptor() | 1ULL << 46), "l"(b.descriptor() | 1ULL << 46), "r"(INSTRUCTION),
            "r"(base + A_COLUMN), "r"(barrier), "r"(0)
            : "memory");
    if (BUG == NO_MBARRIER_WAIT)
        __syncthreads();
    else
        asm volatile(
            "{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }" ::"r"(
                barrier)
            : "memory");

    // Only the products order this behind the first thread's write.
    if (threadIdx.x == 32 && BUG == CORRECT)
        b.pieces[0][0][0] = __int2half_rn(9);

    // In this shape, the words lie as the sums of mma do.
    for (int half = 0; half < 2; half++) {
        float sums[8];
        asm volatile("tcgen05.ld.sync.aligned.16x256b.x2.b32 {%0, %1, %2, %3, %4, %5, %6, %7}, [%8];"
                     "tcgen05.wait::ld.sync.aligned;"
                     : "=f"(sums[0]), "=f"(sums[1]), "=f"(sums[2]), "=f"(sums[3]), "=f"(sums[4]),
                       "=f"(sums[5]), "=f"(sums[6]), "=f"(sums[7])
                     : "r"(own + (half * 16 << 16) + (BUG == PAST_ALLOCATION ? 24 : 0)));
        const uint32_t row = warp * 32 + half * 16 + threadIdx.x % 32 / 4;
        for (int i = 0; i < 8; i++)
            out[(row + i / 2 % 2 * 8) * COLUMNS + i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2] = sums[i];
    }
    __syncthreads();
    if (warp == 0 && BUG != LEAK)
        asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, 32;" ::"r"(base));
}

LF_TARGET(tensor_memory)
{
    float *out = expect_product(128, 3);
    LAUNCH_WITH_BUG(tensor_memory, BAD_DESCRIPTOR, 128, out);
}

// The toolkit does these in software on the host, and with Blackwell's instructions on the device.
constexpr int CONVERSIONS = 10;

__host__ __device__ void convert(float2 pair, unsigned *out)
{
    const auto bits = [](auto halves) { return halves.x | unsigned(halves.y) << 16; };
    out[0] = __nv_cvt_float2_to_fp4x2(pair, __NV_E2M1, cudaRoundNearest);
    out[1] = __nv_cvt_float2_to_fp6x2(pair, __NV_E2M3, cudaRoundNearest);
    out[2] = __nv_cvt_float2_to_fp6x2(pair, __NV_E3M2, cudaRoundNearest);
    out[3] = __nv_cvt_float2_to_e8m0x2(pair, __NV_SATFINITE, cudaRoundPosInf);
    out[4] = __nv_cvt_float2_to_e8m0x2(pair, __NV_NOSAT, cudaRoundPosInf);
    out[5] = __nv_cvt_float2_to_e8m0x2(pair, __NV_NOSAT, cudaRoundZero);
    out[6] = bits(__nv_cvt_fp4x2_to_halfraw2(out[0], __NV_E2M1));
    out[7] = bits(__nv_cvt_fp6x2_to_halfraw2(out[1], __NV_E2M3));
    out[8] = bits(__nv_cvt_fp6x2_to_halfraw2(out[2], __NV_E3M2));
    out[9] = bits(__nv_cvt_e8m0x2_to_bf162raw(out[4]));
}

// Every float whose lower half is 0 or 1.
__host__ __device__ float2 pair_number(unsigned i)
{
    const unsigned words[] = {i << 16, i << 16 | 1};
    float2 pair;
    memcpy(&pair, words, sizeof pair);
    return pair;
}

__global__ void conversions(unsigned *out)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    convert(pair_number(i), out + i * CONVERSIONS);
}

LF_TARGET(conversions)
{
    constexpr int COUNT = 1 << 16;
    unsigned *out = lf_output(unsigned, "out", COUNT *CONVERSIONS);
    conversions<<<COUNT / 256, 256>>>(out);
    for (int i = 0; i < COUNT; i++)
        convert(pair_number(i), lf_host(out) + i * CONVERSIONS);
}

__global__ void floats(float *out)
{
    const float x = float(threadIdx.x) - 20;
    const float2 pair = __ffma2_rn(__fadd2_rn({x, 1}, {2, x}), __fmul2_rn({x, x}, {2, 3}), {5, 7});
    out += threadIdx.x * 4;
    out[0] = pair.x;
    out[1] = pair.y;
    asm("max.abs.f32 %0, %1, %2, %3;" : "=f"(out[2]) : "f"(3.0F), "f"(-4.0F), "f"(x));
    asm volatile("redux.sync.min.f32 %0, %1, -1;" : "=f"(out[3]) : "f"(x == 0 ? NAN : x));
}

LF_TARGET(floats)
{
    float *out = lf_output(float, "out", 32 * 4);
    floats<<<1, 32>>>(out);
    for (int i = 0; i < 32; i++) {
        const float x = float(i) - 20,
                    wanted[] = {(x + 2) * x * 2 + 5, (x + 1) * x * 3 + 7, fmaxf(4, fabsf(x)), -20};
        memcpy(lf_host(out) + i * 4, wanted, sizeof wanted);
    }
}
