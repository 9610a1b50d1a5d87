// The driver's calls that launch kernels or ask about them. On the executor, a CUfunction and a CUkernel
// are both the device's kernel. On a GPU they are the driver's, and stand for it.
#include "device/arguments.h"
#include "device/launch.h"
#include "device/queries.h"
#include "intercept/driver/call.h"
#include "intercept/runtime/launch_attributes.h"
#include "intercept/runtime/registration.h"

#include <stdlib.h>
#include <string.h>

// `status` sees `kernel`.
#define WITH_KERNEL(handle, status)                                     \
    __extension__({                                                     \
        struct kernel *const kernel = registration_find_kernel(handle); \
        kernel ? (cuda_status)(status) : CUDA_ERROR_INVALID_HANDLE;     \
    })

static CUresult submit(struct device *device, const char *call, struct launch launch, void **extra)
{
    intercept_before_launch(launch.kernel);
    struct packed_arguments packed;
    if (!launch.kernel)
        return driver_call_refuse(device, call, CUDA_ERROR_INVALID_HANDLE,
                                  "no loaded module has the function");
    if (!launch.kernel->function && !intercept_has_gpu()) // the device says why it cannot run
        return device_launch(device, &launch);
    if (!arguments_read_extra(extra, &packed))
        return driver_call_refuse(device, call, CUDA_ERROR_INVALID_VALUE, "`extra` has an unknown entry");
    if (launch.arguments && packed.values)
        return driver_call_refuse(device, call, CUDA_ERROR_INVALID_VALUE,
                                  "both `kernelParams` and `extra` give the arguments");
    if (launch.arguments)
        return device_launch(device, &launch);
    // Only a loaded kernel tells of its parameters, if it has no PTX.
    if (!launch.kernel->function)
        device_get_kernel_attribute(device, &(int){0}, CU_FUNC_ATTRIBUTE_NUM_REGS, launch.kernel);
    if (!arguments_are_packed(device, launch.kernel, packed.values, packed.bytes))
        return driver_call_refuse(device, call, CUDA_ERROR_INVALID_VALUE,
                                  "the kernel has more parameters than are given");
    launch.arguments = arguments_copy(device, launch.kernel, NULL, packed.values);
    const CUresult status = device_launch(device, &launch);
    free((void *)launch.arguments);
    return status;
}

#define LAUNCH_PARAMETERS                                                                      \
    const void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, \
        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void **arguments
#define LAUNCH(is_cooperative)                                                              \
    ((struct launch){registration_find_kernel(function),                                    \
                     {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes}, \
                     arguments,                                                             \
                     STREAM(stream),                                                        \
                     .cooperative = (is_cooperative)})

#define AS_GIVEN                                                                                            \
    (CUfunction) function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, STREAM(stream), \
        arguments

// On a GPU, the handle may have come from a call that lanefuzz has not seen.
#define UNLESS_FOREIGN(real_call, status)                                                   \
    (intercept_has_gpu() && !registration_find_kernel(function) ? PASSED_THROUGH(real_call) \
                                                                : (cuda_status)(status))

DRIVER_STREAM_CALL(cuLaunchKernel, V1, (LAUNCH_PARAMETERS, void **extra),
                   UNLESS_FOREIGN(IN_DRIVER(cuLaunchKernel)(AS_GIVEN, extra),
                                  submit(device, call, LAUNCH(false), extra)))

DRIVER_STREAM_CALL(cuLaunchCooperativeKernel, V1, (LAUNCH_PARAMETERS),
                   UNLESS_FOREIGN(IN_DRIVER(cuLaunchCooperativeKernel)(AS_GIVEN),
                                  submit(device, call, LAUNCH(true), NULL)))

// The runtime's attributes are laid out as the driver's are.
static struct launch launch_of(const CUlaunchConfig *config, const void *function, void **arguments,
                               CUstream null_stream)
{
    struct launch launch = {
        .kernel = registration_find_kernel(function),
        .geometry = {{config->gridDimX, config->gridDimY, config->gridDimZ},
                     {config->blockDimX, config->blockDimY, config->blockDimZ},
                     config->sharedMemBytes},
        .arguments = arguments,
        .stream = STREAM(config->hStream),
    };
    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++) {
        cudaLaunchAttributeValue value;
        _Static_assert(sizeof value == sizeof config->attrs[i].value, "both are padded alike");
        memcpy(&value, &config->attrs[i].value, sizeof value);
        launch_take_attribute(&launch, (cudaLaunchAttributeID)config->attrs[i].id, &value);
    }
    return launch;
}

