// What sets the executor's devices apart, if it poses as several.
#pragma once

#include "device/cpu/work.h"

// Until executor_leave_device, kernels see the thread's device: its variables, and the memory that it
// reaches.
void cpu_enter_device(struct device *device);

// A copy in a default stream is also ordered with the default streams of the devices whose memory it touches.
// Call this both before and after it.
void cpu_join_owners(struct device *device, const struct transfer *transfer, const struct work *work);
