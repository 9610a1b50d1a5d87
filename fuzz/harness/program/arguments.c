#include "harness/program/arguments.h"

#include "case/input_text.h"
#include "case/placeholders.h"
#include "harness/api/current.h"
#include "harness/api/values.h"
#include "include/lanefuzz.h"

static struct value *draw(const char *name, const struct range *range)
{
    if (range->kind == VALUE_REAL)
        lf_real(name, range->lo.real, range->hi.real);
    else
        (range->kind == VALUE_SIZE ? lf_size : lf_int)(name, range->lo.integer, range->hi.integer);
    return &current.verdict->drawn.values[current.verdict->drawn.count - 1];
}

// Without a range, nothing but the case's own number is known to be allowed.
static const struct value *draw_given(const char *name)
{
    const struct value *given = input_find(&current.plan.request->input, name);
    if (!given || given->range.kind == VALUE_CHOICE)
        current_stop(OUTCOME_STALE, "the case has no number \"%s\"; give the placeholder its range or list",
                     name);
    return draw(name, &(struct range){given->range.kind == VALUE_REAL ? VALUE_REAL : VALUE_INT,
                                      .lo = given->number, .hi = given->number});
}

// The case holds the number itself, so that it replays without the list.
static size_t draw_listed_number(const struct placeholder *placeholder)
{
    const struct range *range = &placeholder->range;
    struct value *value = draw(placeholder->name, range);
    size_t nearest = 0;
    for (size_t i = 0; i < placeholder->count; i++)
        if (fabs(range_real(range, placeholder->numbers[i]) - value_real(value)) <
            fabs(range_real(range, placeholder->numbers[nearest]) - value_real(value)))
            nearest = i;
    if (range_real(range, placeholder->numbers[nearest]) != value_real(value) && !current.plan.request->fit &&
        input_find(&current.plan.request->input, value->name))
        current_stop(OUTCOME_STALE, "%s = %s is not in the placeholder's list", value->name,
                     value_text(value).text);
    value->number = placeholder->numbers[nearest];
    return nearest;
}

static const char *fill(void *arena, const struct placeholder *placeholder, struct error *error)
{
    (void)error;
    switch (placeholder->form) {
    case PLACEHOLDER_NUMBERS:
        return placeholder->words[draw_listed_number(placeholder)];
    case PLACEHOLDER_WORDS:
        return placeholder->words[values_choose(placeholder->name, placeholder->words, placeholder->count)];
    case PLACEHOLDER_RANGE:
        return arena_format(arena, "%s", value_text(draw(placeholder->name, &placeholder->range)).text);
    default:
        return arena_format(arena, "%s", value_text(draw_given(placeholder->name)).text);
    }
}

const char *const *arguments_draw(struct arena *arena, const char *const *words)
{
    struct error error;
    const char *const *arguments = placeholders_fill(arena, words, fill, arena, &error);
    if (!arguments)
        current_stop(OUTCOME_ERROR, "%s", error.message);
    return arguments;
}
