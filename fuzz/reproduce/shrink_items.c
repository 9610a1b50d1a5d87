#include "reproduce/shrink_items.h"

#include "base/memory.h"
#include "base/text.h"

enum { BUFFERS_TRIED = 16 };

struct item_shrinker {
    const struct input *best;
    enum item item;
    shrink_gate *accepts;
    void *context;
    bool progressed;
};

static struct item_use best_use(const struct item_shrinker *shrinker)
{
    return shrinker->best->conditions.items[shrinker->item];
}

static bool propose(struct item_shrinker *shrinker, struct item_use use)
{
    struct input candidate = *shrinker->best;
    candidate.conditions.items[shrinker->item] = use;
    const bool accepted = best_use(shrinker).amount && shrinker->accepts(shrinker->context, &candidate);
    shrinker->progressed |= accepted;
    return accepted;
}

static void narrow_to_one_buffer(struct item_shrinker *shrinker)
{
    struct item_use use = best_use(shrinker);
    for (int number = 1; number <= BUFFERS_TRIED && !best_use(shrinker).buffer[0]; number++) {
        TEXT_SET(use.buffer, "#%d", number);
        propose(shrinker, use);
    }
}

// The first few one by one, since neither kinds nor offsets fail in order.
static void lower_amount(struct item_shrinker *shrinker)
{
    struct item_use use = best_use(shrinker);
    for (use.amount = 1; use.amount < MIN(best_use(shrinker).amount, SPECIAL_COUNT + 2); use.amount++)
        propose(shrinker, use);
    for (unsigned step = 1U << 15; step > 0; step /= 2)
        if (step < best_use(shrinker).amount) {
            use.amount = best_use(shrinker).amount - step;
            propose(shrinker, use);
        }
}

static void narrow_place(struct item_shrinker *shrinker)
{
    enum { BITS = 32 };
    for (int bit = 0; bit <= BITS && !best_use(shrinker).length; bit++) {
        struct item_use use = best_use(shrinker);
        use.length = UINT64_C(1) << bit;
        propose(shrinker, use);
    }
    for (uint64_t step = UINT64_C(1) << BITS; step > 0; step /= 2) {
        const struct item_use use = best_use(shrinker);
        struct item_use shorter = use, later = use;
        later.length = shorter.length -= step;
        later.start += step;
        if (step < use.length && !propose(shrinker, shorter))
            propose(shrinker, later);
    }
    struct item_use use = best_use(shrinker);
    use.start = 0;
    propose(shrinker, use);
    for (uint64_t step = UINT64_C(1) << BITS; step > 0; step /= 2)
        if (step < best_use(shrinker).start) {
            use = best_use(shrinker);
            use.start -= step;
            propose(shrinker, use);
        }
}

bool items_drop(const struct input *best, shrink_gate *accepts, void *context)
{
    struct item_shrinker shrinker = {best, 0, accepts, context, false};
    for (; shrinker.item < ITEM_COUNT; shrinker.item++)
        propose(&shrinker, (struct item_use){0});
    return shrinker.progressed;
}

bool items_shrink(const struct input *best, shrink_gate *accepts, void *context)
{
    struct item_shrinker shrinker = {best, 0, accepts, context, false};
    for (; shrinker.item < ITEM_COUNT; shrinker.item++) {
        if (shrinker.item == ITEM_SIDE_STREAM)
            continue;
        narrow_to_one_buffer(&shrinker);
        lower_amount(&shrinker);
        if (shrinker.item < ITEM_OFFSET_VIEWS)
            narrow_place(&shrinker);
    }
    return shrinker.progressed;
}
