// Gives slots their memory, within a run's limits, and takes it back. The device is locked.
#pragma once

#include "device/state.h"

// Past a limit, it stops the run.
CUresult slot_allocate(struct device *device, const struct allocation *wanted,
                       const struct allocation **allocation);
// No work may be using it. `state` is as for allocations_remove.
void slot_release(struct device *device, const struct allocation *allocation, enum allocation_state state);
