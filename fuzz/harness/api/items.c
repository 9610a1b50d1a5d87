#include "harness/api/items.h"

#include "base/text.h"
#include "case/items.h"
#include "harness/api/current.h"
#include "oracle/items.h"

_Static_assert(LF_SPECIAL_VALUES == ITEM_BIT(ITEM_SPECIAL_VALUES) &&
                   LF_LARGE_VALUES == ITEM_BIT(ITEM_LARGE_VALUES) &&
                   LF_OFFSET_VIEWS == ITEM_BIT(ITEM_OFFSET_VIEWS) &&
                   LF_SIDE_STREAM == ITEM_BIT(ITEM_SIDE_STREAM) &&
                   LF_STRIDED_VIEWS == ITEM_BIT(ITEM_STRIDED_VIEWS),
               "a set of items has the bits of lf_accept");

void lf_accept(unsigned items)
{
    current_require_running();
    struct error error;
    if (!items_check(items, &error))
        current_stop(OUTCOME_ERROR, "lf_accept: %s", error.message);
    current.plan.accepted |= items;
}

static const struct item_use *asked_use(enum item item)
{
    return &current.plan.request->input.conditions.items[item];
}

bool items_give(enum item item)
{
    if (!asked_use(item)->amount)
        return false;
    const bool is_given =
        !current.plan.request->input.conditions.if_accepted || current.plan.accepted & ITEM_BIT(item);
    current.withheld |= is_given ? 0 : ITEM_BIT(item);
    return is_given;
}

static bool is_meant(enum item item, const struct buffer *buffer)
{
    const char *meant = asked_use(item)->buffer;
    if (!*meant || text_equal(meant, buffer->name))
        return true;
    size_t number = 1;
    for (const struct buffer *earlier = current.buffers.list; earlier < buffer; earlier++)
        number += earlier->suiting >> item & 1;
    return *meant == '#' && strtoul(meant + 1, NULL, 10) == number;
}

// Only one tensor gets an item that the target does not accept, so that the case names it.
static bool accepts_by_itself(enum item item, const struct buffer *buffer)
{
    if (!buffer->tensor || !(buffer->tensor->accepted & ITEM_BIT(item)) || !asked_use(item)->amount)
        return false;
    for (const struct buffer *earlier = current.buffers.list; earlier < buffer; earlier++)
        if (earlier->items & ITEM_BIT(item))
            return false;
    return true;
}

static void give_strides(struct buffer *buffer)
{
    const int64_t count = buffer->tensor->counts[asked_use(ITEM_STRIDED_VIEWS)->amount];
    if (count)
        buffer->bytes = (size_t)count * buffer->element_bytes;
    else
        buffer->items &= ~ITEM_BIT(ITEM_STRIDED_VIEWS);
}

void items_choose(struct buffer *buffer)
{
    buffer->suiting = buffer->bytes ? items_suiting(buffer->role, buffer->scalar) : 0;
    if (buffer->tensor && buffer->bytes)
        buffer->suiting = (buffer->suiting | ITEM_BIT(ITEM_STRIDED_VIEWS)) & buffer->tensor->suiting;
    for (enum item item = 0; current.asked >> item; item++)
        if (buffer->suiting & ITEM_BIT(item) && (items_give(item) || accepts_by_itself(item, buffer)) &&
            is_meant(item, buffer))
            buffer->items |= ITEM_BIT(item);
    if (buffer->tensor && buffer->items & ITEM_BIT(ITEM_STRIDED_VIEWS))
        give_strides(buffer);
    if (buffer->items & ITEM_BIT(ITEM_OFFSET_VIEWS))
        buffer->lead_bytes = asked_use(ITEM_OFFSET_VIEWS)->amount * buffer->element_bytes;
}

// An item that only one buffer got is put down to that buffer by name.
static void record_buffer(enum item item, const struct buffer *buffer, struct item_use *use)
{
    const bool is_first = !use->amount;
    *use = *asked_use(item);
    if (!is_first)
        return;
    memcpy(use->buffer, buffer->name, sizeof use->buffer);
    const struct stretch stretch = stretch_of(use, buffer->bytes / buffer->scalar->bytes);
    use->start = stretch.first;
    use->length = MIN(use->length, stretch.end - stretch.first);
}

void items_record(void)
{
    struct verdict *verdict = current.verdict;
    struct conditions *drawn = &verdict->drawn.conditions;
    if (current.asked)
        memset(drawn->items, 0, sizeof drawn->items);
    drawn->if_accepted = false;
    drawn->items[ITEM_SIDE_STREAM].amount = current.is_on_side_stream;
    verdict->accepted = current.plan.accepted;
    verdict->applicable = current.has_asked_for_stream ? ITEM_BIT(ITEM_SIDE_STREAM) : 0;
    verdict->offset_bytes = 0;
    const struct buffer *end = current.buffers.list + current.buffers.count;
    for (const struct buffer *buffer = current.buffers.list; buffer < end; buffer++) {
        verdict->applicable |= buffer->suiting & ~(buffer->has_asked_data ? DATA_ITEMS : 0);
        verdict->accepted |= buffer->tensor ? buffer->tensor->accepted : 0;
        verdict->offset_bytes = buffer->lead_bytes ? buffer->lead_bytes : verdict->offset_bytes;
        for (enum item item = 0; buffer->items >> item; item++)
            if (buffer->items & ITEM_BIT(item))
                record_buffer(item, buffer, &drawn->items[item]);
    }
}
