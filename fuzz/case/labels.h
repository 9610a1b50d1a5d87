// What a case calls the items of a choice.
#pragma once

#include "case/input.h"

struct label {
    char text[VALUE_LABEL_SIZE];
};

// A text that reads back as itself: the item's name as far as that does, or else its position, as in "@2".
struct label label_of(const char *const *names, size_t count, size_t position);
// Whether a value that was typed stands for it, whatever the letter case or the way of writing a number.
bool label_is_spelled_by(const char *label, const struct value *value);
