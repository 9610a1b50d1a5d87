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
    struct copy_list list;
    bool is_marked;    // the list is to be polled
    bool is_in_flight; // something has been sent since the last batch_finish
};

bool batch_start(struct batch *batch, struct driver *driver, struct error *error);
void batch_release(struct batch *batch);

// These take effect in the order given, on the legacy default stream, at some batch_send.
void batch_fill(struct batch *batch, uint64_t to, uint8_t byte, size_t bytes);
void batch_fill_words(struct batch *batch, uint64_t to, uint32_t word, size_t count);
void batch_copy(struct batch *batch, uint64_t to, uint64_t from, size_t bytes);
// Takes a copy of `from` at once.
void batch_write(struct batch *batch, uint64_t to, const void *from, size_t bytes);
// Where the bytes will be after batch_finish, until the first read or write after staging_recycle. NULL if
// the run must stop.
const void *batch_read(struct batch *batch, uint64_t from, size_t bytes);

void batch_send(struct batch *batch);
// Sends, and waits for the legacy default stream. False if the GPU is lost.
bool batch_finish(struct batch *batch);

// Names the present end of the queue, which must not be empty. Nothing is sent yet.
uint32_t batch_mark(struct batch *batch);
// Waits for all work up to the mark. What kernels have printed may stay in the driver's buffer. False if the
// GPU is lost.
bool batch_reach(struct batch *batch, uint32_t mark);
