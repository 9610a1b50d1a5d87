#include "device/gpu/batch.h"

#include "base/lazy.h"

enum { BYTES_OF_A_BLOCK = 16 << 10, BYTES_WORTH_A_LAUNCH = 256 << 10, PIECE_BYTES = 32 << 20 };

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
    struct copy_list *list = &batch->list;
    if (list->count == 0)
        return;
    batch->is_in_flight = true;
    driver_require(batch->driver, copy_kernel_launch(&batch->kernel, list, batch->is_marked),
                   "move data on the GPU");
    list->count = list->row_count = 0;
    list->has_order = batch->is_marked = false;
}

static bool end_wait(struct batch *batch, CUresult status)
{
    return driver_require(batch->driver, status, "wait for the GPU") && !batch->driver->is_lost;
}

bool batch_finish(struct batch *batch)
{
    batch_send(batch);
    batch->is_in_flight = false;
    return end_wait(batch, TIMED(batch->driver, batch->driver->cuStreamSynchronize(NULL)));
}

uint32_t batch_mark(struct batch *batch)
{
    batch->is_marked = true;
    return batch->kernel.number + 1;
}

bool batch_reach(struct batch *batch, uint32_t mark)
{
    if (mark == batch->kernel.number + 1) {
        batch_send(batch);
        batch->is_in_flight = false;
    }
    return end_wait(batch, TIMED(batch->driver, copy_kernel_poll(&batch->kernel, mark)));
}

static bool overlap(uint64_t a, uint64_t a_bytes, uint64_t b, uint64_t b_bytes)
{
    return a && b && a < b + b_bytes && b < a + a_bytes;
}

static bool replaces(const struct batched_copy *later, const struct batched_copy *earlier)
{
    return later->to <= earlier->to && earlier->to + earlier->bytes <= later->to + later->bytes;
}

// How a new copy stands to those in the list, with a bit for each.
struct conflicts {
    uint32_t followed; // they must run before it
    uint32_t replaced; // it overwrites all that they write, which nothing has read
};

static struct conflicts find_conflicts(const struct copy_list *list, const struct batched_copy *copy)
{
    struct conflicts found = {0};
    bool is_read = false;
    for (uint32_t i = list->count; i-- > 0;) {
        const struct batched_copy *earlier = &list->copies[i];
        const bool reads = overlap(copy->to, copy->bytes, earlier->from, earlier->bytes);
        is_read |= reads;
        if (!is_read && replaces(copy, earlier))
            found.replaced |= 1U << i;
        else if (reads || overlap(copy->to, copy->bytes, earlier->to, earlier->bytes) ||
                 overlap(copy->from, copy->bytes, earlier->to, earlier->bytes))
            found.followed |= 1U << i;
    }
    return found;
}

// Order within a launch leaves one block to each row, which is too little for a large copy.
static bool needs_own_launch(const struct copy_list *list, const struct batched_copy *copy, bool has_order)
{
    bool is_large = copy->bytes > BYTES_OF_A_BLOCK;
    for (uint32_t i = 0; has_order && !list->has_order && i < list->count; i++)
        is_large |= list->copies[i].bytes > BYTES_OF_A_BLOCK;
    return (has_order && is_large) || MAX(list->count, list->row_count) == MAX_BATCHED_COPIES;
}

// The copy joins the rows of all that it conflicts with into one.
static void append(struct copy_list *list, struct batched_copy copy, struct conflicts conflicts)
{
    uint32_t rows = 0, kept = 0;
    for (uint32_t left = conflicts.followed | conflicts.replaced; left; left &= left - 1)
        rows |= 1U << list->copies[__builtin_ctz(left)].row;
    copy.row = rows ? (uint32_t)__builtin_ctz(rows) : list->row_count++;
    for (uint32_t i = 0; i < list->count; i++) {
        if (rows >> list->copies[i].row & 1)
            list->copies[i].row = copy.row;
        if (!(conflicts.replaced >> i & 1))
            list->copies[kept++] = list->copies[i];
    }
    list->copies[kept] = copy;
    list->count = kept + 1;
    list->has_order |= conflicts.followed != 0;
}

static void add(struct batch *batch, struct batched_copy copy)
{
    if (copy.bytes == 0)
        return;
    struct conflicts conflicts = find_conflicts(&batch->list, &copy);
    if (needs_own_launch(&batch->list, &copy, batch->list.has_order || conflicts.followed)) {
        batch_send(batch);
        conflicts = (struct conflicts){0};
    }
    append(&batch->list, copy, conflicts);
}

void batch_fill(struct batch *batch, uint64_t to, uint8_t byte, size_t bytes)
{
    add(batch, (struct batched_copy){.to = to, .bytes = bytes, .fill = byte * UINT32_C(0x01010101)});
}

// The kernel fills what is left behind the last 16 bytes with one byte, so that part is written.
void batch_fill_words(struct batch *batch, uint64_t to, uint32_t word, size_t count)
{
    const uint32_t tail[VECTOR_BYTES / sizeof word] = {word, word, word, word};
    const size_t bytes = count * sizeof word, whole = bytes / VECTOR_BYTES * VECTOR_BYTES;
    add(batch, (struct batched_copy){.to = to, .bytes = whole, .fill = word});
    batch_write(batch, to + whole, tail, bytes - whole);
}

void batch_copy(struct batch *batch, uint64_t to, uint64_t from, size_t bytes)
{
    add(batch, (struct batched_copy){.to = to, .from = from, .bytes = bytes});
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
        batch_copy(batch, to + at, (uintptr_t)staged, piece);
    }
}

const void *batch_read(struct batch *batch, uint64_t from, size_t bytes)
{
    const void *staged = staging_take(&batch->staging, batch->driver, bytes);
    if (staged)
        batch_copy(batch, (uintptr_t)staged, from, bytes);
    // It then arrives while the host does other work.
    if (bytes >= BYTES_WORTH_A_LAUNCH)
        batch_send(batch);
    return staged;
}
