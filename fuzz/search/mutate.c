#include "search/mutate.h"

#include "base/memory.h"

#include <math.h>

enum { WARP = 32 };

// Counts at which a device, or a type that holds an index, runs out.
static const int64_t limits[] = {
    WARP,     256,       1024,      2048,    32 * 1024, 48 * 1024, 65535,     65536,     96 * 1024,
    99 << 10, 163 << 10, 227 << 10, 1 << 20, 1 << 23,   1 << 24,   1LL << 31, 1LL << 32,
};

static bool one_in(struct random *random, uint64_t count)
{
    return random_below(random, count) == 0;
}

static double random_sign(struct random *random)
{
    return one_in(random, 2) ? 1 : -1;
}

// In [0, most], with every order of magnitude equally likely.
static double random_magnitude(struct random *random, double most)
{
    return floor(exp2(random_unit(random) * log2(most + 2))) - 1;
}

// Mostly 0 or 1 either way, and now and then up to a warp.
static double random_offset(struct random *random)
{
    return one_in(random, 4) ? random_sign(random) * (1 + random_magnitude(random, WARP))
                             : (double)random_below(random, 3) - 1;
}

static void set_near(struct value *value, double real)
{
    value->number = range_nearest(&value->range, real);
}

static void set_integer(struct value *value, int64_t integer)
{
    if (value->range.kind == VALUE_REAL)
        set_near(value, (double)integer);
    else
        value->number = range_fit(&value->range, (union number){.integer = integer});
}

// One mutation's view of an input.
struct site {
    struct input *input;
    struct value *value;
    const struct mutation_sources *sources;
    struct random *random;
};

static struct value *any_value(const struct site *site)
{
    return &site->input->values[random_below(site->random, site->input->count)];
}

static int64_t any_constant(const struct site *site)
{
    const struct mutation_sources *sources = site->sources;
    return sources->constant_count ? sources->constants[random_below(site->random, sources->constant_count)]
                                   : WARP;
}

static void draw_uniform(struct value *value, struct random *random)
{
    const struct range *range = &value->range;
    const double unit = random_unit(random);
    if (range->kind == VALUE_REAL) {
        set_near(value, range->lo.real * (1 - unit) + range->hi.real * unit);
    } else if (range->kind == VALUE_POW2) {
        const int least = ilogb((double)range_fit(range, range->lo).integer);
        const int most = ilogb((double)range_fit(range, range->hi).integer);
        set_near(value, ldexp(1, least + (int)random_below(random, most - least + 1)));
    } else {
        const uint64_t span = (uint64_t)range->hi.integer - (uint64_t)range->lo.integer;
        set_integer(value, (int64_t)((uint64_t)range->lo.integer + random_below(random, span + 1)));
    }
}

static void anywhere(const struct site *site)
{
    draw_uniform(site->value, site->random);
}

static void small(const struct site *site)
{
    const struct range *range = &site->value->range;
    const double simplest = range_real(range, range_simplest(range));
    const bool below = simplest > range_real(range, range->lo) && one_in(site->random, 2);
    const double room = fabs(range_real(range, below ? range->lo : range->hi) - simplest);
    double distance = random_magnitude(site->random, room);
    if (range->kind == VALUE_REAL && one_in(site->random, 2))
        distance = ldexp(room * random_unit(site->random), -(int)random_below(site->random, 64));
    set_near(site->value, below ? simplest - distance : simplest + distance);
}

static void at_bound(const struct site *site)
{
    const struct range *range = &site->value->range;
    site->value->number = range_fit(range, one_in(site->random, 2) ? range->lo : range->hi);
}

static void perturbation(const struct site *site)
{
    struct value *value = site->value;
    const double sign = random_sign(site->random);
    if (value->range.kind == VALUE_REAL) {
        // Kernels mostly take floats, to which a neighbouring double is the same number.
        const double next = one_in(site->random, 4) ? nextafter(value->number.real, sign * INFINITY)
                                                    : nextafterf((float)value->number.real, sign * INFINITY);
        set_near(value, next);
    } else if (value->range.kind == VALUE_POW2) {
        set_near(value, ldexp(value_real(value), (int)sign));
    } else {
        const int64_t steps = (int64_t)(sign * (1 + random_magnitude(site->random, 8)));
        set_integer(value, (int64_t)((uint64_t)value->number.integer + (uint64_t)steps * value_step(value)));
    }
}

static void scale(const struct site *site)
{
    set_near(site->value, value_real(site->value) * exp2(random_sign(site->random)));
}

static void near_power_of_two(const struct site *site)
{
    small(site);
    const double number = value_real(site->value);
    set_near(site->value,
             copysign(exp2(round(log2(fabs(number) + 1))), number) + random_offset(site->random));
}

