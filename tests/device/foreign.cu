// Runtime calls that lanefuzz does not model. It is built with --default-stream per-thread, which renames
// calls.
#include <cuda.h>
#include <lanefuzz.h>

enum { COUNT = 64 };

__global__ void copy(const int *in, int *out)
{
    out[threadIdx.x] = in[threadIdx.x];
}

LF_TARGET(renamed_calls)
{
    int *in = lf_input(int, "in", COUNT), *middle = lf_scratch(int, "middle", COUNT),
        *out = lf_output(int, "out", COUNT);
    cudaMemsetAsync(middle, 0, COUNT * sizeof(int));
    copy<<<1, COUNT>>>(in, middle);
    cudaMemcpy(out, middle, COUNT * sizeof(int), cudaMemcpyDeviceToDevice);
    memcpy(lf_host(out), lf_host(in), COUNT * sizeof(int));
}

LF_TARGET(graph)
{
    int threads = COUNT + (int)lf_int("surplus", 0, 1);
    int *in = lf_input(int, "in", COUNT), *middle = lf_scratch(int, "middle", COUNT),
        *out = lf_output(int, "out", COUNT);
    cudaGraph_t captured;
    cudaGraphExec_t ready;
    cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
    // The driver's call becomes a node between the two others.
    copy<<<1, threads>>>(in, out);
    cuMemcpyDtoDAsync((CUdeviceptr)middle, (CUdeviceptr)out, COUNT * sizeof(int), CU_STREAM_PER_THREAD);
    copy<<<1, COUNT>>>(middle, out);
    cudaStreamEndCapture(cudaStreamPerThread, &captured);
    cudaGraphInstantiateWithFlags(&ready, captured, 0);
    cudaGraphLaunch(ready, cudaStreamPerThread);
    cudaDeviceSynchronize();
    cudaGraphExecDestroy(ready);
    cudaGraphDestroy(captured);
    memcpy(lf_host(out), lf_host(in), COUNT * sizeof(int));
}

// cudaMemcpyPeer stands for a closed library here: lanefuzz sees neither its pointer nor its size.
static void fill_unseen(char *to, size_t bytes)
{
    char *fives = lf_scratch(char, "fives", bytes);
    cudaMemset(fives, 5, bytes);
    cudaMemcpyPeer(to, 0, fives, 0, bytes);
}

LF_TARGET(closed_write)
{
    size_t bytes = COUNT + lf_int("surplus", 0, 3);
    char *out = lf_output(char, "out", COUNT);
    fill_unseen(out, bytes);
    memset(lf_host(out), 5, COUNT);
}

LF_TARGET(closed_write_before_free)
{
    size_t bytes = COUNT + lf_int("surplus", 0, 3);
    char *out = lf_output(char, "out", COUNT), *staged;
    cudaMalloc(&staged, COUNT);
    fill_unseen(staged, bytes);
    cudaMemcpy(out, staged, COUNT, cudaMemcpyDeviceToDevice);
    cudaFree(staged);
    memset(lf_host(out), 5, COUNT);
}

// lanefuzz puts the properties together itself, and must come to what NVIDIA's runtime says.
#define REAL_NAME(name) PASTED(__real_, name)
#define PASTED(prefix, name) prefix##name
extern "C" decltype(cudaGetDeviceProperties) REAL_NAME(cudaGetDeviceProperties);

LF_TARGET(properties)
{
    static cudaDeviceProp ours, theirs;
    cudaGetDeviceProperties(&ours, 0);
    if (strstr(ours.name, "executor"))
        return;
    REAL_NAME(cudaGetDeviceProperties)(&theirs, 0);
    const char *got = (const char *)&ours, *wanted = (const char *)&theirs;
    for (size_t at = offsetof(cudaDeviceProp, totalGlobalMem);
         at < offsetof(cudaDeviceProp, unifiedFunctionPointers); at++)
        lf_check(got[at] == wanted[at], "byte %zu of the properties is %d, not %d", at, got[at], wanted[at]);
    lf_check(strcmp(ours.name, theirs.name) == 0, "the GPU is called %s", ours.name);
}
