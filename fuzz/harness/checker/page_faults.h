// The program's page faults that concern the device: those by which the executor watches the host for races,
// and those of a device pointer that the host follows. All others stay the program's.
#pragma once

#include "device/state.h"

// After each CUDA call, since the program may have put a handler of its own in front.
void page_faults_watch(struct device *device);
