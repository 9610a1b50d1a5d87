// The process's one device, and the frame around each intercepted call.
#pragma once

#include "device/device.h"
#include "intercept/hooks.h"

void intercept_set_device(struct device *device);
// For a process that does not know when CUDA will be used: the next use calls `start`, which sets the
// device.
void intercept_start_on_demand(void (*start)(void));
// Ends the process if there is none yet, which is so when a target's global constructor uses CUDA.
struct device *intercept_device(void);
bool intercept_has_device(void);
bool intercept_has_gpu(void);
// Whether any thread is inside the device. Safe in a signal handler.
bool intercept_is_busy(void);

// At the start of each run.
void intercept_set_hooks(const struct intercept_hooks *hooks);
// Counts the runs, so that a thread can tell what it remembers from an earlier one.
unsigned intercept_run_number(void);
bool intercept_owns_device(void);
void intercept_before_launch(const struct kernel *kernel);
void intercept_after_call(void);
