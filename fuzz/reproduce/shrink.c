// Failures are seldom monotone in a value, so bisection alone would stop early. The passes work on ranks: a
// value's distance from the simplest one, counted in members of its range.
#include "reproduce/shrink.h"

#include "base/memory.h"
#include "case/fields.h"
#include "reproduce/shrink_items.h"

#include <math.h>

struct shrinker {
    const struct input *best;
    shrink_gate *accepts;
    void *context;
    bool progressed;
};

static bool propose(struct shrinker *shrinker, const struct input *candidate)
{
    const bool accepted = shrinker->accepts(shrinker->context, candidate);
    shrinker->progressed = shrinker->progressed || accepted;
    return accepted;
}

static uint64_t step_of(const struct range *range)
{
    return range->kind == VALUE_MULTIPLE ? (uint64_t)range->step : 1;
}

// 0 for a real, and for a value that has gone since the pass began.
static uint64_t rank_of(const struct input *input, size_t index)
{
    const struct value *value = &input->values[index];
    if (index >= input->count || value->range.kind == VALUE_REAL)
        return 0;
    const int64_t number = value->number.integer, simplest = range_simplest(&value->range).integer;
    if (value->range.kind == VALUE_POW2)
        return (uint64_t)(__builtin_ctzll((uint64_t)number) - __builtin_ctzll((uint64_t)simplest));
    return ((uint64_t)MAX(number, simplest) - (uint64_t)MIN(number, simplest)) / step_of(&value->range);
}

// To a rank no higher than the present one.
static void set_rank(struct value *value, uint64_t rank)
{
    const int64_t simplest = range_simplest(&value->range).integer;
    const uint64_t distance = rank * step_of(&value->range);
    if (value->range.kind == VALUE_POW2)
        value->number.integer = simplest << rank;
    else
        value->number.integer =
            (int64_t)((uint64_t)simplest + (value->number.integer < simplest ? -distance : distance));
}

static bool try_rank(struct shrinker *shrinker, size_t index, uint64_t rank)
{
    if (rank >= rank_of(shrinker->best, index))
        return false;
    struct input candidate = *shrinker->best;
    set_rank(&candidate.values[index], rank);
    return propose(shrinker, &candidate);
}

static bool try_number(struct shrinker *shrinker, size_t index, union number number)
{
    if (index >= shrinker->best->count || !range_contains(&shrinker->best->values[index].range, number))
        return false;
    struct input candidate = *shrinker->best;
    candidate.values[index].number = number;
    return propose(shrinker, &candidate);
}

static int64_t integer_at(const struct shrinker *shrinker, size_t index)
{
    return shrinker->best->values[index].number.integer;
}

static bool try_integer(struct shrinker *shrinker, size_t index, int64_t integer)
{
    return rank_of(shrinker->best, index) > 0 &&
           try_number(shrinker, index, (union number){.integer = integer});
}

// From below, since small inputs run quickly: the first few, then those around each power of two, and the
// value's own low bits.
static void try_landmarks(struct shrinker *shrinker, size_t index)
{
    for (uint64_t rank = 0; rank <= 8; rank++)
        if (try_rank(shrinker, index, rank))
            return;
    const int64_t number = integer_at(shrinker, index), sign = number < 0 ? -1 : 1;
    for (int bit = 3; bit < 63 && number / ((int64_t)1 << bit) != 0; bit++) {
        const int64_t power = sign * ((int64_t)1 << bit);
        const int64_t landmarks[] = {number % power, power - sign, power, power + sign,
                                     power + number % power};
        for (size_t i = 0; i < COUNT_OF(landmarks); i++)
            if (try_integer(shrinker, index, landmarks[i]))
                return;
    }
}

// Bisects while keeping the remainder by `stride`.
static void descend(struct shrinker *shrinker, size_t index, uint64_t stride)
{
    for (int bit = 63; bit >= 0; bit--)
        if (stride <= rank_of(shrinker->best, index) >> bit)
            try_rank(shrinker, index, rank_of(shrinker->best, index) - (stride << bit));
}

static void shrink_integer(struct shrinker *shrinker, size_t index)
{
    try_landmarks(shrinker, index);
    descend(shrinker, index, 1);
    for (uint64_t stride = 3; stride <= 32; stride++)
        if (try_rank(shrinker, index, rank_of(shrinker->best, index) - stride))
            descend(shrinker, index, stride);
    for (int64_t divisor = 2; divisor <= 7; divisor++)
        try_integer(shrinker, index, integer_at(shrinker, index) / divisor);
    if (integer_at(shrinker, index) < 0 && integer_at(shrinker, index) != INT64_MIN)
        try_integer(shrinker, index, -integer_at(shrinker, index));
}

