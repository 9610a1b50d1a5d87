// Ways to use the items, aimed at where kernels go wrong.
#pragma once

#include "base/random.h"
#include "case/input.h"

// Gives the input a new use of the item.
void item_draw(enum item item, struct input *input, struct random *random);
// Replaces the input's items by some of the set, or by none.
void items_draw(unsigned items, struct input *input, struct random *random);
