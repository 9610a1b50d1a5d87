// The pieces that a program's own pool hands out of an allocation.
//
// Each is a second address of those bytes, in a slot of its own. So the pointer that a kernel was given
// decides its bounds, even where a live neighbour lies right behind them.
#pragma once

#include "device/state.h"

// As lf_carve and lf_uncarve. What cannot be guarded keeps its address, with a warning.
void *device_carve(struct device *device, void *pointer, size_t bytes);
void *device_uncarve(struct device *device, void *pointer);