// First to the shortest binary fraction nearby, then by ever smaller steps that keep it as short.
static void shrink_real(struct shrinker *shrinker, size_t index)
{
    const struct value *value = &shrinker->best->values[index];
    const double simplest = range_simplest(&value->range).real;
    if (try_number(shrinker, index, (union number){.real = simplest}))
        return;
    int digits = 0;
    for (; digits < 64; digits++) {
        const double scaled = ldexp(value->number.real, digits);
        if (scaled == floor(scaled) ||
            try_number(shrinker, index, (union number){.real = ldexp(floor(scaled), -digits)}) ||
            try_number(shrinker, index, (union number){.real = ldexp(ceil(scaled), -digits)}))
            break;
    }
    const int highest = ilogb(fabs(value->number.real - simplest) + 1);
    for (int bit = highest; bit >= MAX(-digits, highest - 64); bit--) {
        const double step = copysign(ldexp(1, bit), value->number.real - simplest);
        try_number(shrinker, index, (union number){.real = value->number.real - step});
    }
    try_number(shrinker, index, (union number){.real = fabs(value->number.real)});
}

static void shrink_each(struct shrinker *shrinker)
{
    for (size_t i = 0; i < shrinker->best->count; i++)
        if (shrinker->best->values[i].range.kind == VALUE_REAL)
            shrink_real(shrinker, i);
        else if (rank_of(shrinker->best, i) > 0)
            shrink_integer(shrinker, i);
}

// The big cuts: everything at once, then each value, to its simplest or nearly.
static void cut_quickly(struct shrinker *shrinker)
{
    struct input candidate = *shrinker->best;
    for (size_t i = 0; i < candidate.count; i++)
        candidate.values[i].number = range_simplest(&candidate.values[i].range);
    propose(shrinker, &candidate);
    for (size_t i = 0; i < shrinker->best->count; i++)
        if (!try_number(shrinker, i, range_simplest(&shrinker->best->values[i].range)))
            try_rank(shrinker, i, 1);
}

// Divides all values alike, which keeps their ratios.
static void scale_together(struct shrinker *shrinker)
{
    for (int64_t divisor = 64; divisor >= 2; divisor = divisor > 8 ? divisor / 2 : divisor - 1) {
        struct input candidate = *shrinker->best;
        for (size_t i = 0; i < candidate.count; i++)
            if (rank_of(&candidate, i) > 0)
                candidate.values[i].number.integer /= divisor;
        propose(shrinker, &candidate);
    }
}

static bool try_pair(struct shrinker *shrinker, size_t first, size_t second, int64_t a, int64_t b)
{
    if (rank_of(shrinker->best, first) == 0 || second >= shrinker->best->count ||
        !range_contains(&shrinker->best->values[first].range, (union number){.integer = a}))
        return false;
    struct input candidate = *shrinker->best;
    candidate.values[first].number.integer = a;
    candidate.values[second].number.integer = b;
    return propose(shrinker, &candidate);
}

// Of two positive values: keeps their difference, their ratio, or the remainder of one by the other.
static void lower_pair(struct shrinker *shrinker, size_t first, size_t second)
{
    for (int bit = 62; bit >= 0; bit--) {
        const int64_t a = integer_at(shrinker, first), b = integer_at(shrinker, second),
                      step = (int64_t)1 << bit;
        if (step <= MIN(a, b))
            try_pair(shrinker, first, second, a - step, b - step);
    }
    for (int64_t divisor = 7; divisor >= 2; divisor--)
        try_pair(shrinker, first, second, integer_at(shrinker, first) / divisor,
                 integer_at(shrinker, second) / divisor);
    const int64_t a = integer_at(shrinker, first), b = integer_at(shrinker, second);
    if (b > 0 && a > b && !try_integer(shrinker, first, a % b))
        try_integer(shrinker, first, a % b + b);
    static const int64_t small[] = {1, 2, 3, 4, 8, 32, 33};
    for (size_t i = 0; i < COUNT_OF(small) && small[i] < integer_at(shrinker, first); i++)
        for (size_t j = 0; j < COUNT_OF(small) && small[j] < integer_at(shrinker, second); j++)
            if (try_pair(shrinker, first, second, small[i], small[j]))
                return;
}

