// Contexts are only handles here: all of them share the device's memory, modules and streams.
#pragma once

#include <cuda.h>

// The calling thread's, or NULL.
CUcontext context_current(void);
