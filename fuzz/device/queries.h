// What a device says of itself, and the limits that a program may set.
#pragma once

#include "device/state.h"

struct device_identity device_identify(struct device *device);
CUresult device_get_attribute(struct device *device, int *value, CUdevice_attribute attribute);
CUresult device_get_bus_id(struct device *device, char *id, int room);
CUresult device_get_limit(struct device *device, size_t *value, CUlimit limit);
CUresult device_set_limit(struct device *device, CUlimit limit, size_t value);
CUresult device_get_priority_range(int *least, int *greatest);
