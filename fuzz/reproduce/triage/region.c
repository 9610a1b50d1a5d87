#include "reproduce/triage/region.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

enum { FRESH_SAMPLES = 500, LEAST_TESTED = 20, SLOWEST_SAMPLE = 150 };

struct sampler {
    const struct probe *probe;
    const struct input *own;
    struct random random;
    struct input latest; // whose ranges serve for the next sample, since bounds may depend on other values
    double reach;        // the share of each range's digits in use; it falls while runs are slow
    double seconds_a_sample; // that we can afford
    struct rule rule;        // to aim at the edges of
    // The latest inputs that passed and that failed. Halving the way between them leads to the true edge.
    struct input sides[2];
    unsigned halvings_left;
};

// Each order of magnitude is as likely as any other.
static double draw_spread(struct sampler *sampler, const struct value *value)
{
    const struct range *range = &value->range;
    const double lo = range_real(range, range->lo), hi = range_real(range, range->hi);
    const double simplest = range_real(range, range_simplest(range)), unit = random_unit(&sampler->random);
    if (range->kind == VALUE_REAL)
        return lo * (1 - unit) + hi * unit;
    const bool downwards = lo < simplest && (hi == simplest || random_below(&sampler->random, 2));
    const double distance =
        floor(pow((downwards ? simplest - lo : hi - simplest) + 2, unit * sampler->reach)) - 1;
    return simplest + (downwards ? -distance : distance);
}

// Round numbers and exact multiples are rare by chance, and are where kernels change their behaviour.
static double draw_number(struct sampler *sampler, const struct input *input, size_t index)
{
    struct random *random = &sampler->random;
    const struct value *value = &input->values[index], *own = input_find(sampler->own, value->name);
    const struct value *other = &input->values[random_below(random, input->count)];
    const struct test *test = &sampler->rule.tests[random_below(random, RULE_MAX_TESTS)];
    const double spread = draw_spread(sampler, value), perturbation = (double)random_below(random, 3) - 1;
    switch (random_below(random, 10)) {
    case 0:
    case 1:
        return own ? value_real(own) : spread;
    case 2:
        return spread >= 1 ? exp2(round(log2(spread))) : spread;
    case 3:
        return fabs(spread) > 16 ? 32 * round(spread / 32) : spread;
    case 4:
        return value_real(other) * (double)(1 + random_below(random, 2));
    case 5:
    case 6:
        return test->first == index && test->constant != 0
                   ? test->constant * (0.9 + 0.2 * random_unit(random)) + perturbation
                   : spread;
    case 7:
        return random_below(random, 3)
                   ? spread
                   : range_real(&value->range, random_below(random, 2) ? value->range.hi : value->range.lo);
    default:
        return spread;
    }
}

static bool make_sample(const struct input *names, const struct input *drawn, bool fails,
                        struct sample *sample)
{
    *sample = (struct sample){.fails = fails};
    for (size_t i = 0; i < MIN(names->count, RULE_MAX_VALUES); i++) {
        const struct value *value = input_find(drawn, names->values[i].name);
        if (!value)
            return false;
        sample->values[i] = value_real(value);
    }
    return true;
}

// False if the two sides are neighbours already.
static bool find_midpoint(const struct sampler *sampler, struct input *input)
{
    bool is_new[2] = {false, false};
    for (struct value *value = input->values; value < input->values + input->count; value++) {
        const struct value *passing = input_find(&sampler->sides[0], value->name),
                           *failing = input_find(&sampler->sides[1], value->name);
        if (!passing || !failing)
            return false;
        value->number = range_nearest(&value->range, value_real(passing) / 2 + value_real(failing) / 2);
        is_new[0] |= value->number.integer != passing->number.integer;
        is_new[1] |= value->number.integer != failing->number.integer;
    }
    return is_new[0] && is_new[1];
}

// A wrong rule errs mostly at the edge of the region, where chance seldom lands.
static void choose_input(struct sampler *sampler, struct input *input)
{
    enum { MOST_HALVINGS = 24, SAMPLES_BETWEEN = 12 };
    *input = sampler->latest;
    if (sampler->halvings_left > 0 && find_midpoint(sampler, input)) {
        sampler->halvings_left--;
        return;
    }
    sampler->halvings_left = random_below(&sampler->random, SAMPLES_BETWEEN) ? 0 : MOST_HALVINGS;
    for (size_t i = 0; i < input->count; i++)
        input->values[i].number = range_nearest(&input->values[i].range, draw_number(sampler, input, i));
}