static CUresult launch_in_driver(CUlaunchConfig config, const void *function, void **arguments, void **extra,
                                 CUstream null_stream)
{
    config.hStream = STREAM(config.hStream);
    return IN_DRIVER(cuLaunchKernelEx)(&config, (CUfunction)function, arguments, extra);
}

DRIVER_STREAM_CALL(cuLaunchKernelEx, V1,
                   (const CUlaunchConfig *config, const void *function, void **arguments, void **extra),
                   config ? UNLESS_FOREIGN(launch_in_driver(*config, function, arguments, extra, null_stream),
                                           submit(device, call,
                                                  launch_of(config, function, arguments, null_stream), extra))
                          : (cuda_status)driver_call_refuse(device, call, CUDA_ERROR_INVALID_VALUE,
                                                            "it has no configuration"))

static cuda_status get_attribute(struct device *device, int *value, CUfunction_attribute attribute,
                                 const void *handle)
{
    return value ? WITH_KERNEL(handle, device_get_kernel_attribute(device, value, attribute, kernel))
                 : CUDA_ERROR_INVALID_VALUE;
}

EXECUTOR_CALL(cuFuncGetAttribute, V1, (int *value, CUfunction_attribute attribute, const void *handle),
              get_attribute(device, value, attribute, handle))

EXECUTOR_CALL(cuKernelGetAttribute, V1,
              (int *value, CUfunction_attribute attribute, const void *handle, CUdevice number),
              ON_DEVICE(number, get_attribute(device, value, attribute, handle)))

#define SET_ATTRIBUTE WITH_KERNEL(handle, device_set_kernel_attribute(device, kernel, attribute, value))

DRIVER_CALL(cuFuncSetAttribute, V1, (CUfunction handle, CUfunction_attribute attribute, int value),
            AFTER_DRIVER(IN_DRIVER(cuFuncSetAttribute)(handle, attribute, value), SET_ATTRIBUTE))

#define SET_ON_DEVICE                                                               \
    AFTER_DRIVER(IN_DRIVER(cuKernelSetAttribute)(attribute, value, handle, number), \
                 ON_DEVICE(number, SET_ATTRIBUTE))

DRIVER_CALL(cuKernelSetAttribute, V1,
            (CUfunction_attribute attribute, int value, CUkernel handle, CUdevice number), SET_ON_DEVICE)

RUNTIME_MODULE_CALL(cudaKernelSetAttributeForDevice, V1,
                    (CUkernel handle, CUfunction_attribute attribute, int value, int number), SET_ON_DEVICE)

// On a GPU, `*another` has the driver's answer.
static cuda_status give_handle(void **another, const void *handle, cuda_status if_unknown)
{
    struct kernel *kernel = registration_find_kernel(handle);
    if (!kernel)
        return if_unknown;
    if (!intercept_has_gpu())
        return ANSWER(another, kernel);
    registration_add_alias(*another, handle);
    return CUDA_SUCCESS;
}

DRIVER_CALL(cuKernelGetFunction, V1, (CUfunction * function, CUkernel handle),
            AFTER_DRIVER(IN_DRIVER(cuKernelGetFunction)(function, handle),
                         give_handle((void **)function, handle, CUDA_ERROR_INVALID_HANDLE)))

RUNTIME_MODULE_CALL(cudaGetFuncBySymbol, V1, (CUfunction * function, const void *stub),
                    AFTER_DRIVER(LOCKED(device, cudaGetFuncBySymbol(function, stub)),
                                 give_handle((void **)function, stub, cudaErrorInvalidDeviceFunction)))

#if CUDART_VERSION >= 12010
RUNTIME_MODULE_CALL(cudaGetKernel, V1, (CUkernel * kernel, const void *stub),
                    AFTER_DRIVER(LOCKED(device, cudaGetKernel(kernel, stub)),
                                 give_handle((void **)kernel, stub, cudaErrorInvalidDeviceFunction)))
#endif

EXECUTOR_CALL(cuFuncGetName, V1, (const char **name, const void *handle),
              WITH_KERNEL(handle, ANSWER(name, kernel->name)))

EXECUTOR_CALL(cuKernelGetName, V1, (const char **name, const void *handle),
              WITH_KERNEL(handle, ANSWER(name, kernel->name)))

