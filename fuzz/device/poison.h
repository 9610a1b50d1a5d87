// Tells whether unwritten memory makes a difference. Both calls are for the cpu back end, with full checks.
#pragma once

#include "device/state.h"

// From now on, all that is unwritten holds the next poison.
void device_change_poison(struct device *device);
// A hash of all that has been written to device and managed memory, and of the run's verdict.
uint64_t device_hash_results(struct device *device);
