#include "device/queries.h"

#include "base/text.h"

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

CUresult device_get_bus_id(struct device *device, char *id, int room)
{
    if (!id || room <= 0)
        return CUDA_ERROR_INVALID_VALUE;
    int domain = 0, bus = 0, slot = 0;
    device_get_attribute(device, &domain, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID);
    device_get_attribute(device, &bus, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID);
    device_get_attribute(device, &slot, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID);
    text_set(id, (size_t)room, "%04X:%02X:%02X.0", domain, bus, slot);
    return CUDA_SUCCESS;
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
