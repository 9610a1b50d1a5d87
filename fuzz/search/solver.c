#include "search/solver.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ATTEMPT_STEPS = 14 };

_Static_assert(MAX(SOLVER_VALUES *PROBES_A_VALUE, SOLVER_ATTEMPTS) <= (int)BATCH_INPUTS,
               "a round is one batch");

void trial_copy(struct trial *to, const struct trial *from)
{
    memcpy(to, from, offsetof(struct trial, drawn));
    input_copy(&to->drawn, &from->drawn);
    to->comparison_count = from->comparison_count;
    memcpy(to->comparisons, from->comparisons, from->comparison_count * sizeof *from->comparisons);
}

// Similar runs list their comparisons alike, so the search starts at `likely`.
static const struct traced_comparison *find(const struct trial *trial, uint32_t site, size_t likely)
{
    for (size_t i = 0; i < trial->comparison_count; i++) {
        const struct traced_comparison *comparison =
            &trial->comparisons[(likely + i) % trial->comparison_count];
        if (comparison->site == site)
            return comparison;
    }
    return NULL;
}

static double difference_of(const struct traced_comparison *comparison)
{
    return (double)((__int128)comparison->left - comparison->right);
}

static double sign_of(double number)
{
    return (number > 0) - (number < 0);
}

static double number_at(const struct input *input, size_t index)
{
    return (double)input->values[index].number.integer;
}

// Where there are too many, all are equally likely.
static void choose_values(struct solver *solver)
{
    const struct input *input = &solver->base.drawn;
    size_t met = 0;
    for (size_t i = 0; i < input->count; i++) {
        const struct range *range = &input->values[i].range;
        if (range->kind == VALUE_REAL || range->lo.integer == range->hi.integer)
            continue;
        const size_t place = met < SOLVER_VALUES ? met : random_below(solver->random, met + 1);
        if (place < SOLVER_VALUES)
            solver->values[place] = i;
        met++;
    }
    solver->value_count = MIN(met, SOLVER_VALUES);
}

void solver_begin(struct solver *solver, const struct trial *base, const struct shared_memory *shared,
                  struct random *random)
{
    solver->random = random;
    solver->shared = shared;
    trial_copy(&solver->base, base);
    solver->probing = true;
    solver->attempt_count = solver->sequel_count = 0;
    choose_values(solver);
}

// One step gives the slope. Two longer moves get past a division, and show a remainder's period.
static void move_for_probe(struct value *value, size_t probe, struct random *random)
{
    const double number = (double)value->number.integer, step = (double)value_step(value);
    const double reach =
        probe == 1 ? 128 * step : ldexp(fmax(1024 * step, fabs(number)), (int)random_below(random, 8));
    const double above = (double)value->range.hi.integer - number;
    const double below = number - (double)value->range.lo.integer;
    const bool rises = above >= fmin(below, probe == 0 ? step : reach);
    const double far = fmin(reach, rises ? above : below) * (1 + random_unit(random)) / 2;
    const double near = !rises && value->range.kind == VALUE_POW2 ? step / 2 : step;
    value->number = range_nearest(&value->range, number + (rises ? 1 : -1) * (probe == 0 ? near : far));
}

static size_t propose_probes(struct solver *solver, struct input *inputs)
{
    const size_t count = solver->value_count * PROBES_A_VALUE;
    for (size_t i = 0; i < count; i++) {
        input_copy(&inputs[i], &solver->base.drawn);
        move_for_probe(&inputs[i].values[solver->values[i / PROBES_A_VALUE]], i % PROBES_A_VALUE,
                       solver->random);
    }
    return count;
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b) {
        const int64_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return a;
}

// For a value that is itself an operand, where the probes lost their way or were masked by another value.
static double direct_slope(const struct input *input, size_t index,
                           const struct traced_comparison *comparison)
{
    const int64_t number = input->values[index].number.integer;
    return number == comparison->left ? 1 : number == comparison->right ? -1 : 0;
}

// `which` counts the probed values, and `comparison` is one of the base's. The slope is 0 if it did not move.
static struct lever measure_lever(const struct solver *solver, size_t which,
                                  const struct traced_comparison *comparison)
{
    const struct trial *base = &solver->base;
    struct lever lever = {.value = solver->values[which]};
    bool linear = false;
    for (size_t i = 0; i < PROBES_A_VALUE; i++) {
        const struct trial *probe = &solver->probes[which * PROBES_A_VALUE + i];
        const struct traced_comparison *moved = find(probe, comparison->site, comparison - base->comparisons);
        if (!moved || lever.value >= probe->drawn.count)
            continue;
        const double run = number_at(&probe->drawn, lever.value) - number_at(&base->drawn, lever.value);
        const double rise = difference_of(moved) - difference_of(comparison);
        if (linear) {
            const double lost = fabs(run - rise / lever.slope);
            if (lost == floor(lost) && lost < 0x1p53)
                lever.period = common_divisor(lever.period, (int64_t)lost);
        } else if (run != 0 && rise != 0) {
            lever.slope = rise / run;
            linear = i == 0;
        }
    }
    return lever;
}

