// Guards from outside, for code without bounds checks: the unmodified build, and closed libraries.
//
// The bytes beside an allocation get a known value. A stray read then spoils the result, and a stray write
// shows. Only the unmodified build has a redzone before an allocation too.
#pragma once

#include "device/gpu/state.h"

void redzones_begin_run(struct device *device);
// Guards all live allocations, and those that the run makes later.
void redzones_raise(struct device *device);
void redzones_add(struct device *device, const struct allocation *allocation);
// No work may be using the allocation.
void redzones_check_now(struct device *device, const struct allocation *allocation);

void redzones_queue_fetch(struct device *device);
// Once that has arrived, reports a redzone that was written.
void redzones_check(struct device *device);
