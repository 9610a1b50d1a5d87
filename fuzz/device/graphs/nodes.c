#include "device/graphs/nodes.h"

#include "device/arguments.h"
#include "device/faults.h"
#include "device/slots.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_handles(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void *create_handle(struct device *device, enum handle_kind kind, size_t bytes)
{
    enum handle_kind *handle = memory_allocate(1, bytes);
    *handle = kind;
    memory_require(tsearch(handle, &device->graphs.handles, compare_handles));
    return handle;
}

static void destroy_handle(struct device *device, void *handle)
{
    tdelete(handle, &device->graphs.handles, compare_handles);
    free(handle);
}

static void *find_handle(struct device *device, const void *handle, enum handle_kind kind)
{
    return tfind(handle, &device->graphs.handles, compare_handles) &&
                   *(const enum handle_kind *)handle == kind
               ? (void *)handle
               : NULL;
}

struct graph *graph_of(struct device *device, const void *handle, enum handle_kind kind)
{
    return find_handle(device, handle, kind);
}

struct node *node_of(struct device *device, const void *handle)
{
    return find_handle(device, handle, HANDLE_NODE);
}

bool node_list_holds(const struct node_list *list, const struct node *node)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == node)
            return true;
    return false;
}

static void remove_from(struct node_list *list, const struct node *node)
{
    size_t i = list->count - 1;
    while (list->items[i] != node)
        i--;
    memmove(list->items + i, list->items + i + 1, (--list->count - i) * sizeof *list->items);
}

void node_connect(struct node *from, struct node *to)
{
    ARRAY_PUSH(from->dependents, to);
    ARRAY_PUSH(to->dependencies, from);
}

void node_disconnect(struct node *from, struct node *to)
{
    remove_from(&from->dependents, to);
    remove_from(&to->dependencies, from);
}

// False if a child graph has a cycle. Even then the result must be released.
static bool copy_work(struct device *device, struct node *node, struct node_work work)
{
    if (work.kind == NODE_KERNEL) {
        work.launch.arguments =
            arguments_copy(device, work.launch.kernel, work.launch.arguments, work.packed_arguments);
        work.packed_arguments = NULL;
        work.launch.caller = NULL;
    } else if (work.kind == NODE_CHILD) {
        struct graph *child = graph_copy(device, (struct graph *)work.child, node->graph->kind);
        if (child)
            child->is_child = true;
        work.child = (CUgraph)child;
    } else if (work.kind == NODE_ALLOCATE) {
        slot_hold(device, work.memory.pointer);
    } else if (work.kind == NODE_LIBRARY_CALL) {
        work.library_call = memcpy(memory_allocate(1, sizeof *work.library_call), work.library_call,
                                   sizeof *work.library_call);
    } else if (work.kind == NODE_CLOSED_CODE) {
        work.closed->references++;
    }
    node->work = work;
    return work.kind != NODE_CHILD || work.child;
}

static void release_work(struct device *device, const struct node_work *work)
{
    if (work->kind == NODE_KERNEL) {
        free(work->launch.arguments);
    } else if (work->kind == NODE_CHILD && work->child) {
        graph_destroy(device, (struct graph *)work->child);
    } else if (work->kind == NODE_ALLOCATE) {
        slot_let_go(device, work->memory.pointer);
    } else if (work->kind == NODE_LIBRARY_CALL) {
        free((void *)work->library_call);
    } else if (work->kind == NODE_CLOSED_CODE && --work->closed->references == 0) {
        device->calls->destroy_closed_graph(device, work->closed->executable);
        free(work->closed);
    }
}

static bool launches_graphs(const struct ptx_function *function)
{
    const struct ptx_module *module = function->module;
    const struct ptx_function *launcher = ptx_find_function(module, "cudaGraphLaunch");
    bool *reached = launcher ? ptx_reachable(function) : NULL, launches = false;
    for (size_t i = 0; reached && i < module->function_count; i++)
        launches |= reached[i] && module->functions[i] == launcher;
    free(reached);
    return launches;
}

