// The runtime's calls that capture, connect, instantiate and launch graphs. Its handles and flags are the
// driver's.
#include "device/graphs/building.h"
#include "device/graphs/capture.h"
#include "device/graphs/executable.h"
#include "device/graphs/replay.h"
#include "device/memory.h"
#include "intercept/runtime/call.h"

#include <string.h>

// From CUDA 13 on, these calls have a parameter for the kinds of edges.
#if CUDART_VERSION >= 13000
#define EDGE_DATA(qualifier) qualifier cudaGraphEdgeData *edge_data,
#define IGNORING_EDGES(body) ((void)edge_data, body)
#define LISTING_EDGES(count, body) \
    (edge_data && (count) ? memset(edge_data, 0, *(count) * sizeof *edge_data) : NULL, body)
#else
#define EDGE_DATA(qualifier)
#define IGNORING_EDGES(body) body
#define LISTING_EDGES(count, body) body
#endif

STREAM_CALL(cudaStreamBeginCapture, _ptsz, (cudaStream_t stream, CUstreamCaptureMode mode),
            device_begin_capture(device, STREAM(stream), mode, NULL, NULL, 0))

STREAM_CALL(cudaStreamBeginCaptureToGraph, _ptsz,
            (cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t *dependencies,
             const void *edge_data, size_t count, CUstreamCaptureMode mode),
            ((void)edge_data,
             graph ? device_begin_capture(device, STREAM(stream), mode, graph, dependencies, count)
                   : CUDA_ERROR_INVALID_VALUE))

STREAM_CALL(cudaStreamEndCapture, _ptsz, (cudaStream_t stream, cudaGraph_t *graph),
            device_end_capture(device, STREAM(stream), graph))

RUNTIME_CALL(cudaThreadExchangeStreamCaptureMode, (CUstreamCaptureMode * mode),
             device_exchange_capture_mode(device, mode))

static cuda_status tell_capture(struct device *device, cudaStream_t stream, CUstreamCaptureStatus *status,
                                unsigned long long *id, cudaGraph_t *graph,
                                const cudaGraphNode_t **dependencies, size_t *count)
{
    if (!status)
        return cudaErrorInvalidValue;
    const struct capture_facts facts = device_describe_capture(device, stream);
    *status = facts.status;
    if (id)
        *id = facts.id;
    if (graph)
        *graph = facts.graph;
    if (dependencies)
        *dependencies = facts.dependencies;
    if (count)
        *count = facts.dependency_count;
    return cudaSuccess;
}

STREAM_CALL(cudaStreamIsCapturing, _ptsz, (cudaStream_t stream, CUstreamCaptureStatus *status),
            tell_capture(device, STREAM(stream), status, NULL, NULL, NULL, NULL))

#if CUDART_VERSION >= 13000
STREAM_CALL(cudaStreamGetCaptureInfo, _ptsz,
            (cudaStream_t stream, CUstreamCaptureStatus *status, unsigned long long *id, cudaGraph_t *graph,
             const cudaGraphNode_t **dependencies, const cudaGraphEdgeData **edge_data, size_t *count),
            (edge_data ? *edge_data = NULL : NULL,
             tell_capture(device, STREAM(stream), status, id, graph, dependencies, count)))
#else
STREAM_CALL(cudaStreamGetCaptureInfo_v2, _ptsz,
            (cudaStream_t stream, CUstreamCaptureStatus *status, unsigned long long *id, cudaGraph_t *graph,
             const cudaGraphNode_t **dependencies, size_t *count),
            tell_capture(device, STREAM(stream), status, id, graph, dependencies, count))
#endif

STREAM_CALL(cudaStreamUpdateCaptureDependencies, _ptsz,
            (cudaStream_t stream, const cudaGraphNode_t *dependencies, EDGE_DATA(const) size_t count,
             unsigned flags),
            IGNORING_EDGES(device_update_capture(device, STREAM(stream), dependencies, count,
                                                 flags &cudaStreamSetCaptureDependencies)))

RUNTIME_CALL(cudaGraphCreate, (cudaGraph_t * graph, unsigned flags),
             flags ? CUDA_ERROR_INVALID_VALUE : device_create_graph(device, graph))

RUNTIME_CALL(cudaGraphClone, (cudaGraph_t * clone, cudaGraph_t graph),
             device_clone_graph(device, clone, graph))

RUNTIME_CALL(cudaGraphNodeFindInClone, (cudaGraphNode_t * found, cudaGraphNode_t node, cudaGraph_t clone),
             device_find_in_clone(device, found, node, clone))

RUNTIME_CALL(cudaGraphDestroy, (cudaGraph_t graph), device_destroy_graph(device, graph))

RUNTIME_CALL(cudaGraphDestroyNode, (cudaGraphNode_t node), device_destroy_node(device, node))

RUNTIME_CALL(cudaGraphNodeGetType, (cudaGraphNode_t node, CUgraphNodeType *type),
             device_get_node_type(device, type, node))

