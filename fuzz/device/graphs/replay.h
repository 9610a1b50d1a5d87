// Launches an executable graph, by issuing its nodes to streams that are ordered by its edges and no further.
#pragma once

#include "device/state.h"

CUresult device_launch_graph(struct device *device, const char *call, CUgraphExec executable,
                             CUstream stream);
