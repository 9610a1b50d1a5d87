// Contexts are only handles here: all of them share the device's memory, modules and streams.
#pragma once

#include <cuda.h>
#include <stdbool.h>

struct device;

// The calling thread's, or NULL.
CUcontext context_current(void);
// What the thread makes goes with this context: a number that is never used again, or 0 for the primary one.
unsigned context_owner(void);
bool context_owner_lives(struct device *device, unsigned owner);
