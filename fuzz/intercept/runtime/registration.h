// The device code that the process registers, and the host symbols that stand for its parts. A file's code is
// loaded into the device when it is first needed.
#pragma once

#include "device/state.h"

// The text is borrowed for good.
void registration_add_ptx(const char *text);

// For code that the program has loaded itself, so that its kernels are handles too. The module stays the
// caller's.
struct registered_image *registration_add_module(struct device *device, struct module *module);
void registration_add_kernel(struct registered_image *image, const void *handle, struct kernel *kernel);
// Makes `alias` another handle of the kernel that registration_find_kernel has found by `handle`.
void registration_add_alias(const void *alias, const void *handle);
void registration_remove_module(struct registered_image *image);

// Loads all of it now, so that its branches have the same numbers in every process.
bool registration_load(struct device *device, struct error *error);

// By its stub, or by itself as a handle. NULL if there is none, or if the run has stopped.
struct kernel *registration_find_kernel(const void *stub);
const void *registration_stub_of(const struct kernel *kernel);
// NULL if the symbol is none, or if the run has stopped.
const struct variable *registration_find_variable(struct device *device, const void *symbol);
