#include "reproduce/steer.h"

#include "base/memory.h"
#include "reproduce/wrap.h"

#include <math.h>

// A value whose growth the target refuses tries ever smaller factors, down to the least.
static const double FIRST_FACTOR = 8, LEAST_FACTOR = 1.002, LEAST_SURVEY_FACTOR = 2;
// Of a value that has done nothing for the site, in a row. It may just be too small to pass a division.
enum { MOST_IDLE_STEPS = 3, MOST_ROUNDS = 64, KEPT_REMAINDER = 64 };

struct growth {
    double factor; // 0 once the value has stopped
    unsigned idle_steps;
};

// A kernel that the executor lacks still leaves the sizes and the launcher's arithmetic.
static bool trace(struct steering *steering, const struct input *input, uint64_t site)
{
    struct verdict *latest = &steering->latest;
    if (steering->should_stop(steering->context))
        return false;
    verifier_trace(steering->verifier, input, &steering->settings, latest);
    for (size_t i = 0; i < latest->calculations.count; i++)
        calculations_add(&steering->largest, &latest->calculations.items[i], NULL);
    const struct calculation *goal = calculations_find(&latest->calculations, site);
    return verdict_is_checked(latest) || latest->outcome == OUTCOME_UNSUPPORTED ||
           (goal && goal->kind != CALCULATION_SIZE && calculation_fullness(goal) >= 1 &&
            latest->outcome != OUTCOME_DISCARDED);
}

// Where it can, it keeps the remainders on which conditions and paths mostly depend.
static void move_towards(struct value *value, double wanted)
{
    const double number = value_real(value), step = wanted - number;
    const bool keeps_remainder = fabs(step) > 8 * KEPT_REMAINDER;
    value->number = range_nearest(
        &value->range, keeps_remainder ? number + KEPT_REMAINDER * round(step / KEPT_REMAINDER) : wanted);
}

static bool widens_a_range(const struct input *before, const struct input *after)
{
    for (size_t i = 0; i < MIN(before->count, after->count); i++)
        if (value_may_be_size(&after->values[i]) &&
            after->values[i].range.hi.integer > before->values[i].range.hi.integer)
            return true;
    return false;
}

// With a site of 0, any growth will do. True if `reached` has grown.
static bool grow(struct steering *steering, size_t index, struct growth *growth, uint64_t site)
{
    const struct verdict *reached = &steering->reached, *latest = &steering->latest;
    struct input input = reached->drawn;
    struct value *value = &input.values[index];
    const int64_t before = value->number.integer;
    move_towards(value, fmax(value_real(value), 1) * pow(growth->factor, 1 + growth->idle_steps));
    if (value->number.integer <= before) {
        growth->factor = 0;
        return false;
    }
    const bool ran = trace(steering, &input, site);
    const double gain = calculations_fullness(&latest->calculations, site) -
                        calculations_fullness(&reached->calculations, site);
    if (ran && (!site || gain > 0 || (gain == 0 && widens_a_range(&reached->drawn, &latest->drawn)))) {
        steering->reached = *latest;
        growth->idle_steps = 0;
        return true;
    }
    steering->was_refused |= !site;
    if (ran && gain == 0)
        growth->factor *= ++growth->idle_steps < MOST_IDLE_STEPS;
    else
        growth->factor = growth->factor > (site ? LEAST_FACTOR : LEAST_SURVEY_FACTOR) && !growth->idle_steps
                             ? sqrt(growth->factor)
                             : 0;
    return false;
}

// `reached` has wrapped, and did not with the value at `low`.
static void bisect(struct steering *steering, size_t index, int64_t low, uint64_t site)
{
    struct input input = steering->reached.drawn;
    struct value *value = &input.values[index];
    for (int64_t high = value->number.integer;;) {
        value->number.integer = high;
        move_towards(value, sqrt(fmax((double)low, 1) * (double)high));
        if (value->number.integer <= low || value->number.integer >= high)
            return;
        const bool wraps =
            trace(steering, &input, site) && calculations_fullness(&steering->latest.calculations, site) >= 1;
        *(wraps ? &high : &low) = value->number.integer;
        if (wraps)
            steering->reached = steering->latest;
    }
}

static double climb(struct steering *steering, uint64_t site)
{
    const struct verdict *reached = &steering->reached;
    struct growth growths[INPUT_MAX_VALUES];
    steering->reached = steering->base;
    const size_t count = reached->drawn.count, first = random_below(steering->random, count);
    for (size_t i = 0; i < count; i++)
        growths[i] = (struct growth){value_may_be_size(&reached->drawn.values[i]) ? FIRST_FACTOR : 0, 0};
    for (size_t turn = 0; turn < MOST_ROUNDS * count && reached->drawn.count == count; turn++) {
        const size_t index = (first + turn) % count;
        const struct input before = reached->drawn;
        if (!growths[index].factor || !grow(steering, index, &growths[index], site))
            continue;
        if (calculations_fullness(&reached->calculations, site) >= 1) {
            bisect(steering, index, before.values[index].number.integer, site);
            break;
        }
        for (size_t i = 0; i < count; i++)
            if (value_may_be_size(&before.values[i]) &&
                reached->drawn.values[i].range.hi.integer > before.values[i].range.hi.integer)
                growths[i] = (struct growth){FIRST_FACTOR, 0};
    }
    return calculations_fullness(&reached->calculations, site);
}

bool steer_survey(struct steering *steering, const struct input *input)
{
    steering->largest.count = 0;
    steering->was_refused = false;
    if (!trace(steering, input, 0))
        return false;
    steering->base = steering->latest;
    climb(steering, 0);
    return true;
}

double steer_to_wrap(struct steering *steering, uint64_t site)
{
    return climb(steering, site);
}