static CUresult check_kernel(struct device *device, const struct node_work *work)
{
    struct kernel *kernel = work->launch.kernel;
    if (!kernel->function && !kernel->is_loaded &&
        !(kernel->is_loaded = device->calls->load_kernel(device, kernel)))
        return CUDA_ERROR_INVALID_IMAGE;
    // It needs the driver's graphs, which `lanefuzz build` gives to a target that has such a kernel.
    if (kernel->function && launches_graphs(kernel->function)) {
        report_stop(&device->report, STOP_UNSUPPORTED,
                    "%s launches a graph from the device, which only a target on the gpu back end can do",
                    kernel->short_name);
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    return work->launch.arguments ||
                   arguments_are_packed(device, kernel, work->packed_arguments, work->packed_bytes)
               ? CUDA_SUCCESS
               : CUDA_ERROR_INVALID_VALUE;
}

// The limits of a launch and the bounds of a copy are checked each time that the graph is launched.
static CUresult check_work(struct device *device, const struct node_work *work)
{
    if (work->kind == NODE_KERNEL)
        return check_kernel(device, work);
    if (work->kind == NODE_CHILD) {
        const struct graph *child = graph_of(device, work->child, HANDLE_GRAPH);
        if (!child)
            return CUDA_ERROR_INVALID_VALUE;
        return graph_has_memory_nodes(child) ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
    }
    if (work->kind == NODE_FREE) {
        const struct allocation *allocation = allocation_at(&device->allocations, work->memory.pointer);
        return allocation && allocation->is_of_graph ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    }
    return work->kind == NODE_HOST_FUNCTION && !work->host.function ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult node_set_work(struct device *device, struct node *node, const struct node_work *work)
{
    const CUresult status = check_work(device, work);
    if (status != CUDA_SUCCESS)
        return status;
    // The new work may point into the old.
    const struct node_work old = node->work;
    if (!copy_work(device, node, *work)) {
        node->work = old;
        return CUDA_ERROR_INVALID_VALUE;
    }
    release_work(device, &old);
    call_stack_of_caller(&node->stack, work->kind == NODE_KERNEL ? work->launch.caller : NULL);
    return CUDA_SUCCESS;
}

static struct node *add_empty_node(struct device *device, struct graph *graph)
{
    struct node *node = create_handle(device, HANDLE_NODE, sizeof *node);
    node->graph = graph;
    node->id = ++device->graphs.latest_id;
    node->index = graph->nodes.count;
    ARRAY_PUSH(graph->nodes, node);
    return node;
}

struct node *node_add(struct device *device, struct graph *graph, const struct node_work *work,
                      CUresult *status)
{
    struct node_work complete = *work;
    if (work->kind == NODE_ALLOCATE) {
        const struct allocation wanted = {
            .bytes = work->memory.bytes, .maker = work->memory.call, .is_of_graph = true};
        const struct allocation *allocation;
        *status = wanted.bytes > PTRDIFF_MAX ? CUDA_ERROR_OUT_OF_MEMORY
                                             : slot_reserve(device, &wanted, &allocation);
        if (*status != CUDA_SUCCESS)
            return NULL;
        complete.memory.pointer = allocation_start(allocation);
    }
    struct node *node = add_empty_node(device, graph);
    *status = node_set_work(device, node, &complete);
    if (*status == CUDA_SUCCESS)
        return node;
    node_destroy(device, node);
    return NULL;
}

CUgraphNodeType node_type(const struct node *node)
{
    static const CUgraphNodeType types[] = {
        [NODE_EMPTY] = CU_GRAPH_NODE_TYPE_EMPTY,
        [NODE_KERNEL] = CU_GRAPH_NODE_TYPE_KERNEL,
        [NODE_TRANSFER] = CU_GRAPH_NODE_TYPE_MEMCPY,
        [NODE_HOST_FUNCTION] = CU_GRAPH_NODE_TYPE_HOST,
        [NODE_CHILD] = CU_GRAPH_NODE_TYPE_GRAPH,
        [NODE_EVENT_WAIT] = CU_GRAPH_NODE_TYPE_WAIT_EVENT,
        [NODE_EVENT_RECORD] = CU_GRAPH_NODE_TYPE_EVENT_RECORD,
        [NODE_ALLOCATE] = CU_GRAPH_NODE_TYPE_MEM_ALLOC,
        [NODE_FREE] = CU_GRAPH_NODE_TYPE_MEM_FREE,
        [NODE_LIBRARY_CALL] = CU_GRAPH_NODE_TYPE_KERNEL,
        [NODE_CLOSED_CODE] = CU_GRAPH_NODE_TYPE_KERNEL,
    };
    return node->work.kind == NODE_TRANSFER && node->work.transfer.is_fill ? CU_GRAPH_NODE_TYPE_MEMSET
                                                                           : types[node->work.kind];
}

static void free_node(struct device *device, struct node *node)
{
    release_work(device, &node->work);
    free(node->dependencies.items);
    free(node->dependents.items);
    destroy_handle(device, node);
}

void node_destroy(struct device *device, struct node *node)
{
    while (node->dependencies.count)
        node_disconnect(node->dependencies.items[0], node);
    while (node->dependents.count)
        node_disconnect(node, node->dependents.items[0]);
    struct node_list *nodes = &node->graph->nodes;
    remove_from(nodes, node);
    for (size_t i = node->index; i < nodes->count; i++)
        nodes->items[i]->index = i;
    free_node(device, node);
}

struct graph *graph_create(struct device *device, enum handle_kind kind)
{
    struct graph *graph = create_handle(device, kind, sizeof *graph);
    graph->id = ++device->graphs.latest_id;
    return graph;
}

void graph_destroy(struct device *device, struct graph *graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++)
        free_node(device, graph->nodes.items[i]);
    free(graph->nodes.items);
    destroy_handle(device, graph);
}

struct copying {
    struct device *device;
    struct graph *graph;
    struct {
        struct node *copy;
        bool is_visited;
    } * nodes; // by the original's index
};

// False at a cycle.
static bool copy_node(struct copying *copying, const struct node *node)
{
    if (copying->nodes[node->index].is_visited)
        return copying->nodes[node->index].copy;
    copying->nodes[node->index].is_visited = true;
    for (size_t i = 0; copying->graph->kind == HANDLE_EXECUTABLE && i < node->dependencies.count; i++)
        if (!copy_node(copying, node->dependencies.items[i]))
            return false;
    struct node *copy = copying->nodes[node->index].copy = add_empty_node(copying->device, copying->graph);
    copy->original_id = node->id;
    copy->stack = node->stack;
    return copy_work(copying->device, copy, node->work);
}

struct graph *graph_copy(struct device *device, const struct graph *graph, enum handle_kind kind)
{
    const struct node_list *nodes = &graph->nodes;
    struct copying copying = {device, graph_create(device, kind),
                              memory_allocate(nodes->count + 1, sizeof *copying.nodes)};
    bool ok = true;
    for (size_t i = 0; ok && i < nodes->count; i++)
        ok = copy_node(&copying, nodes->items[i]);
    for (size_t i = 0; ok && i < nodes->count; i++)
        for (size_t k = 0; k < nodes->items[i]->dependencies.count; k++)
            node_connect(copying.nodes[nodes->items[i]->dependencies.items[k]->index].copy,
                         copying.nodes[i].copy);
    free(copying.nodes);
    if (!ok)
        graph_destroy(device, copying.graph);
    return ok ? copying.graph : NULL;
}

bool graph_has_memory_nodes(const struct graph *graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (graph->nodes.items[i]->work.kind == NODE_ALLOCATE ||
            graph->nodes.items[i]->work.kind == NODE_FREE)
            return true;
    return false;
}

struct node *graph_find_copy(const struct graph *graph, const struct node *original)
{
    struct node *found = NULL;
    for (size_t i = 0; !found && i < graph->nodes.count; i++) {
        struct node *node = graph->nodes.items[i];
        if (node->original_id == original->id)
            found = node;
        else if (node->work.kind == NODE_CHILD)
            found = graph_find_copy((struct graph *)node->work.child, original);
    }
    return found;
}

struct node *node_in_executable(struct device *device, CUgraphExec executable, CUgraphNode node)
{
    const struct graph *graph = graph_of(device, executable, HANDLE_EXECUTABLE);
    return graph && node_of(device, node) ? graph_find_copy(graph, (struct node *)node) : NULL;
}

typedef ARRAY(struct graph *) graph_list;

static void collect_own_graph(const void *entry, VISIT visit, void *list)
{
    struct graph *graph = *(struct graph *const *)entry;
    graph_list *graphs = list;
    if ((visit == leaf || visit == postorder) && *(const enum handle_kind *)graph != HANDLE_NODE &&
        !graph->is_child)
        ARRAY_PUSH(*graphs, graph);
}

void graphs_release(struct device *device)
{
    graph_list graphs = {0};
    twalk_r(device->graphs.handles, collect_own_graph, &graphs);
    for (size_t i = 0; i < graphs.count; i++)
        graph_destroy(device, graphs.items[i]);
    free(graphs.items);
    free(device->graphs.captures.items);
    free(device->graphs.thread_modes.items);
    device->graphs.captures = (__typeof__(device->graphs.captures)){0};
    device->graphs.thread_modes = (__typeof__(device->graphs.thread_modes)){0};
}
