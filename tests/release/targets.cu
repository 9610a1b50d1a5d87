// The targets that release 0.1.0 wrote the files in stored/ for. A finding's signature holds its source line,
// so no line here may move.
#include <lanefuzz.h>

#include <complex>
#include <cstdarg>
#include <vector>

// Tells the test what a run was given.
__attribute__((format(printf, 1, 2))) static void note(const char *format, ...)
{
    const char *path = getenv("RELEASE_NOTES");
    FILE *file = path ? fopen(path, "a") : nullptr;
    if (!file)
        return;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fclose(file);
}

// FNV-1a.
static unsigned hash_of(const void *data, size_t size)
{
    unsigned hash = 2166136261U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ static_cast<const unsigned char *>(data)[i]) * 16777619U;
    return hash;
}

enum Bug { NONE, OVERRUN, RACE, WRONG, SKIPPED, UNSET, MODIFIED, MISALIGNED, FIXED_LATER };

__global__ void add_one(int bug, int n, int *in, int *unset, int *out)
{
    const int i = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (i >= n || (bug == SKIPPED && i == 3))
        return;
    int value = in[i] + 1;
    if (bug == OVERRUN && i == 4)
        value += in[n];
    if (bug == RACE)
        *unset = i;
    if (bug == WRONG && i == 2)
        value += 1000;
    if (bug == UNSET)
        value += *unset;
    if (bug == MODIFIED && i == 5)
        in[i] = -1;
    if (bug == MISALIGNED && i == 6)
        value += *reinterpret_cast<int *>(reinterpret_cast<char *>(in) + 1);
    out[i] = value;
}

LF_TARGET(bugs)
{
    const int bug = (int)lf_int("bug", NONE, FIXED_LATER);
    const int n = (int)lf_size("n", 1, 64);
    const double real = lf_real("real", -2, 2);
    const dim3 block = lf_block_up_to("block", 1, 64);
    const dim3 grid = lf_grid_over("grid", block, n, 1, 1);
    int *in = lf_input(int, "in", n), *unset = lf_scratch(int, "unset", 1), *out = lf_output(int, "out", n);
    note("bug=%d n=%d real=%a block=%u grid=%u data=%08x\n", bug, n, real, block.x, grid.x,
         hash_of(lf_host(in), n * sizeof *in));

    add_one<<<grid, block>>>(bug, n, in, unset, out);
    for (int i = 0; i < n; i++)
        lf_host(out)[i] = lf_host(in)[i] + 1;
#ifdef BEFORE_THE_FIX
    lf_check(bug != FIXED_LATER, "this is fixed in the second session");
#endif
}

__global__ void store(int value, int *out)
{
    *out = value;
}

// It is wrong only after a larger input in the same process.
LF_TARGET(earlier)
{
    static int largest;
    const int n = (int)lf_size("n", 1, 4096);
    int *out = lf_output(int, "out", 1);
    note("n=%d after %d\n", n, largest);
    largest = n > largest ? n : largest;
    store<<<1, 1>>>(largest, out);
    *lf_host(out) = n;
}

LF_TARGET(values)
{
    const long whole = lf_int("whole", INT64_MIN, INT64_MAX), negative = lf_int("negative", -9, -3);
    const long size = lf_size("size", 3, 1L << 40), power = lf_pow2("power", 3, 1024);
    const long multiple = lf_multiple("multiple", 10, 100, 12);
    const double real = lf_real("real", -1e300, 1e300), positive = lf_real("positive", 0.25, 8);
    const dim3 block = lf_block("block", 3);
    const dim3 grid = lf_grid_over("grid", block, 100, 10, 5);
    note("%ld %ld %ld %ld %ld %a %a block=%u,%u,%u grid=%u,%u,%u\n", whole, negative, size, power, multiple,
         real, positive, block.x, block.y, block.z, grid.x, grid.y, grid.z);
}

template <class T> static unsigned hash_on_both_sides(const T *buffer, size_t count)
{
    std::vector<char> copy(count * sizeof(T));
    cudaMemcpy(copy.data(), buffer, copy.size(), cudaMemcpyDeviceToHost);
    lf_check(memcmp(copy.data(), lf_host(buffer), copy.size()) == 0,
             "the device and the host have other data");
    return hash_of(copy.data(), copy.size());
}

template <class T>
static void note_data(const char *name, long double lo, long double hi, size_t count = 1100)
{
    T *buffer = lf_inout(T, name, count);
    const unsigned seeded = hash_on_both_sides(buffer, count);
    lf_fill(buffer, lo, hi);
    note("%s %08x %08x\n", name, seeded, hash_on_both_sides(buffer, count));
}

struct Opaque {
    char bytes[3];
};

LF_TARGET(data)
{
    note_data<Opaque>("bytes", 7, 255);
    note_data<bool>("bool", 1, 1);
    note_data<char>("char", -100, 100);
    note_data<int8_t>("int8", INT8_MIN, INT8_MAX);
    note_data<uint8_t>("uint8", 0, UINT8_MAX);
    note_data<int16_t>("int16", INT16_MIN, INT16_MAX);
    note_data<uint16_t>("uint16", 0, UINT16_MAX);
    note_data<int32_t>("int32", INT32_MIN, INT32_MAX);
    note_data<uint32_t>("uint32", 0, UINT32_MAX);
    note_data<int64_t>("int64", INT64_MIN, INT64_MAX);
    note_data<uint64_t>("uint64", 0, UINT64_MAX);
    note_data<__half>("half", -3, 1000);
    note_data<__nv_bfloat16>("bfloat16", -1e6, -2);
    note_data<float>("float", 0.5, 1e30);
    note_data<double>("double", -1e300, 5);
    note_data<__half2>("half2", 0, 4);
    note_data<__nv_bfloat162>("bfloat162", 0, 4);
    note_data<uchar3>("uchar3", 1, 9);
    note_data<int2>("int2", -5, 5);
    note_data<float4>("float4", -8, 8);
    note_data<std::complex<double>>("complex", -8, 8);
    note_data<float>("filled_by_several_threads", 0, 1, 300000);
}

LF_TARGET(poison)
{
    unsigned word;
    cudaMemcpy(&word, lf_scratch(unsigned, "fresh", 1), sizeof word, cudaMemcpyDeviceToHost);
    note("%08x\n", word);
}

#define LANGUAGE cuda
#include "api.h"
