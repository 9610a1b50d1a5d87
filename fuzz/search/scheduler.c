#include "search/scheduler.h"

#include "base/memory.h"
#include "base/random.h"

#include <float.h>
#include <math.h>

static const double DEAR_SHARE = 0.45;    // of the time
static const double CHEAP_MARGIN = 25e-6; // beyond twice the least cost, in seconds
// Of the least cost, at each run. Else one lucky run, or a machine that has slowed down, would leave no input
// cheap.
static const double LEAST_GROWTH = 1 + 1.0 / 2048;

// Of the power law, before anything is learned: a nanosecond for each element.
static const double PRIOR_LOG_SECONDS = -30;
// It is meant to err on the high side: one input that is taken for cheap can cost as much as thousands.
static const double RISE_RATE = 0.7, FALL_RATE = 0.01;

// About log2, and 0 for what cannot be a count.
static double magnitude_of(const struct value *value)
{
    enum { WIDEST_COUNT = 1 << 30 }; // beyond it, an integer is a seed or a mask
    const enum value_kind kind = value->range.kind;
    const int64_t number = value->number.integer;
    const bool counts = kind != VALUE_REAL && kind != VALUE_CHOICE && number > 0 &&
                        (kind != VALUE_INT || number < WIDEST_COUNT);
    // A float's bits are its exponent and then a straight line to the next, and cost far less than log2f.
    const union {
        float real;
        int32_t bits;
    } as = {(float)number}, one = {1};
    return counts ? (as.bits - one.bits) * (double)FLT_EPSILON : 0;
}

// The choices that a target draws first select code with a cost of its own, which no smaller size avoids.
static uint64_t selection_of(const struct input *input)
{
    uint64_t selection = 0;
    for (size_t i = 0; i < input->count && input->values[i].range.kind == VALUE_CHOICE; i++)
        selection = hash_mix(selection + (uint64_t)input->values[i].number.integer + 1);
    return selection;
}

static double least_for(const struct scheduler *scheduler, const struct input *input)
{
    const uint64_t selection = selection_of(input);
    const struct scheduler_cell *cell = &scheduler->selections[selection % SCHEDULER_SELECTIONS];
    return selection && cell->tag == selection >> 32 ? cell->seconds : scheduler->least_seconds;
}

// `least` is 0 before the first run.
static double next_least(double least, double seconds)
{
    return least ? fmin(least * LEAST_GROWTH, seconds) : seconds;
}

static void learn_selection(struct scheduler *scheduler, const struct input *input, double seconds)
{
    const uint64_t selection = selection_of(input);
    struct scheduler_cell *cell = &scheduler->selections[selection % SCHEDULER_SELECTIONS];
    if (selection)
        *cell = (struct scheduler_cell){
            selection >> 32, (float)next_least(cell->tag == selection >> 32 ? cell->seconds : 0, seconds)};
}

static uint64_t key_of(const struct input *input)
{
    uint64_t cell = selection_of(input) + (input->conditions.schedule != 0);
    for (size_t i = 0; i < input->count; i++)
        cell = cell * 67 + (uint64_t)magnitude_of(&input->values[i]);
    return hash_mix(cell + 1);
}

// log2 of the seconds beyond the least.
static double log_excess(const struct scheduler *scheduler, const struct input *input)
{
    double sum = PRIOR_LOG_SECONDS + scheduler->log_factor;
    for (size_t i = 0; i < input->count; i++) {
        const double prior = input->values[i].range.kind == VALUE_SIZE;
        sum += (prior + scheduler->exponents[i]) * magnitude_of(&input->values[i]);
    }
    return sum;
}

double scheduler_estimate(const struct scheduler *scheduler, const struct input *input)
{
    const uint64_t key = key_of(input);
    const struct scheduler_cell *cell = &scheduler->cells[key % SCHEDULER_CELLS];
    if (cell->tag == key >> 32)
        return cell->seconds;
    return least_for(scheduler, input) +
           fmin(exp2(log_excess(scheduler, input)), scheduler->longest_seconds * 4);
}

// Through inputs that cost more than expected, or that ran without being admitted.
static bool is_in_debt(const struct scheduler *scheduler)
{
    return scheduler->total_seconds - scheduler->class_seconds[0] > scheduler->total_seconds * DEAR_SHARE;
}

