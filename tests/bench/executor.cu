// The kernels of the executor's benchmark.
// lint: nvcc only

extern "C" __global__ void product(int n, const float *a, const float *b, float *c)
{
    const int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= n || column >= n)
        return;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

// `n` is a multiple of 16.
extern "C" __global__ void tiled_product(int n, const float *a, const float *b, float *c)
{
    __shared__ float left[16][16], right[16][16];
    const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
    float sum = 0;
    for (int first = 0; first < n; first += 16) {
        left[y][x] = a[row * n + first + x];
        right[y][x] = b[(first + y) * n + column];
        __syncthreads();
        for (int k = 0; k < 16; k++)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

extern "C" __global__ void multiply(int n, const float *a, const float *b, float *c)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        c[i] = a[i] * b[i];
}

// A block for each row.
extern "C" __global__ void row_products(int n, const float *a, const float *b, float *c)
{
    __shared__ float parts[256];
    const int t = threadIdx.x, first = blockIdx.x * n;
    parts[t] = 0;
    for (int i = t; i < n; i += blockDim.x)
        parts[t] += a[first + i] * b[first + i];
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half)
            parts[t] += parts[t + half];
    }
    if (t == 0)
        c[blockIdx.x] = parts[0];
}

// c = a * transpose(b), in tiles of 64 x 64. `n` is a multiple of 64.
extern "C" __global__ void warpgroup_product(int n, const uint4 *a, const uint4 *b, float *c)
{
    constexpr int SIDE = 64, PIECES = 8, HALVES = 8; // a piece is 16 bytes of a line
    __shared__ __align__(128) uint4 tiles[2][PIECES][SIDE];
    const int top = blockIdx.y * SIDE, left = blockIdx.x * SIDE, line_pieces = n / HALVES;
    float sums[32] = {};
    for (int first = 0; first < line_pieces; first += PIECES) {
        for (int i = threadIdx.x; i < PIECES * SIDE; i += blockDim.x) {
            tiles[0][i % PIECES][i / PIECES] = a[(top + i / PIECES) * line_pieces + first + i % PIECES];
            tiles[1][i % PIECES][i / PIECES] = b[(left + i / PIECES) * line_pieces + first + i % PIECES];
        }
        asm volatile("fence.proxy.async; bar.sync 0; wgmma.fence.sync.aligned;" ::: "memory");
        for (int piece = 0; piece < PIECES; piece += 2) {
            const auto describe = [](const uint4 *start) {
                return (__cvta_generic_to_shared(start) & 0x3ffff) >> 4 | SIDE << 16 | 8ULL << 32;
            };
#define FOUR(i) "+f"(sums[i]), "+f"(sums[(i) + 1]), "+f"(sums[(i) + 2]), "+f"(sums[(i) + 3])
#define SUMS FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24), FOUR(28)
            asm volatile(
                "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, "
                "%10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, "
                "%28, %29, %30, %31}, %32, %33, 1, 1, 1, 0, 0;"
                : SUMS
                : "l"(describe(tiles[0][piece])), "l"(describe(tiles[1][piece])));
        }
        asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; bar.sync 0;"
                     : SUMS::"memory");
    }
    const int row = top + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4, column = left + threadIdx.x % 4 * 2;
    for (int i = 0; i < 32; i++)
        c[(row + i / 2 % 2 * 8) * n + column + i / 4 * 8 + i % 2] = sums[i];
}
