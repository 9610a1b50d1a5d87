// Gives a program on a GPU the checks that only the executor has: races, barriers and uninitialized reads.
//
// Before each kernel's first launch the process forks, and the child repeats the launch on the executor, from
// a snapshot of the GPU's memory. The program does not wait for that until it exits.
#pragma once

#include "device/state.h"

// Returns in the child too, whose launch then reaches the executor.
void executor_checks_before_launch(struct device *device, const struct kernel *kernel);
// With the device locked. Adds what children have found to the report. It does not return in a child.
void executor_checks_after_call(struct device *device);
void executor_checks_finish(struct device *device);
