// What `lanefuzz build` tells the interceptors about code that nvcc's stubs do not register.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Adds a module given as PTX, before main. The text is borrowed for good.
__attribute__((visibility("default"))) void lf_add_ptx(const char *text);

// Tells which PTX a cubin was assembled from. Both are copied. When the same bytes are loaded, that
// PTX is checked.
__attribute__((visibility("default"))) void lf_pair_cubin(const void *cubin, size_t bytes, const char *ptx);

struct lf_nvrtc {
    int (*get_cubin)(void *program, char *cubin), (*get_cubin_size)(void *program, size_t *bytes);
    int (*get_ptx)(void *program, char *ptx), (*get_ptx_size)(void *program, size_t *bytes);
};

// Is nvrtcGetCUBIN, and pairs the cubin with the program's PTX.
__attribute__((visibility("default"))) int lf_get_nvrtc_cubin(const struct lf_nvrtc *nvrtc, void *program,
                                                              char *cubin);

// Runs before each CUDA call that is not wrapped. It returns a function to be called instead: the model of
// a driver call or, on the executor and with the run stopped, one that only fails. With NULL, the call passes
// through.
__attribute__((visibility("default"))) void *lf_before_foreign_call(const char *name);

// Runs before a call that lanefuzz models, but whose handles the target also gives to one that it does not.
// True on a GPU, where all such calls pass through.
__attribute__((visibility("default"))) bool lf_passes_through(const char *name);

// Stops the run, and returns a function that only fails. It is for a call that cannot take lanefuzz's
// handles, in a library whose static runtime did not show that it would be made.
__attribute__((visibility("default"))) void *lf_refuse_library_call(const char *name);

struct lf_destination {
    const char *name;
    void *function; // NULL leaves the calls as they are
};

// Runs before the constructors of the shared library that holds `address`. It redirects the library's calls
// if its file's name begins with one of `names`. Both lists end with zeros.
__attribute__((visibility("default"))) void lf_intercept_library(const void *address,
                                                                 const char *const *names,
                                                                 const struct lf_destination *destinations);

// Has each run warn of a library whose kernels lanefuzz does not see, before main. Both texts are borrowed
// for good.
__attribute__((visibility("default"))) void lf_add_unchecked_library(const char *library, const char *reason);

// The target is linked with libraries of the user's, which may use the device unseen.
extern __attribute__((visibility("default"))) const bool lf_has_foreign_libraries;
