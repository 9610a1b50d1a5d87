// Lets the executor go on behind a fault that the user has suppressed.
#pragma once

#include "device/cpu/state.h"

// As `is_suppressed` in struct executor_settings.
bool cpu_fault_is_suppressed(void *device, const struct fault *fault);
// Some GPUs reach registered memory at its host address, and the executor does not. That is no fault of the
// kernel's.
bool cpu_fault_is_at_host_address(const struct device *device, const struct fault *fault);
