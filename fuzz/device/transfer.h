// Copies and memsets, held to the bounds of what they touch.
#pragma once

#include "device/state.h"
#include "ptx/fault.h"

CUresult device_transfer(struct device *device, const struct transfer *transfer);

// Whether `call` may touch the range. If not, the run has its finding. Memory of unknown bounds passes.
bool device_check_range(struct device *device, const char *call, enum access_kind access, const void *start,
                        size_t bytes);
bool device_check_variable(struct device *device, const char *call, enum access_kind access,
                           const struct variable *variable, size_t offset, size_t bytes);
