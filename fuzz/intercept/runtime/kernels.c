// The runtime's calls that launch kernels or ask about them.
#include "device/launch.h"
#include "intercept/runtime/call.h"
#include "intercept/runtime/launch_attributes.h"
#include "intercept/runtime/registration.h"

DECLARE_REAL(cudaFuncSetAttribute);

enum { MAX_NESTED_LAUNCHES = 16 };

struct configuration {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
    const char *caller; // a return address in the line of the <<<>>>; the stub has the kernel's own line
};

// Between <<<>>> and the stub. A launch's arguments may launch too, so these nest. Those that an exception or
// the end of a run has left behind are overwritten in time.
static _Thread_local struct {
    struct configuration items[MAX_NESTED_LAUNCHES];
    size_t count;
    const char *caller; // of the one that the stub has just taken
} pending;

unsigned WRAPPED(__cudaPushCallConfiguration)(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream)
{
    pending.items[pending.count++ % MAX_NESTED_LAUNCHES] =
        (struct configuration){grid, block, shared_bytes, stream, __builtin_return_address(0)};
    return cudaSuccess;
}

cudaError_t WRAPPED(__cudaPopCallConfiguration)(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                                cudaStream_t *stream)
{
    const char *const call = "a kernel's call";
    if (pending.count == 0)
        return call_end(call, call_refuse(intercept_device(), call, cudaErrorMissingConfiguration));
    const struct configuration *top = &pending.items[--pending.count % MAX_NESTED_LAUNCHES];
    *grid = top->grid;
    *block = top->block;
    *shared_bytes = top->shared_bytes;
    *stream = top->stream;
    pending.caller = top->caller;
    return cudaSuccess;
}

cudaError_t WRAPPED(__cudaGetKernel)(struct kernel **handle, const void *stub)
{
    *handle = registration_find_kernel(stub);
    return *handle ? cudaSuccess : cudaErrorInvalidDeviceFunction;
}

static struct launch launch_of(struct kernel *kernel, dim3 grid, dim3 block, void **arguments,
                               size_t shared_bytes, cudaStream_t stream)
{
    return (struct launch){
        .kernel = kernel,
        .geometry = {{grid.x, grid.y, grid.z},
                     {block.x, block.y, block.z},
                     (uint32_t)MIN(shared_bytes, UINT32_MAX)},
        .arguments = arguments,
        .stream = stream,
    };
}

static cuda_status submit(struct device *device, struct launch launch, bool cooperative)
{
    launch.cooperative = cooperative;
    launch.caller = pending.caller;
    pending.caller = NULL;
    intercept_before_launch(launch.kernel);
    if (!launch.kernel)
        return call_refuse(device, "cudaLaunchKernel", cudaErrorInvalidDeviceFunction);
    const CUresult status = device_launch(device, &launch);
    // Before CUDA 13, the runtime has a status of its own for this.
    if (CUDART_VERSION < 13000 && status != CUDA_SUCCESS &&
        !geometry_is_valid(&launch.geometry, &(struct error){0}))
        return cudaErrorInvalidConfiguration;
    return status;
}

STREAM_CALL(__cudaLaunchKernel, _ptsz,
            (struct kernel * kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
             cudaStream_t stream),
            submit(device, launch_of(kernel, grid, block, arguments, shared_bytes, STREAM(stream)), false))

#define LAUNCH_CALL(name, cooperative)                                                                 \
    STREAM_CALL(name, _ptsz,                                                                           \
                (const void *stub, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,       \
                 cudaStream_t stream),                                                                 \
                submit(device,                                                                         \
                       launch_of(registration_find_kernel(stub), grid, block, arguments, shared_bytes, \
                                 STREAM(stream)),                                                      \
                       cooperative))

LAUNCH_CALL(cudaLaunchKernel, false)

LAUNCH_CALL(cudaLaunchCooperativeKernel, true)

static cuda_status submit_configured(struct device *device, const cudaLaunchConfig_t *config,
                                     const void *stub, void **arguments, cudaStream_t stream)
{
    struct launch launch = launch_of(registration_find_kernel(stub), config->gridDim, config->blockDim,
                                     arguments, config->dynamicSmemBytes, stream);
    for (unsigned i = 0; i < config->numAttrs; i++)
        launch_take_attribute(&launch, config->attrs[i].id, &config->attrs[i].val);
    return submit(device, launch, launch.cooperative);
}

