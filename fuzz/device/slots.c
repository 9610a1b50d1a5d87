#include "device/slots.h"

CUresult slot_allocate(struct device *device, const struct allocation *wanted,
                       const struct allocation **allocation)
{
    struct device_report *report = &device->report;
    if (wanted->bytes > LIVE_BYTES_LIMIT - device->allocations.live_bytes) {
        report_stop(report, STOP_TOO_LARGE,
                    "an allocation of %zu bytes takes the run past its limit of %zu MiB of device memory",
                    wanted->bytes, LIVE_BYTES_LIMIT / MEBIBYTE);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    struct allocation *reserved = allocations_reserve(&device->allocations, wanted);
    if (!reserved) {
        report_stop(report, STOP_TOO_LARGE, "the run holds more than %d allocations at once",
                    MAX_LIVE_ALLOCATIONS);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    const CUresult status = device->calls->allocate(device, reserved);
    if (status == CUDA_SUCCESS)
        allocations_commit(&device->allocations, reserved);
    else if (status == CUDA_ERROR_OUT_OF_MEMORY)
        report_stop(report, STOP_TOO_LARGE, "the device has no room for an allocation of %zu bytes",
                    wanted->bytes);
    *allocation = reserved;
    return status;
}

void slot_release(struct device *device, const struct allocation *allocation, enum allocation_state state)
{
    device->calls->release(device, allocation);
    allocations_remove(&device->allocations, allocation, state);
}
