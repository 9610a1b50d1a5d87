// Remembers where the host issued each launch and copy, so that a race report can name both.
#pragma once

#include "device/cpu/state.h"

// Returns its number, which is 0 in a run that looks for no races. `launch` is NULL for other work.
uint32_t operation_add(struct device *device, const struct timeline *stream, const struct launch *launch);
// As fault_to_finding, with the host's line and the stream of each side of a race.
void operations_describe(const struct device *device, const struct fault *fault, struct finding *finding);
