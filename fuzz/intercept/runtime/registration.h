// The device code that the process registers, and the host symbols that stand for its parts. A file's code is
// loaded into the device when it is first needed.
#pragma once

#include "device/state.h"

// The text is borrowed for good.
void registration_add_ptx(const char *text);

// Loads all of it now, so that its branches have the same numbers in every process.
bool registration_load(struct device *device, struct error *error);

// By its stub, or by itself as a handle. NULL if there is none, or if the run has stopped.
struct kernel *registration_find_kernel(const void *stub);
const void *registration_stub_of(const struct kernel *kernel);
// NULL if the symbol is none, or if the run has stopped.
const struct variable *registration_find_variable(struct device *device, const void *symbol);
