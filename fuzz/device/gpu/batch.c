#include "device/gpu/batch.h"

#include "base/lazy.h"

enum { BLOCK_THREADS = 256, THREAD_BYTES = 16, MAX_BLOCKS = 128, PIECE_BYTES = 32 << 20 };
enum { BYTES_WORTH_A_LAUNCH = 256 << 10 };

// Row y of the grid makes copy y: 16 bytes a thread where both sides are aligned, and the rest byte by
// byte. The last threads take the rest, so that no thread waits for the bus twice.
static const char kernel_text[] =
    ".version 7.0\n.target sm_60\n.address_size 64\n"
    ".visible .entry transfer(.param .align 8 .b8 batch[768]) {\n"
    "  .reg .pred done, copies, aligned;\n"
    "  .reg .b32 row, block, blocks, width, lane, a, b, c, d;\n"
    "  .reg .b64 copy, to, from, bytes, whole, first, stride, i, at;\n"
    "  mov.u32 row, %ctaid.y; mov.u64 copy, batch; mad.wide.u32 copy, row, 32, copy;\n"
    "  ld.param.u64 to, [copy]; ld.param.u64 from, [copy+8]; ld.param.u64 bytes, [copy+16];\n"
    "  ld.param.u32 a, [copy+24]; mov.b32 b, a; mov.b32 c, a; mov.b32 d, a;\n"
    "  mov.u32 block, %ctaid.x; mov.u32 blocks, %nctaid.x; mov.u32 width, %ntid.x; mov.u32 lane, %tid.x;\n"
    "  mad.lo.u32 lane, block, width, lane; cvt.u64.u32 first, lane; mul.wide.u32 stride, blocks, width;\n"
    "  setp.ne.u64 copies, from, 0;\n"
    "  or.b64 at, to, from; and.b64 at, at, 15; setp.eq.u64 aligned, at, 0;\n"
    "  and.b64 whole, bytes, -16; selp.b64 whole, whole, 0, aligned;\n"
    "  shl.b64 i, first, 4;\n"
    "vectors:\n"
    "  setp.ge.u64 done, i, whole; @done bra tail;\n"
    "  add.u64 at, from, i; @copies ld.global.v4.u32 {a, b, c, d}, [at];\n"
    "  add.u64 at, to, i; st.global.v4.u32 [at], {a, b, c, d};\n"
    "  mad.lo.u64 i, stride, 16, i; bra vectors;\n"
    "tail:\n"
    "  add.u64 i, whole, stride; sub.u64 i, i, first; sub.u64 i, i, 1;\n"
    "singles:\n"
    "  setp.ge.u64 done, i, bytes; @done ret;\n"
    "  add.u64 at, from, i; @copies ld.global.u8 a, [at];\n"
    "  add.u64 at, to, i; st.global.u8 [at], a;\n"
    "  add.u64 i, i, stride; bra singles;\n"
    "}\n";

_Static_assert(sizeof(struct batched_copy) == 32 && MAX_BATCHED_COPIES * 32 == 768,
               "the kernel spells out both sizes");

bool batch_start(struct batch *batch, struct driver *driver, struct error *error)
{
    batch->driver = driver;
    return driver_ok(driver, driver->cuModuleLoadDataEx(&batch->module, kernel_text, 0, NULL, NULL),
                     "load lanefuzz's own kernel", error) &&
           driver_ok(driver, driver->cuModuleGetFunction(&batch->kernel, batch->module, "transfer"),
                     "find lanefuzz's own kernel", error);
}

void batch_release(struct batch *batch)
{
    if (batch->module)
        batch->driver->cuModuleUnload(batch->module);
    staging_release(&batch->staging, batch->driver);
}

void batch_send(struct batch *batch)
{
    if (batch->count == 0)
        return;
    batch->is_in_flight = true;
    uint64_t longest = 0;
    for (size_t i = 0; i < batch->count; i++)
        longest = MAX(longest, batch->copies[i].bytes);
    const unsigned blocks = (unsigned)MIN(longest / THREAD_BYTES / BLOCK_THREADS + 1, MAX_BLOCKS);
    driver_require(batch->driver,
                   batch->driver->cuLaunchKernel(batch->kernel, blocks, (unsigned)batch->count, 1,
                                                 BLOCK_THREADS, 1, 1, 0, NULL, (void *[]){batch->copies},
                                                 NULL),
                   "move data on the GPU");
    batch->count = 0;
}

bool batch_finish(struct batch *batch)
{
    batch_send(batch);
    batch->is_in_flight = false;
    return driver_require(batch->driver, TIMED(batch->driver, batch->driver->cuStreamSynchronize(NULL)),
                          "wait for the GPU") &&
           !batch->driver->is_lost;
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
    const uint32_t tail[THREAD_BYTES / sizeof word] = {word, word, word, word};
    const size_t bytes = count * sizeof word, whole = bytes / THREAD_BYTES * THREAD_BYTES;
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