// A step of normalized least mean squares. An excess below the noise says only that it is small, and a run
// that was not complete only that it is no smaller.
static void fit_power_law(struct scheduler *scheduler, const struct input *input, double seconds,
                          bool complete)
{
    enum { FACTOR_SCALE = 8 }; // the constant learns like a value of this magnitude
    const double least = least_for(scheduler, input);
    const double noise = least + CHEAP_MARGIN / 4, excess = seconds - least;
    const double error = log2(fmax(excess, noise)) - log_excess(scheduler, input);
    if (error > 0 ? excess < noise : !complete || is_in_debt(scheduler))
        return;
    double norm = FACTOR_SCALE * FACTOR_SCALE;
    for (size_t i = 0; i < input->count; i++)
        norm += magnitude_of(&input->values[i]) * magnitude_of(&input->values[i]);
    const double step = (error > 0 ? RISE_RATE : FALL_RATE) * error / norm;
    scheduler->log_factor += step * FACTOR_SCALE * FACTOR_SCALE;
    for (size_t i = 0; i < input->count; i++)
        scheduler->exponents[i] += step * magnitude_of(&input->values[i]);
}

static unsigned class_of(const struct scheduler *scheduler, const struct input *input, double seconds)
{
    const double ratio = seconds / (2 * least_for(scheduler, input) + CHEAP_MARGIN);
    return ratio < 1 ? 0 : MIN(1 + ilogb(ratio) / 2, SCHEDULER_CLASSES - 1);
}

static bool can_pay(const struct scheduler *scheduler, unsigned class, double estimate)
{
    const double allowance = scheduler->total_seconds * DEAR_SHARE / scheduler->dearest_class;
    return !is_in_debt(scheduler) &&
           scheduler->class_seconds[class] + scheduler->set_aside[class] + estimate <= allowance;
}

bool scheduler_admit(struct scheduler *scheduler, const struct input *input, double estimate)
{
    const unsigned class = class_of(scheduler, input, estimate);
    scheduler->dearest_class = MAX(scheduler->dearest_class, class);
    if (class && !can_pay(scheduler, class, estimate))
        return false;
    scheduler->set_aside[class] += estimate;
    return true;
}

double scheduler_most_seconds(const struct scheduler *scheduler)
{
    const double least = 0.5, share = 0.1, ratio = 20;
    return scheduler->least_seconds
               ? least + share * scheduler->total_seconds + ratio * scheduler->least_seconds
               : 0;
}

void scheduler_settle(struct scheduler *scheduler)
{
    for (size_t i = 0; i < SCHEDULER_CLASSES; i++)
        scheduler->set_aside[i] = 0;
}

void scheduler_wait(struct scheduler *scheduler, double seconds)
{
    scheduler->class_seconds[0] += seconds;
    scheduler->total_seconds += seconds;
}

void scheduler_learn(struct scheduler *scheduler, const struct input *input, double seconds,
                     enum outcome outcome)
{
    // Without a run to measure them against, discards would all seem dear, and then nothing could be paid
    // for.
    const bool was_refused =
        outcome == OUTCOME_DISCARDED || outcome == OUTCOME_UNSUPPORTED || outcome == OUTCOME_SLOW;
    if (was_refused && scheduler->least_seconds == 0) {
        scheduler_wait(scheduler, seconds);
        return;
    }
    if (!was_refused)
        scheduler->least_seconds = next_least(scheduler->least_seconds, seconds);
    if (outcome == OUTCOME_PASS)
        learn_selection(scheduler, input, seconds);
    scheduler->longest_seconds = fmax(scheduler->longest_seconds, seconds);
    // A cell's average forgets, and rises slowly, so that one slow run does not condemn it.
    const uint64_t key = key_of(input);
    struct scheduler_cell *cell = &scheduler->cells[key % SCHEDULER_CELLS];
    const double before =
        cell->tag == key >> 32 ? cell->seconds : fmin(scheduler_estimate(scheduler, input), seconds);
    *cell =
        (struct scheduler_cell){key >> 32, (float)(before + (seconds - before) / (seconds < before ? 2 : 4))};
    fit_power_law(scheduler, input, seconds, outcome == OUTCOME_PASS);
    scheduler->class_seconds[class_of(scheduler, input, seconds)] += seconds;
    scheduler->total_seconds += seconds;
}
