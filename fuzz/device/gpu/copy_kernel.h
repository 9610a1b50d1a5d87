// lanefuzz's own kernel, which makes many copies and fills in one launch on the legacy default stream.
#pragma once

#include "device/gpu/driver.h"

#include <stdatomic.h>

struct batched_copy {
    uint64_t to, from; // a fill has no source
    uint64_t bytes;
    uint64_t fill; // a word; but what is left behind the last VECTOR_BYTES gets only its lowest byte
};

enum { MAX_BATCHED_COPIES = 24, VECTOR_BYTES = 16 };

struct copy_kernel {
    struct driver *driver;
    CUmodule module;
    CUfunction function;
    bool may_launch_early;   // the GPU has programmatic dependent launch
    _Atomic uint32_t *flags; // pinned; one for each block
    uint32_t number;         // which they are set to
};

bool copy_kernel_start(struct copy_kernel *kernel, struct driver *driver, struct error *error);
void copy_kernel_release(struct copy_kernel *kernel);

// The copies run at the same time, so none may depend on another.
CUresult copy_kernel_launch(struct copy_kernel *kernel, const struct batched_copy copies[MAX_BATCHED_COPIES],
                            size_t count);
// The same, and it waits for the stream sooner than the driver would. What kernels have printed may stay in
// the driver's buffer.
CUresult copy_kernel_run(struct copy_kernel *kernel, const struct batched_copy copies[MAX_BATCHED_COPIES],
                         size_t count);
