// The runtime's calls that add a node to a graph, change its work or ask for it.
#include "device/arguments.h"
#include "device/graphs/building.h"
#include "intercept/runtime/launch_attributes.h"
#include "intercept/runtime/registration.h"
#include "intercept/runtime/transfers.h"

#define PLACE cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *dependencies, size_t count

// Gives the status of `use`, once `description` has filled in `work`.
#define WITH_WORK(description, use)                                \
    __extension__({                                                \
        struct node_work work = {.transfer.call = call};           \
        const cuda_status described = description;                 \
        described != cudaSuccess ? described : (cuda_status)(use); \
    })
#define ADD(description) \
    WITH_WORK(description, device_add_node(device, node, graph, dependencies, count, &work))
#define SET(description) WITH_WORK(description, device_set_node_work(device, NULL, node, &work, false))
#define SET_IN_EXECUTABLE(description)                                                               \
    WITH_WORK(description, executable ? device_set_node_work(device, executable, node, &work, false) \
                                      : CUDA_ERROR_INVALID_VALUE)

// The three calls that take the same description of a node's work.
#define NODE_CALLS(type, form, setter, description, ...)                                                     \
    RUNTIME_CALL(cudaGraphAdd##type##Node##form, (PLACE, __VA_ARGS__), ADD(description))                     \
    RUNTIME_CALL(cudaGraph##type##Node##setter##form, (cudaGraphNode_t node, __VA_ARGS__), SET(description)) \
    RUNTIME_CALL(cudaGraphExec##type##Node##setter##form,                                                    \
                 (cudaGraphExec_t executable, cudaGraphNode_t node, __VA_ARGS__),                            \
                 SET_IN_EXECUTABLE(description))

// `answer` sees the node's `work`.
#define GETTER(name, kind, result, answer)                                                                 \
    RUNTIME_CALL(name, (cudaGraphNode_t node, result * got), __extension__({                               \
                     struct node_work work;                                                                \
                     const CUresult status =                                                               \
                         got ? device_get_node_work(device, &work, node, kind) : CUDA_ERROR_INVALID_VALUE; \
                     if (status == CUDA_SUCCESS)                                                           \
                         *got = answer;                                                                    \
                     status;                                                                               \
                 }))

static cuda_status describe_as(struct node_work *work, struct node_work description)
{
    *work = description;
    return cudaSuccess;
}

#define DESCRIBED(...) describe_as(&work, (struct node_work){__VA_ARGS__})

RUNTIME_CALL(cudaGraphAddEmptyNode, (PLACE), ADD(DESCRIBED(.kind = NODE_EMPTY)))

static cuda_status describe_kernel(struct node_work *work, const struct cudaKernelNodeParams *what)
{
    if (!what)
        return cudaErrorInvalidValue;
    const dim3 grid = what->gridDim, block = what->blockDim;
    *work = (struct node_work){
        NODE_KERNEL,
        .launch = {.kernel = registration_find_kernel(what->func),
                   .geometry = {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, what->sharedMemBytes},
                   .arguments = what->kernelParams}};
    if (!work->launch.kernel)
        return cudaErrorInvalidDeviceFunction;
    struct packed_arguments packed;
    if (!arguments_read_extra(what->extra, &packed) || (packed.are_named && what->kernelParams))
        return cudaErrorInvalidValue;
    work->packed_arguments = packed.values;
    work->packed_bytes = packed.bytes;
    return cudaSuccess;
}

NODE_CALLS(Kernel, , SetParams, describe_kernel(&work, what), const struct cudaKernelNodeParams *what)

static cuda_status get_kernel(struct device *device, cudaGraphNode_t node, struct cudaKernelNodeParams *got)
{
    struct node_work work;
    CUgraphNodeType type;
    if (!got || device_get_node_type(device, &type, node) != CUDA_SUCCESS ||
        type != CU_GRAPH_NODE_TYPE_KERNEL)
        return cudaErrorInvalidValue;
    // The runtime knows nothing of a library's kernels.
    if (device_get_node_work(device, &work, node, NODE_KERNEL) != CUDA_SUCCESS)
        return cudaErrorInvalidDeviceFunction;
    const uint32_t *grid = work.launch.geometry.grid, *block = work.launch.geometry.block;
    *got = (struct cudaKernelNodeParams){(void *)registration_stub_of(work.launch.kernel),
                                         {grid[0], grid[1], grid[2]},
                                         {block[0], block[1], block[2]},
                                         work.launch.geometry.shared_bytes,
                                         work.launch.arguments,
                                         NULL};
    return cudaSuccess;
}

RUNTIME_CALL(cudaGraphKernelNodeGetParams, (cudaGraphNode_t node, struct cudaKernelNodeParams *got),
             get_kernel(device, node, got))

static cuda_status set_attribute(struct device *device, cudaGraphNode_t node, cudaLaunchAttributeID id,
                                 const cudaLaunchAttributeValue *value)
{
    struct node_work work;
    if (!value || device_get_node_work(device, &work, node, NODE_KERNEL) != CUDA_SUCCESS)
        return cudaErrorInvalidValue;
    launch_take_attribute(&work.launch, id, value);
    return device_set_node_work(device, NULL, node, &work, true);
}

RUNTIME_CALL(cudaGraphKernelNodeSetAttribute,
             (cudaGraphNode_t node, cudaLaunchAttributeID id, const cudaLaunchAttributeValue *value),
             set_attribute(device, node, id, value))

#define TRANSFER(description) (work.kind = NODE_TRANSFER, description)

NODE_CALLS(Memcpy, , SetParams, TRANSFER(describe_volume_copy(device, &work.transfer, what)),
           const struct cudaMemcpy3DParms *what)

NODE_CALLS(Memcpy, 1D, SetParams,
           TRANSFER(describe_linear_copy(device, &work.transfer, to, from, bytes, direction)), void *to,
           const void *from, size_t bytes, enum cudaMemcpyKind direction)

NODE_CALLS(Memcpy, ToSymbol, SetParams,
           TRANSFER(describe_symbol_copy(device, &work.transfer, ACCESS_WRITE, symbol, offset, from, bytes,
                                         direction)),
           const void *symbol, const void *from, size_t bytes, size_t offset, enum cudaMemcpyKind direction)

NODE_CALLS(Memcpy, FromSymbol, SetParams,
           TRANSFER(describe_symbol_copy(device, &work.transfer, ACCESS_READ, symbol, offset, to, bytes,
                                         direction)),
           void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind direction)

static struct cudaMemcpy3DParms copy_of(struct device *device, const struct transfer *copy)
{
    const struct transfer_side *to = &copy->to, *from = &copy->from;
    const size_t texel = MAX(array_sizes(device, from->array ? from->array : to->array).texel_bytes, 1);
    return (struct cudaMemcpy3DParms){
        .srcArray = (cudaArray_t)from->array,
        .srcPos = {from->x_bytes / texel, from->y, from->z},
        .srcPtr = {from->pointer, from->pitch, copy->width, MAX(from->slice_rows, copy->rows)},
        .dstArray = (cudaArray_t)to->array,
        .dstPos = {to->x_bytes / texel, to->y, to->z},
        .dstPtr = {to->pointer, to->pitch, copy->width, MAX(to->slice_rows, copy->rows)},
        .extent = {copy->width / texel, copy->rows, copy->slices},
        .kind = cudaMemcpyDefault,
    };
}

GETTER(cudaGraphMemcpyNodeGetParams, NODE_TRANSFER, struct cudaMemcpy3DParms, copy_of(device, &work.transfer))

static cuda_status describe_memset(struct transfer *work, const struct cudaMemsetParams *what)
{
    if (!what || (what->elementSize != 1 && what->elementSize != 2 && what->elementSize != 4))
        return cudaErrorInvalidValue;
    work->fill_bytes = what->elementSize;
    return describe_fill(work, side_in_rows(what->dst, what->height > 1 ? what->pitch : 0), what->value,
                         rows_of(what->width * what->elementSize, what->height));
}

NODE_CALLS(Memset, , SetParams, TRANSFER(describe_memset(&work.transfer, what)),
           const struct cudaMemsetParams *what)

static struct cudaMemsetParams memset_of(const struct transfer *fill)
{
    const unsigned bytes = MAX(fill->fill_bytes, 1);
    return (struct cudaMemsetParams){fill->to.pointer,    fill->to.pitch, fill->fill, bytes,
                                     fill->width / bytes, fill->rows};
}

GETTER(cudaGraphMemsetNodeGetParams, NODE_TRANSFER, struct cudaMemsetParams, memset_of(&work.transfer))

NODE_CALLS(Host, , SetParams,
           what ? DESCRIBED(NODE_HOST_FUNCTION, .host = {what->fn, what->userData}) : cudaErrorInvalidValue,
           const struct cudaHostNodeParams *what)

GETTER(cudaGraphHostNodeGetParams, NODE_HOST_FUNCTION, struct cudaHostNodeParams,
       ((struct cudaHostNodeParams){work.host.function, work.host.data}))

NODE_CALLS(EventRecord, , SetEvent, DESCRIBED(NODE_EVENT_RECORD, .event = event), cudaEvent_t event)

GETTER(cudaGraphEventRecordNodeGetEvent, NODE_EVENT_RECORD, cudaEvent_t, work.event)

NODE_CALLS(EventWait, , SetEvent, DESCRIBED(NODE_EVENT_WAIT, .event = event), cudaEvent_t event)

GETTER(cudaGraphEventWaitNodeGetEvent, NODE_EVENT_WAIT, cudaEvent_t, work.event)

RUNTIME_CALL(cudaGraphAddChildGraphNode, (PLACE, cudaGraph_t child),
             ADD(DESCRIBED(NODE_CHILD, .child = child)))

RUNTIME_CALL(cudaGraphExecChildGraphNodeSetParams,
             (cudaGraphExec_t executable, cudaGraphNode_t node, cudaGraph_t child),
             SET_IN_EXECUTABLE(DESCRIBED(NODE_CHILD, .child = child)))

GETTER(cudaGraphChildGraphNodeGetGraph, NODE_CHILD, cudaGraph_t, work.child)

static cuda_status add_allocation(struct device *device, const char *call, PLACE, size_t bytes,
                                  void **pointer)
{
    struct node_work work = {NODE_ALLOCATE, .memory = {call, .bytes = bytes}};
    const CUresult status = device_add_node(device, node, graph, dependencies, count, &work);
    if (status == CUDA_SUCCESS && device_get_node_work(device, &work, *node, NODE_ALLOCATE) == CUDA_SUCCESS)
        *pointer = work.memory.pointer;
    return status;
}

RUNTIME_CALL(cudaGraphAddMemAllocNode, (PLACE, struct cudaMemAllocNodeParams *what),
             what
                 ? add_allocation(device, call, node, graph, dependencies, count, what->bytesize, &what->dptr)
                 : cudaErrorInvalidValue)

GETTER(cudaGraphMemAllocNodeGetParams, NODE_ALLOCATE, struct cudaMemAllocNodeParams,
       ((struct cudaMemAllocNodeParams){
           .poolProps = {cudaMemAllocationTypePinned, .location.type = cudaMemLocationTypeDevice},
           .bytesize = work.memory.bytes,
           .dptr = work.memory.pointer}))

RUNTIME_CALL(cudaGraphAddMemFreeNode, (PLACE, void *pointer),
             ADD(DESCRIBED(NODE_FREE, .memory = {call, pointer})))

GETTER(cudaGraphMemFreeNodeGetParams, NODE_FREE, void *, work.memory.pointer)

#if CUDART_VERSION >= 12020
static cuda_status describe_any(struct device *device, const char *call, struct node_work *work,
                                const struct cudaGraphNodeParams *what)
{
    switch (what ? what->type : cudaGraphNodeTypeCount) {
    case cudaGraphNodeTypeEmpty:
        return describe_as(work, (struct node_work){.kind = NODE_EMPTY});
    case cudaGraphNodeTypeKernel:
        return describe_kernel(
            work, &(struct cudaKernelNodeParams){what->kernel.func, what->kernel.gridDim,
                                                 what->kernel.blockDim, what->kernel.sharedMemBytes,
                                                 what->kernel.kernelParams, what->kernel.extra});
    case cudaGraphNodeTypeMemcpy:
        work->kind = NODE_TRANSFER;
        return describe_volume_copy(device, &work->transfer, &what->memcpy.copyParams);
    case cudaGraphNodeTypeMemset:
        work->kind = NODE_TRANSFER;
        return describe_memset(&work->transfer,
                               &(struct cudaMemsetParams){what->memset.dst, what->memset.pitch,
                                                          what->memset.value, what->memset.elementSize,
                                                          what->memset.width, what->memset.height});
    case cudaGraphNodeTypeHost:
        return describe_as(
            work, (struct node_work){NODE_HOST_FUNCTION, .host = {what->host.fn, what->host.userData}});
    case cudaGraphNodeTypeGraph:
        return describe_as(work, (struct node_work){NODE_CHILD, .child = what->graph.graph});
    case cudaGraphNodeTypeWaitEvent:
        return describe_as(work, (struct node_work){NODE_EVENT_WAIT, .event = what->eventWait.event});
    case cudaGraphNodeTypeEventRecord:
        return describe_as(work, (struct node_work){NODE_EVENT_RECORD, .event = what->eventRecord.event});
    case cudaGraphNodeTypeMemFree:
        return describe_as(work, (struct node_work){NODE_FREE, .memory = {call, what->free.dptr}});
    default:
        return cudaErrorInvalidValue;
    }
}

static cuda_status add_any(struct device *device, const char *call, PLACE, struct cudaGraphNodeParams *what)
{
    if (what && what->type == cudaGraphNodeTypeMemAlloc)
        return add_allocation(device, call, node, graph, dependencies, count, what->alloc.bytesize,
                              &what->alloc.dptr);
    return ADD(describe_any(device, call, &work, what));
}

#if CUDART_VERSION >= 13000
RUNTIME_CALL(cudaGraphAddNode,
             (cudaGraphNode_t * node, cudaGraph_t graph, const cudaGraphNode_t *dependencies,
              const cudaGraphEdgeData *edge_data, size_t count, struct cudaGraphNodeParams *what),
             ((void)edge_data, add_any(device, call, node, graph, dependencies, count, what)))
#else
RUNTIME_CALL(cudaGraphAddNode, (PLACE, struct cudaGraphNodeParams *what),
             add_any(device, call, node, graph, dependencies, count, what))
#endif

RUNTIME_CALL(cudaGraphNodeSetParams, (cudaGraphNode_t node, const struct cudaGraphNodeParams *what),
             SET(describe_any(device, call, &work, what)))

RUNTIME_CALL(cudaGraphExecNodeSetParams,
             (cudaGraphExec_t executable, cudaGraphNode_t node, const struct cudaGraphNodeParams *what),
             SET_IN_EXECUTABLE(describe_any(device, call, &work, what)))
#endif
