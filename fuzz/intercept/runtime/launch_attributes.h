// The attributes of a launch or of a graph's kernel node.
#pragma once

#include "device/work.h"

#include <cuda_runtime_api.h>

// Those that are left out only allow a launch to run faster.
static inline void launch_take_attribute(struct launch *launch, cudaLaunchAttributeID id,
                                         const cudaLaunchAttributeValue *value)
{
    if (id == cudaLaunchAttributeCooperative) {
        launch->cooperative = value->cooperative;
    } else if (id == cudaLaunchAttributeProgrammaticStreamSerialization) {
        launch->is_dependent = value->programmaticStreamSerializationAllowed;
    } else if (id == cudaLaunchAttributeClusterDimension) {
        launch->cluster[0] = value->clusterDim.x;
        launch->cluster[1] = value->clusterDim.y;
        launch->cluster[2] = value->clusterDim.z;
    }
}
