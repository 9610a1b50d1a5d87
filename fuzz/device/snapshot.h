// A copy of a GPU's memory, on which a forked process can go on with the executor.
#pragma once

#include "device/state.h"

// Waits for all work. It has the module's variables and the allocations, of which large ones are cut short.
// NULL if it cannot be made.
struct snapshot *snapshot_take(struct device *device, struct module *module);
void snapshot_destroy(struct snapshot *snapshot);

// For the child of a fork, which must not use the driver. The device then runs only that module's kernels,
// all on one stream, and with the full checks.
bool snapshot_continue_on_executor(struct device *device, const struct snapshot *snapshot);
