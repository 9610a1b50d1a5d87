#include "search/ladder.h"

enum { LOWEST_POWER = 8, RUNGS = 25 };

static const double SHARE = 0.1; // of the time so far, that one input may take

static bool is_within_reach(const struct value *value, int64_t number)
{
    return value->range.kind == VALUE_SIZE &&
           range_contains(&value->range, (union number){.integer = number});
}

static void stretch_one(struct input *input, size_t chosen, int64_t number)
{
    for (struct value *value = input->values; value < input->values + input->count; value++)
        if (value->range.kind == VALUE_SIZE)
            value->number = range_simplest(&value->range);
    input->values[chosen].number.integer = number;
    input->conditions = (struct conditions){0};
}

bool ladder_climb(struct ladder *ladder, double seconds_so_far, struct input *input)
{
    for (; input->count && ladder->rung < RUNGS; ladder->rung++, ladder->value = 0) {
        const int64_t number = (INT64_C(1) << (LOWEST_POWER + ladder->rung)) + 1;
        while (ladder->value < input->count && !is_within_reach(&input->values[ladder->value], number))
            ladder->value++;
        if (ladder->value >= input->count)
            continue;
        if (2 * ladder->seconds[ladder->value] > SHARE * seconds_so_far)
            return false;
        stretch_one(input, ladder->value, number);
        ladder->is_running = true;
        return true;
    }
    return false;
}

void ladder_learn(struct ladder *ladder, double seconds)
{
    if (ladder->is_running)
        ladder->seconds[ladder->value++] = seconds;
    ladder->is_running = false;
}
