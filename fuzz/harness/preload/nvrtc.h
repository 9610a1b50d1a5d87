// The executor cannot run the cubins that NVRTC gives a program, so it is told their PTX.
#pragma once

#include "intercept/loaded_object.h"

// Replaces the library's nvrtcGetCUBIN, for dlsym too. It does nothing unless the object is NVRTC and the
// back end is the executor.
void nvrtc_intercept(const struct loaded_object *object);
bool nvrtc_is_replacement(const void *function);
