#include "device/gpu/batch.h"

#include "base/lazy.h"

enum { BYTES_WORTH_A_LAUNCH = 256 << 10, PIECE_BYTES = 32 << 20 };

bool batch_start(struct batch *batch, struct driver *driver, struct error *error)
{
    batch->driver = driver;
    return copy_kernel_start(&batch->kernel, driver, error);
}

void batch_release(struct batch *batch)
{
    copy_kernel_release(&batch->kernel);
    staging_release(&batch->staging, batch->driver);
}

void batch_send(struct batch *batch)
{
    if (batch->count == 0)
        return;
    batch->is_in_flight = true;
    driver_require(batch->driver, copy_kernel_launch(&batch->kernel, batch->copies, batch->count),
                   "move data on the GPU");
    batch->count = 0;
}

static bool end_wait(struct batch *batch, CUresult status)
{
    batch->count = 0;
    batch->is_in_flight = false;
    return driver_require(batch->driver, status, "wait for the GPU") && !batch->driver->is_lost;
}

bool batch_finish(struct batch *batch)
{
    batch_send(batch);
    return end_wait(batch, TIMED(batch->driver, batch->driver->cuStreamSynchronize(NULL)));
}

bool batch_finish_by_polling(struct batch *batch)
{
    return batch->count ? end_wait(batch, copy_kernel_run(&batch->kernel, batch->copies, batch->count))
                        : batch_finish(batch);
}

static bool overlap(uint64_t a, uint64_t a_bytes, uint64_t b, uint64_t b_bytes)
{
    return a && b && a < b + b_bytes && b < a + a_bytes;
}

static bool replaces(const struct batched_copy *later, const struct batched_copy *earlier)
{
    return later->to <= earlier->to && earlier->to + earlier->bytes <= later->to + later->bytes;
}

// Copies of one launch run at once, so one that depends on another needs a launch of its own.
static bool must_follow(const struct batched_copy *later, const struct batched_copy *earlier)
{
    return overlap(later->from, later->bytes, earlier->to, earlier->bytes) ||
           overlap(later->to, later->bytes, earlier->from, earlier->bytes) ||
           (overlap(later->to, later->bytes, earlier->to, earlier->bytes) && !replaces(later, earlier));
}

static void add(struct batch *batch, struct batched_copy copy)
{
    if (copy.bytes == 0)
        return;
    for (size_t i = 0; i < batch->count; i++)
        if (must_follow(&copy, &batch->copies[i]))
            batch_send(batch);
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++)
        if (!replaces(&copy, &batch->copies[i]))
            batch->copies[kept++] = batch->copies[i];
    batch->count = kept;
    if (batch->count == MAX_BATCHED_COPIES)
        batch_send(batch);
    batch->copies[batch->count++] = copy;
}

void batch_fill(struct batch *batch, uint64_t to, uint8_t byte, size_t bytes)
{
    add(batch, (struct batched_copy){.to = to, .bytes = bytes, .fill = byte * UINT64_C(0x01010101)});
}

// The kernel fills what is left behind the last 16 bytes with one byte, so that part is written.
void batch_fill_words(struct batch *batch, uint64_t to, uint32_t word, size_t count)
{
    const uint32_t tail[VECTOR_BYTES / sizeof word] = {word, word, word, word};
    const size_t bytes = count * sizeof word, whole = bytes / VECTOR_BYTES * VECTOR_BYTES;
    add(batch, (struct batched_copy){.to = to, .bytes = whole, .fill = word});
    batch_write(batch, to + whole, tail, bytes - whole);
}

// Pinned memory is slow to get and hard on the machine, so a large write goes through it in pieces.
void batch_write(struct batch *batch, uint64_t to, const void *from, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += PIECE_BYTES) {
        if (at && batch_finish(batch))
            staging_recycle(&batch->staging);
        const size_t piece = MIN(bytes - at, PIECE_BYTES);
        void *staged = staging_take(&batch->staging, batch->driver, piece);
        if (!staged)
            return;
        lazy_read(staged, (const uint8_t *)from + at, piece);
        add(batch, (struct batched_copy){.to = to + at, .from = (uintptr_t)staged, .bytes = piece});
    }
}

const void *batch_read(struct batch *batch, uint64_t from, size_t bytes)
{
    const void *staged = staging_take(&batch->staging, batch->driver, bytes);
    if (staged)
        add(batch, (struct batched_copy){.to = (uintptr_t)staged, .from = from, .bytes = bytes});
    // It then arrives while the host does other work.
    if (bytes >= BYTES_WORTH_A_LAUNCH)
        batch_send(batch);
    return staged;
}
