#include "campaign/wraps.h"

#include "base/clock.h"
#include "base/text.h"
#include "case/input_text.h"
#include "reproduce/steer.h"
#include "reproduce/wrap.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CANDIDATES = 64, MOST_LONG_RUNS = 3 };

// Of the search's time: for surveys, and for surveys once some site has been promising.
static const double SURVEY_SHARE = 0.02, WITHIN_REACH_SHARE = 0.15;
// For all the work, and what that gets even while the queue is waiting for its checks.
static const double SHARE = 0.6, PRESSED_SHARE = 0.2;
static const double TRACE_SECONDS = 0.4, TRACE_SHARE = 0.02;
// A whole run gets so long at first, and so many times more with each further try.
static const double FIRST_RUN_SECONDS = 0.5, RUN_GROWTH = 8;
// How full a site must get in a survey to be worth steering: if that reached the ends of the ranges, and if
// it was stopped before, perhaps by values that only use up memory.
static const double PROMISING = 0x1p-4, PROMISING_IF_REFUSED = 0x1p-12;
// A size at the very end of its type's range wraps in a loop that a traced run does not follow so far.
static const double NEARLY_FULL = 0.9;

struct goal {
    uint64_t site;
    unsigned next_survey; // it may wrap to other effect on another path
};

struct candidate {
    struct input input;
    struct calculation calculation;
    uint64_t hash;
    unsigned runs;
    bool is_settled;
    struct error reason; // why it has no verdict yet
};

struct wraps {
    struct checker *checker;
    struct random random;
    struct steering steering;
    unsigned surveys;
    double seconds, survey_seconds;
    size_t next_site; // of the latest survey's
    ARRAY(struct goal) goals;
    ARRAY(struct candidate) candidates;
    struct calculations promising;
};

static bool should_stop(void *checker)
{
    return checker_is_wanted_elsewhere(checker);
}

struct wraps *wraps_create(struct checker *checker)
{
    struct wraps *wraps = memory_allocate(1, sizeof *wraps);
    wraps->checker = checker;
    wraps->random.state = checker->supervisor->settings->seed + checker->supervisor->stats.earlier.runs;
    wraps->steering.random = &wraps->random;
    wraps->steering.should_stop = should_stop;
    wraps->steering.context = checker;
    return wraps;
}

void wraps_destroy(struct wraps *wraps)
{
    if (!wraps)
        return;
    free(wraps->goals.items);
    free(wraps->candidates.items);
    free(wraps);
}

static struct goal *goal_of(struct wraps *wraps, uint64_t site)
{
    for (size_t i = 0; i < wraps->goals.count; i++)
        if (wraps->goals.items[i].site == site)
            return &wraps->goals.items[i];
    ARRAY_PUSH(wraps->goals, (struct goal){.site = site});
    return &wraps->goals.items[wraps->goals.count - 1];
}

static void put_off(struct wraps *wraps, uint64_t site)
{
    goal_of(wraps, site)->next_survey = 4 * wraps->surveys + 4;
}

// What does not grow, or has wrapped on the base already, is a hash, or a negative number read as unsigned.
static bool is_due(struct wraps *wraps, const struct calculation *calculation)
{
    return calculation_fullness(calculation) >=
               (wraps->steering.was_refused ? PROMISING_IF_REFUSED : PROMISING) &&
           calculations_fullness(&wraps->steering.base.calculations, calculation->site) < 0.5 &&
           goal_of(wraps, calculation->site)->next_survey <= wraps->surveys;
}

