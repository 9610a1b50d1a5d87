// A device's calls that build graphs and ask about them. Each means what its counterpart in the driver API
// means.
#pragma once

#include "device/graphs/node_work.h"
#include "device/state.h"

CUresult device_create_graph(struct device *device, CUgraph *graph);
CUresult device_clone_graph(struct device *device, CUgraph *clone, CUgraph graph);
CUresult device_find_in_clone(struct device *device, CUgraphNode *found, CUgraphNode node, CUgraph clone);
CUresult device_destroy_graph(struct device *device, CUgraph graph);

CUresult device_add_node(struct device *device, CUgraphNode *node, CUgraph graph,
                         const CUgraphNode *dependencies, size_t count, const struct node_work *work);
CUresult device_destroy_node(struct device *device, CUgraphNode node);
CUresult device_get_node_type(struct device *device, CUgraphNodeType *type, CUgraphNode node);
// What `work` points to lasts until the node is changed.
CUresult device_get_node_work(struct device *device, struct node_work *work, CUgraphNode node,
                              enum node_kind kind);
// Changes the node's copy in the executable graph or, if that is NULL, the node itself. A kernel node keeps
// the attributes of its launch unless `sets_attributes`.
CUresult device_set_node_work(struct device *device, CUgraphExec executable, CUgraphNode node,
                              const struct node_work *work, bool sets_attributes);

CUresult device_add_edges(struct device *device, CUgraph graph, const CUgraphNode *from,
                          const CUgraphNode *to, size_t count);
CUresult device_remove_edges(struct device *device, CUgraph graph, const CUgraphNode *from,
                             const CUgraphNode *to, size_t count);

// The first two are of a graph, and the others of a node.
enum node_selection { ALL_NODES, ROOT_NODES, DEPENDENCIES, DEPENDENTS };

// `count` gives the room in the arrays, and takes how many were listed. Without arrays, it takes how many
// there are.
CUresult device_list_nodes(struct device *device, enum node_selection selection, const void *of,
                           CUgraphNode *nodes, size_t *count);
CUresult device_list_edges(struct device *device, CUgraph graph, CUgraphNode *from, CUgraphNode *to,
                           size_t *count);