// Changes the lever's value so as to take `excess` off the difference. False if it has not moved.
static bool pull(struct solver *solver, struct input *input, const struct lever *lever, double excess)
{
    struct value *value = &input->values[lever->value];
    const double number = (double)value->number.integer, change = -excess / lever->slope;
    double wanted = number + copysign(fmax(fabs(change), (double)value_step(value)), change);
    // A period further either way serves as well, and may suit another condition better.
    const double period = (double)lever->period;
    const bool tried = wanted == number_at(&solver->base.drawn, lever->value);
    if (period > 1 && (tried || random_below(solver->random, 2) == 0))
        wanted += copysign(period, tried || random_below(solver->random, 4) ? -change : change);
    if (period > 1 && wanted > (double)value->range.hi.integer)
        wanted -= period;
    if (period > 1 && wanted < (double)value->range.lo.integer)
        wanted += period;
    const int64_t before = value->number.integer;
    value->number = range_nearest(&value->range, wanted);
    return value->number.integer != before;
}

static bool close_in(struct solver *solver, struct attempt *attempt, double difference)
{
    attempt->last_number = number_at(&attempt->input, attempt->lever.value);
    attempt->last_difference = difference;
    return pull(solver, &attempt->input, &attempt->lever, difference);
}

static bool was_ever_equal(const struct shared_memory *shared, uint32_t site)
{
    return shared->seen[feature_of_comparison(site, ORDERING_EQUAL, PLANE_PASSED)] ||
           shared->seen[feature_of_comparison(site, ORDERING_EQUAL, PLANE_QUICK)];
}

struct goal {
    double rank; // the lowest are attempted
    const struct traced_comparison *comparison;
    struct lever lever;
};

static int compare_goals(const void *a, const void *b)
{
    return (int)sign_of(((const struct goal *)a)->rank - ((const struct goal *)b)->rank);
}

// Equalities that were never seen come first. The others still count, as they may never have held together.
static void begin_attempts(struct solver *solver)
{
    const struct trial *base = &solver->base;
    ARRAY(struct goal) goals = {0};
    for (size_t i = 0; i < base->comparison_count; i++) {
        const struct traced_comparison *comparison = &base->comparisons[i];
        const double handicap = was_ever_equal(solver->shared, comparison->site) ? 8 : 1;
        for (size_t which = 0; which < solver->value_count && difference_of(comparison) != 0; which++) {
            struct lever lever = measure_lever(solver, which, comparison);
            if (lever.slope == 0)
                lever.slope = direct_slope(&base->drawn, lever.value, comparison);
            if (lever.slope != 0)
                ARRAY_PUSH(goals, (struct goal){handicap * random_unit(solver->random), comparison, lever});
        }
    }
    if (goals.count)
        qsort(goals.items, goals.count, sizeof *goals.items, compare_goals);
    for (size_t i = 0; i < goals.count && solver->attempt_count < SOLVER_ATTEMPTS; i++) {
        struct attempt *attempt = &solver->attempts[solver->attempt_count];
        input_copy(&attempt->input, &base->drawn);
        attempt->site = goals.items[i].comparison->site;
        attempt->lever = goals.items[i].lever;
        attempt->across = NAN;
        attempt->steps_left = ATTEMPT_STEPS;
        solver->attempt_count += close_in(solver, attempt, difference_of(goals.items[i].comparison));
    }
    free(goals.items);
}

// Picks one that moves `now`, a comparison of the run of `input`. It takes `avoided` only for want of
// another.
static bool pick_lever(struct solver *solver, const struct input *input, const struct traced_comparison *now,
                       size_t avoided, struct lever *picked)
{
    const struct traced_comparison *then = find(&solver->base, now->site, 0);
    size_t met = 0;
    picked->slope = 0;
    for (size_t which = 0; which < solver->value_count; which++) {
        struct lever lever = measure_lever(solver, which, then);
        if (lever.slope == 0)
            lever.slope = direct_slope(input, lever.value, now);
        if (lever.slope != 0 && (lever.value == avoided ? !met : random_below(solver->random, ++met) == 0))
            *picked = lever;
    }
    return picked->slope != 0;
}

