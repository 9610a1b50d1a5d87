// Fills an array on each device, and then lets the first add the last one's to its own.
// Usage: program SCENE
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

enum { COUNT = 4, BYTES = COUNT * sizeof(int) };

__constant__ int factor = 1;
__device__ int launches;

__global__ void fill(int *data)
{
    data[threadIdx.x] = factor * 10 + launches;
    __syncthreads();
    if (threadIdx.x == 0)
        launches++;
}

__global__ void add(const int *from, int *to)
{
    to[threadIdx.x] += from[threadIdx.x];
}

// The first keeps the factor that it was built with.
static int *fill_on(int device, bool in_graph)
{
    int *data = nullptr;
    const int own_factor = device + 1;
    cudaSetDevice(device);
    cudaMalloc(&data, BYTES);
    if (device)
        cudaMemcpyToSymbol(factor, &own_factor, sizeof own_factor);
    fill<<<1, COUNT>>>(data);
    if (in_graph) {
        cudaGraph_t graph = nullptr;
        cudaGraphExec_t executable = nullptr;
        cudaGraphCreate(&graph, 0);
        cudaGraphInstantiate(&executable, graph, 0);
        cudaGraphLaunch(executable, nullptr);
    }
    return data;
}

int main(int, char **arguments)
{
    const std::string scene = arguments[1];
    int count = 0, can = 0, result = 0, current = -1;
    cudaGetDeviceCount(&count);
    const int last = count - 1;
    std::vector<int *> data(count);
    for (int device = last; device >= 0; device--)
        data[device] = fill_on(device, scene == "graph");

    cudaStream_t stream = nullptr;
    cudaEvent_t filled = nullptr;
    std::thread([&] {
        cudaSetDevice(last);
        cudaStreamCreate(&stream);
        cudaEventCreate(&filled);
        cudaEventRecord(filled);
        if (scene == "waited" || scene == "no_access" || scene == "disabled")
            cudaDeviceSynchronize();
    }).join();
    if (count > 1 && scene != "no_access" && scene != "copy") {
        cudaDeviceCanAccessPeer(&can, 0, last);
        cudaDeviceEnablePeerAccess(last, 0);
    }

    int *from = data[last];
    if (scene == "copy" || scene == "early_copy") {
        cudaMalloc(&from, BYTES);
        scene == "copy" ? cudaMemcpyPeer(from, 0, data[last], last, BYTES)
                        : cudaMemcpyPeerAsync(from, 0, data[last], last, BYTES, cudaStreamPerThread);
    } else if (scene == "event") {
        cudaStreamWaitEvent(nullptr, filled);
    } else if (scene == "wrong_wait") {
        cudaDeviceSynchronize();
    } else if (scene == "disabled") {
        cudaDeviceDisablePeerAccess(last);
    }
    add<<<1, COUNT, 0, scene == "wrong_stream" ? stream : nullptr>>>(from, data[0]);

    cudaPointerAttributes attributes;
    cudaPointerGetAttributes(&attributes, data[last]);
    cudaMemcpy(&result, data[0], sizeof result, cudaMemcpyDeviceToHost);
    cudaGetDevice(&current);
    printf("devices %d current %d last %d can %d sum %d\n", count, current, attributes.device, can, result);
    // Resetting one leaves the others' memory alone.
    for (int device = 0; device < count; device++) {
        cudaSetDevice(device);
        cudaMemset(data[device], 0, BYTES);
        cudaDeviceReset();
    }
}
