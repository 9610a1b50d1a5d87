// Targets that each ask one thing of a campaign.
#include <lanefuzz.h>

#include <limits.h>
#include <signal.h>
#include <stdio.h>

__global__ void fill(int n, int value, int *out)
{
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        out[i] = value;
}

static void fill_and_check(int n, int value)
{
    int *out = lf_output(int, "out", n);
    fill<<<1, 32>>>(n, value, out);
    for (int i = 0; i < n; i++)
        lf_host(out)[i] = 1;
}

static bool is_on_gpu()
{
    static cudaDeviceProp properties;
    if (!properties.name[0])
        cudaGetDeviceProperties(&properties, 0);
    return !strstr(properties.name, "executor");
}

__global__ void three_ways(int n, const int *in, int *out)
{
    if (n % 64 != 0)
        out[0] = in[n];
    else if (n == 192)
        out[1] = 1;
    else
        out[0] = n == 640 ? 2 : 1;
}

// One bug fires on nearly every input, and two hide behind it.
LF_TARGET(three_bugs)
{
    const int n = lf_size("n", 1, 4096);
    int *out = lf_output(int, "out", 1);
    three_ways<<<1, 1>>>(n, lf_input(int, "in", n), out);
    lf_host(out)[0] = 1;
}

__global__ void behind_a_remainder(int k, int *out)
{
    if (k % 977 == 411)
        out[1] = 1;
}

static volatile int tuned_sizes[] = {500009, 921638, 77777, 1400003};

static int tuning_of(int size)
{
    int row = 0;
    while (row < 4 && tuned_sizes[row] != size)
        row++;
    return row;
}

// The launcher hides one condition in a table, and the kernel the other.
LF_TARGET(needle)
{
    const int m = lf_int("m", 1, 1000000), k = lf_int("k", 1, 1000000);
    int *out = lf_scratch(int, "out", 1);
    if (tuning_of(3 * m + 5) == 1)
        behind_a_remainder<<<1, 1>>>(k, out);
}

__global__ void same_answer_in_any_order(int *out)
{
    __shared__ int slot;
    slot = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = slot < 1024;
}

// Only the full checks can see it.
LF_TARGET(silent_race)
{
    const int n = lf_size("n", 1, 64);
    int *out = lf_output(int, "out", n);
    same_answer_in_any_order<<<1, n>>>(out);
    for (int i = 0; i < n; i++)
        lf_host(out)[i] = 1;
}

// The full checks stop at the race, before the comparison that leads to the overrun.
LF_TARGET(overrun_behind_race)
{
    const int n = lf_int("n", 0, 1 << 30);
    int *out = lf_scratch(int, "out", 2);
    same_answer_in_any_order<<<1, 2>>>(out);
    cudaDeviceSynchronize();
    if (n * 3LL == 700000011)
        fill<<<1, 32>>>(3, 1, out);
}

LF_TARGET(no_bug)
{
    fill_and_check(lf_size("n", 1, 1000), 1);
}

LF_TARGET(after_a_larger_input)
{
    static int largest;
    const int n = lf_size("n", 1, 1000);
    largest = n > largest ? n : largest;
    fill_and_check(n, largest > 500 && n < 5 ? 2 : 1);
}

LF_TARGET(never_again)
{
    static int runs;
    fill_and_check(lf_size("n", 1, 100), ++runs >= 3000 && runs < 3010 && getenv("LANEFUZZ_JOB") ? 2 : 1);
}

// True in one run of a job, whose size it leaves in a file. On a GPU, later runs start before that one's
// verdict.
static bool is_the_one_run(int n)
{
    static int runs;
    const char *path = getenv(is_on_gpu() ? "GPU_SIZE_FILE" : "CPU_SIZE_FILE");
    FILE *file = ++runs >= 500 && path && getenv("LANEFUZZ_JOB") ? fopen(path, "wx") : nullptr;
    if (!file)
        return false;
    runs = INT_MIN;
    fprintf(file, "%d\n", n);
    fclose(file);
    return true;
}

LF_TARGET(wrong_once)
{
    const int n = lf_size("n", 1, 1000);
    fill_and_check(n, is_the_one_run(n) ? 2 : 1);
}

LF_TARGET(overrun_once)
{
    const int n = lf_size("n", 1, 1000);
    fill<<<1, 32>>>(n + is_the_one_run(n), 1, lf_scratch(int, "out", n));
}

// The free does not wait for the kernel.
static void fill_temporary(int n, int filled, bool is_too_late)
{
    int *temporary;
    cudaMallocAsync(&temporary, n * sizeof *temporary, nullptr);
    if (is_too_late)
        cudaFreeAsync(temporary, nullptr);
    fill<<<1, 32>>>(filled, 1, temporary);
    if (!is_too_late)
        cudaFreeAsync(temporary, nullptr);
    fill_and_check(n, 1);
}

LF_TARGET(temporary_overrun_once)
{
    const int n = lf_size("n", 1, 1000);
    fill_temporary(n, n + is_the_one_run(n), false);
}

LF_TARGET(temporary_freed_once)
{
    const int n = lf_size("n", 1, 1000);
    fill_temporary(n, n, is_the_one_run(n));
}

LF_TARGET(killed_now_and_then)
{
    static int runs;
    if (++runs == 500 && getenv("LANEFUZZ_JOB"))
        raise(SIGKILL);
    fill_and_check(lf_size("n", 1, 100), 1);
}

LF_TARGET(discards_all)
{
    lf_assume(lf_int("n", 1, 100) > 100);
}

LF_TARGET(draws_twice)
{
    if (lf_int("n", 1, 100) > 50)
        lf_int("n", 1, 100);
}

// The executor never shows it, and chance would not find it.
LF_TARGET(needle_of_a_gpu)
{
    const int k = lf_int("k", 1, 1 << 30);
    fill_and_check(1, is_on_gpu() && k * 3LL == 700000011 ? 2 : 1);
}

__global__ void spin(long long cycles)
{
    for (const long long start = clock64(); clock64() - start < cycles;)
        __nanosleep(1000);
}

// Keeps a GPU busy, as a neighbour would.
LF_TARGET(neighbour)
{
    spin<<<1, 1>>>(20000000);
}
