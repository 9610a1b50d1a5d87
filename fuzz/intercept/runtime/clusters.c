// The runtime's questions about clusters. A GPU answers them itself.
#include "device/launch.h"
#include "intercept/runtime/call.h"
#include "intercept/runtime/launch_attributes.h"
#include "intercept/runtime/registration.h"

DECLARE_REAL(cudaOccupancyMaxActiveClusters);
DECLARE_REAL(cudaOccupancyMaxPotentialClusterSize);

static cuda_status count_clusters(struct device *device, int *clusters, const void *stub,
                                  const cudaLaunchConfig_t *config)
{
    struct launch launch = {.kernel = registration_find_kernel(stub)};
    if (!launch.kernel || !clusters || !config)
        return launch.kernel ? cudaErrorInvalidValue : cudaErrorInvalidDeviceFunction;
    launch.geometry = (struct geometry){.block = {config->blockDim.x, config->blockDim.y, config->blockDim.z},
                                        .shared_bytes = (uint32_t)MIN(config->dynamicSmemBytes, UINT32_MAX)};
    for (unsigned i = 0; i < config->numAttrs; i++)
        launch_take_attribute(&launch, config->attrs[i].id, &config->attrs[i].val);
    return device_count_resident_clusters(device, clusters, launch);
}

RUNTIME_CALL(cudaOccupancyMaxActiveClusters,
             (int *clusters, const void *stub, const cudaLaunchConfig_t *config),
             intercept_has_gpu()
                 ? (cuda_status)LOCKED(device, REAL(cudaOccupancyMaxActiveClusters)(clusters, stub, config))
                 : count_clusters(device, clusters, stub, config))

static cuda_status find_largest_cluster(int *blocks, const void *stub)
{
    const struct kernel *kernel = registration_find_kernel(stub);
    if (!kernel || !blocks)
        return kernel ? cudaErrorInvalidValue : cudaErrorInvalidDeviceFunction;
    *blocks = (int)potential_cluster_of(kernel);
    return cudaSuccess;
}

RUNTIME_CALL(cudaOccupancyMaxPotentialClusterSize,
             (int *blocks, const void *stub, const cudaLaunchConfig_t *config),
             intercept_has_gpu()
                 ? (cuda_status)LOCKED(device,
                                       REAL(cudaOccupancyMaxPotentialClusterSize)(blocks, stub, config))
                 : find_largest_cluster(blocks, stub))
