#include "harness/verdict/windows.h"

#include "base/lazy.h"
#include "harness/api/current.h"
#include "intercept/intercept.h"

#include <stdlib.h>

enum {
    WINDOW_BYTES = 192 << 10, // a whole number of any vector type
    WINDOWS_A_READ = 128,
    // Rounding is measured only in the window, so outputs are taken whole for as long as that can be
    // afforded.
    MOST_WHOLE_OUTPUT_BYTES = 256 << 20,
};

static const struct tolerance far_off = {.rel = 0.1, .spread = 0.1};

struct scan {
    const struct buffer *buffer;
    struct comparison whole;
    const uint8_t *device; // the executor's own bytes, or NULL on a GPU
    bool began_alike;      // both sides pass wherever neither has been written
    const uint8_t *read;
    size_t read_offset, read_end;
};

bool window_is_needed(const struct buffer *buffer)
{
    return lazy_holds(buffer->host_copy, buffer->bytes) && !buffer->spans.count &&
           (buffer->role == LF_INPUT ||
            (buffer->bytes > MOST_WHOLE_OUTPUT_BYTES && !current.has_no_reference));
}

static uint32_t *window_of(const struct buffer *buffer)
{
    return &current.plan.windows[buffer - current.buffers.list];
}

static size_t window_bytes(const struct buffer *buffer)
{
    return MAX(WINDOW_BYTES / buffer->element_bytes, 1) * buffer->element_bytes;
}

static struct comparison part_of(const struct comparison *whole, size_t offset, size_t bytes)
{
    struct comparison part = *whole;
    part.whole_count = whole->count;
    part.first = offset / whole->scalar->bytes;
    part.count = MIN(bytes / whole->scalar->bytes, whole->count - part.first);
    return part;
}

// NULL once the device has failed.
static const uint8_t *read_now(const uint8_t *from, size_t bytes)
{
    const uint8_t *read = device_read(intercept_device(), from, bytes);
    device_synchronize(intercept_device());
    return report_is_decided(device_report(intercept_device())) ? NULL : read;
}

static bool copy_from_device(uint8_t *to, const uint8_t *from, size_t bytes)
{
    const uint8_t *read = read_now(from, bytes);
    return read && memcpy(to, read, bytes);
}

// The offsets rise.
static const uint8_t *read_window(struct scan *scan, size_t offset)
{
    if (offset >= scan->read_end) {
        scan->read_offset = offset;
        scan->read_end = MIN(offset + WINDOWS_A_READ * window_bytes(scan->buffer), scan->buffer->bytes);
        scan->read = read_now(scan->buffer->device + offset, scan->read_end - offset);
    }
    return scan->read ? scan->read + (offset - scan->read_offset) : NULL;
}

static bool is_untouched(const struct scan *scan, size_t offset, size_t bytes)
{
    return scan->began_alike && !lazy_is_written(scan->device + offset, bytes) &&
           !lazy_is_written(scan->whole.want + offset, bytes);
}

// Counted from 0.
static size_t choose_window(struct scan *scan)
{
    const size_t step = window_bytes(scan->buffer), count = (scan->buffer->bytes - 1) / step + 1;
    uint8_t *want = memory_allocate(step, 1);
    size_t chosen = SIZE_MAX;
    for (size_t window = 0; window < count; window++) {
        const size_t offset = window * step, bytes = MIN(step, scan->buffer->bytes - offset);
        if (is_untouched(scan, offset, bytes) || lazy_may_have_lost(scan->whole.want + offset, bytes))
            continue;
        struct comparison part = part_of(&scan->whole, offset, bytes);
        part.got = read_window(scan, offset);
        part.want = lazy_read(want, scan->whole.want + offset, bytes);
        if (part.got && compare_passes(&part))
            continue;
        const bool is_final = !part.got || part.is_exact || part.tolerance_is_given;
        part.tolerance = far_off;
        if (is_final || !compare_passes(&part)) {
            chosen = window;
            break;
        }
        chosen = MIN(chosen, window);
    }
    free(want);
    return MIN(chosen, count - 1);
}

// The executor's memory is the host's, and knows what has been written since it was filled.
static void look_into_executor(struct scan *scan)
{
    const struct buffer *buffer = scan->buffer;
    scan->device = device_read(intercept_device(), buffer->device, buffer->bytes);
    scan->began_alike = scan->whole.has_poison
                            ? lazy_was_set(scan->device, scan->whole.got_poison, buffer->bytes)
                            : lazy_share_source(scan->device, scan->whole.want, buffer->bytes);
}

void window_fetch(struct buffer *buffer, comparison_maker *make)
{
    struct scan scan = {.buffer = buffer};
    make(buffer, &scan.whole);
    device_synchronize(intercept_device());
    if (report_is_decided(device_report(intercept_device())))
        return;
    if (device_backend(intercept_device()) == BACKEND_CPU)
        look_into_executor(&scan);
    uint32_t *window = window_of(buffer);
    if (!*window || (*window - 1) * window_bytes(buffer) >= buffer->bytes)
        *window = 1 + choose_window(&scan);
    const size_t offset = (*window - 1) * window_bytes(buffer);
    const size_t bytes = MIN(window_bytes(buffer), buffer->bytes - offset), lead = buffer->lead_bytes;
    uint8_t *copy = store_provide(&buffer->edited, lead + bytes);
    buffer->is_windowed = true;
    if (copy_from_device(copy, buffer->device - lead, lead) &&
        copy_from_device(copy + lead, buffer->device + offset, bytes))
        buffer->got = copy + lead;
}

void window_narrow(struct buffer *buffer, struct comparison *comparison)
{
    const size_t offset = (*window_of(buffer) - 1) * window_bytes(buffer);
    *comparison = part_of(comparison, offset, window_bytes(buffer));
    comparison->want =
        store_copy(&buffer->wanted, comparison->want + offset, comparison->count * comparison->scalar->bytes);
}