STREAM_CALL(cudaLaunchKernelExC, _ptsz,
            (const cudaLaunchConfig_t *config, const void *stub, void **arguments),
            submit_configured(device, config, stub, arguments, STREAM(config->stream)))

static cuda_status get_attributes(struct device *device, struct cudaFuncAttributes *attributes,
                                  const void *stub)
{
    struct kernel *kernel = registration_find_kernel(stub);
    if (!kernel || !attributes)
        return kernel ? cudaErrorInvalidValue : cudaErrorInvalidDeviceFunction;
    int values[CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE + 1] = {0};
    for (CUfunction_attribute attribute = 0; attribute < COUNT_OF(values); attribute++) {
        const CUresult status = device_get_kernel_attribute(device, &values[attribute], attribute, kernel);
        // A GPU without clusters need not answer for them.
        if (status != CUDA_SUCCESS && attribute < CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET)
            return status;
    }
#define VALUE(name) values[CU_FUNC_ATTRIBUTE_##name]
    *attributes = (struct cudaFuncAttributes)
    {
        .sharedSizeBytes = (size_t)VALUE(SHARED_SIZE_BYTES),
        .constSizeBytes = (size_t)VALUE(CONST_SIZE_BYTES), .localSizeBytes = (size_t)VALUE(LOCAL_SIZE_BYTES),
        .maxThreadsPerBlock = VALUE(MAX_THREADS_PER_BLOCK), .numRegs = VALUE(NUM_REGS),
        .ptxVersion = VALUE(PTX_VERSION), .binaryVersion = VALUE(BINARY_VERSION),
        .cacheModeCA = VALUE(CACHE_MODE_CA),
        .maxDynamicSharedSizeBytes = VALUE(MAX_DYNAMIC_SHARED_SIZE_BYTES),
        .preferredShmemCarveout = VALUE(PREFERRED_SHARED_MEMORY_CARVEOUT),
#if CUDART_VERSION >= 12010
        .clusterDimMustBeSet = VALUE(CLUSTER_SIZE_MUST_BE_SET),
        .requiredClusterWidth = VALUE(REQUIRED_CLUSTER_WIDTH),
        .requiredClusterHeight = VALUE(REQUIRED_CLUSTER_HEIGHT),
        .requiredClusterDepth = VALUE(REQUIRED_CLUSTER_DEPTH),
        .clusterSchedulingPolicyPreference = VALUE(CLUSTER_SCHEDULING_POLICY_PREFERENCE),
        .nonPortableClusterSizeAllowed = VALUE(NON_PORTABLE_CLUSTER_SIZE_ALLOWED),
#endif
    };
#undef VALUE
    return cudaSuccess;
}

RUNTIME_CALL(cudaFuncGetAttributes, (struct cudaFuncAttributes * attributes, const void *stub),
             get_attributes(device, attributes, stub))

// The driver numbers these attributes as the runtime does. NVIDIA's runtime hears of them too, for the calls
// that pass through to it.
static cuda_status set_attribute(struct device *device, const void *stub, enum cudaFuncAttribute attribute,
                                 int value)
{
    struct kernel *kernel = registration_find_kernel(stub);
    if (!kernel)
        return cudaErrorInvalidDeviceFunction;
    const CUresult status =
        device_set_kernel_attribute(device, kernel, (CUfunction_attribute)attribute, value);
    if (status != CUDA_SUCCESS || device_backend(device) == BACKEND_CPU)
        return status;
    return LOCKED(device, REAL(cudaFuncSetAttribute)(stub, attribute, value));
}

RUNTIME_CALL(cudaFuncSetAttribute, (const void *stub, enum cudaFuncAttribute attribute, int value),
             set_attribute(device, stub, attribute, value))

HINT(cudaFuncSetCacheConfig)

HINT(cudaFuncSetSharedMemConfig)

static cuda_status count_resident(struct device *device, int *blocks, const void *stub, int threads,
                                  size_t shared_bytes)
{
    struct kernel *kernel = registration_find_kernel(stub);
    if (!kernel || !blocks)
        return kernel ? cudaErrorInvalidValue : cudaErrorInvalidDeviceFunction;
    return device_count_resident_blocks(device, blocks, kernel, threads, shared_bytes);
}

RUNTIME_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
             (int *blocks, const void *stub, int threads, size_t shared_bytes),
             count_resident(device, blocks, stub, threads, shared_bytes))

RUNTIME_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
             (int *blocks, const void *stub, int threads, size_t shared_bytes),
             count_resident(device, blocks, stub, threads, shared_bytes))
