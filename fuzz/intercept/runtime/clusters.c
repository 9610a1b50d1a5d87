// The runtime's questions about clusters. A GPU answers them itself.
#include "device/launch.h"
#include "device/queries.h"
#include "intercept/runtime/call.h"
#include "intercept/runtime/launch_attributes.h"
#include "intercept/runtime/registration.h"
#include "ptx/limits.h"

DECLARE_REAL(cudaOccupancyMaxActiveClusters);
DECLARE_REAL(cudaOccupancyMaxPotentialClusterSize);

static cuda_status count_clusters(struct device *device, int *clusters, const void *stub,
                                  const cudaLaunchConfig_t *config)
{
    struct launch launch = {.kernel = registration_find_kernel(stub)};
    if (!launch.kernel || !clusters || !config)
        return launch.kernel ? cudaErrorInvalidValue : cudaErrorInvalidDeviceFunction;
    int blocks_each = 0, processors = 0;
    const dim3 block = config->blockDim;
    const CUresult status = device_count_resident_blocks(
        device, &blocks_each, launch.kernel, (int)(block.x * block.y * block.z), config->dynamicSmemBytes);
    if (status != CUDA_SUCCESS)
        return status;
    required_cluster_of(launch.kernel->function, launch.cluster);
    for (unsigned i = 0; i < config->numAttrs; i++)
        launch_take_attribute(&launch, config->attrs[i].id, &config->attrs[i].val);
    const uint32_t blocks = launch.cluster[0] * launch.cluster[1] * launch.cluster[2];
    if (!blocks || blocks > largest_cluster_of(launch.kernel))
        return cudaErrorInvalidClusterSize;
    device_get_attribute(device, &processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    *clusters = processors * blocks_each / (int)blocks;
    return cudaSuccess;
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
    uint32_t required[3];
    const bool is_required = kernel->function && required_cluster_of(kernel->function, required);
    *blocks = (int)(is_required ? required[0] * required[1] * required[2] : largest_cluster_of(kernel));
    return cudaSuccess;
}

RUNTIME_CALL(cudaOccupancyMaxPotentialClusterSize,
             (int *blocks, const void *stub, const cudaLaunchConfig_t *config),
             intercept_has_gpu()
                 ? (cuda_status)LOCKED(device,
                                       REAL(cudaOccupancyMaxPotentialClusterSize)(blocks, stub, config))
                 : find_largest_cluster(blocks, stub))
