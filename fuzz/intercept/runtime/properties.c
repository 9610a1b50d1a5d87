// cudaGetDeviceProperties, put together from the device's attributes.
#include "device/queries.h"
#include "intercept/runtime/call.h"

#include <string.h>

// What an older driver does not know of is a feature that it lacks.
static int attribute_or_zero(struct device *device, CUdevice_attribute attribute)
{
    int value;
    return device_get_attribute(device, &value, attribute) == CUDA_SUCCESS ? value : 0;
}

#define OF(name) attribute_or_zero(device, CU_DEVICE_ATTRIBUTE_##name)

// NOLINTNEXTLINE(readability-function-size): one line for each few fields
static cuda_status get_properties(struct device *device, struct cudaDeviceProp *properties, int number)
{
    if (!properties || !peers_have(&device->peers, number))
        return properties ? cudaErrorInvalidDevice : cudaErrorInvalidValue;
    const struct device_identity identity = device_identify(device);
    *properties = (struct cudaDeviceProp)
    {
        .uuid = identity.uuid, .totalGlobalMem = identity.memory_bytes,
        .sharedMemPerBlock = OF(MAX_SHARED_MEMORY_PER_BLOCK),
        .sharedMemPerBlockOptin = OF(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
        .sharedMemPerMultiprocessor = OF(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
        .reservedSharedMemPerBlock = OF(RESERVED_SHARED_MEMORY_PER_BLOCK),
        .regsPerBlock = OF(MAX_REGISTERS_PER_BLOCK),
        .regsPerMultiprocessor = OF(MAX_REGISTERS_PER_MULTIPROCESSOR), .warpSize = OF(WARP_SIZE),
        .memPitch = OF(MAX_PITCH), .maxThreadsPerBlock = OF(MAX_THREADS_PER_BLOCK),
        .maxThreadsDim = {OF(MAX_BLOCK_DIM_X), OF(MAX_BLOCK_DIM_Y), OF(MAX_BLOCK_DIM_Z)},
        .maxGridSize = {OF(MAX_GRID_DIM_X), OF(MAX_GRID_DIM_Y), OF(MAX_GRID_DIM_Z)},
        .maxThreadsPerMultiProcessor = OF(MAX_THREADS_PER_MULTIPROCESSOR),
        .maxBlocksPerMultiProcessor = OF(MAX_BLOCKS_PER_MULTIPROCESSOR),
        .multiProcessorCount = OF(MULTIPROCESSOR_COUNT), .totalConstMem = OF(TOTAL_CONSTANT_MEMORY),
        .major = OF(COMPUTE_CAPABILITY_MAJOR), .minor = OF(COMPUTE_CAPABILITY_MINOR),
        .textureAlignment = OF(TEXTURE_ALIGNMENT), .texturePitchAlignment = OF(TEXTURE_PITCH_ALIGNMENT),
        .surfaceAlignment = OF(SURFACE_ALIGNMENT), .maxTexture1D = OF(MAXIMUM_TEXTURE1D_WIDTH),
        .maxTexture1DMipmap = OF(MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH),
        .maxTexture1DLayered = {OF(MAXIMUM_TEXTURE1D_LAYERED_WIDTH), OF(MAXIMUM_TEXTURE1D_LAYERED_LAYERS)},
        .maxTexture2D = {OF(MAXIMUM_TEXTURE2D_WIDTH), OF(MAXIMUM_TEXTURE2D_HEIGHT)},
        .maxTexture2DMipmap = {OF(MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH), OF(MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT)},
        .maxTexture2DLinear = {OF(MAXIMUM_TEXTURE2D_LINEAR_WIDTH), OF(MAXIMUM_TEXTURE2D_LINEAR_HEIGHT),
                               OF(MAXIMUM_TEXTURE2D_LINEAR_PITCH)},
        .maxTexture2DGather = {OF(MAXIMUM_TEXTURE2D_GATHER_WIDTH), OF(MAXIMUM_TEXTURE2D_GATHER_HEIGHT)},
        .maxTexture2DLayered = {OF(MAXIMUM_TEXTURE2D_LAYERED_WIDTH), OF(MAXIMUM_TEXTURE2D_LAYERED_HEIGHT),
                                OF(MAXIMUM_TEXTURE2D_LAYERED_LAYERS)},
        .maxTexture3D = {OF(MAXIMUM_TEXTURE3D_WIDTH), OF(MAXIMUM_TEXTURE3D_HEIGHT),
                         OF(MAXIMUM_TEXTURE3D_DEPTH)},
        .maxTexture3DAlt = {OF(MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE), OF(MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE),
                            OF(MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE)},
        .maxTextureCubemap = OF(MAXIMUM_TEXTURECUBEMAP_WIDTH),
        .maxTextureCubemapLayered = {OF(MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH),
                                     OF(MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS)},
        .maxSurface1D = OF(MAXIMUM_SURFACE1D_WIDTH),
        .maxSurface1DLayered = {OF(MAXIMUM_SURFACE1D_LAYERED_WIDTH), OF(MAXIMUM_SURFACE1D_LAYERED_LAYERS)},
        .maxSurface2D = {OF(MAXIMUM_SURFACE2D_WIDTH), OF(MAXIMUM_SURFACE2D_HEIGHT)},
        .maxSurface2DLayered = {OF(MAXIMUM_SURFACE2D_LAYERED_WIDTH), OF(MAXIMUM_SURFACE2D_LAYERED_HEIGHT),
                                OF(MAXIMUM_SURFACE2D_LAYERED_LAYERS)},
        .maxSurface3D = {OF(MAXIMUM_SURFACE3D_WIDTH), OF(MAXIMUM_SURFACE3D_HEIGHT),
                         OF(MAXIMUM_SURFACE3D_DEPTH)},
        .maxSurfaceCubemap = OF(MAXIMUM_SURFACECUBEMAP_WIDTH),
        .maxSurfaceCubemapLayered = {OF(MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH),
                                     OF(MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS)},
        .integrated = OF(INTEGRATED), .canMapHostMemory = OF(CAN_MAP_HOST_MEMORY),
        .concurrentKernels = OF(CONCURRENT_KERNELS), .ECCEnabled = OF(ECC_ENABLED),
        .pciBusID = OF(PCI_BUS_ID), .pciDeviceID = OF(PCI_DEVICE_ID), .pciDomainID = OF(PCI_DOMAIN_ID),
        .tccDriver = OF(TCC_DRIVER), .asyncEngineCount = OF(ASYNC_ENGINE_COUNT),
        .unifiedAddressing = OF(UNIFIED_ADDRESSING), .memoryBusWidth = OF(GLOBAL_MEMORY_BUS_WIDTH),
        .l2CacheSize = OF(L2_CACHE_SIZE), .persistingL2CacheMaxSize = OF(MAX_PERSISTING_L2_CACHE_SIZE),
        .accessPolicyMaxWindowSize = OF(MAX_ACCESS_POLICY_WINDOW_SIZE),
        .streamPrioritiesSupported = OF(STREAM_PRIORITIES_SUPPORTED),
        .globalL1CacheSupported = OF(GLOBAL_L1_CACHE_SUPPORTED),
        .localL1CacheSupported = OF(LOCAL_L1_CACHE_SUPPORTED), .managedMemory = OF(MANAGED_MEMORY),
        .isMultiGpuBoard = OF(MULTI_GPU_BOARD), .multiGpuBoardGroupID = OF(MULTI_GPU_BOARD_GROUP_ID),
        .hostNativeAtomicSupported = OF(HOST_NATIVE_ATOMIC_SUPPORTED),
        .pageableMemoryAccess = OF(PAGEABLE_MEMORY_ACCESS),
        .pageableMemoryAccessUsesHostPageTables = OF(PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES),
        .concurrentManagedAccess = OF(CONCURRENT_MANAGED_ACCESS),
        .directManagedMemAccessFromHost = OF(DIRECT_MANAGED_MEM_ACCESS_FROM_HOST),
        .computePreemptionSupported = OF(COMPUTE_PREEMPTION_SUPPORTED),
        .canUseHostPointerForRegisteredMem = OF(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM),
        .cooperativeLaunch = OF(COOPERATIVE_LAUNCH), .clusterLaunch = OF(CLUSTER_LAUNCH),
        .hostRegisterSupported = OF(HOST_REGISTER_SUPPORTED),
        .hostRegisterReadOnlySupported = OF(READ_ONLY_HOST_REGISTER_SUPPORTED),
        .sparseCudaArraySupported = OF(SPARSE_CUDA_ARRAY_SUPPORTED),
        .deferredMappingCudaArraySupported = OF(DEFERRED_MAPPING_CUDA_ARRAY_SUPPORTED),
        .timelineSemaphoreInteropSupported = OF(TIMELINE_SEMAPHORE_INTEROP_SUPPORTED),
        .memoryPoolsSupported = OF(MEMORY_POOLS_SUPPORTED),
        .memoryPoolSupportedHandleTypes = OF(MEMPOOL_SUPPORTED_HANDLE_TYPES),
        .gpuDirectRDMASupported = OF(GPU_DIRECT_RDMA_SUPPORTED),
        .gpuDirectRDMAFlushWritesOptions = OF(GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS),
        .gpuDirectRDMAWritesOrdering = OF(GPU_DIRECT_RDMA_WRITES_ORDERING),
        .ipcEventSupported = OF(IPC_EVENT_SUPPORTED),
        .unifiedFunctionPointers = OF(UNIFIED_FUNCTION_POINTERS),
#if CUDART_VERSION < 13000
        .clockRate = OF(CLOCK_RATE), .memoryClockRate = OF(MEMORY_CLOCK_RATE),
        .deviceOverlap = OF(GPU_OVERLAP), .kernelExecTimeoutEnabled = OF(KERNEL_EXEC_TIMEOUT),
        .computeMode = OF(COMPUTE_MODE), .maxTexture1DLinear = OF(MAXIMUM_TEXTURE1D_LINEAR_WIDTH),
        .singleToDoublePrecisionPerfRatio = OF(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO),
        .cooperativeMultiDeviceLaunch = OF(COOPERATIVE_MULTI_DEVICE_LAUNCH),
#else
        .deviceNumaConfig = OF(NUMA_CONFIG), .deviceNumaId = OF(NUMA_ID), .mpsEnabled = OF(MPS_ENABLED),
        .hostNumaId = OF(HOST_NUMA_ID),
        .hostNumaMultinodeIpcSupported = OF(HOST_NUMA_MULTINODE_IPC_SUPPORTED),
        .gpuPciDeviceID = OF(GPU_PCI_DEVICE_ID), .gpuPciSubsystemID = OF(GPU_PCI_SUBSYSTEM_ID),
#endif
    };
    memcpy(properties->name, identity.name, sizeof properties->name);
    return cudaSuccess;
}

RUNTIME_CALL(cudaGetDeviceProperties, (struct cudaDeviceProp * properties, int number),
             get_properties(device, properties, number))
