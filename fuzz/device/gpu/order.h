// Keeps lanefuzz's own batched transfers in order with the program's work.
#pragma once

#include "device/gpu/state.h"

// A driver's call whose status may tell of a fault, and one that may block as well.
#define DRIVER(device, name, ...) \
    driver_watch(&(device)->gpu->driver, (device)->gpu->driver.name(__VA_ARGS__))
#define DRIVER_WAIT(device, name, ...)   \
    driver_watch(&(device)->gpu->driver, \
                 TIMED(&(device)->gpu->driver, UNLOCKED(device, (device)->gpu->driver.name(__VA_ARGS__))))

// Puts all that is queued ahead of new work on the stream.
void order_before_work(struct device *device, CUstream stream);
// Puts all of the program's work ahead of what is queued next.
void order_before_batch(struct device *device);
// After something has been queued.
void order_after_batch(struct device *device);

// As in struct backend_calls.
const char *order_admit_closed_code(struct device *device);
CUresult order_wait(struct device *device);
CUresult order_wait_for_stream(struct device *device, CUstream stream);
bool order_is_capturing(struct device *device, CUstream stream);
