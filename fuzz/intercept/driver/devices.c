// The driver's calls about itself and about the device.
#include "base/text.h"
#include "device/queries.h"
#include "intercept/driver/call.h"

#include <dlfcn.h>

// A target's static runtime makes these three calls when it is only asked for an error's name, and no hook
// may run below its frames.
static CUresult start(unsigned flags)
{
    return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

DRIVER_FUNCTION_IS(cuInit, V1, start)

static CUresult tell_version(int *version)
{
    return ANSWER(version, device_identify(intercept_device()).driver_version);
}

DRIVER_FUNCTION_IS(cuDriverGetVersion, V1, tell_version)

// Only NVIDIA's runtime needs the undocumented tables. Any copy but lanefuzz's own is about to do work that
// has not been intercepted.
static CUresult withhold_table(const void **table)
{
    Dl_info caller, own;
    if (table)
        *table = NULL;
    if (!dladdr(__builtin_return_address(0), &caller) || !dladdr((void *)withhold_table, &own) ||
        caller.dli_fbase == own.dli_fbase)
        return CUDA_ERROR_NOT_SUPPORTED;
    struct device *device = intercept_device();
    LOCKED(device,
           report_stop(&device->report, STOP_UNSUPPORTED,
                       "the cpu back end cannot run %s, whose static CUDA runtime is hidden from lanefuzz; "
                       "if that file is yours, do not strip it, or link it again with "
                       "NVCC_APPEND_FLAGS='-cudart shared'",
                       basename(caller.dli_fname)));
    // A whole program ends here, before it can fail for this reason.
    if (intercept_owns_device())
        intercept_after_call();
    return CUDA_ERROR_NOT_SUPPORTED;
}

DRIVER_FUNCTION_IS(cuGetExportTable, V1 | ONLY_ON_EXECUTOR, withhold_table)

DRIVER_CALL(cuDeviceGetCount, V1, (int *count), ANSWER(count, 1))

DRIVER_CALL(cuDeviceGet, V1, (CUdevice * handle, int number), ON_DEVICE(number, ANSWER(handle, 0)))

static CUresult tell_text(char *to, int room, const char *text)
{
    if (!to || room <= 0)
        return CUDA_ERROR_INVALID_VALUE;
    text_set(to, (size_t)room, "%s", text);
    return CUDA_SUCCESS;
}

DRIVER_CALL(cuDeviceGetName, V1, (char *name, int room, CUdevice number),
            ON_DEVICE(number, tell_text(name, room, device_identify(device).name)))

EXECUTOR_CALL(cuDeviceGetPCIBusId, V1, (char *id, int room, CUdevice number),
              ON_DEVICE(number, device_get_bus_id(device, id, room)))

DRIVER_CALL(cuDeviceGetUuid, V1 | V2, (CUuuid * uuid, CUdevice number),
            ON_DEVICE(number, ANSWER(uuid, device_identify(device).uuid)))

DRIVER_CALL(cuDeviceTotalMem, V2, (size_t * bytes, CUdevice number),
            ON_DEVICE(number, ANSWER(bytes, device_identify(device).memory_bytes)))

DRIVER_CALL(cuDeviceGetAttribute, V1, (int *value, CUdevice_attribute attribute, CUdevice number),
            ON_DEVICE(number, device_get_attribute(device, value, attribute)))

static CUresult tell_capability(struct device *device, int *major, int *minor)
{
    const CUresult status = device_get_attribute(device, major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    return status == CUDA_SUCCESS
               ? device_get_attribute(device, minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
               : status;
}

DRIVER_CALL(cuDeviceComputeCapability, V1, (int *major, int *minor, CUdevice number),
            ON_DEVICE(number, tell_capability(device, major, minor)))

DRIVER_CALL(cuDeviceCanAccessPeer, V1, (int *can, CUdevice number, CUdevice peer),
            ON_DEVICE(number | peer, ANSWER(can, 0)))

DRIVER_HINT(cuProfilerStart, V1)

DRIVER_HINT(cuProfilerStop, V1)
