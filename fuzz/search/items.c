#include "search/items.h"

#include "base/memory.h"
#include "base/text.h"

#include <float.h>

// From 1 to 2^bits, with every order of magnitude equally likely.
static uint64_t any_magnitude(struct random *random, unsigned bits)
{
    return 1 + random_below(random, UINT64_C(1) << random_below(random, bits + 1));
}

// A drawn value may be the length of a row, and a power of two that of a tile.
static uint64_t any_length(const struct input *input, struct random *random)
{
    const struct value *value = &input->values[input->count ? random_below(random, input->count) : 0];
    if (input->count && value->range.kind != VALUE_REAL && value->number.integer > 0 &&
        random_below(random, 2))
        return value->number.integer;
    return random_below(random, 2) ? UINT64_C(2) << random_below(random, 10) : any_magnitude(random, 12);
}

// One scalar, a run, or all of them.
static void draw_place(struct item_use *use, const struct input *input, struct random *random)
{
    const uint64_t shape = random_below(random, 3);
    if (shape == 0)
        return;
    use->length = shape == 1 ? 1 : any_length(input, random);
    use->start = (any_magnitude(random, shape == 1 ? 14 : 4) - 1) * use->length;
}

static uint16_t any_special(struct random *random)
{
    static const enum special specials[] = {
        SPECIAL_NAN,      SPECIAL_NAN,           SPECIAL_NEGATIVE_INFINITY, SPECIAL_NEGATIVE_INFINITY,
        SPECIAL_INFINITY, SPECIAL_NEGATIVE_ZERO, SPECIAL_DENORMAL,          SPECIAL_MIXED};
    return specials[random_below(random, COUNT_OF(specials))];
}

// The buffers' types are unknown here, and each cuts the exponent down to its own.
static uint16_t any_exponent(struct random *random)
{
    enum { HALF_MAX_EXP = 16 };
    static const uint16_t limits[] = {HALF_MAX_EXP, HALF_MAX_EXP, HALF_MAX_EXP, 32,
                                      FLT_MAX_EXP,  FLT_MAX_EXP,  DBL_MAX_EXP};
    const uint16_t limit = limits[random_below(random, COUNT_OF(limits))];
    return random_below(random, 8) ? 1 + random_below(random, limit) : limit;
}

void item_draw(enum item item, struct input *input, struct random *random)
{
    struct item_use *use = &input->conditions.items[item];
    *use = (struct item_use){.amount = 1};
    if (item == ITEM_SIDE_STREAM)
        return;
    if (random_below(random, 2))
        TEXT_SET(use->buffer, "#%d", (int)any_magnitude(random, 4));
    if (item == ITEM_OFFSET_VIEWS) {
        use->amount = any_magnitude(random, 5);
        return;
    }
    if (item == ITEM_STRIDED_VIEWS) {
        use->amount += random_below(random, STRIDES_COUNT - 1);
        return;
    }
    use->amount = item == ITEM_SPECIAL_VALUES ? any_special(random) : any_exponent(random);
    draw_place(use, input, random);
}

void items_draw(unsigned items, struct input *input, struct random *random)
{
    memset(input->conditions.items, 0, sizeof input->conditions.items);
    for (enum item item = 0; item < ITEM_COUNT; item++)
        if (items & ITEM_BIT(item) && random_below(random, 2))
            item_draw(item, input, random);
    // Together they would mostly show that a flushed denormal times a large value is no longer small.
    struct item_use *uses = input->conditions.items;
    if (uses[ITEM_SPECIAL_VALUES].amount && uses[ITEM_LARGE_VALUES].amount)
        uses[random_below(random, 2) ? ITEM_SPECIAL_VALUES : ITEM_LARGE_VALUES] = (struct item_use){0};
}
