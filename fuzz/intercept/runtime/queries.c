// The runtime's calls about the device and about errors. The user's code sees one device, unless the executor
// poses as several.
#include "device/queries.h"
#include "device/memory.h"
#include "device/streams.h"
#include "intercept/runtime/call.h"

DECLARE_REAL(cudaGetLastError);
DECLARE_REAL(cudaPeekAtLastError);

// Calls that passed through leave their errors with NVIDIA's runtime.
static cudaError_t last_error(cudaError_t (*ask_runtime)(void))
{
    struct device *device = intercept_device();
    const cudaError_t theirs =
        device_backend(device) == BACKEND_CPU ? cudaSuccess : LOCKED(device, ask_runtime());
    intercept_after_call();
    return call_last_error() != cudaSuccess ? call_last_error() : theirs;
}

cudaError_t WRAPPED(cudaGetLastError)(void)
{
    const cudaError_t status = last_error(REAL(cudaGetLastError));
    call_clear_last_error();
    return status;
}

cudaError_t WRAPPED(cudaPeekAtLastError)(void)
{
    return last_error(REAL(cudaPeekAtLastError));
}

// These need no device, so a global constructor may make them.
#define CONSTANT_CALL(name, value)         \
    cudaError_t WRAPPED(name)(int *answer) \
    {                                      \
        if (!answer)                       \
            return cudaErrorInvalidValue;  \
        *answer = (value);                 \
        return cudaSuccess;                \
    }

CONSTANT_CALL(cudaGetDeviceCount, (int)MAX(chosen_device_count(), 1))

CONSTANT_CALL(cudaGetDevice, chosen_device_count() ? (int)peers_current(&intercept_device()->peers) : 0)

CONSTANT_CALL(cudaGetDeviceFlags, cudaDeviceScheduleAuto | cudaDeviceMapHost)

CONSTANT_CALL(cudaRuntimeGetVersion, CUDART_VERSION)

CONSTANT_CALL(cudaDriverGetVersion, device_identify(intercept_device()).driver_version)

cudaError_t WRAPPED(cudaSetDevice)(int number)
{
    if (number == 0 && !chosen_device_count())
        return cudaSuccess;
    struct device *device = intercept_device();
    return call_end("cudaSetDevice", LOCKED(device, peers_choose(&device->peers, number)));
}

// In a target, a real reset would take the harness's buffers with it.
RUNTIME_CALL(cudaDeviceReset, (void),
             intercept_owns_device() ? device_free_all(device, 0) : device_wait(device))

HINT(cudaSetDeviceFlags)

HINT(cudaDeviceSetCacheConfig)

HINT(cudaDeviceSetSharedMemConfig)

HINT(cudaProfilerStart)

HINT(cudaProfilerStop)

// The driver numbers attributes and limits as the runtime does.
RUNTIME_CALL(cudaDeviceGetAttribute, (int *value, enum cudaDeviceAttr attribute, int number),
             peers_have(&device->peers, number)
                 ? device_get_attribute(device, value, (CUdevice_attribute)attribute)
                 : CUDA_ERROR_INVALID_DEVICE)

RUNTIME_CALL(cudaDeviceGetPCIBusId, (char *id, int room, int number),
             peers_have(&device->peers, number) ? device_get_bus_id(device, id, room)
                                                : CUDA_ERROR_INVALID_DEVICE)

RUNTIME_CALL(cudaDeviceSetLimit, (enum cudaLimit limit, size_t value),
             device_set_limit(device, (CUlimit)limit, value))

RUNTIME_CALL(cudaDeviceGetLimit, (size_t * value, enum cudaLimit limit),
             device_get_limit(device, value, (CUlimit)limit))

cudaError_t WRAPPED(cudaDeviceGetStreamPriorityRange)(int *least, int *greatest)
{
    return (cudaError_t)device_get_priority_range(least, greatest);
}
