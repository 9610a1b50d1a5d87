#include "harness/verdict/results.h"

#include "base/text.h"
#include "harness/api/buffers.h"
#include "harness/api/current.h"

bool results_check_uploads(struct error *error)
{
    size_t count;
    const struct buffer *buffers = buffers_list(&count);
    for (const struct buffer *buffer = buffers; buffer < buffers + count; buffer++)
        if (buffer->role == LF_INPUT && buffer->host_copy_was_asked &&
            memcmp(buffer->host_copy, buffer->sent.bytes, buffer->bytes) != 0)
            return error_set(
                error,
                "the target changed the host copy of the input \"%s\", and the device never got that: call "
                "lf_upload after writing it, or give the reference a copy if it is the one that writes",
                buffer->name);
    return true;
}

// An output that the target read back, and never made a reference for, is left to its lf_check.
static bool is_compared(const struct buffer *buffer)
{
    return buffer->role == LF_INPUT ||
           (buffer->role != LF_SCRATCH &&
            (buffer->host_copy_was_asked || !buffer->result_was_asked || current.has_no_reference));
}

void results_request(void)
{
    size_t count;
    struct buffer *buffers = buffers_list(&count);
    // Reading an input waits for all streams, which must not happen before the outputs are read on theirs.
    for (int inputs = 0; inputs <= 1; inputs++)
        for (struct buffer *buffer = buffers; buffer < buffers + count; buffer++)
            if ((buffer->role == LF_INPUT) == inputs && is_compared(buffer) && buffer->bytes > 0)
                buffer->got = buffers_read(buffer);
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

static void make_comparison(struct buffer *buffer, struct comparison *comparison)
{
    const bool is_input = buffer->role == LF_INPUT;
    uint8_t *want = is_input ? buffer->sent.bytes : buffer->host_copy;
    *comparison = (struct comparison){
        .type = buffer->type,
        .scalar = buffer->scalar,
        .lanes = buffer->element_bytes / buffer->scalar->bytes,
        .count = buffer->bytes / buffer->scalar->bytes,
        .got = buffer->got,
        .want = want,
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
    if (current.has_no_reference && !is_input) {
        // Until something stands in, what is wanted is what the device gave.
        memcpy(want, buffer->got, buffer->bytes);
        comparison->want_poison = comparison->got_poison;
    }
    memcpy(comparison->name, buffer->name, sizeof comparison->name);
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

bool results_were_checked(void)
{
    size_t count;
    const struct buffer *buffers = buffers_list(&count);
    for (const struct buffer *buffer = buffers; buffer < buffers + count; buffer++)
        if (buffer->bytes == 0 || buffer->result_was_asked || buffer->role == LF_INOUT ||
            buffer->role == LF_OUTPUT)
            return true;
    return current.has_checked;
}
