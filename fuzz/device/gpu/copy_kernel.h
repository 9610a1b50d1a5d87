// lanefuzz's own kernel, which makes many copies and fills in one launch on the legacy default stream.
#pragma once

#include "device/gpu/driver.h"

#include <stdatomic.h>

struct batched_copy {
    uint64_t to, from; // a fill has no source
    uint64_t bytes;
    uint32_t fill; // a word; but what is left behind the last VECTOR_BYTES gets only its lowest byte
    uint32_t row;  // of the grid
};

enum { MAX_BATCHED_COPIES = 24, VECTOR_BYTES = 16 };

// Rows run at the same time. The copies of one row run in the list's order, for which it is a single block.
struct copy_list {
    struct batched_copy copies[MAX_BATCHED_COPIES];
    uint32_t count, row_count;
    bool has_order; // some copy depends on another
};

struct copy_kernel {
    struct driver *driver;
    CUmodule module;
    CUfunction function;
    bool may_launch_early;   // the GPU has programmatic dependent launch
    uint32_t number;         // of the latest launch that was given one
    _Atomic uint32_t *ended; // pinned; the number of the latest that has ended
};

bool copy_kernel_start(struct copy_kernel *kernel, struct driver *driver, struct error *error);
void copy_kernel_release(struct copy_kernel *kernel);

// A launch that is to be polled gets the next number.
CUresult copy_kernel_launch(struct copy_kernel *kernel, const struct copy_list *list, bool is_polled);
// Waits for that launch, sooner than the driver would. What kernels have printed may stay in the driver's
// buffer.
CUresult copy_kernel_poll(struct copy_kernel *kernel, uint32_t number);
