// Batched transfers: a run's data moves in one kernel launch each way.
//
// A run has several buffers, a bounds table and feedback, and each cudaMemcpy costs about as much as a small
// kernel. So copies and fills wait here, and one kernel makes them all, through pinned memory.
#pragma once

#include "device/gpu/copy_kernel.h"
#include "device/gpu/staging.h"

struct batch {
    struct driver *driver;
    struct staging staging;
    struct copy_kernel kernel;
    struct batched_copy copies[MAX_BATCHED_COPIES];
    size_t count;
    bool is_in_flight; // something has been sent since the last batch_finish
};

bool batch_start(struct batch *batch, struct driver *driver, struct error *error);
void batch_release(struct batch *batch);

// These take effect in the order given, on the legacy default stream, at some batch_send.
void batch_fill(struct batch *batch, uint64_t to, uint8_t byte, size_t bytes);
void batch_fill_words(struct batch *batch, uint64_t to, uint32_t word, size_t count);
// Takes a copy of `from` at once.
void batch_write(struct batch *batch, uint64_t to, const void *from, size_t bytes);
// Where the bytes will be after batch_finish, until the first read or write after staging_recycle. NULL if
// the run must stop.
const void *batch_read(struct batch *batch, uint64_t from, size_t bytes);

void batch_send(struct batch *batch);
// Sends, and waits for the legacy default stream. False if the GPU is lost.
bool batch_finish(struct batch *batch);
// The same a little sooner, but what kernels have printed may stay in the driver's buffer.
bool batch_finish_by_polling(struct batch *batch);