static bool take_sample(struct sampler *sampler, struct sample *sample)
{
    struct input input, drawn;
    choose_input(sampler, &input);
    const double start = clock_seconds();
    const enum answer answer =
        probe_ask(sampler->probe, &input, SLOWEST_SAMPLE * sampler->seconds_a_sample, &drawn);
    const bool slow = clock_seconds() - start > 8 * sampler->seconds_a_sample;
    sampler->reach = slow ? MAX(0.3, 0.9 * sampler->reach) : MIN(1, sampler->reach + 0.003);
    if ((answer != ANSWER_PASSES && answer != ANSWER_FAILS) ||
        !make_sample(sampler->own, &drawn, answer == ANSWER_FAILS, sample)) {
        sampler->halvings_left = 0;
        return false;
    }
    sampler->latest = sampler->sides[answer == ANSWER_FAILS] = drawn;
    return true;
}

// Returns the new count.
static size_t gather(struct sampler *sampler, struct sample *samples, size_t count, size_t wanted,
                     double seconds)
{
    const double deadline = clock_seconds() + seconds;
    for (size_t tries = 0; count < wanted && tries < 10 * wanted && clock_seconds() < deadline; tries++)
        count += take_sample(sampler, &samples[count]);
    return count;
}

struct region region_find(const struct probe *probe, double seconds)
{
    const struct input *own = &probe->file->input;
    struct region region = {0};
    if (own->count == 0)
        return region;
    struct sampler sampler = {.probe = probe,
                              .own = own,
                              .latest = *own,
                              .sides[1] = *own,
                              .reach = 0.7,
                              .seconds_a_sample = seconds / (RULE_MAX_SAMPLES + FRESH_SAMPLES)};
    struct sample *samples = memory_allocate(RULE_MAX_SAMPLES, sizeof *samples);
    size_t count = make_sample(own, own, true, samples);
    for (size_t half = 1; half <= 2; half++) {
        count = gather(&sampler, samples, count, half * RULE_MAX_SAMPLES / 2, seconds / 3);
        sampler.rule = region.rule = rule_fit(own, samples, count);
    }
    for (size_t i = 0; i < count; i++)
        region.is_approximate |= rule_holds(&region.rule, &samples[i]) != samples[i].fails;
    region.tested = (uint32_t)gather(&sampler, samples, 0, FRESH_SAMPLES, seconds / 3);
    for (size_t i = 0; i < region.tested; i++) {
        region.agreed += rule_holds(&region.rule, &samples[i]) == samples[i].fails;
        region.failed += samples[i].fails;
    }
    region.is_approximate |= region.agreed < region.tested;
    free(samples);
    return region;
}

bool region_is_clear(const struct region *region)
{
    const uint32_t errors = region->tested - region->agreed;
    const uint32_t errors_of_guess = MIN(region->failed, region->tested - region->failed);
    return region->rule.count > 0 && region->tested >= LEAST_TESTED && 10 * errors <= region->tested &&
           3 * errors < errors_of_guess;
}

struct rule_text region_describe(const struct region *region, const struct input *names)
{
    struct rule_text result;
    if (region_is_clear(region))
        TEXT_SET(result.text,
                 region->is_approximate
                     ? "fails roughly when %s, with exceptions (%u of %u fresh samples agree)"
                     : "probably fails when %s (%u of %u fresh samples agree)",
                 rule_describe(&region->rule, names).text, region->agreed, region->tested);
    else if (region->tested < LEAST_TESTED)
        TEXT_SET(result.text, "cannot tell: only %u fresh sample%s could be checked", region->tested,
                 text_plural(region->tested));
    else if (region->failed == region->tested && region->rule.count == 0)
        TEXT_SET(result.text, "probably fails whatever the values (%u of %u fresh samples)", region->failed,
                 region->tested);
    else
        TEXT_SET(result.text, "no simple condition on the values fits (%u of %u fresh samples fail)",
                 region->failed, region->tested);
    return result;
}

