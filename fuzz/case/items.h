// The items that a target may accept, by name and in words.
#pragma once

#include "case/input.h"

// As --accept spells it.
const char *item_name(enum item item);
// The set that the conditions use.
unsigned items_in_use(const struct conditions *conditions);

// Adds the items of a list with commas to the set.
bool items_parse(const char *list, unsigned *items, struct error *error);
// False if the set has more than items for a C target.
bool items_check(unsigned items, struct error *error);

struct item_text {
    char text[160];
};
// "special-values,side-stream"
struct item_text items_text(unsigned items);
// "\"x\" is offset by 1 element"
struct item_text item_describe(enum item item, const struct item_use *use);
// What code relies on if it fails under this use: "needs \"x\" aligned to 16 bytes". `alignment` is 0 if
// unknown.
struct item_text item_assumption(enum item item, const struct item_use *use, uint64_t alignment);