static CUresult describe_parameter(struct device *device, const char *call, const struct kernel *kernel,
                                   size_t index, size_t *offset, size_t *bytes)
{
    if (!kernel->function)
        return driver_call_unsupported(device, call, "for a kernel that has no PTX");
    for (struct parameter each = {0}; arguments_next_parameter(device, kernel, &each);)
        if (each.number - 1 == index) {
            if (bytes)
                *bytes = each.bytes;
            return ANSWER(offset, each.offset);
        }
    return CUDA_ERROR_INVALID_VALUE;
}

EXECUTOR_CALL(cuFuncGetParamInfo, V1, (const void *handle, size_t index, size_t *offset, size_t *bytes),
              WITH_KERNEL(handle, describe_parameter(device, call, kernel, index, offset, bytes)))

EXECUTOR_CALL(cuKernelGetParamInfo, V1, (const void *handle, size_t index, size_t *offset, size_t *bytes),
              WITH_KERNEL(handle, describe_parameter(device, call, kernel, index, offset, bytes)))

DRIVER_HINT(cuFuncLoad, V1)

DRIVER_HINT(cuFuncSetCacheConfig, V1)

DRIVER_HINT(cuFuncSetSharedMemConfig, V1)

DRIVER_HINT(cuKernelSetCacheConfig, V1)

static cuda_status count_resident(struct device *device, int *blocks, const void *handle, int threads,
                                  size_t shared_bytes)
{
    return blocks ? WITH_KERNEL(handle,
                                device_count_resident_blocks(device, blocks, kernel, threads, shared_bytes))
                  : CUDA_ERROR_INVALID_VALUE;
}

EXECUTOR_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, V1,
              (int *blocks, const void *handle, int threads, size_t shared_bytes),
              count_resident(device, blocks, handle, threads, shared_bytes))

EXECUTOR_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, V1,
              (int *blocks, const void *handle, int threads, size_t shared_bytes),
              count_resident(device, blocks, handle, threads, shared_bytes))

// The largest block among those that keep most threads resident, as cuda_runtime.h finds it for the runtime.
static cuda_status suggest_block(struct device *device, int *grid, int *block, const void *handle,
                                 CUoccupancyB2DSize shared_bytes_of, size_t shared_bytes, int limit)
{
    enum { WARP_THREADS = 32 };
    if (!grid || !block || limit < 0)
        return CUDA_ERROR_INVALID_VALUE;
    int most = 0, processors = 0, best_blocks = 0;
    cuda_status status = get_attribute(device, &most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, handle);
    *block = 0;
    for (int threads = limit ? MIN(limit, most) : most; status == CUDA_SUCCESS && threads > 0;
         threads = (threads - 1) / WARP_THREADS * WARP_THREADS) {
        int blocks = 0;
        status = count_resident(device, &blocks, handle, threads,
                                shared_bytes_of ? shared_bytes_of(threads) : shared_bytes);
        if (blocks * threads > best_blocks * *block) {
            best_blocks = blocks;
            *block = threads;
        }
    }
    device_get_attribute(device, &processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    *grid = best_blocks * processors;
    return status;
}

EXECUTOR_CALL(cuOccupancyMaxPotentialBlockSize, V1,
              (int *grid, int *block, const void *handle, CUoccupancyB2DSize shared_bytes_of,
               size_t shared_bytes, int limit),
              suggest_block(device, grid, block, handle, shared_bytes_of, shared_bytes, limit))

EXECUTOR_CALL(cuOccupancyMaxPotentialBlockSizeWithFlags, V1,
              (int *grid, int *block, const void *handle, CUoccupancyB2DSize shared_bytes_of,
               size_t shared_bytes, int limit),
              suggest_block(device, grid, block, handle, shared_bytes_of, shared_bytes, limit))

EXECUTOR_CALL(cuOccupancyMaxActiveClusters, V1,
              (int *clusters, const void *handle, const CUlaunchConfig *config),
              clusters &&config
                  ? WITH_KERNEL(handle, device_count_resident_clusters(device, clusters,
                                                                       launch_of(config, kernel, NULL, NULL)))
                  : CUDA_ERROR_INVALID_VALUE)

EXECUTOR_CALL(cuOccupancyMaxPotentialClusterSize, V1, (int *blocks, const void *handle),
              WITH_KERNEL(handle, ANSWER(blocks, (int)potential_cluster_of(kernel))))
