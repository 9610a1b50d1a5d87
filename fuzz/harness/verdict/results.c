#include "harness/verdict/results.h"

#include "base/lazy.h"
#include "base/text.h"
#include "harness/api/buffers.h"
#include "harness/api/current.h"
#include "harness/verdict/windows.h"

bool results_check_uploads(struct error *error)
{
    size_t count;
    const struct buffer *buffers = buffers_list(&count);
    for (const struct buffer *buffer = buffers; buffer < buffers + count; buffer++)
        if (buffer->role == LF_INPUT && buffer->host_copy_was_asked &&
            !lazy_equal(buffer->host_copy, buffer->sent.bytes, buffer->bytes))
            return error_set(
                error,
                "the target changed the host copy of the input \"%s\", and the device never got that: call "
                "lf_upload after writing it, or give the reference a copy if it is the one that writes",
                buffer->name);
    return true;
}

// An output that the target read back, and never made a reference for, is left to its lf_check. A tensor that
// is changed in place is compared as a result.
static bool is_compared(const struct buffer *buffer)
{
    if (buffer->tensor)
        return buffer->role != LF_INOUT;
    return buffer->role == LF_INPUT ||
           (buffer->role != LF_SCRATCH &&
            (buffer->host_copy_was_asked || !buffer->result_was_asked || current.has_no_reference));
}

bool results_find_write_before_view(struct finding *finding)
{
    size_t count;
    const struct buffer *buffers = buffers_list(&count);
    for (const struct buffer *buffer = buffers; buffer < buffers + count; buffer++)
        for (size_t distance = buffer->lead_bytes; buffer->got && distance > 0; distance--) {
            if (*(buffer->got - distance) == poison_byte(current.plan.poison))
                continue;
            finding->kind = KIND_OUT_OF_BOUNDS;
            TEXT_SET(finding->buffer, "%s", buffer->name);
            TEXT_SET(finding->headline, "a write %zu byte%s before the start of \"%s\", which is a view",
                     distance, text_plural(distance), buffer->name);
            return true;
        }
    return false;
}

// What is ignored becomes zero on both sides. That comes first, as it may lie within what is unordered.
static void apply_spans(struct buffer *buffer, uint8_t *want, struct comparison *comparison)
{
    uint8_t *got = store_copy(&buffer->edited, buffer->got, buffer->bytes);
    const struct span *spans = buffer->spans.items, *end = spans + buffer->spans.count;
    for (const struct span *span = spans; span < end; span++)
        if (span->is_ignored) {
            memset(got + span->offset, 0, span->count * span->element_bytes);
            memset(want + span->offset, 0, span->count * span->element_bytes);
        }
    for (const struct span *span = spans; span < end; span++)
        if (!span->is_ignored) {
            struct comparison shape = *comparison;
            shape.lanes = span->element_bytes / buffer->scalar->bytes;
            compare_sort(&shape, got + span->offset, want + span->offset, span->count);
        }
    comparison->got = got;
}

static uint8_t *wanted_bytes(const struct buffer *buffer)
{
    return buffer->role == LF_INPUT ? buffer->sent.bytes : buffer->host_copy;
}

// A result was not made as an output, so where it is unwritten it holds the poison of any fresh memory.
// Unless its tolerance is given, that of the buffer is the reference's own error.
static void describe_tensor(const struct buffer *buffer, struct comparison *comparison)
{
    if (!(buffer->items & ITEM_BIT(ITEM_STRIDED_VIEWS)))
        comparison->shape = &buffer->tensor->shape;
    if (!buffer->tensor->is_result)
        return;
    comparison->got_poison = poison_byte(current.plan.poison);
    comparison->tolerance_is_floor = !buffer->tolerance_is_given && scalar_is_floating(buffer->scalar);
    if (comparison->tolerance_is_floor) {
        comparison->tolerance.abs += buffer->tolerance.abs;
        comparison->tolerance.whole_limit = 0;
    }
}