#if CUDART_VERSION >= 13000
// A programmatic edge means what the attribute of a dependent launch means.
static cuda_status add_edges(struct device *device, cudaGraph_t graph, const cudaGraphNode_t *from,
                             const cudaGraphNode_t *to, const cudaGraphEdgeData *edge_data, size_t count)
{
    CUresult status = device_add_edges(device, graph, from, to, count);
    for (size_t i = 0; edge_data && status == CUDA_SUCCESS && i < count; i++) {
        struct node_work work;
        if (edge_data[i].type != cudaGraphDependencyTypeProgrammatic ||
            (status = device_get_node_work(device, &work, to[i], NODE_KERNEL)) != CUDA_SUCCESS)
            continue;
        work.launch.is_dependent = true;
        status = device_set_node_work(device, NULL, to[i], &work, true);
    }
    return status;
}

RUNTIME_CALL(cudaGraphAddDependencies,
             (cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
              const cudaGraphEdgeData *edge_data, size_t count),
             add_edges(device, graph, from, to, edge_data, count))
#else
RUNTIME_CALL(cudaGraphAddDependencies,
             (cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to, size_t count),
             device_add_edges(device, graph, from, to, count))
#endif

RUNTIME_CALL(cudaGraphRemoveDependencies,
             (cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
              EDGE_DATA(const) size_t count),
             IGNORING_EDGES(device_remove_edges(device, graph, from, to, count)))

RUNTIME_CALL(cudaGraphGetNodes, (cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count),
             device_list_nodes(device, ALL_NODES, graph, nodes, count))

RUNTIME_CALL(cudaGraphGetRootNodes, (cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count),
             device_list_nodes(device, ROOT_NODES, graph, nodes, count))

RUNTIME_CALL(cudaGraphNodeGetDependencies,
             (cudaGraphNode_t node, cudaGraphNode_t *nodes, EDGE_DATA() size_t *count),
             LISTING_EDGES(count, device_list_nodes(device, DEPENDENCIES, node, nodes, count)))

RUNTIME_CALL(cudaGraphNodeGetDependentNodes,
             (cudaGraphNode_t node, cudaGraphNode_t *nodes, EDGE_DATA() size_t *count),
             LISTING_EDGES(count, device_list_nodes(device, DEPENDENTS, node, nodes, count)))

RUNTIME_CALL(cudaGraphGetEdges,
             (cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to, EDGE_DATA() size_t *count),
             LISTING_EDGES(count, device_list_edges(device, graph, from, to, count)))

RUNTIME_CALL(cudaGraphInstantiate,
             (cudaGraphExec_t * executable, cudaGraph_t graph, unsigned long long flags),
             device_instantiate_graph(device, executable, graph, flags))

RUNTIME_CALL(cudaGraphInstantiateWithFlags,
             (cudaGraphExec_t * executable, cudaGraph_t graph, unsigned long long flags),
             device_instantiate_graph(device, executable, graph, flags))

static cuda_status instantiate(struct device *device, cudaGraphExec_t *executable, cudaGraph_t graph,
                               cudaGraphInstantiateParams *request)
{
    if (!request)
        return cudaErrorInvalidValue;
    const CUresult status = device_instantiate_graph(device, executable, graph, request->flags);
    request->errNode_out = NULL;
    request->result_out = status == CUDA_SUCCESS ? cudaGraphInstantiateSuccess : cudaGraphInstantiateError;
    return status;
}

STREAM_CALL(cudaGraphInstantiateWithParams, _ptsz,
            (cudaGraphExec_t * executable, cudaGraph_t graph, cudaGraphInstantiateParams *request),
            instantiate(device, executable, graph, request))

RUNTIME_CALL(cudaGraphExecGetFlags, (cudaGraphExec_t executable, unsigned long long *flags),
             device_get_executable_flags(device, flags, executable))

RUNTIME_CALL(cudaGraphExecUpdate,
             (cudaGraphExec_t executable, cudaGraph_t graph, CUgraphExecUpdateResultInfo *result),
             device_update_executable(device, executable, graph, result))

RUNTIME_CALL(cudaGraphNodeSetEnabled, (cudaGraphExec_t executable, cudaGraphNode_t node, unsigned is_enabled),
             device_enable_node(device, executable, node, is_enabled))

RUNTIME_CALL(cudaGraphNodeGetEnabled,
             (cudaGraphExec_t executable, cudaGraphNode_t node, unsigned *is_enabled),
             device_is_node_enabled(device, is_enabled, executable, node))

RUNTIME_CALL(cudaGraphExecDestroy, (cudaGraphExec_t executable),
             device_destroy_executable(device, executable))

STREAM_CALL(cudaGraphLaunch, _ptsz, (cudaGraphExec_t executable, cudaStream_t stream),
            (intercept_before_launch(NULL), device_launch_graph(device, call, executable, STREAM(stream))))

STREAM_CALL(cudaGraphUpload, _ptsz, (void), cudaSuccess)

// Nothing is kept in reserve for graphs, so each figure is what they hold now.
static cuda_status tell_memory(struct device *device, int number, uint64_t *bytes)
{
    if (number != 0 || !bytes)
        return bytes ? cudaErrorInvalidDevice : cudaErrorInvalidValue;
    *bytes = device_graph_bytes(device);
    return cudaSuccess;
}

RUNTIME_CALL(cudaDeviceGetGraphMemAttribute, (int number, int attribute, void *value),
             ((void)attribute, tell_memory(device, number, value)))

HINT(cudaDeviceSetGraphMemAttribute)

HINT(cudaDeviceGraphMemTrim)
