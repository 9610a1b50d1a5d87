// Graphs, captured and built by hand. Built with NVIDIAS_GRAPHS, the same targets get the driver's own on a
// GPU.
#include <lanefuzz.h>

#define CHECK_IS(call, wanted)                                           \
    do {                                                                 \
        const cudaError_t status = (call);                               \
        lf_check(status == (wanted), "%s gives %d", #call, (int)status); \
    } while (0)
#define CHECK(call) CHECK_IS(call, cudaSuccess)

enum { COUNT = 32, BYTES = COUNT * sizeof(int) };

__global__ void add(const int *in, int addend, int *out)
{
    out[threadIdx.x] = in[threadIdx.x] + addend;
}

__global__ void sum(const int *a, const int *b, int *out)
{
    out[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}

__device__ int table[COUNT];

struct Rig {
    int *in = lf_input(int, "in", COUNT), *out = lf_output(int, "out", COUNT);
    int *left = lf_scratch(int, "left", COUNT), *right = lf_scratch(int, "right", COUNT);
    cudaStream_t stream, side;
    cudaEvent_t event;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;

    Rig()
    {
        lf_fill(in, 0, 100);
        cudaStreamCreate(&stream);
        cudaStreamCreate(&side);
        cudaEventCreate(&event);
#ifdef NVIDIAS_GRAPHS
        if (getenv("NEVER_SET"))
            cudaGraphDebugDotPrint(graph, "", 0);
#endif
    }
    void capture()
    {
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    }
    void end_capture()
    {
        CHECK(cudaStreamEndCapture(stream, &graph));
    }
    void order(cudaStream_t first, cudaStream_t second)
    {
        CHECK(cudaEventRecord(event, first));
        CHECK(cudaStreamWaitEvent(second, event));
    }
    void launch()
    {
        if (!ready)
            CHECK(cudaGraphInstantiate(&ready, graph, 0));
        CHECK(cudaGraphLaunch(ready, stream));
    }
    // The result should be `in` times a factor, plus an addend.
    void expect(int factor, int addend)
    {
        CHECK(cudaStreamSynchronize(stream));
        for (int i = 0; i < COUNT; i++)
            lf_host(out)[i] = factor * lf_host(in)[i] + addend;
    }
};

struct Addition : cudaKernelNodeParams {
    const int *in;
    int addend, *out;
    void *arguments[3] = {&in, &addend, &out};

    Addition(const int *from, int value, int *to)
        : cudaKernelNodeParams{(void *)add, 1, COUNT, 0, arguments, nullptr}, in(from), addend(value), out(to)
    {
    }
};

static cudaGraphNode_t add_node(cudaGraph_t graph, cudaGraphNode_t after, const Addition &addition)
{
    cudaGraphNode_t node;
    CHECK(cudaGraphAddKernelNode(&node, graph, &after, after != nullptr, &addition));
    return node;
}

static cudaError_t add_edge(cudaGraph_t graph, cudaGraphNode_t from, cudaGraphNode_t to)
{
#if CUDART_VERSION >= 13000
    return cudaGraphAddDependencies(graph, &from, &to, nullptr, 1);
#else
    return cudaGraphAddDependencies(graph, &from, &to, 1);
#endif
}

static void diamonds(int count, bool joins_in_time)
{
    Rig rig;
    rig.capture();
    for (int i = 0; i < count; i++) {
        rig.order(rig.stream, rig.side);
        add<<<1, COUNT, 0, rig.side>>>(rig.in, i, rig.right);
        add<<<1, COUNT, 0, rig.stream>>>(rig.in, 1, rig.left);
        if (joins_in_time)
            rig.order(rig.side, rig.stream);
        sum<<<1, COUNT, 0, rig.stream>>>(rig.left, rig.right, rig.out);
        rig.order(rig.side, rig.stream);
    }
    rig.end_capture();
    size_t nodes = 0;
    CHECK(cudaGraphGetNodes(rig.graph, nullptr, &nodes));
    lf_check(nodes == 3U * count, "%zu nodes", nodes);
    rig.launch();
    rig.launch();
    rig.expect(2, count);
}

// verdict: pass
LF_TARGET(more_forks_than_streams)
{
    diamonds(300, true);
}

// verdict: race sum was added to a graph, at graphs.cu:.*earlier add was added to a graph, at graphs.cu:.*no path of edges
LF_TARGET(joined_too_late)
{
    diamonds(1, false);
}

// warning: unchecked over 64 parallel branches
LF_TARGET(wide_graph)
{
    Rig rig;
    int *rows = lf_scratch(int, "rows", 100 * COUNT);
    cudaGraphCreate(&rig.graph, 0);
    cudaGraphNode_t last = add_node(rig.graph, nullptr, {rows + 99 * COUNT, 0, rig.out});
    for (int i = 0; i < 100; i++)
        CHECK(add_edge(rig.graph, add_node(rig.graph, nullptr, {rig.in, i, rows + i * COUNT}), last));
    rig.launch();
    rig.expect(1, 99);
}

static void child_graph(bool has_edge)
{
    Rig rig;
    cudaGraph_t child;
    cudaGraphNode_t nested;
    cudaGraphCreate(&child, 0);
    add_node(child, nullptr, {rig.in, 1, rig.left});
    add_node(child, nullptr, {rig.in, 2, rig.right});
    cudaGraphCreate(&rig.graph, 0);
    CHECK(cudaGraphAddChildGraphNode(&nested, rig.graph, nullptr, 0, child));
    CHECK(cudaGraphDestroy(child));
    add_node(rig.graph, has_edge ? nested : nullptr, {rig.right, 3, rig.out});
    rig.launch();
    rig.expect(1, 5);
}

// verdict: pass
LF_TARGET(after_child)
{
    child_graph(true);
}

// verdict: race of "right"
LF_TARGET(beside_child)
{
    child_graph(false);
}

// verdict: pass
LF_TARGET(updates)
{
    Rig rig;
    cudaGraphCreate(&rig.graph, 0);
    cudaGraphNode_t first = add_node(rig.graph, nullptr, {rig.in, 1, rig.left}),
                    second = add_node(rig.graph, first, {rig.left, 1, rig.left}),
                    third = add_node(rig.graph, second, {rig.left, 1, rig.out});
    rig.launch();
    cudaGraph_t clone;
    cudaGraphNode_t cloned;
    CHECK(cudaGraphClone(&clone, rig.graph));
    CHECK(cudaGraphNodeFindInClone(&cloned, first, clone));
    cudaKernelNodeParams got;
    CHECK(cudaGraphKernelNodeGetParams(cloned, &got));
    lf_check(got.func == (void *)add && *(int *)got.kernelParams[1] == 1, "the node has other work");
    const Addition tens(rig.in, 10, rig.left), hundreds(rig.left, 100, rig.out);
    CHECK(cudaGraphKernelNodeSetParams(cloned, &tens));
    CHECK(cudaGraphNodeSetEnabled(rig.ready, second, false));
    cudaGraphExecUpdateResultInfo result;
    CHECK(cudaGraphExecUpdate(rig.ready, clone, &result));
    CHECK(cudaGraphExecKernelNodeSetParams(rig.ready, third, &hundreds));
    CHECK(cudaGraphDestroy(rig.graph));
    rig.launch();
    rig.expect(1, 110);
}

// warning: failed-call cudaGraphExecUpdate
LF_TARGET(refused_changes)
{
    Rig rig;
    cudaGraphCreate(&rig.graph, 0);
    cudaGraphNode_t first = add_node(rig.graph, nullptr, {rig.in, 1, rig.out});
    rig.launch();
    cudaGraphNode_t second = add_node(rig.graph, first, {rig.in, 2, rig.out});
    cudaGraphExecUpdateResultInfo result;
    CHECK_IS(cudaGraphExecUpdate(rig.ready, rig.graph, &result), cudaErrorGraphExecUpdateFailure);
    lf_check(result.result == cudaGraphExecUpdateErrorTopologyChanged, "the reason is %d", result.result);
    CHECK_IS(add_edge(rig.graph, first, second), cudaErrorInvalidValue);
    CHECK(add_edge(rig.graph, second, first));
    cudaGraphExec_t cyclic;
    CHECK_IS(cudaGraphInstantiate(&cyclic, rig.graph, 0), cudaErrorInvalidValue);
    rig.launch();
    rig.expect(1, 1);
}

static void add_seven(void *values)
{
    for (int i = 0; i < COUNT; i++)
        ((int *)values)[i] += 7;
}

static void through_the_host(bool has_edge)
{
    Rig rig;
    int *pinned;
    cudaMallocHost(&pinned, BYTES);
    cudaGraphNode_t filled, down, changed, up, back;
    const cudaMemsetParams fill = {rig.left, 0, 0x10203, sizeof(int), COUNT, 1};
    const cudaHostNodeParams host = {add_seven, pinned};
    cudaGraphCreate(&rig.graph, 0);
    CHECK(cudaGraphAddMemsetNode(&filled, rig.graph, nullptr, 0, &fill));
    CHECK(cudaGraphAddMemcpyNode1D(&down, rig.graph, &filled, 1, pinned, rig.left, BYTES, cudaMemcpyDefault));
    CHECK(cudaGraphAddHostNode(&changed, rig.graph, has_edge ? &down : &filled, 1, &host));
    CHECK(cudaGraphAddMemcpyNodeToSymbol(&up, rig.graph, &changed, 1, table, pinned, BYTES, 0,
                                         cudaMemcpyDefault));
    CHECK(cudaGraphAddMemcpyNodeFromSymbol(&back, rig.graph, &up, 1, rig.out, table, BYTES, 0,
                                           cudaMemcpyDefault));
    rig.launch();
    rig.expect(0, 0x1020a);
}

// verdict: pass
LF_TARGET(host_node)
{
    through_the_host(true);
}

// verdict: race the host (reads|writes) byte
LF_TARGET(early_host_node)
{
    through_the_host(false);
}

// verdict: out-of-bounds function=cudaGraphAddMemcpyNode1D file=[^ ]*graphs.cu
LF_TARGET(long_copy_node)
{
    Rig rig;
    cudaGraphNode_t node;
    cudaGraphCreate(&rig.graph, 0);
    cudaGraphAddMemcpyNode1D(&node, rig.graph, nullptr, 0, rig.out, rig.in + 1, BYTES, cudaMemcpyDefault);
    rig.launch();
}

static void event_nodes(bool waits)
{
    Rig rig;
    rig.capture();
    if (waits)
        CHECK(cudaStreamWaitEvent(rig.stream, rig.event, cudaEventWaitExternal));
    add<<<1, COUNT, 0, rig.stream>>>(rig.left, 1, rig.out);
    rig.end_capture();
    cudaGraph_t producer;
    cudaGraphExec_t ready;
    cudaGraphNode_t recorded;
    cudaGraphCreate(&producer, 0);
    cudaGraphNode_t produced = add_node(producer, nullptr, {rig.in, 1, rig.left});
    CHECK(cudaGraphAddEventRecordNode(&recorded, producer, &produced, 1, rig.event));
    CHECK(cudaGraphInstantiate(&ready, producer, 0));
    CHECK(cudaGraphLaunch(ready, rig.side));
    rig.launch();
    rig.expect(1, 2);
}

// verdict: pass
LF_TARGET(graphs_joined_by_event)
{
    event_nodes(true);
}

// verdict: race of "left"
LF_TARGET(graphs_side_by_side)
{
    event_nodes(false);
}

// verdict: pass
LF_TARGET(one_graph_on_two_streams)
{
    Rig rig;
    cudaMemcpy(rig.out, rig.in, BYTES, cudaMemcpyDeviceToDevice);
    cudaGraphCreate(&rig.graph, 0);
    add_node(rig.graph, nullptr, {rig.out, 1, rig.out});
    CHECK(cudaGraphInstantiate(&rig.ready, rig.graph, 0));
    CHECK(cudaGraphLaunch(rig.ready, rig.side));
    rig.launch();
    rig.expect(1, 2);
}

static int *capture_memory(Rig &rig, size_t bytes, bool frees)
{
    int *middle;
    rig.capture();
    CHECK(cudaMallocAsync(&middle, bytes, rig.stream));
    add<<<1, COUNT, 0, rig.stream>>>(rig.in, 1, middle);
    CHECK(cudaMemcpyAsync(rig.out, middle, bytes, cudaMemcpyDeviceToDevice, rig.stream));
    if (frees)
        CHECK(cudaFreeAsync(middle, rig.stream));
    rig.end_capture();
    return middle;
}

// verdict: pass
LF_TARGET(memory_nodes)
{
    Rig rig;
    capture_memory(rig, BYTES, true);
    for (int i = 0; i < 40; i++)
        rig.launch();
    int *lasting = capture_memory(rig, BYTES, false);
    CHECK(cudaGraphInstantiateWithFlags(&rig.ready, rig.graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
    rig.launch();
    rig.launch();
    CHECK(cudaGraphExecDestroy(rig.ready));
    CHECK(cudaGraphDestroy(rig.graph));
    add<<<1, COUNT, 0, rig.stream>>>(lasting, 1, rig.out);
    CHECK(cudaFreeAsync(lasting, rig.stream));
    rig.expect(1, 2);
}

// verdict: out-of-bounds 0 bytes past the end of memory from cudaMallocAsync
LF_TARGET(short_memory_node)
{
    Rig rig;
    capture_memory(rig, BYTES - sizeof(int), true);
    rig.launch();
}

// verdict: use-after-free memory from cudaMallocAsync
LF_TARGET(memory_after_its_graph)
{
    Rig rig;
    const int *middle = capture_memory(rig, BYTES, true);
    rig.launch();
    add<<<1, COUNT, 0, rig.stream>>>(middle, 1, rig.out);
}

// verdict: launch-error memory from the graph's last launch has not been freed
LF_TARGET(memory_never_freed)
{
    Rig rig;
    capture_memory(rig, BYTES, false);
    rig.launch();
    rig.launch();
}

// verdict: race function=cudaGraphAddMemFreeNode
LF_TARGET(free_beside_its_user)
{
    Rig rig;
    cudaMemAllocNodeParams memory = {};
    memory.poolProps.allocType = cudaMemAllocationTypePinned;
    memory.poolProps.location.type = cudaMemLocationTypeDevice;
    memory.bytesize = BYTES;
    cudaGraphNode_t allocated, freed;
    cudaGraphCreate(&rig.graph, 0);
    CHECK(cudaGraphAddMemAllocNode(&allocated, rig.graph, nullptr, 0, &memory));
    add_node(rig.graph, allocated, {rig.in, 1, (int *)memory.dptr});
    CHECK(cudaGraphAddMemFreeNode(&freed, rig.graph, &allocated, 1, memory.dptr));
    rig.launch();
}

static void expect_broken(Rig &rig, cudaError_t wanted)
{
    CHECK_IS(cudaStreamEndCapture(rig.stream, &rig.graph), wanted);
    lf_check(!rig.graph, "a broken capture gives a graph");
    cudaGetLastError();
}

// warning: failed-call cudaStreamEndCapture
LF_TARGET(rules_of_capture)
{
    Rig rig;
    CHECK_IS(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal),
             cudaErrorStreamCaptureUnsupported);
    rig.capture();
    CHECK_IS(cudaStreamSynchronize(rig.stream), cudaErrorStreamCaptureUnsupported);
    expect_broken(rig, cudaErrorStreamCaptureInvalidated);
    rig.capture();
    CHECK_IS(cudaStreamSynchronize(rig.side), cudaErrorStreamCaptureUnsupported);
    expect_broken(rig, cudaErrorStreamCaptureInvalidated);
    rig.capture();
    rig.order(rig.stream, rig.side);
    add<<<1, COUNT, 0, rig.side>>>(rig.in, 1, rig.out);
    expect_broken(rig, cudaErrorStreamCaptureUnjoined);
    rig.capture();
    CHECK(cudaEventRecord(rig.event, rig.stream));
    CHECK_IS(cudaEventQuery(rig.event), cudaErrorCapturedEvent);
    expect_broken(rig, cudaErrorStreamCaptureInvalidated);
    add<<<1, COUNT, 0, rig.stream>>>(rig.in, 1, rig.out);
    rig.expect(1, 1);
}

// verdict: launch-error a wait for an event from outside has invalidated the capture
LF_TARGET(event_from_before_the_capture)
{
    Rig rig;
    cudaEventRecord(rig.event, rig.side);
    rig.capture();
    cudaStreamWaitEvent(rig.stream, rig.event);
    add<<<1, COUNT, 0, rig.stream>>>(rig.in, 1, rig.out);
    rig.end_capture();
    rig.launch();
    rig.expect(1, 1);
}

// warning: failed-call cudaMalloc failed
LF_TARGET(allocation_during_capture)
{
    Rig rig;
    void *memory;
    rig.capture();
    CHECK_IS(cudaMalloc(&memory, 1), cudaErrorStreamCaptureUnsupported);
    expect_broken(rig, cudaErrorStreamCaptureInvalidated);
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    rig.capture();
    CHECK(cudaThreadExchangeStreamCaptureMode(&mode));
    CHECK(cudaMalloc(&memory, 1));
    CHECK(cudaThreadExchangeStreamCaptureMode(&mode));
    add<<<1, COUNT, 0, rig.stream>>>(rig.in, 1, rig.out);
    rig.end_capture();
    rig.launch();
    rig.expect(1, 1);
}

// verdict: launch-error uses the default stream while a blocking stream is capturing
LF_TARGET(forgotten_stream)
{
    Rig rig;
    rig.capture();
    add<<<1, COUNT>>>(rig.in, 1, rig.out);
}

// verdict: launch-error has been destroyed
LF_TARGET(destroyed_graph)
{
    Rig rig;
    cudaGraphCreate(&rig.graph, 0);
    rig.launch();
    cudaGraphExecDestroy(rig.ready);
    rig.launch();
}

// The graph is made once and outlives its run, with the pointers and the memory of that run.
// verdict: pass
LF_TARGET(cached_graph)
{
    static cudaGraphExec_t cached;
    Rig rig;
    if (!cached) {
        capture_memory(rig, BYTES, true);
        CHECK(cudaGraphInstantiate(&cached, rig.graph, 0));
    }
    rig.ready = cached;
    rig.launch();
    rig.expect(1, 1);
}

// A graph that could be launched from the device is an ordinary one for the host.
// warning: failed-call cudaGraphKernelNodeSetParams
LF_TARGET(packed_arguments)
{
    Rig rig;
    struct {
        const int *in;
        int addend, *out;
    } packed = {rig.in, 7, rig.out};
    size_t bytes = sizeof packed;
    // The keys are the driver's CU_LAUNCH_PARAM_BUFFER_POINTER and CU_LAUNCH_PARAM_BUFFER_SIZE.
    void *extra[] = {(void *)1, &packed, (void *)2, &bytes, nullptr};
    const cudaKernelNodeParams addition = {(void *)add, 1, COUNT, 0, nullptr, extra};
    cudaGraphNode_t node;
    CHECK(cudaGraphCreate(&rig.graph, 0));
    CHECK(cudaGraphAddKernelNode(&node, rig.graph, nullptr, 0, &addition));
    CHECK(cudaGraphInstantiate(&rig.ready, rig.graph, cudaGraphInstantiateFlagDeviceLaunch));
    bytes--;
    CHECK_IS(cudaGraphKernelNodeSetParams(node, &addition), cudaErrorInvalidValue);
    packed.addend = 0;
    rig.launch();
    rig.expect(1, 7);
}