static bool is_prime(int64_t number)
{
    for (int64_t divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return true;
}

static void prime(const struct site *site)
{
    small(site);
    int64_t number = (int64_t)fmin(fmax(value_real(site->value), 2), 1 << 24);
    while (!is_prime(number))
        number--;
    set_integer(site->value, number);
}

// Another value, a constant of the code, or a vector's or a tile's width.
static double any_unit(const struct site *site)
{
    switch (random_below(site->random, 3)) {
    case 0:
        return value_real(any_value(site));
    case 1:
        return (double)any_constant(site);
    default:
        return one_in(site->random, 3) ? WARP : 2 << random_below(site->random, 8);
    }
}

static void near_multiple(const struct site *site)
{
    const double unit = fmax(fabs(any_unit(site)), 1);
    if (one_in(site->random, 2))
        small(site);
    const double count = fmax(round(value_real(site->value) / unit), 1);
    set_near(site->value, count * unit + random_offset(site->random));
}

// Keeps the remainder, and so whatever has been solved for it.
static void shift_by_unit(const struct site *site)
{
    const double count = random_sign(site->random) * (1 + random_magnitude(site->random, 8));
    set_near(site->value, value_real(site->value) + count * any_unit(site));
}

// A whole number, or a fraction that people write.
static void round_number(const struct site *site)
{
    static const double denominators[] = {1, 1, 1, 2, 4, 8, 10, 100};
    const double denominator = denominators[random_below(site->random, COUNT_OF(denominators))];
    (one_in(site->random, 2) ? anywhere : small)(site);
    set_near(site->value, round(value_real(site->value) * denominator) / denominator);
    if (site->value->range.kind == VALUE_REAL && one_in(site->random, 2))
        perturbation(site);
}

static void copy(const struct site *site)
{
    set_near(site->value, value_real(any_value(site)) + random_offset(site->random));
}

static void swap(const struct site *site)
{
    struct value *other = any_value(site);
    const double number = value_real(other);
    set_near(other, value_real(site->value));
    set_near(site->value, number);
}

static void constant(const struct site *site)
{
    set_integer(site->value, any_constant(site));
    if (one_in(site->random, 3))
        perturbation(site);
}

// So many elements of some width, alone or times another value, just reach a limit.
static void near_limit(const struct site *site)
{
    double count = (double)(one_in(site->random, 4) ? any_constant(site)
                                                    : limits[random_below(site->random, COUNT_OF(limits))]);
    count /= 1 << random_below(site->random, 5);
    if (one_in(site->random, 2))
        count /= fmax(value_real(any_value(site)), 1);
    if (count <= range_real(&site->value->range, site->value->range.hi))
        set_near(site->value, floor(count) + random_offset(site->random));
}

static void splice(const struct site *site)
{
    const struct input *other = site->sources->other;
    const struct value *value = other ? input_find(other, site->value->name) : NULL;
    if (value)
        set_near(site->value, value_real(value));
}

static void all_small(const struct site *site)
{
    for (struct site each = *site; each.value < site->input->values + site->input->count; each.value++)
        small(&each);
}

static void all_large(const struct site *site)
{
    for (size_t i = 0; i < site->input->count; i++) {
        struct value *value = &site->input->values[i];
        if (value->range.kind != VALUE_SIZE || one_in(site->random, 2))
            draw_uniform(value, site->random);
        else
            value->number = range_fit(&value->range, value->range.hi);
    }
}

static void draw_conditions(struct conditions *conditions, struct random *random)
{
    conditions->seed = random_below(random, 1 << 16);
    conditions->pattern = random_below(random, PATTERN_COUNT);
    conditions->poison = random_below(random, POISON_COUNT);
    conditions->schedule = random_below(random, 1 << 16);
}

// Random data tells most apart, and a run in order is the quickest.
static void change_conditions(struct conditions *conditions, struct random *random)
{
    draw_conditions(conditions, random);
    if (one_in(random, 2))
        conditions->pattern = PATTERN_RANDOM;
    if (!one_in(random, 4))
        conditions->schedule = 0;
}

static const struct mutation {
    void (*apply)(const struct site *site);
    unsigned weight;
} mutations[] = {
    {anywhere, 8},      {small, 12},         {at_bound, 4},
    {perturbation, 10}, {scale, 3},          {near_power_of_two, 5},
    {prime, 2},         {near_multiple, 12}, {shift_by_unit, 4},
    {round_number, 3},  {copy, 4},           {swap, 2},
    {constant, 8},      {near_limit, 8},     {splice, 4},
    {all_small, 4},     {all_large, 2},
};

static const struct mutation *pick_mutation(struct random *random)
{
    unsigned total = 0;
    for (size_t i = 0; i < COUNT_OF(mutations); i++)
        total += mutations[i].weight;
    const struct mutation *mutation = mutations;
    for (uint64_t left = random_below(random, total); left >= mutation->weight; mutation++)
        left -= mutation->weight;
    return mutation;
}

// The items of a choice have no order, so the mutations above would favour the first for no reason.
static void choose_anew(struct input *input, struct random *random)
{
    for (size_t i = 0; i < input->count; i++)
        if (input->values[i].range.kind == VALUE_CHOICE && one_in(random, 3))
            draw_uniform(&input->values[i], random);
}

void input_mutate(struct input *input, const struct mutation_sources *sources)
{
    struct random *random = sources->random;
    if (!input->count || one_in(random, 3))
        change_conditions(&input->conditions, random);
    if (!input->count)
        return;
    struct site site = {.input = input, .sources = sources, .random = random};
    do {
        site.value = any_value(&site);
        pick_mutation(random)->apply(&site);
    } while (one_in(random, 2));
    choose_anew(input, random);
}

void input_vary(struct input *input, uint64_t which, struct random *random)
{
    for (size_t i = 0; i < input->count; i++)
        if (which >> i & 1)
            (input->values[i].range.kind == VALUE_CHOICE ? anywhere : small)(
                &(struct site){.input = input, .value = &input->values[i], .random = random});
}

void input_draw_uniformly(struct input *input, struct random *random)
{
    draw_conditions(&input->conditions, random);
    for (size_t i = 0; i < input->count; i++)
        draw_uniform(&input->values[i], random);
}
