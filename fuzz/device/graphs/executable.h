// A device's calls that make executable graphs and change them. replay.h launches them.
#pragma once

#include "device/state.h"

CUresult device_instantiate_graph(struct device *device, CUgraphExec *executable, CUgraph graph,
                                  uint64_t flags);
CUresult device_get_executable_flags(struct device *device, unsigned long long *flags,
                                     CUgraphExec executable);
// Takes over the work of a graph of the same shape. Nodes are paired in the order in which they were added.
CUresult device_update_executable(struct device *device, CUgraphExec executable, CUgraph graph,
                                  CUgraphExecUpdateResultInfo *result);
CUresult device_enable_node(struct device *device, CUgraphExec executable, CUgraphNode node, bool is_enabled);
CUresult device_is_node_enabled(struct device *device, unsigned *is_enabled, CUgraphExec executable,
                                CUgraphNode node);
CUresult device_destroy_executable(struct device *device, CUgraphExec executable);
