#include "device/queries.h"

struct device_identity device_identify(struct device *device)
{
    struct device_identity identity = {0};
    device_lock(device);
    device->calls->identify(device, &identity);
    device_unlock(device);
    return identity;
}

CUresult device_get_attribute(struct device *device, int *value, CUdevice_attribute attribute)
{
    return value ? LOCKED(device, device->calls->get_attribute(device, value, attribute))
                 : CUDA_ERROR_INVALID_VALUE;
}

CUresult device_get_limit(struct device *device, size_t *value, CUlimit limit)
{
    return value ? LOCKED(device, device->calls->get_limit(device, value, limit)) : CUDA_ERROR_INVALID_VALUE;
}

// CUDA refuses some limits once a kernel has run. A launcher that sets one first thing is right, but here its
// later runs share a process with the first.
CUresult device_set_limit(struct device *device, CUlimit limit, size_t value)
{
    size_t current;
    if (device_get_limit(device, &current, limit) == CUDA_SUCCESS && current == value)
        return CUDA_SUCCESS;
    return LOCKED(device, device->calls->set_limit(device, limit, value));
}

CUresult device_get_priority_range(int *least, int *greatest)
{
    if (least)
        *least = 0;
    if (greatest)
        *greatest = -5;
    return CUDA_SUCCESS;
}
