// Runs one piece of someone else's code, prints what that has left, and then launches a kernel of its own.
// Usage: program SCENE INDEX    An index of 64 or more is a bug of the program's own.
#include "own.cuh"

#include <cstdio>
#include <cstdlib>
#include <string>

static int *zeros(int n)
{
    int *data = nullptr;
    cudaMalloc(&data, n * sizeof(int));
    cudaMemset(data, 0, n * sizeof(int));
    return data;
}

static void race_on_streams(int *six, int *all, bool has_own_race)
{
    cudaStream_t streams[3];
    for (cudaStream_t &stream : streams)
        cudaStreamCreate(&stream);
    legacy_count<<<1, 6, 0, streams[0]>>>(all);
    mark<<<1, 1, 0, streams[1]>>>(has_own_race ? all : six, 5 + has_own_race);
    cudaMemsetAsync(all, 0, 64 * sizeof(int), streams[2]);
}

int main(int, char **arguments)
{
    const std::string scene = arguments[1];
    const int index = static_cast<int>(strtol(arguments[2], nullptr, 10));
    int *six = zeros(6), *all = zeros(64), *other = nullptr;
    if (scene == "vectors") {
        legacy_fill<<<1, 40>>>(six);
        legacy_count<<<1, 40>>>(six);
        total<<<1, 1>>>(six, 6, all, index);
    } else if (scene == "freed") {
        cudaFree(other = zeros(6));
        legacy_copy<<<1, 6>>>(other, all);
    } else if (scene == "race") {
        legacy_last_writer<<<1, 64>>>(six);
    } else if (scene == "streams" || scene == "both_streams") {
        race_on_streams(six, all, scene != "streams");
    } else if (scene == "barriers") {
        legacy_barriers<<<1, 64>>>(all);
    } else if (scene == "unwritten") {
        cudaMalloc(&other, 6 * sizeof(int));
        legacy_copy<<<1, 6>>>(other, six);
    } else if (scene == "launch") {
        legacy_count<<<1, 2000>>>(six);
    } else if (scene == "release") {
        legacy_release(zeros(1));
    } else if (scene == "trap") {
        legacy_trap<<<1, 1>>>();
    }
    int left[64];
    cudaMemcpy(left, all, sizeof left, cudaMemcpyDeviceToHost);
    printf("first %d last %d\n", left[0], left[63]);
    mark<<<1, 1>>>(all, index);
    cudaFree(six);
    cudaFree(all);
}
