// Gives slots their memory, within a run's limits, and takes it back. The device is locked.
#pragma once

#include "device/state.h"

// Past a limit, it stops the run.
CUresult slot_allocate(struct device *device, const struct allocation *wanted,
                       const struct allocation **allocation);
// The same for a piece, which overlaps no other.
CUresult slot_carve(struct device *device, const struct allocation *wanted, const struct allocation **piece);
// No work may be using it. Its pieces go with it. `state` is as for allocations_remove.
void slot_release(struct device *device, const struct allocation *allocation, enum allocation_state state);

// For a graph's memory. It has its address as long as a node holds it, and counts as freed until it is
// provided.
CUresult slot_reserve(struct device *device, const struct allocation *wanted,
                      const struct allocation **allocation);
CUresult slot_provide(struct device *device, const struct allocation *allocation);
void slot_hold(struct device *device, const void *address);
void slot_let_go(struct device *device, const void *address);
