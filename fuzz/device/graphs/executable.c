#include "device/graphs/executable.h"

#include "device/graphs/nodes.h"

static CUresult instantiate(struct device *device, CUgraphExec *handle, const struct graph *graph,
                            uint64_t flags)
{
    struct graph *executable = handle && graph ? graph_copy(device, graph, HANDLE_EXECUTABLE) : NULL;
    if (!executable)
        return CUDA_ERROR_INVALID_VALUE;
    executable->flags = flags;
    *handle = (CUgraphExec)executable;
    return CUDA_SUCCESS;
}

CUresult device_instantiate_graph(struct device *device, CUgraphExec *executable, CUgraph graph,
                                  uint64_t flags)
{
    return LOCKED(device, instantiate(device, executable, graph_of(device, graph, HANDLE_GRAPH), flags));
}

CUresult device_get_executable_flags(struct device *device, unsigned long long *flags, CUgraphExec executable)
{
    const struct graph *graph = LOCKED(device, graph_of(device, executable, HANDLE_EXECUTABLE));
    if (!graph || !flags)
        return CUDA_ERROR_INVALID_VALUE;
    *flags = graph->flags & ~(uint64_t)CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD;
    return CUDA_SUCCESS;
}

static bool have_same_dependencies(const struct node *a, const struct node *b)
{
    bool same = a->dependencies.count == b->dependencies.count;
    for (size_t i = 0; same && i < a->dependencies.count; i++)
        same = a->dependencies.items[i]->index == b->dependencies.items[i]->index;
    return same;
}

// Sets `culprit` to the node of `fresh` that differs, if it is one node.
static CUgraphExecUpdateResult compare(const struct graph *old, const struct graph *fresh,
                                       const struct node **culprit)
{
    CUgraphExecUpdateResult result = old->nodes.count == fresh->nodes.count
                                         ? CU_GRAPH_EXEC_UPDATE_SUCCESS
                                         : CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    for (size_t i = 0; result == CU_GRAPH_EXEC_UPDATE_SUCCESS && i < old->nodes.count; i++) {
        const struct node *before = old->nodes.items[i], *after = fresh->nodes.items[i];
        if (!have_same_dependencies(before, after))
            result = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
        else if (node_type(before) != node_type(after))
            result = CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
        else if (before->work.kind == NODE_CHILD)
            result = compare((struct graph *)before->work.child, (struct graph *)after->work.child, culprit);
        *culprit = after;
    }
    return result;
}

// The executable's nodes stay, since the program names them by those that they were made from.
static void swap_work(struct graph *old, struct graph *fresh)
{
    for (size_t i = 0; i < old->nodes.count; i++) {
        struct node *before = old->nodes.items[i], *after = fresh->nodes.items[i];
        const struct node_work work = before->work;
        if (work.kind == NODE_CHILD) {
            swap_work((struct graph *)work.child, (struct graph *)after->work.child);
        } else {
            before->work = after->work;
            before->stack = after->stack;
            after->work = work;
        }
    }
}

static CUresult update(struct device *device, struct graph *executable, const struct graph *graph,
                       CUgraphExecUpdateResultInfo *result)
{
    if (!result)
        return CUDA_ERROR_INVALID_VALUE;
    *result = (CUgraphExecUpdateResultInfo){.result = CU_GRAPH_EXEC_UPDATE_ERROR};
    struct graph *fresh = executable && graph ? graph_copy(device, graph, HANDLE_EXECUTABLE) : NULL;
    if (!fresh)
        return CUDA_ERROR_INVALID_VALUE;
    const struct node *culprit = NULL;
    result->result = compare(executable, fresh, &culprit);
    if (result->result == CU_GRAPH_EXEC_UPDATE_SUCCESS)
        swap_work(executable, fresh);
    for (size_t i = 0; result->result != CU_GRAPH_EXEC_UPDATE_SUCCESS && culprit && i < graph->nodes.count;
         i++)
        if (graph->nodes.items[i]->id == culprit->original_id)
            result->errorNode = (CUgraphNode)graph->nodes.items[i];
    graph_destroy(device, fresh);
    return result->result == CU_GRAPH_EXEC_UPDATE_SUCCESS ? CUDA_SUCCESS
                                                          : CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
}

CUresult device_update_executable(struct device *device, CUgraphExec executable, CUgraph graph,
                                  CUgraphExecUpdateResultInfo *result)
{
    return LOCKED(device, update(device, graph_of(device, executable, HANDLE_EXECUTABLE),
                                 graph_of(device, graph, HANDLE_GRAPH), result));
}

// NULL unless it is of a kind that can be disabled.
static struct node *switchable_node(struct device *device, CUgraphExec executable, CUgraphNode handle)
{
    struct node *node = LOCKED(device, node_in_executable(device, executable, handle));
    return node && node_type(node) <= CU_GRAPH_NODE_TYPE_MEMSET ? node : NULL;
}

CUresult device_enable_node(struct device *device, CUgraphExec executable, CUgraphNode node, bool is_enabled)
{
    struct node *copy = switchable_node(device, executable, node);
    if (!copy)
        return CUDA_ERROR_INVALID_VALUE;
    copy->is_disabled = !is_enabled;
    return CUDA_SUCCESS;
}

CUresult device_is_node_enabled(struct device *device, unsigned *is_enabled, CUgraphExec executable,
                                CUgraphNode node)
{
    const struct node *copy = switchable_node(device, executable, node);
    if (!copy || !is_enabled)
        return CUDA_ERROR_INVALID_VALUE;
    *is_enabled = !copy->is_disabled;
    return CUDA_SUCCESS;
}

CUresult device_destroy_executable(struct device *device, CUgraphExec executable)
{
    device_lock(device);
    struct graph *graph = graph_of(device, executable, HANDLE_EXECUTABLE);
    const CUresult status = graph ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    if (graph)
        graph_destroy(device, graph);
    device_unlock(device);
    return status;
}