// The rule's values in the order that it names them, then those that minimizing could not make simplest.
static size_t choose_values(const struct input *own, const struct rule *rule, size_t chosen[2])
{
    size_t weights[INPUT_MAX_VALUES] = {0};
    for (size_t i = 0; i < own->count; i++)
        weights[i] = 1 + (own->values[i].number.integer != range_simplest(&own->values[i].range).integer);
    for (size_t i = rule->count; i-- > 0;) {
        const struct test *test = &rule->tests[i];
        const size_t weight = 10 * (RULE_MAX_TESTS - i);
        weights[test->second] = weight;
        weights[test->against_value ? test->other : test->first] = weight + 1;
        weights[test->first] = weight + 2;
    }
    const size_t count = MIN(own->count, 2);
    for (size_t axis = 0; axis < count; axis++) {
        chosen[axis] = 0;
        for (size_t i = 0; i < own->count; i++)
            chosen[axis] = weights[i] > weights[chosen[axis]] ? i : chosen[axis];
        weights[chosen[axis]] = 0;
    }
    return count;
}

static void add_tick(struct axis *axis, const struct value *own, double real)
{
    struct value tick = *own;
    tick.number = range_nearest(&own->range, real);
    size_t place = 0;
    while (place < axis->count && value_real(&axis->values[place]) < value_real(&tick))
        place++;
    if (axis->count == MAP_MAX_SIDE ||
        (place < axis->count && axis->values[place].number.integer == tick.number.integer))
        return;
    memmove(&axis->values[place + 1], &axis->values[place], (axis->count++ - place) * sizeof tick);
    axis->values[place] = tick;
    axis->own += axis->count > 1 && place <= axis->own;
}

// The case's value and its neighbours, then the powers of two, then the numbers beside those while there is
// room.
static void make_axis(struct axis *axis, const struct value *own)
{
    const double number = value_real(own),
                 step = own->range.kind == VALUE_REAL ? 0.25 : (double)value_step(own);
    for (int distance = 0; distance <= 4; distance++) {
        add_tick(axis, own, number - distance * step);
        add_tick(axis, own, number + distance * step);
    }
    static const int offsets[] = {0, 1, -1};
    for (size_t i = 0; i < COUNT_OF(offsets); i++)
        for (int bit = 0; bit < 63; bit++)
            add_tick(axis, own, ldexp(1, bit) + offsets[i] * step);
}

static enum answer ask_cell(const struct probe *probe, const struct map *map, const size_t place[2],
                            double seconds)
{
    struct input input = probe->file->input, drawn;
    struct error unused;
    for (size_t axis = 0; axis < 2 && map->axes[axis].count > 0; axis++)
        input_set(&input, &map->axes[axis].values[place[axis]], &unused);
    const enum answer answer = probe_ask(probe, &input, seconds, &drawn);
    for (size_t axis = 0; axis < 2 && map->axes[axis].count > 0; axis++) {
        const struct value *wanted = &map->axes[axis].values[place[axis]],
                           *used = input_find(&drawn, wanted->name);
        if (!used || used->number.integer != wanted->number.integer)
            return ANSWER_NONE;
    }
    return answer;
}

void map_draw(const struct probe *probe, const struct region *region, double seconds, struct map *map)
{
    const struct input *own = &probe->file->input;
    size_t chosen[2];
    memset(map, 0, sizeof *map);
    for (size_t axis = 0, count = choose_values(own, &region->rule, chosen); axis < count; axis++)
        make_axis(&map->axes[axis], &own->values[chosen[axis]]);
    // Along the diagonals, so that the large and slow inputs come last.
    const double deadline = clock_seconds() + seconds;
    for (size_t sum = 0; sum < 2 * MAP_MAX_SIDE; sum++)
        for (size_t x = 0; x <= sum && x < map->axes[0].count && clock_seconds() < deadline; x++)
            if (sum - x < MAX(map->axes[1].count, 1))
                map->answers[x][sum - x] = ask_cell(probe, map, (size_t[]){x, sum - x}, seconds / 4);
}
