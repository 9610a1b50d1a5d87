#include "device/graphs/building.h"

#include "device/graphs/nodes.h"

CUresult device_create_graph(struct device *device, CUgraph *graph)
{
    if (graph)
        *graph = (CUgraph)LOCKED(device, graph_create(device, HANDLE_GRAPH));
    return graph ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult clone_graph(struct device *device, CUgraph *clone, const struct graph *graph)
{
    if (!clone || !graph)
        return CUDA_ERROR_INVALID_VALUE;
    if (graph_has_memory_nodes(graph))
        return CUDA_ERROR_NOT_SUPPORTED;
    *clone = (CUgraph)graph_copy(device, graph, HANDLE_GRAPH);
    return CUDA_SUCCESS;
}

CUresult device_clone_graph(struct device *device, CUgraph *clone, CUgraph graph)
{
    return LOCKED(device, clone_graph(device, clone, graph_of(device, graph, HANDLE_GRAPH)));
}

static CUresult find_in_clone(CUgraphNode *found, const struct node *node, const struct graph *clone)
{
    return found && node && clone && (*found = (CUgraphNode)graph_find_copy(clone, node))
               ? CUDA_SUCCESS
               : CUDA_ERROR_INVALID_VALUE;
}

CUresult device_find_in_clone(struct device *device, CUgraphNode *found, CUgraphNode node, CUgraph clone)
{
    return LOCKED(device, find_in_clone(found, node_of(device, node), graph_of(device, clone, HANDLE_GRAPH)));
}

static CUresult destroy_graph(struct device *device, struct graph *graph)
{
    if (!graph || graph->is_child || graph->is_being_captured)
        return CUDA_ERROR_INVALID_VALUE;
    graph_destroy(device, graph);
    return CUDA_SUCCESS;
}

CUresult device_destroy_graph(struct device *device, CUgraph graph)
{
    return LOCKED(device, destroy_graph(device, graph_of(device, graph, HANDLE_GRAPH)));
}

static struct node *node_in(struct device *device, const struct graph *graph, CUgraphNode handle)
{
    struct node *node = node_of(device, handle);
    return node && node->graph == graph ? node : NULL;
}

static CUresult add_node(struct device *device, CUgraphNode *handle, struct graph *graph,
                         const CUgraphNode *dependencies, size_t count, const struct node_work *work)
{
    if (!handle || !graph || (count && !dependencies))
        return CUDA_ERROR_INVALID_VALUE;
    for (size_t i = 0; i < count; i++)
        if (!node_in(device, graph, dependencies[i]))
            return CUDA_ERROR_INVALID_VALUE;
    CUresult status;
    struct node *node = node_add(device, graph, work, &status);
    for (size_t i = 0; node && i < count; i++) {
        if (node_list_holds(&node->dependencies, (struct node *)dependencies[i])) {
            node_destroy(device, node);
            return CUDA_ERROR_INVALID_VALUE;
        }
        node_connect((struct node *)dependencies[i], node);
    }
    if (node)
        *handle = (CUgraphNode)node;
    return status;
}

CUresult device_add_node(struct device *device, CUgraphNode *node, CUgraph graph,
                         const CUgraphNode *dependencies, size_t count, const struct node_work *work)
{
    return LOCKED(device,
                  add_node(device, node, graph_of(device, graph, HANDLE_GRAPH), dependencies, count, work));
}

static CUresult destroy_node(struct device *device, struct node *node)
{
    if (!node)
        return CUDA_ERROR_INVALID_VALUE;
    if (graph_has_memory_nodes(node->graph) || node->graph->is_being_captured)
        return CUDA_ERROR_NOT_SUPPORTED;
    node_destroy(device, node);
    return CUDA_SUCCESS;
}

CUresult device_destroy_node(struct device *device, CUgraphNode node)
{
    return LOCKED(device, destroy_node(device, node_of(device, node)));
}

static CUresult get_type(CUgraphNodeType *type, const struct node *node)
{
    if (!type || !node)
        return CUDA_ERROR_INVALID_VALUE;
    *type = node_type(node);
    return CUDA_SUCCESS;
}

CUresult device_get_node_type(struct device *device, CUgraphNodeType *type, CUgraphNode node)
{
    return LOCKED(device, get_type(type, node_of(device, node)));
}

static CUresult get_work(struct node_work *work, const struct node *node, enum node_kind kind)
{
    if (!node || node->work.kind != kind)
        return CUDA_ERROR_INVALID_VALUE;
    *work = node->work;
    return CUDA_SUCCESS;
}

CUresult device_get_node_work(struct device *device, struct node_work *work, CUgraphNode node,
                              enum node_kind kind)
{
    return LOCKED(device, get_work(work, node_of(device, node), kind));
}

static CUresult set_work(struct device *device, struct node *node, struct node_work work,
                         bool sets_attributes)
{
    if (!node || node->work.kind != work.kind || work.kind == NODE_ALLOCATE || work.kind == NODE_FREE ||
        (work.kind == NODE_TRANSFER && work.transfer.is_fill != node->work.transfer.is_fill))
        return CUDA_ERROR_INVALID_VALUE;
    if (work.kind == NODE_KERNEL && !sets_attributes) {
        const struct launch given = work.launch;
        work.launch = node->work.launch;
        work.launch.kernel = given.kernel;
        work.launch.geometry = given.geometry;
        work.launch.arguments = given.arguments;
    }
    return node_set_work(device, node, &work);
}

CUresult device_set_node_work(struct device *device, CUgraphExec executable, CUgraphNode node,
                              const struct node_work *work, bool sets_attributes)
{
    return LOCKED(device,
                  set_work(device,
                           executable ? node_in_executable(device, executable, node) : node_of(device, node),
                           *work, sets_attributes));
}

static CUresult change_edges(struct device *device, const struct graph *graph, const CUgraphNode *from,
                             const CUgraphNode *to, size_t count, bool adds)
{
    if (!graph || (count && (!from || !to)))
        return CUDA_ERROR_INVALID_VALUE;
    if (!adds && graph_has_memory_nodes(graph))
        return CUDA_ERROR_NOT_SUPPORTED;
    for (size_t i = 0; i < count; i++) {
        struct node *first = node_in(device, graph, from[i]), *second = node_in(device, graph, to[i]);
        if (!first || !second || first == second || node_list_holds(&second->dependencies, first) == adds)
            return CUDA_ERROR_INVALID_VALUE;
        (adds ? node_connect : node_disconnect)(first, second);
    }
    return CUDA_SUCCESS;
}

CUresult device_add_edges(struct device *device, CUgraph graph, const CUgraphNode *from,
                          const CUgraphNode *to, size_t count)
{
    return LOCKED(device, change_edges(device, graph_of(device, graph, HANDLE_GRAPH), from, to, count, true));
}

CUresult device_remove_edges(struct device *device, CUgraph graph, const CUgraphNode *from,
                             const CUgraphNode *to, size_t count)
{
    return LOCKED(device,
                  change_edges(device, graph_of(device, graph, HANDLE_GRAPH), from, to, count, false));
}

static void list_one(CUgraphNode *nodes, size_t room, size_t index, const struct node *node)
{
    if (nodes && index < room)
        nodes[index] = (CUgraphNode)node;
}

// Returns the count for the caller.
static size_t end_list(CUgraphNode *nodes, size_t room, size_t found)
{
    for (size_t i = found; nodes && i < room; i++)
        nodes[i] = NULL;
    return nodes ? MIN(found, room) : found;
}

static CUresult list_nodes(struct device *device, enum node_selection selection, const void *of,
                           CUgraphNode *nodes, size_t *count)
{
    const struct graph *graph = graph_of(device, of, HANDLE_GRAPH);
    const struct node *node = node_of(device, of);
    if (!count || (selection <= ROOT_NODES ? !graph : !node))
        return CUDA_ERROR_INVALID_VALUE;
    const struct node_list *list = selection <= ROOT_NODES     ? &graph->nodes
                                   : selection == DEPENDENCIES ? &node->dependencies
                                                               : &node->dependents;
    const size_t room = nodes ? *count : 0;
    size_t found = 0;
    for (size_t i = 0; i < list->count; i++)
        if (selection != ROOT_NODES || !list->items[i]->dependencies.count)
            list_one(nodes, room, found++, list->items[i]);
    *count = end_list(nodes, room, found);
    return CUDA_SUCCESS;
}

CUresult device_list_nodes(struct device *device, enum node_selection selection, const void *of,
                           CUgraphNode *nodes, size_t *count)
{
    return LOCKED(device, list_nodes(device, selection, of, nodes, count));
}

static CUresult list_edges(const struct graph *graph, CUgraphNode *from, CUgraphNode *to, size_t *count)
{
    if (!graph || !count || !from != !to)
        return CUDA_ERROR_INVALID_VALUE;
    const size_t room = from ? *count : 0;
    size_t found = 0;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = graph->nodes.items[i];
        for (size_t k = 0; k < node->dependencies.count; k++, found++) {
            list_one(from, room, found, node->dependencies.items[k]);
            list_one(to, room, found, node);
        }
    }
    end_list(from, room, found);
    *count = end_list(to, room, found);
    return CUDA_SUCCESS;
}

CUresult device_list_edges(struct device *device, CUgraph graph, CUgraphNode *from, CUgraphNode *to,
                           size_t *count)
{
    return LOCKED(device, list_edges(graph_of(device, graph, HANDLE_GRAPH), from, to, count));
}