static void describe_comparison(const struct buffer *buffer, struct comparison *comparison)
{
    const bool is_input = buffer->role == LF_INPUT;
    *comparison = (struct comparison){
        .type = buffer->type,
        .scalar = buffer->scalar,
        .lanes = buffer->element_bytes / buffer->scalar->bytes,
        .count = buffer->bytes / buffer->scalar->bytes,
        .got = buffer->got,
        .want = wanted_bytes(buffer),
        .oracle = "the reference",
        .is_input = is_input,
        .has_poison = !buffer->has_data,
        .got_poison = poison_byte(current.plan.output_poison),
        .want_poison = buffers_host_poison(),
        .has_large_inputs = !is_input && current.verdict->drawn.conditions.items[ITEM_LARGE_VALUES].amount,
        .is_exact = is_input || !(buffer->tolerance_is_given || scalar_is_floating(buffer->scalar)),
        .tolerance_is_given = buffer->tolerance_is_given,
        .tolerance =
            buffer->tolerance_is_given ? buffer->tolerance : compare_default_tolerance(buffer->scalar),
    };
    memcpy(comparison->name, buffer->name, sizeof comparison->name);
    if (buffer->tensor)
        describe_tensor(buffer, comparison);
}

// Any read on the device waits for all streams, which must not happen before outputs are read on theirs. And
// a window's reads void the others.
enum read_turn { READ_ON_SIDE_STREAM, READ_BY_WINDOW, READ_WHOLE };

static enum read_turn turn_of(const struct buffer *buffer)
{
    if (current.is_large && window_is_needed(buffer))
        return READ_BY_WINDOW;
    return current.is_on_side_stream && buffer->role != LF_INPUT ? READ_ON_SIDE_STREAM : READ_WHOLE;
}

void results_request(void)
{
    size_t count;
    struct buffer *buffers = buffers_list(&count);
    for (enum read_turn turn = 0; turn <= READ_WHOLE; turn++)
        for (struct buffer *buffer = buffers; buffer < buffers + count; buffer++) {
            if (turn_of(buffer) != turn || !is_compared(buffer) || buffer->bytes == 0)
                continue;
            if (turn == READ_BY_WINDOW)
                window_fetch(buffer, describe_comparison);
            else
                buffer->got = buffers_read(buffer);
        }
}

static void make_comparison(struct buffer *buffer, struct comparison *comparison)
{
    uint8_t *want = wanted_bytes(buffer);
    describe_comparison(buffer, comparison);
    if (buffer->is_windowed) {
        window_narrow(buffer, comparison);
        return;
    }
    if (current.has_no_reference && buffer->role != LF_INPUT) {
        // Until something stands in, what is wanted is what the device gave.
        memcpy(want, buffer->got, buffer->bytes);
        comparison->want_poison = comparison->got_poison;
    }
    if (buffer->spans.count > 0)
        apply_spans(buffer, want, comparison);
}

size_t results_gather(struct comparison *comparisons)
{
    size_t count, made = 0;
    struct buffer *buffers = buffers_list(&count);
    for (struct buffer *buffer = buffers; buffer < buffers + count; buffer++)
        if (buffer->got && buffer->role == LF_INPUT)
            make_comparison(buffer, &comparisons[made++]);
    for (struct buffer *buffer = buffers; buffer < buffers + count; buffer++)
        if (buffer->got && buffer->role != LF_INPUT)
            make_comparison(buffer, &comparisons[made++]);
    return made;
}

bool results_can_wait(void)
{
    enum { MOST_BYTES = 256 << 10 }; // beyond it, keeping them costs more than the wait
    size_t count, bytes = 0;
    const struct buffer *buffers = buffers_list(&count);
    for (const struct buffer *buffer = buffers; buffer < buffers + count; buffer++) {
        if (buffer->spans.count || buffer->lead_bytes)
            return false;
        bytes += buffer->bytes;
    }
    return bytes > 0 && bytes <= MOST_BYTES && !current.has_no_reference;
}

bool results_were_checked(void)
{
    size_t count;
    const struct buffer *buffers = buffers_list(&count);
    for (const struct buffer *buffer = buffers; buffer < buffers + count; buffer++)
        if (buffer->bytes == 0 || buffer->result_was_asked || buffer->role == LF_OUTPUT ||
            (buffer->role == LF_INOUT && !buffer->tensor))
            return true;
    return current.has_checked;
}
