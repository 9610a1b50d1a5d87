// What `lanefuzz build` tells the interceptors about code that nvcc's stubs do not register.
#pragma once

#include <stdbool.h>

// Adds a module given as PTX, before main. The text is borrowed for good.
__attribute__((visibility("default"))) void lf_add_ptx(const char *text);

// Runs before each CUDA call that lanefuzz does not model. On a GPU it returns NULL, and the call passes
// through. On the executor the run stops, and it returns a function that only fails, to be called instead.
__attribute__((visibility("default"))) void *lf_before_foreign_call(const char *name);

// Runs before a call that lanefuzz models, but whose handles the target also gives to one that it does not.
// True on a GPU, where all such calls pass through.
__attribute__((visibility("default"))) bool lf_passes_through(const char *name);

// The target is linked with libraries of the user's, which may use the device unseen.
extern __attribute__((visibility("default"))) const bool lf_has_foreign_libraries;
