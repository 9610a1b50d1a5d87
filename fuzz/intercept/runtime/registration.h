// The device code that the process registers before main, and the host symbols that stand for its parts.
#pragma once

#include "device/state.h"

// The text is borrowed for good.
void registration_add_ptx(const char *text);

// Loads all of it into the device.
bool registration_load(struct device *device, struct error *error);
// Once the device has started, sets the pointers through which the host reaches __managed__ variables.
bool registration_point_at_managed(struct device *device, struct error *error);

// By its stub, or by itself as a handle. NULL if there is none.
struct kernel *registration_find_kernel(const void *stub);
const void *registration_stub_of(const struct kernel *kernel);
// NULL if the symbol is none, or if the run has stopped.
const struct variable *registration_find_variable(struct device *device, const void *symbol);