static void survey(struct wraps *wraps, const struct input *base, double elapsed)
{
    struct input input = *base;
    // Random data tells a wrong element from the right one. Data at its bounds gives the largest indices.
    input.conditions = (struct conditions){
        .seed = base->conditions.seed, .pattern = wraps->surveys % 3 == 2 ? PATTERN_BOUNDS : PATTERN_RANDOM};
    // Every eighth follows loops further.
    wraps->steering.settings = (struct trace_settings){
        .budget = wraps->surveys % 8 == 7 ? 32 * QUICK_TRACE_BUDGET : QUICK_TRACE_BUDGET,
        .seconds = TRACE_SECONDS + TRACE_SHARE * elapsed};
    wraps->promising.count = wraps->next_site = 0;
    if (steer_survey(&wraps->steering, &input))
        wraps->promising = wraps->steering.largest;
    wraps->surveys += !should_stop(wraps->checker);
}

static void add_candidate(struct wraps *wraps, const struct verdict *reached, uint64_t site)
{
    const uint64_t hash = hash_text(input_describe(&reached->drawn).text) + reached->drawn.conditions.pattern;
    for (size_t i = 0; i < wraps->candidates.count; i++)
        if (wraps->candidates.items[i].hash == hash)
            return;
    const struct candidate candidate = {.input = reached->drawn,
                                        .calculation = *calculations_find(&reached->calculations, site),
                                        .hash = hash,
                                        .reason = {"time ran out"}};
    for (size_t i = 0; wraps->candidates.count == MOST_CANDIDATES && i < MOST_CANDIDATES; i++)
        if (wraps->candidates.items[i].is_settled)
            wraps->candidates.items[i] = wraps->candidates.items[--wraps->candidates.count];
    if (wraps->candidates.count < MOST_CANDIDATES)
        ARRAY_PUSH(wraps->candidates, candidate);
}

static bool is_size(const struct calculation *calculation)
{
    return calculation->kind == CALCULATION_SIZE;
}

// One run tries all that has only just wrapped with it.
static void steer(struct wraps *wraps, const struct calculation *calculation)
{
    const struct verdict *reached = &wraps->steering.reached;
    const double fullness = steer_to_wrap(&wraps->steering, calculation->site);
    if (should_stop(wraps->checker)) {
        wraps->next_site = 0;
        return;
    }
    put_off(wraps, calculation->site);
    if (fullness < (is_size(calculation) ? NEARLY_FULL : 1))
        return;
    add_candidate(wraps, reached, calculation->site);
    for (const struct calculation *other = reached->calculations.items;
         other < reached->calculations.items + reached->calculations.count; other++)
        if (calculation_fullness(other) >= 1 && is_size(other) == is_size(calculation))
            put_off(wraps, other->site);
}

// Arithmetic comes before mere sizes. NULL once the survey has none left.
static const struct calculation *next_site(struct wraps *wraps)
{
    const size_t count = wraps->promising.count;
    for (; wraps->next_site < 2 * count; wraps->next_site++) {
        const struct calculation *calculation = &wraps->promising.items[wraps->next_site % count];
        if (is_size(calculation) == (wraps->next_site >= count) && is_due(wraps, calculation))
            return calculation;
    }
    return NULL;
}

static bool runs_on(struct wraps *wraps, enum backend backend, double seconds, struct candidate *candidate)
{
    struct checker *checker = wraps->checker;
    const struct verdict *verdict = &checker->latest.verdict;
    const struct stage stage = {.backend = backend, .fast_checks = true};
    if (!verifier_has_stage(checker->verifier, stage))
        return false;
    const double outer_seconds = verifier_set_large_seconds(checker->verifier, seconds);
    if (checker_explore(checker, stage, &candidate->input))
        checker_save_failure(checker, NULL, verdict, &checker->latest.platform);
    verifier_set_large_seconds(checker->verifier, outer_seconds);
    if (!verdict_is_checked(verdict) && !checker->gave_up)
        candidate->reason = verdict->error;
    return verdict_is_checked(verdict) || verdict->outcome == OUTCOME_DISCARDED;
}

