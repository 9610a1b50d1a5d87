// Spares the children of a fork server the decoding of kernels.
#pragma once

#include "device/state.h"

// For the cpu back end. A kernel that it leaves out, or cannot decode, is decoded at its first launch as
// usual.
void device_decode_ahead(struct device *device);
