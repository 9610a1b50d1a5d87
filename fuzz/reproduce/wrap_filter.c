#include "reproduce/wrap_filter.h"

#include "base/text.h"
#include "case/input_text.h"
#include "reproduce/shrink.h"

static bool is_no_larger(const struct input *input, const struct input *other)
{
    for (size_t i = 0; i < input->count && input->count == other->count; i++)
        if (value_may_be_size(&input->values[i]) &&
            input->values[i].number.integer > other->values[i].number.integer)
            return false;
    return input->count == other->count;
}

static bool is_too_small(const struct wrap_filter *filter, const struct input *input)
{
    for (size_t i = filter->too_small.count; i-- > 0;)
        if (is_no_larger(input, &filter->too_small.items[i]))
            return true;
    return false;
}

// An input on which the arithmetic did not run says nothing about smaller ones.
static bool wraps(struct wrap_filter *filter, const struct input *input)
{
    if (is_too_small(filter, input))
        return false;
    const double fullness = wrap_fullness(filter->verifier, &filter->wrap, input, &filter->traced);
    if (fullness > 0 && fullness < 1 && verdict_is_checked(&filter->traced))
        ARRAY_PUSH(filter->too_small, filter->traced.drawn);
    return fullness >= 1;
}

bool wrap_filter_passes(struct wrap_filter *filter, const struct input *best, const struct input *candidate)
{
    if (is_too_small(filter, candidate))
        return false;
    if (wraps(filter, candidate))
        return true;
    // If the least step down does not wrap either, that rules out all the longer ones at once.
    struct input smaller;
    for (size_t i = 0; i < MIN(best->count, candidate->count); i++)
        if (candidate->values[i].number.integer < best->values[i].number.integer &&
            input_step_down(best, i, &smaller))
            wraps(filter, &smaller);
    return false;
}

struct shrinking {
    struct wrap_filter *filter;
    struct input *best;
    bool (*should_stop)(void *context);
    void *context;
};

static bool accepts(void *context, const struct input *candidate)
{
    const struct shrinking *shrinking = context;
    const struct input *drawn = &shrinking->filter->traced.drawn;
    if (input_compare(candidate, shrinking->best) >= 0 || shrinking->should_stop(shrinking->context) ||
        !text_equal(conditions_describe(&candidate->conditions).text,
                    conditions_describe(&shrinking->best->conditions).text) ||
        !wrap_filter_passes(shrinking->filter, shrinking->best, candidate) ||
        drawn->count < candidate->count || input_compare(drawn, shrinking->best) >= 0)
        return false;
    input_copy(shrinking->best, drawn);
    return true;
}

void wrap_filter_shrink(struct wrap_filter *filter, struct input *input, bool (*should_stop)(void *context),
                        void *context)
{
    shrink_input(input, accepts, &(struct shrinking){filter, input, should_stop, context});
}
