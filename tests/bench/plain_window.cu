// The baseline: the persistent AFL++ harness that a user writes by hand for the fixed window kernel.
//
//     plain_window afl             under afl-fuzz
//     plain_window afl-empty       the same loop with nothing in it
//     plain_window loop SECONDS    on random inputs without AFL++; prints its runs a second
//     plain_window reference COUNT prints the microseconds of the reference alone, on so many floats
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

extern "C" {
#include "../../reference/window.h"

// What afl-cc would have added.
extern uint8_t *__afl_area_ptr, *__afl_fuzz_ptr;
extern uint32_t *__afl_fuzz_len;
int __afl_sharedmem_fuzzing = 1;
const char *afl_signatures[] = {"##SIG_AFL_PERSISTENT##", "##SIG_AFL_DEFER_FORKSRV##"};
void __afl_manual_init(void);
int __afl_persistent_loop(unsigned turns);
}

constexpr int MAX_SIZE = 512, MAX_CHANNELS = 4, MAX_N = MAX_SIZE * MAX_CHANNELS;
static float samples[MAX_N], taper[MAX_SIZE], got[MAX_N], want[MAX_N];

__global__ void taper_samples(int n, const float *in, float *out, const float *weights, int size)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = in[i] * weights[i % size];
}

static void run(const uint16_t words[3])
{
    int size = 1 + words[0] % MAX_SIZE, n = size * (1 + words[1] % MAX_CHANNELS), block = 1 + words[2] % 1024;
    float *in, *out, *weights;
    cudaMalloc(&in, n * sizeof *in);
    cudaMalloc(&out, n * sizeof *out);
    cudaMalloc(&weights, size * sizeof *weights);
    cudaMemcpy(in, samples, n * sizeof *in, cudaMemcpyHostToDevice);
    cudaMemcpy(weights, taper, size * sizeof *weights, cudaMemcpyHostToDevice);
    taper_samples<<<(n + block - 1) / block, block>>>(n, in, out, weights, size);
    apply_window_serial(n, samples, want, taper, size);
    if (cudaMemcpy(got, out, n * sizeof *out, cudaMemcpyDeviceToHost) != cudaSuccess)
        abort();
    for (int i = 0; i < n; i++)
        if (!(fabsf(got[i] - want[i]) <= 1e-5f))
            abort();
    cudaFree(in);
    cudaFree(out);
    cudaFree(weights);
}

static void serve_afl(bool empty)
{
    __afl_manual_init();
    while (__afl_persistent_loop(UINT32_MAX)) {
        uint16_t words[3] = {};
        memcpy(words, __afl_fuzz_ptr, *__afl_fuzz_len < sizeof words ? *__afl_fuzz_len : sizeof words);
        __afl_area_ptr[1] = 1;
        if (!empty)
            run(words);
    }
}

static void loop(double seconds)
{
    using clock = std::chrono::steady_clock;
    uint16_t words[3] = {};
    run(words); // starts CUDA
    const clock::time_point start = clock::now();
    double elapsed = 0;
    long runs = 0;
    for (; elapsed < seconds; runs++) {
        for (uint16_t &word : words)
            word = rand();
        run(words);
        elapsed = std::chrono::duration<double>(clock::now() - start).count();
    }
    printf("rate %.0f\n", runs / elapsed);
}

static void time_reference(int count)
{
    using clock = std::chrono::steady_clock;
    const std::vector<float> in(count, 0.5F);
    std::vector<float> out(count);
    const int rounds = 1 + (1 << 26) / count;
    const clock::time_point start = clock::now();
    for (int round = 0; round < rounds; round++)
        apply_window_serial(count, in.data(), out.data(), taper, MAX_SIZE);
    printf("%.1f\n", std::chrono::duration<double, std::micro>(clock::now() - start).count() / rounds);
}

int main(int argc, char **argv)
{
    for (int i = 0; i < MAX_N; i++)
        samples[i] = taper[i % MAX_SIZE] = sinf(i);
    if (argc == 3 && strcmp(argv[1], "loop") == 0)
        loop(atof(argv[2]));
    else if (argc == 3 && strcmp(argv[1], "reference") == 0)
        time_reference(atoi(argv[2]));
    else
        serve_afl(argc == 2 && strcmp(argv[1], "afl-empty") == 0);
}
