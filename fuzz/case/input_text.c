#include "case/input_text.h"

#include "base/text.h"
#include "case/fields.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const char *const patterns[PATTERN_COUNT + 1] = {"random", "constant", "sorted", "sparse", "bounds"};
static const char *const poisons[POISON_COUNT + 1] = {"ones", "zero", "mixed"};
static const char *const neighbours[NEIGHBOURS_COUNT + 1] = {"poison", "zero"};
static const char *const specials[SPECIAL_COUNT + 1] = {
    "none", "nan", "infinity", "negative-infinity", "negative-zero", "denormal", "mixed"};

static const char *const strides[STRIDES_COUNT + 1] = {"contiguous", "transposed", "sliced", "stepped",
                                                       "expanded"};

#define ITEM_FIELD(item, member, key, kind) FIELD(conditions, items[ITEM_##item].member, key, kind)

const struct field condition_fields[] = {
    {FIELD(conditions, seed, "seed", SEED), .always = true},
    {FIELD(conditions, pattern, "pattern", CHOICE), .choices = patterns, .always = true},
    {FIELD(conditions, poison, "poison", CHOICE), .choices = poisons},
    {FIELD(conditions, schedule, "schedule", SEED)},
    {FIELD(conditions, neighbours, "neighbours", CHOICE), .choices = neighbours},
    {FIELD(conditions, serial_streams, "serial_streams", SWITCH)},
    {FIELD(conditions, plan_first, "plan_first", SWITCH)},
    {ITEM_FIELD(SPECIAL_VALUES, amount, "special_values", CHOICE), .choices = specials},
    {ITEM_FIELD(SPECIAL_VALUES, buffer, "special_buffer", TEXT)},
    {ITEM_FIELD(SPECIAL_VALUES, start, "special_start", NUMBER)},
    {ITEM_FIELD(SPECIAL_VALUES, length, "special_length", NUMBER)},
    {ITEM_FIELD(LARGE_VALUES, amount, "large_exponent", NUMBER)},
    {ITEM_FIELD(LARGE_VALUES, buffer, "large_buffer", TEXT)},
    {ITEM_FIELD(LARGE_VALUES, start, "large_start", NUMBER)},
    {ITEM_FIELD(LARGE_VALUES, length, "large_length", NUMBER)},
    {ITEM_FIELD(OFFSET_VIEWS, amount, "offset", NUMBER)},
    {ITEM_FIELD(OFFSET_VIEWS, buffer, "offset_buffer", TEXT)},
    {ITEM_FIELD(SIDE_STREAM, amount, "side_stream", SWITCH)},
    {ITEM_FIELD(STRIDED_VIEWS, amount, "strides", CHOICE), .choices = strides},
    {ITEM_FIELD(STRIDED_VIEWS, buffer, "strides_buffer", TEXT)},
    {FIELD(conditions, if_accepted, "if_accepted", SWITCH)},
    {0},
};

struct number_text value_text(const struct value *value)
{
    struct number_text result;
    if (value_label(value)) {
        TEXT_SET(result.text, "%s", value->label);
        return result;
    }
    if (value->range.kind != VALUE_REAL) {
        TEXT_SET(result.text, "%s%" PRId64, value->range.kind == VALUE_CHOICE ? "@" : "",
                 value->number.integer);
        return result;
    }
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        TEXT_SET(result.text, "%.*g", digits, value->number.real);
        if (strtod(result.text, NULL) == value->number.real)
            break;
    }
    if (!strpbrk(result.text, ".e"))
        TEXT_APPEND(result.text, ".0");
    return result;
}

bool is_letter_of_word(char letter)
{
    return isascii(letter) && letter && (isalnum(letter) || strchr("_.+-", letter));
}

// "@2" is a position. A label that is a number is read as one, and matched by its text.
static bool parse_choice(const char *text, struct value *value)
{
    value->range.kind = VALUE_CHOICE;
    if (*text == '@') {
        char *end;
        value->number.integer = strtoll(text + 1, &end, 10);
        return isdigit((unsigned char)text[1]) && !*end;
    }
    value->number.integer = value->labelled_position = NO_POSITION;
    TEXT_SET(value->label, "%s", text);
    const char *end = text;
    while (is_letter_of_word(*end))
        end++;
    return !*end && (isalpha((unsigned char)*text) || *text == '_') && text_equal(value->label, text);
}

bool value_parse(const char *name, const char *text, struct value *value, struct error *error)
{
    *value = (struct value){0};
    if (!*name || strlen(name) >= sizeof value->name)
        return error_set(error, "a value's name has 1 to %zu bytes, unlike \"%s\"", sizeof value->name - 1,
                         name);
    TEXT_SET(value->name, "%s", name);

    char *end;
    errno = 0;
    value->number.integer = strtoll(text, &end, strpbrk(text, "xX") ? 16 : 10);
    if (end != text && !*end && !errno)
        return true;
    value->range.kind = VALUE_REAL;
    value->number.real = strtod(text, &end);
    if (end != text && !*end ? isfinite(value->number.real) : parse_choice(text, value))
        return true;
    return error_set(error, "%s takes one number, as in 1024 or 0.5, not \"%s\"%s", name, text,
                     strchr(text, ',') ? ": a comma could mark thousands or a fraction" : "");
}

struct input_text input_describe(const struct input *input)
{
    struct input_text result;
    result.text[0] = '\0';
    for (size_t i = 0; i < input->count; i++)
        TEXT_APPEND(result.text, "%s%s=%s", i ? " " : "", input->values[i].name,
                    value_text(&input->values[i]).text);
    return result;
}

struct input_text conditions_describe(const struct conditions *conditions)
{
    struct input_text result;
    result.text[0] = '\0';
    for (const struct field *field = condition_fields; field->name; field++)
        if (!field_is_zero(field, conditions))
            TEXT_APPEND(result.text, "%s%s=%s", result.text[0] ? " " : "", field->name,
                        field_text(field, conditions).text);
    return result;
}

bool condition_parse(const char *name, const char *text, struct conditions *conditions, struct error *error)
{
    const struct field *field = field_find(condition_fields, name);
    if (field)
        return field_parse(field, conditions, text, error);
    char known[512];
    fields_list(condition_fields, known, sizeof known);
    return error_set(error, "\"%s\" is not a condition: use %s", name, known);
}

static json_t *value_to_json(const struct value *value)
{
    if (value->range.kind == VALUE_CHOICE)
        return json_string(value_text(value).text);
    return value->range.kind == VALUE_REAL ? json_real(value->number.real)
                                           : json_integer(value->number.integer);
}

json_t *values_to_json(const struct input *input)
{
    json_t *object = json_object();
    for (size_t i = 0; i < input->count; i++) {
        const struct value *value = &input->values[i];
        json_t *name = text_to_json(value->name);
        json_object_set_new(object, json_string_value(name), value_to_json(value));
        json_decref(name);
    }
    return object;
}
