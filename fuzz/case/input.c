// Named values, and the order of simplicity over inputs.
#include "case/input.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

void input_copy(struct input *to, const struct input *from)
{
    memmove(to, from, offsetof(struct input, values) + from->count * sizeof *from->values);
}

const struct value *input_find(const struct input *input, const char *name)
{
    for (size_t i = 0; i < input->count; i++)
        if (input->values[i].name[0] == name[0] && text_equal(input->values[i].name, name))
            return &input->values[i];
    return NULL;
}

bool input_set(struct input *input, const struct value *value, struct error *error)
{
    const struct value *existing = input_find(input, value->name);
    if (!existing && input->count == INPUT_MAX_VALUES)
        return error_set(error, "no room for \"%s\": an input holds at most %d values", value->name,
                         INPUT_MAX_VALUES);
    input->values[existing ? (size_t)(existing - input->values) : input->count++] = *value;
    return true;
}

static int compare_keys(const uint64_t *a, const uint64_t *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i])
            return ORDER(a[i], b[i]);
    return 0;
}

// Binary digits behind the point: 0 for 3, 2 for 0.75.
static uint64_t fraction_digits(double real)
{
    uint64_t digits = 0;
    for (; isfinite(real) && real != floor(real); real *= 2)
        digits++;
    return digits;
}

enum { VALUE_KEYS = 4 };

// The simplest number comes first. Then short fractions precede long ones, near numbers far ones, and
// positive numbers negative ones.
static void value_keys(const struct value *value, uint64_t keys[VALUE_KEYS])
{
    const union number number = value->number, simplest = range_simplest(&value->range);
    if (value->range.kind == VALUE_REAL) {
        const union number distance = {.real = fabs(number.real - simplest.real)};
        keys[0] = number.real == simplest.real ? 0 : 1 + fraction_digits(number.real);
        keys[1] = (uint64_t)distance.integer; // positive reals are ordered as their bits are
    } else {
        keys[0] = 0;
        keys[1] =
            (uint64_t)MAX(number.integer, simplest.integer) - (uint64_t)MIN(number.integer, simplest.integer);
    }
    keys[2] = number.integer < 0;
    keys[3] = (uint64_t)number.integer;
}

static int compare_values(const struct value *a, const struct value *b)
{
    uint64_t a_keys[VALUE_KEYS], b_keys[VALUE_KEYS];
    value_keys(a, a_keys);
    value_keys(b, b_keys);
    const int order = compare_keys(a_keys, b_keys, VALUE_KEYS);
    return order ? order : strcmp(a->name, b->name);
}

// One buffer is simpler than all, and one scalar simpler than all the rest.
static int compare_uses(const struct item_use *a, const struct item_use *b)
{
    if (!a->amount || !b->amount)
        return ORDER(a->amount, b->amount);
    const uint64_t a_keys[] = {!a->buffer[0], a->amount, a->length - 1, a->start};
    const uint64_t b_keys[] = {!b->buffer[0], b->amount, b->length - 1, b->start};
    const int order = compare_keys(a_keys, b_keys, COUNT_OF(a_keys));
    return order ? order : strcmp(a->buffer, b->buffer);
}

static int compare_conditions(const struct conditions *a, const struct conditions *b)
{
    const uint64_t a_keys[] = {a->plan_first, a->serial_streams, a->neighbours, a->schedule,
                               a->poison,     a->pattern,        a->seed};
    const uint64_t b_keys[] = {b->plan_first, b->serial_streams, b->neighbours, b->schedule,
                               b->poison,     b->pattern,        b->seed};
    int order = 0;
    for (enum item item = 0; !order && item < ITEM_COUNT; item++)
        order = compare_uses(&a->items[item], &b->items[item]);
    return order ? order : compare_keys(a_keys, b_keys, COUNT_OF(a_keys));
}

static uint64_t surplus_of(const struct input *input)
{
    uint64_t blocks = 0;
    for (size_t i = 0; i < input->count; i++)
        if (input->values[i].range.kind == VALUE_SURPLUS)
            blocks += input->values[i].number.integer;
    return blocks;
}

// Surplus blocks weigh most, as a failure convinces more on the grid that its author would launch.
int input_compare(const struct input *a, const struct input *b)
{
    int order = ORDER(surplus_of(a), surplus_of(b));
    order = order ? order : ORDER(a->count, b->count);
    for (size_t i = 0; !order && i < a->count; i++)
        order = compare_values(&a->values[i], &b->values[i]);
    return order ? order : compare_conditions(&a->conditions, &b->conditions);
}

uint8_t poison_byte(enum poison poison)
{
    // The mixed byte makes a large finite float, and an integer that is neither 0 nor -1.
    static const uint8_t bytes[POISON_COUNT] = {
        [POISON_ONES] = 0xff, [POISON_ZERO] = 0, [POISON_MIXED] = 0x5a};
    return bytes[poison];
}
