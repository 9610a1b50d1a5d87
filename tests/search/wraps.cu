// Targets that fail only at huge sizes or after other calls. "wraps" marks the line that a report must name.
#include <lanefuzz.h>

// ---- 32-bit arithmetic that wraps, or only seems to ----

template <class Index> __global__ void take_row(Index row, Index width, const uint8_t *table, uint8_t *out)
{
    out[threadIdx.x] = table[row * width + threadIdx.x]; // wraps: unsigned_gather
}

template <class Index> static void gather_last_row(int64_t rows, int64_t width)
{
    uint8_t *table = lf_input(uint8_t, "table", rows * width), *out = lf_output(uint8_t, "out", 32);
    take_row<Index><<<1, 32>>>(rows - 1, width, table, out);
    memcpy(lf_host(out), lf_host(table) + (rows - 1) * width, 32);
}

// It stays in bounds, and reads the wrong row.
LF_TARGET(unsigned_gather)
{
    const int64_t rows = lf_size("rows", 1, 1 << 17);
    gather_last_row<unsigned>(rows, lf_size("width", 32, 1 << 16));
}

LF_TARGET(wide_gather)
{
    const int64_t rows = lf_size("rows", 1, 1 << 17);
    gather_last_row<size_t>(rows, lf_size("width", 32, 1 << 16));
}

__global__ void twice(int64_t n, const float *in, float *out)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x; // wraps: elementwise
    if (i < n)
        out[i] = 2 * in[i];
}

static void twice_serial(int64_t n, const float *in, float *out)
{
    for (int64_t i = 0; i < n; i++)
        out[i] = 2 * in[i];
}

// Only the last of eight million blocks goes wrong, in buffers of 8 GiB.
LF_TARGET(elementwise)
{
    const int64_t n = lf_size("n", 1, 2700000000);
    float *in = lf_input(float, "in", n), *out = lf_output(float, "out", n);
    twice<<<(n + 255) / 256, 256>>>(n, in, out);
    twice_serial(n, lf_host(in), lf_host(out));
}

__global__ void clear(int64_t n, uint8_t *out)
{
    const int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = 0;
}

LF_TARGET(launcher_grid)
{
    const int rows = lf_size("rows", 1, 60000), cols = lf_size("cols", 1, 50000);
    uint8_t *out = lf_output(uint8_t, "out", (int64_t)rows * cols);
    const volatile int cells = rows * cols; // wraps: launcher_grid
    clear<<<cells / 256 + 1, 256>>>((int64_t)rows * cols, out);
    memset(lf_host(out), 0, (size_t)rows * cols);
}

__global__ void mark_last(int64_t n, float *workspace, float *out)
{
    workspace[n - 1] = 1;
    *out = workspace[n - 1];
}

LF_TARGET(launcher_bytes)
{
    const unsigned n = lf_size("n", 1, 2000000000);
    float *out = lf_output(float, "out", 1), *workspace;
    cudaMalloc(&workspace, n * 4U); // wraps: launcher_bytes
    mark_last<<<1, 1>>>(n, workspace, out);
    cudaFree(workspace);
    *lf_host(out) = 1;
}

__global__ void sum_column(unsigned rows, unsigned pitch, const uint8_t *table, int *sum)
{
    int total = 0;
#pragma unroll 1
    for (unsigned row = 0, at = 0; row < rows; row++, at += pitch) // wraps: column_loop
        total += table[at];
    *sum = total;
}

LF_TARGET(column_loop)
{
    const int rows = lf_size("rows", 1, 200), pitch = lf_size("pitch", 1, 1 << 25);
    uint8_t *table = lf_input(uint8_t, "table", (int64_t)rows * pitch);
    int *sum = lf_output(int, "sum", 1);
    sum_column<<<1, 1>>>(rows, pitch, table, sum);
    *lf_host(sum) = 0;
    for (int64_t row = 0; row < rows; row++)
        *lf_host(sum) += lf_host(table)[row * pitch];
}

__global__ void clear_in_strides(int n, uint8_t *out)
{
    const int stride = gridDim.x * blockDim.x;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += stride) // wraps: stride_loop
        out[i] = 0;
}

// Every size fits in an int, and the index behind the last one does not.
LF_TARGET(stride_loop)
{
    const int n = lf_size("n", 1, INT32_MAX);
    uint8_t *out = lf_output(uint8_t, "out", n);
    clear_in_strides<<<n / 4096 < 8192 ? n / 4096 + 1 : 8192, 256>>>(n, out);
    memset(lf_host(out), 0, n);
}

__host__ __device__ static unsigned bucket_of(unsigned key, unsigned salt)
{
    return (key * 2654435761U + key * salt) % 251;
}

__global__ void look_up(unsigned key, unsigned salt, int count, const int *table, int *out)
{
    *out = table[bucket_of(key, salt) + count];
}

static void hash(int miss)
{
    const unsigned key = lf_size("key", 1, 1 << 30), salt = lf_size("salt", 1, 1 << 20);
    int *table = lf_input(int, "table", 251), *out = lf_output(int, "out", 1);
    const volatile unsigned bucket = bucket_of(key, salt);
    look_up<<<1, 1>>>(key, salt, key > 100000 && salt > 100000 ? miss : 0, table, out);
    *lf_host(out) = lf_host(table)[bucket];
}

LF_TARGET(harmless_hash)
{
    hash(0);
}

// The failure needs large numbers, and the hash wraps on them, but is not to blame.
LF_TARGET(bug_beside_a_hash)
{
    hash(251);
}

// The reference's own memory counts too.
LF_TARGET(greedy_reference)
{
    const size_t bytes = (size_t)lf_size("mebibytes", 1, 256) << 20;
    float *out = lf_output(float, "out", 1);
    mark_last<<<1, 1>>>(1, out, out);
    static char *volatile held;
    held = (char *)memset(malloc(bytes), 1, bytes);
    *lf_host(out) = held[bytes - 1];
    free(held);
}

// ---- Calls that share state ----

__global__ void fill(int n, int value, int *out)
{
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        out[i] = value;
}

// A plan is kept by its rows alone. The job meets the stale one long after it was made.
LF_TARGET(plan_by_half_a_key)
{
    static int cols_of_plan[4097];
    const int rows = lf_size("rows", 1, 4096), cols = lf_size("cols", 1, 64);
    if (!cols_of_plan[rows])
        cols_of_plan[rows] = cols;
    int *out = lf_output(int, "out", 1);
    fill<<<1, 1>>>(1, rows > 10 && cols == 47 ? cols_of_plan[rows] : cols, out);
    *lf_host(out) = cols;
}

// The pointer that was noted for the first call goes stale when the workspace grows. It is used again only by
// the third call of a process, if that is as large as the first.
LF_TARGET(stale_workspace)
{
    static int *workspace, *noted, capacity, first, calls;
    const int n = lf_size("n", 1, 4096);
    if (n > capacity) {
        cudaFree(workspace);
        cudaMalloc(&workspace, n * sizeof(int));
        capacity = n;
    }
    if (++calls == 1)
        noted = workspace, first = n;
    int *out = lf_output(int, "out", 1);
    fill<<<1, 32>>>(
        n, 1, calls == 3 && n == first && n > 40 ? noted + (noted == workspace ? 0 : capacity) : workspace);
    fill<<<1, 1>>>(1, 1, out);
    *lf_host(out) = 1;
}
