// The block-scaled mma of sm_120, which only the executor runs here.
// lint: nvcc only
#include <lanefuzz.h>

constexpr int ROWS = 16, COLUMNS = 8, DEPTH = 64, BLOCK = 32;

__host__ __device__ unsigned code_at(int line, int k)
{
    return (line * 7 + k * k + k / 5) % 16;
}

// The exponent of a line's scale.
__host__ __device__ int exponent_at(int line, int k)
{
    return (line + k / BLOCK * 3) % 5 - 2;
}

__device__ unsigned word_at(int line, int k)
{
    unsigned word = 0;
    for (int i = 0; i < 8; i++)
        word |= code_at(line, k + i) << 4 * i;
    return word;
}

// In the upper two bytes.
__device__ unsigned scales_of(int line)
{
    return (exponent_at(line, 0) + 127) << 16 | (exponent_at(line, BLOCK) + 127) << 24;
}

// B's lines follow A's.
__global__ void scaled(float *out)
{
    const int line = threadIdx.x / 4, lane = threadIdx.x % 4, k = lane * 8;
    float sums[4] = {};
    asm("mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0 {%0, %1, %2, %3}, "
        "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3}, %10, {2, 1}, %11, {2, 3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(word_at(line, k)), "r"(word_at(line + 8, k)), "r"(word_at(line, k + 32)),
          "r"(word_at(line + 8, k + 32)), "r"(word_at(ROWS + line, k)), "r"(word_at(ROWS + line, k + 32)),
          "r"(lane >= 2 ? scales_of(line + lane % 2 * 8) : 0), "r"(lane == 3 ? scales_of(ROWS + line) : 0));
    for (int i = 0; i < 4; i++)
        out[(line + i / 2 * 8) * COLUMNS + lane * 2 + i % 2] = sums[i];
}

static float value_at(int line, int k)
{
    const float magnitudes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
    return ldexpf(magnitudes[code_at(line, k) % 8], exponent_at(line, k)) * (code_at(line, k) < 8 ? 1 : -1);
}

LF_TARGET(scaled)
{
    float *out = lf_output(float, "out", ROWS *COLUMNS);
    scaled<<<1, 32>>>(out);
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        lf_host(out)[i] = 0;
        for (int k = 0; k < DEPTH; k++)
            lf_host(out)[i] += value_at(i / COLUMNS, k) * value_at(ROWS + i % COLUMNS, k);
    }
}
