// Which buffers get which items, alike in a campaign and in an exported case.
#pragma once

#include "oracle/data.h"

// The set of items that a new buffer can have. A workspace comes from an allocator, and so is never a view.
static inline unsigned items_suiting(enum lf_role role, const struct scalar *scalar)
{
    const bool has_numbers =
        (role == LF_INPUT || role == LF_INOUT) && scalar->id != LF_BYTES && scalar->id != LF_BOOL;
    return (has_numbers && scalar_is_floating(scalar) ? ITEM_BIT(ITEM_SPECIAL_VALUES) : 0) |
           (has_numbers ? ITEM_BIT(ITEM_LARGE_VALUES) : 0) |
           (role != LF_SCRATCH ? ITEM_BIT(ITEM_OFFSET_VIEWS) : 0);
}

// Those that a buffer loses when the target says what it is to hold.
enum { DATA_ITEMS = ITEM_BIT(ITEM_SPECIAL_VALUES) | ITEM_BIT(ITEM_LARGE_VALUES) };

// Of a buffer of `count` scalars.
static inline struct stretch stretch_of(const struct item_use *use, uint64_t count)
{
    const uint64_t first = use->start < count ? use->start : count - (count > 0);
    return (struct stretch){use->amount, first,
                            use->length && use->length < count - first ? first + use->length : count};
}

// The data that a buffer of `count` scalars starts with, if it has that set of the conditions' items.
static inline struct recipe recipe_by_default(const struct scalar *scalar,
                                              const struct conditions *conditions, unsigned items,
                                              uint64_t count)
{
    struct recipe recipe = {.lo = -1, .hi = 1};
    if (!scalar_is_floating(scalar))
        recipe = (struct recipe){.hi = scalar->most < 100 ? scalar->most : 100};
    if (items & ITEM_BIT(ITEM_SPECIAL_VALUES))
        recipe.special = stretch_of(&conditions->items[ITEM_SPECIAL_VALUES], count);
    if (items & ITEM_BIT(ITEM_LARGE_VALUES))
        recipe.large = stretch_of(&conditions->items[ITEM_LARGE_VALUES], count);
    return recipe;
}