// The executor needs no time to send the data, and a GPU none to run the grid.
static void run(struct wraps *wraps, struct candidate *candidate)
{
    const struct checker *checker = wraps->checker;
    const double seconds = FIRST_RUN_SECONDS * pow(RUN_GROWTH, candidate->runs);
    const bool has_gpu = verifier_platform(checker->verifier)->backend == BACKEND_GPU;
    candidate->is_settled =
        runs_on(wraps, has_gpu && candidate->runs ? BACKEND_GPU : BACKEND_CPU, seconds, candidate);
    const struct verdict *verdict = &checker->latest.verdict;
    const bool may_take_longer = verdict->outcome == OUTCOME_SLOW && !verdict->lacked_memory;
    if (!checker->gave_up)
        candidate->runs =
            may_take_longer || (has_gpu && !candidate->runs) ? candidate->runs + 1 : MOST_LONG_RUNS + 1;
}

// Arithmetic that is known to wrap gets a further try before a size gets its own.
static unsigned rank_of(const struct candidate *candidate)
{
    return 2 * candidate->runs + 3 * is_size(&candidate->calculation);
}

static struct candidate *next_candidate(const struct wraps *wraps, double elapsed)
{
    struct candidate *next = NULL;
    for (struct candidate *each = wraps->candidates.items;
         each < wraps->candidates.items + wraps->candidates.count; each++)
        if (!each->is_settled && each->runs <= MOST_LONG_RUNS &&
            FIRST_RUN_SECONDS * pow(RUN_GROWTH, each->runs) <= RUN_GROWTH * elapsed &&
            (!next || rank_of(each) < rank_of(next)))
            next = each;
    return next;
}

static bool work(struct wraps *wraps, double elapsed, bool is_idle)
{
    struct candidate *candidate = next_candidate(wraps, fmax(elapsed, FIRST_RUN_SECONDS / RUN_GROWTH));
    const struct calculation *site = next_site(wraps);
    const bool may_survey =
        wraps->survey_seconds <= (wraps->goals.count ? WITHIN_REACH_SHARE : SURVEY_SHARE) * elapsed;
    const double start = clock_seconds();
    struct input base;
    const bool is_urgent = candidate && rank_of(candidate) == 0;
    if (!is_urgent && site) {
        steer(wraps, site);
    } else if (!is_urgent && may_survey &&
               queue_pick(&wraps->checker->supervisor->queue, &wraps->random, &base)) {
        survey(wraps, &base, elapsed);
        wraps->survey_seconds += clock_seconds() - start;
    } else if (candidate && (is_idle || !candidate->runs)) {
        run(wraps, candidate);
    } else {
        return false;
    }
    wraps->seconds += clock_seconds() - start;
    return true;
}

bool wraps_next(struct wraps *wraps, bool is_idle)
{
    const struct supervisor *supervisor = wraps->checker->supervisor;
    const double elapsed = stats_seconds(&supervisor->stats), head_start = 1;
    const double earned = is_idle ? SHARE * elapsed + head_start : PRESSED_SHARE * (elapsed - head_start);
    wraps->steering.verifier = wraps->checker->verifier;
    return !supervisor->settings->unguided && wraps->seconds < earned && work(wraps, elapsed, is_idle);
}

void wraps_warn(struct wraps *wraps)
{
    struct finding warning = {.kind = KIND_UNCHECKED, .buffer = "wraps"};
    const struct candidate *first = NULL;
    size_t count = 0;
    for (const struct candidate *each = wraps->candidates.items;
         each < wraps->candidates.items + wraps->candidates.count; each++) {
        count += !each->is_settled;
        if (!each->is_settled && (!first || is_size(&first->calculation) > is_size(&each->calculation)))
            first = each;
    }
    if (!first)
        return;
    wraps->checker->supervisor->stats.verifier_slow += count;
    TEXT_SET(warning.headline, "%zu input%s at the limits of 32-bit arithmetic %s not checked", count,
             text_plural(count), count == 1 ? "was" : "were");
    TEXT_SET(warning.notes, "at %s, %s", input_describe(&first->input).text, first->reason.message);
    reporter_warn(&wraps->checker->supervisor->reporter, &warning);
}
