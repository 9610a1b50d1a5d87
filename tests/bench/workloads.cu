// Ten whole programs in one, of the kinds of kernel that programs spend their time in.
//
// `workloads NAME ROUNDS` runs one. Without arguments it prints, for each, its name, the rounds that keep the
// GPU busy for a little over a second, and their seconds.
#include <cublas_v2.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

enum { COUNT = 1 << 24, SIDE = 2048, TILE = 16, BLOCK = 256, BODIES = 1 << 15, BINS = 256, ROW_LENGTH = 16 };

static float *a, *b, *c;
static unsigned *keys;

static __device__ unsigned thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void fill(float *a, float *b, float *c, unsigned *keys)
{
    const unsigned i = thread_index(), mixed = (i * 2654435761U ^ i >> 7) * 2246822519U;
    keys[i] = mixed >> 8;
    a[i] = b[i] = c[i] = static_cast<float>(mixed >> 22) / 1024;
}

__global__ void triad(const float *a, const float *b, float *c)
{
    c[thread_index()] = a[thread_index()] + 3 * b[thread_index()];
}

__global__ void stencil(const float *in, float *out, int side)
{
    const int x = static_cast<int>(thread_index()) % side, y = static_cast<int>(thread_index()) / side;
    if (x > 0 && y > 0 && x < side - 1 && y < side - 1)
        out[y * side + x] =
            (in[y * side + x - 1] + in[y * side + x + 1] + in[(y - 1) * side + x] + in[(y + 1) * side + x]) /
            4;
}

__global__ void tiled_product(const float *a, const float *b, float *c, unsigned side)
{
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    const unsigned x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * TILE + x,
                   row = blockIdx.y * TILE + y;
    float sum = 0;
    for (unsigned start = 0; start < side; start += TILE) {
        left[y][x] = a[row * side + start + x];
        right[y][x] = b[(start + y) * side + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * side + column] = sum;
}

__global__ void reduce(const float *in, float *sums)
{
    __shared__ float partial[BLOCK];
    partial[threadIdx.x] = in[thread_index()];
    for (unsigned step = BLOCK / 2; step; step /= 2) {
        __syncthreads();
        if (threadIdx.x < step)
            partial[threadIdx.x] += partial[threadIdx.x + step];
    }
    if (threadIdx.x == 0)
        sums[blockIdx.x] = partial[0];
}

__global__ void transpose(const float *in, float *out, unsigned side)
{
    __shared__ float tile[TILE][TILE + 1];
    const unsigned x = threadIdx.x, y = threadIdx.y;
    tile[y][x] = in[(blockIdx.y * TILE + y) * side + blockIdx.x * TILE + x];
    __syncthreads();
    out[(blockIdx.x * TILE + y) * side + blockIdx.y * TILE + x] = tile[x][y];
}

__global__ void histogram(const unsigned *keys, float *bins)
{
    __shared__ unsigned counts[BINS];
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (unsigned i = thread_index(); i < COUNT; i += gridDim.x * blockDim.x)
        atomicAdd(&counts[keys[i] % BINS], 1);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], static_cast<float>(counts[threadIdx.x]));
}

__global__ void attract(const float4 *bodies, float4 *forces, int count)
{
    const float4 own = bodies[thread_index()];
    float4 force = {};
    for (int i = 0; i < count; i++) {
        const float4 other = bodies[i];
        const float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
        const float inverse = rsqrtf(x * x + y * y + z * z + 1e-3F),
                    pull = other.w * inverse * inverse * inverse;
        force = {force.x + pull * x, force.y + pull * y, force.z + pull * z, 0};
    }
    forces[thread_index()] = force;
}

__global__ void sparse_product(const float *values, const unsigned *columns, const float *x, float *y)
{
    float sum = 0;
    for (unsigned i = thread_index(); i < COUNT; i += COUNT / ROW_LENGTH)
        sum += values[i] * x[columns[i]];
    y[thread_index()] = sum;
}

__global__ void bitonic_step(unsigned *keys, unsigned run, unsigned distance)
{
    const unsigned i = thread_index(), other = i ^ distance;
    if (other > i && (keys[i] > keys[other]) == !(i & run)) {
        const unsigned key = keys[i];
        keys[i] = keys[other];
        keys[other] = key;
    }
}

static void sort()
{
    for (unsigned run = 2; run <= COUNT; run *= 2)
        for (unsigned distance = run / 2; distance; distance /= 2)
            bitonic_step<<<COUNT / BLOCK, BLOCK>>>(keys, run, distance);
}

static void library_product()
{
    static cublasHandle_t handle;
    const float one = 1, zero = 0;
    if (!handle)
        cublasCreate(&handle);
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, a, SIDE, b, SIDE, &zero, c, SIDE);
}

static const struct workload {
    const char *name;
    void (*run)();
} workloads[] = {
    {"triad", [] { triad<<<COUNT / BLOCK, BLOCK>>>(a, b, c); }},
    {"stencil", [] { stencil<<<COUNT / BLOCK, BLOCK>>>(a, c, 2 * SIDE); }},
    {"tiled_product",
     [] { tiled_product<<<dim3(SIDE / TILE, SIDE / TILE), dim3(TILE, TILE)>>>(a, b, c, SIDE); }},
    {"reduce", [] { reduce<<<COUNT / BLOCK, BLOCK>>>(a, c); }},
    {"transpose",
     [] { transpose<<<dim3(2 * SIDE / TILE, 2 * SIDE / TILE), dim3(TILE, TILE)>>>(a, c, 2 * SIDE); }},
    {"histogram", [] { histogram<<<1024, BINS>>>(keys, c); }},
    {"n_body",
     [] {
         attract<<<BODIES / BLOCK, BLOCK>>>(reinterpret_cast<float4 *>(a), reinterpret_cast<float4 *>(c),
                                            BODIES);
     }},
    {"sparse_product", [] { sparse_product<<<COUNT / ROW_LENGTH / BLOCK, BLOCK>>>(a, keys, b, c); }},
    {"bitonic_sort", sort},
    {"cublas_sgemm", library_product},
};

static double seconds_of(const workload &chosen, long rounds)
{
    const auto start = std::chrono::steady_clock::now();
    for (long round = 0; round < rounds; round++)
        chosen.run();
    if (cudaDeviceSynchronize() != cudaSuccess)
        exit(3);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

static void calibrate(const workload &chosen)
{
    long rounds = 1;
    double seconds = seconds_of(chosen, rounds);
    while ((seconds = seconds_of(chosen, rounds)) < 0.05)
        rounds *= 2;
    const long wanted = static_cast<long>(1.1 * static_cast<double>(rounds) / seconds) + 1;
    printf("%s %ld %.2f\n", chosen.name, wanted, seconds_of(chosen, wanted));
}

int main(int count, char **arguments)
{
    for (float **array : {&a, &b, &c})
        cudaMalloc(array, COUNT * sizeof(float));
    cudaMalloc(&keys, COUNT * sizeof(unsigned));
    fill<<<COUNT / BLOCK, BLOCK>>>(a, b, c, keys);
    for (const workload &each : workloads)
        if (count < 3)
            calibrate(each);
        else if (strcmp(arguments[1], each.name) == 0)
            seconds_of(each, strtol(arguments[2], nullptr, 10));
    return cudaDeviceReset();
}
