// Decides whether a read of unwritten memory matters, in a program that cannot be run again.
//
// Before each of a kernel's first launches the process forks. If the launch then reads unwritten memory, the
// child repeats it with another poison there. The read is a finding if that changes what the kernel stores.
#pragma once

#include "device/state.h"

// It may leave the device locked, for the same thread's next call of poison_after_call.
void poison_before_launch(struct device *device, const struct kernel *kernel);
// Does not return in the child.
void poison_after_call(struct device *device);