// Moves size from the first value to the second, for a product that must stay large.
static void trade(struct shrinker *shrinker, size_t first, size_t second)
{
    const int64_t most = shrinker->best->values[second].range.hi.integer;
    int64_t product;
    if (most <= 0 ||
        __builtin_mul_overflow(integer_at(shrinker, first), integer_at(shrinker, second), &product) ||
        product <= 0)
        return;
    const int64_t lowest =
        MAX((product - 1) / most + 1, range_simplest(&shrinker->best->values[first].range).integer);
    for (int64_t a = lowest; a < integer_at(shrinker, first); a = a <= INT64_MAX / 2 ? 2 * a : INT64_MAX)
        if (try_pair(shrinker, first, second, a, (product - 1) / a + 1))
            return;
}

static bool is_positive_integer(const struct shrinker *shrinker, size_t index)
{
    return shrinker->best->values[index].range.kind != VALUE_REAL && integer_at(shrinker, index) > 0;
}

static void shrink_pairs(struct shrinker *shrinker)
{
    scale_together(shrinker);
    for (size_t first = 0; first < shrinker->best->count; first++)
        for (size_t second = first + 1; second < shrinker->best->count; second++)
            if (rank_of(shrinker->best, first) > 0 && rank_of(shrinker->best, second) > 0 &&
                is_positive_integer(shrinker, first) && is_positive_integer(shrinker, second)) {
                lower_pair(shrinker, first, second);
                trade(shrinker, first, second);
            }
}

// Surplus threads can do the harm that surplus blocks did.
static void fold_surplus(struct shrinker *shrinker)
{
    for (size_t i = 0; i < shrinker->best->count; i++)
        for (size_t j = 0; j < i && shrinker->best->values[i].range.kind == VALUE_SURPLUS; j++)
            if (shrinker->best->values[j].range.kind == VALUE_THREADS)
                try_pair(shrinker, i, j, 0, integer_at(shrinker, j) * (integer_at(shrinker, i) + 1));
}

static void shrink_conditions(struct shrinker *shrinker)
{
    struct input candidate = *shrinker->best;
    candidate.conditions = (struct conditions){0};
    propose(shrinker, &candidate);
    for (const struct field *field = condition_fields; field->offset < offsetof(struct conditions, items);
         field++)
        for (unsigned number = 0; number < MIN(field_number(field, &shrinker->best->conditions), 8);
             number++) {
            candidate = *shrinker->best;
            field_set_number(field, &candidate.conditions, number);
            propose(shrinker, &candidate);
        }
}

static void drop_items(struct shrinker *shrinker)
{
    shrinker->progressed = items_drop(shrinker->best, shrinker->accepts, shrinker->context);
}

static void shrink_items(struct shrinker *shrinker)
{
    shrinker->progressed = items_shrink(shrinker->best, shrinker->accepts, shrinker->context);
}

// A failure that needs lucky data or a lucky order may survive a cut under other luck.
static void cut_under_other_conditions(struct shrinker *shrinker)
{
    static const struct conditions others[] = {
        {.pattern = PATTERN_CONSTANT}, {.pattern = PATTERN_SORTED}, {.pattern = PATTERN_SPARSE},
        {.pattern = PATTERN_BOUNDS},   {.seed = 1, .schedule = 1},  {.seed = 2, .schedule = 2},
    };
    for (size_t i = 0; i < shrinker->best->count; i++)
        for (size_t j = 0; j < COUNT_OF(others) && rank_of(shrinker->best, i) > 1; j++) {
            struct input candidate = *shrinker->best;
            candidate.conditions.pattern = others[j].pattern;
            candidate.conditions.seed = others[j].seed;
            candidate.conditions.schedule = others[j].schedule;
            set_rank(&candidate.values[i], rank_of(&candidate, i) / 2);
            propose(shrinker, &candidate);
        }
}

void shrink_input(const struct input *best, shrink_gate *accepts, void *context)
{
    // Each pass waits until those before it are stuck.
    static void (*const passes[])(struct shrinker *) = {
        drop_items,   cut_quickly,       shrink_each,  fold_surplus,
        shrink_items, shrink_conditions, shrink_pairs, cut_under_other_conditions};
    struct shrinker shrinker = {best, accepts, context, false};
    for (size_t pass = 0; pass < COUNT_OF(passes); pass = shrinker.progressed ? 0 : pass + 1) {
        shrinker.progressed = false;
        passes[pass](&shrinker);
    }
}
