// What only NVIDIA's runtime can do. The kernel that launches a graph makes all graph calls pass through.
#include <lanefuzz.h>

#define CHECK(call) lf_check((call) == cudaSuccess, "%s fails", #call)

enum { COUNT = 32, BYTES = COUNT * sizeof(int) };

__global__ void fill(int *out)
{
    out[threadIdx.x] = 7;
}

__global__ void launch_graph(cudaGraphExec_t graph)
{
    cudaGraphLaunch(graph, cudaStreamGraphFireAndForget);
}

template <typename Work> static cudaGraphExec_t capture(cudaStream_t stream, Work work)
{
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&ready, graph, cudaGraphInstantiateFlagDeviceLaunch));
    CHECK(cudaGraphUpload(ready, stream));
    return ready;
}

static void launch_from_device(cudaStream_t stream)
{
    int *out = lf_output(int, "out", COUNT);
    cudaGraphExec_t child = capture(stream, [&] { fill<<<1, COUNT, 0, stream>>>(out); });
    cudaGraphExec_t parent = capture(stream, [&] { launch_graph<<<1, 1, 0, stream>>>(child); });
    CHECK(cudaGraphLaunch(parent, stream));
    CHECK(cudaStreamSynchronize(stream));
    for (int i = 0; i < COUNT; i++)
        lf_host(out)[i] = 7;
}

static void copy_packed_array()
{
    int sent[COUNT], back[COUNT] = {};
    for (int i = 0; i < COUNT; i++)
        sent[i] = 0x01010101 * (i + 1);
    const cudaChannelFormatDesc format = {8, 8, 8, 8, cudaChannelFormatKindUnsignedNormalized8X4};
    cudaArray_t array;
    CHECK(cudaMallocArray(&array, &format, COUNT, 1));
    cudaMemcpy3DParms upload = {};
    upload.srcPtr = {sent, BYTES, COUNT, 1};
    upload.dstArray = array;
    upload.extent = {COUNT, 1, 1};
    upload.kind = cudaMemcpyHostToDevice;
    CHECK(cudaMemcpy3D(&upload));
    CHECK(cudaMemcpy2DFromArray(back, BYTES, array, 0, 0, BYTES, 1, cudaMemcpyDeviceToHost));
    lf_check(memcmp(sent, back, BYTES) == 0, "the array holds other texels");
    CHECK(cudaFreeArray(array));
}

#if CUDART_VERSION >= 12020
static void use_host_pool(cudaStream_t stream)
{
    cudaMemPoolProps properties = {cudaMemAllocationTypePinned};
    properties.location.type = cudaMemLocationTypeHostNuma;
    cudaMemPool_t pool;
    void *memory;
    if (cudaMemPoolCreate(&pool, &properties) != cudaSuccess) // not every system has such pools
        return;
    CHECK(cudaMallocFromPoolAsync(&memory, BYTES, pool, stream));
    CHECK(cudaStreamSynchronize(stream));
    memset(memory, 1, BYTES);
    CHECK(cudaFreeAsync(memory, stream));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaMemPoolDestroy(pool));
}
#endif

LF_TARGET(gpu_only)
{
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    launch_from_device(stream);
    copy_packed_array();
#if CUDART_VERSION >= 12020
    use_host_pool(stream);
#endif
}
