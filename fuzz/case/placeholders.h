// The values in a whole program's arguments:
//
//     {rows:1..4096}   {alpha:0.5..2.0}   {block:32,64,128}   {mode:fast,exact}   {rows}   {{ and }}
#pragma once

#include "base/arena.h"
#include "case/input.h"

enum placeholder_form {
    PLACEHOLDER_BARE,    // a value that is drawn earlier, or that a case gives
    PLACEHOLDER_RANGE,   // any number of the range
    PLACEHOLDER_NUMBERS, // one of the listed numbers
    PLACEHOLDER_WORDS,   // one of the listed words
};

struct placeholder {
    enum placeholder_form form;
    const char *name;
    struct range range;
    size_t count; // of a list
    const char **words;
    union number *numbers;
};

// Gives a placeholder's text, or NULL with an error. A name that comes again is not asked for again.
typedef const char *placeholder_filler(void *context, const struct placeholder *placeholder,
                                       struct error *error);

// Returns the words with their placeholders filled in, or NULL. Both lists end with NULL.
const char **placeholders_fill(struct arena *arena, const char *const *words, placeholder_filler *fill,
                               void *context, struct error *error);
