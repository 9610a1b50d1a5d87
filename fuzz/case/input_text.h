// Values and conditions as people read and type them.
#pragma once

#include "case/input.h"

#include <jansson.h>

// The shortest text that reads back as the same number or choice.
struct number_text {
    char text[32];
};
struct number_text value_text(const struct value *value);
bool value_parse(const char *name, const char *text, struct value *value, struct error *error);
// Of those that name a choice.
bool is_letter_of_word(char letter);

struct input_text {
    char text[INPUT_MAX_VALUES * (VALUE_NAME_SIZE + sizeof(struct number_text))];
};
// "size=1 channels=1 block.x=2"
struct input_text input_describe(const struct input *input);
// Those that differ from the default, as in "seed=7 pattern=sorted".
struct input_text conditions_describe(const struct conditions *conditions);
bool condition_parse(const char *name, const char *text, struct conditions *conditions, struct error *error);

// A new object of numbers, and of the texts of choices, by name.
json_t *values_to_json(const struct input *input);