// Restores a comparison that comes out otherwise than in the base, by choice one that was an equality.
static bool mend(struct solver *solver, struct attempt *attempt, const struct trial *trial)
{
    const struct traced_comparison *broken = NULL;
    double best_rank = INFINITY, wanted = 0;
    for (size_t i = 0; i < trial->comparison_count; i++) {
        const struct traced_comparison *now = &trial->comparisons[i],
                                       *then = find(&solver->base, now->site, i);
        if (!then || ordering_of(then->left, then->right) == ordering_of(now->left, now->right))
            continue;
        const double rank = random_unit(solver->random) * (difference_of(then) == 0 ? 1 : 4);
        if (rank < best_rank) {
            best_rank = rank;
            broken = now;
            wanted = sign_of(difference_of(then));
        }
    }
    struct lever lever;
    return broken && pick_lever(solver, &attempt->input, broken, attempt->lever.value, &lever) &&
           pull(solver, &attempt->input, &lever, difference_of(broken) - wanted);
}

// Halves the bracket, in orders of magnitude where it spans some. The secant crawls along a steep curve.
static bool bisect(struct attempt *attempt, double difference)
{
    struct value *value = &attempt->input.values[attempt->lever.value];
    const double number = (double)value->number.integer, across = attempt->across;
    attempt->last_number = number;
    attempt->last_difference = difference;
    value->number = range_nearest(&value->range,
                                  number > 0 && across > 0 ? sqrt(number * across) : (number + across) / 2);
    return fabs(number - across) > 1;
}

static size_t depth_of(const struct trial *trial)
{
    size_t depth = trial->comparison_count;
    for (size_t i = 0; i < trial->comparison_count; i++)
        depth += trial->comparisons[i].left == trial->comparisons[i].right;
    return depth;
}

// It may show no new coverage, where other paths share its comparisons, and so be kept by nobody else.
static void offer_sequel(struct solver *solver, const struct trial *trial)
{
    if (depth_of(trial) > depth_of(&solver->base) &&
        random_below(solver->random, ++solver->sequel_count) == 0)
        trial_copy(&solver->sequel, trial);
}

// False if there is nothing more to try.
static bool advance(struct solver *solver, struct attempt *attempt, const struct trial *trial)
{
    const struct traced_comparison *goal = find(trial, attempt->site, 0);
    if (!goal)
        return attempt->steps_left > ATTEMPT_STEPS / 2 && mend(solver, attempt, trial);
    const double difference = difference_of(goal), rise = difference - attempt->last_difference;
    if (difference == 0) {
        offer_sequel(solver, trial);
        // One more run goes just beyond, for the sake of < and >.
        attempt->steps_left = MIN(attempt->steps_left, 2);
        attempt->lever.period = 0;
        return pull(solver, &attempt->input, &attempt->lever, sign_of(attempt->last_difference));
    }
    const double run = number_at(&attempt->input, attempt->lever.value) - attempt->last_number;
    const bool stalled = rise == 0 || run == 0;
    if (difference * attempt->last_difference < 0 && run != 0 && attempt->lever.period <= 1)
        attempt->across = attempt->last_number;
    if (!isnan(attempt->across) && attempt->steps_left % 2 &&
        fabs(difference) > fabs(attempt->last_difference) / 4)
        return bisect(attempt, difference);
    if (!stalled && attempt->lever.period <= 1)
        attempt->lever.slope = rise / run;
    if (!stalled && close_in(solver, attempt, difference))
        return true;
    attempt->across = NAN;
    return pick_lever(solver, &attempt->input, goal, attempt->lever.value, &attempt->lever) &&
           close_in(solver, attempt, difference);
}

static void drop_finished_attempts(struct solver *solver)
{
    for (size_t i = solver->attempt_count; i-- > 0;)
        if (!solver->attempts[i].steps_left)
            solver->attempts[i] = solver->attempts[--solver->attempt_count];
}

size_t solver_propose(struct solver *solver, struct input inputs[BATCH_INPUTS])
{
    if (solver->probing)
        return propose_probes(solver, inputs);
    drop_finished_attempts(solver);
    for (size_t i = 0; i < solver->attempt_count; i++)
        input_copy(&inputs[i], &solver->attempts[i].input);
    return solver->attempt_count;
}

static void observe_probe(struct solver *solver, size_t index, const struct trial *trial)
{
    solver->probes[index].comparison_count = 0;
    if (trial)
        trial_copy(&solver->probes[index], trial);
    if (index + 1 == solver->value_count * PROBES_A_VALUE) {
        solver->probing = false;
        begin_attempts(solver);
    }
}

void solver_observe(struct solver *solver, size_t index, const struct trial *trial)
{
    if (solver->probing) {
        observe_probe(solver, index, trial);
        return;
    }
    // Levers go by position, so the input keeps its values if the target has drawn others.
    struct attempt *attempt = &solver->attempts[index];
    if (trial && trial->drawn.count == attempt->input.count)
        input_copy(&attempt->input, &trial->drawn);
    const bool goes_on = trial && attempt->steps_left > 1 && advance(solver, attempt, trial);
    attempt->steps_left = goes_on ? attempt->steps_left - 1 : 0;
}
