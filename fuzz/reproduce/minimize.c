// The gate through which every proposed input passes, and the confirmations before and after.
#include "reproduce/minimize.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "case/input_text.h"
#include "reproduce/items.h"
#include "reproduce/shrink.h"

#include <math.h>
#include <stdlib.h>

enum {
    STEADY_RUNS = 8,   // failures in a row, after which a failure is taken to be steady
    RATE_RUNS = 200,   // to measure one that is not,
    RATE_SECONDS = 1,  // or as many as fit into this
    FLAKY_HITS = 12,   // that a candidate needs then
    CACHE_SIZE = 8192, // inputs that were turned down; a newer one may push an older one out
};

static const double quick_run_seconds = 0.02; // up to which runs are worth repeating
static const double sliver = 0.02;            // of a value: not worth a run that is not quick
static const double rate_to_keep = 0.6;       // of the original's

struct minimizer {
    struct verifier *verifier;
    const struct minimize_settings *settings;
    double deadline;
    struct case_file best;
    struct input *subject; // what is being shrunk: best.input, or one of the earlier ones
    struct stage stage;
    uint64_t signature;
    double failing_seconds; // the quickest that a failing run has been
    bool isolate;           // each run needs a process of its own
    struct confirmation latest;
    uint64_t refused[CACHE_SIZE];
    ARRAY(uint64_t) others;
};

static bool must_stop(const struct minimizer *minimizer)
{
    const struct minimize_settings *settings = minimizer->settings;
    return clock_seconds() > minimizer->deadline ||
           (settings->should_stop && settings->should_stop(settings->context));
}

static void report_other(struct minimizer *minimizer)
{
    const struct minimize_settings *settings = minimizer->settings;
    if (minimizer->latest.verdict.outcome != OUTCOME_FINDING || !settings->on_other_finding)
        return;
    const uint64_t signature = finding_signature(&minimizer->latest.verdict.finding);
    for (size_t i = 0; i < minimizer->others.count; i++)
        if (minimizer->others.items[i] == signature)
            return;
    ARRAY_PUSH(minimizer->others, signature);
    settings->on_other_finding(settings->context, &minimizer->latest.verdict, &minimizer->latest.platform);
}

// Runs the best case on the deciding stage.
static bool fails_once(struct minimizer *minimizer)
{
    const double start = clock_seconds();
    confirm(minimizer->verifier, &minimizer->best,
            &(struct confirm_settings){
                .stage = &minimizer->stage, .fresh = minimizer->isolate, .tries = TRIES_ONE},
            &minimizer->latest);
    const bool fails = verdict_shows(&minimizer->latest.verdict, minimizer->signature);
    if (fails)
        minimizer->failing_seconds = MIN(minimizer->failing_seconds, clock_seconds() - start);
    else
        report_other(minimizer);
    return fails;
}

// A steady failure must show twice in two runs, so that it is not traded for a flaky one.
static bool fails_reliably(struct minimizer *minimizer)
{
    const struct rate rate = minimizer->best.rate;
    if (rate.runs == 0)
        return fails_once(minimizer) &&
               (minimizer->failing_seconds > quick_run_seconds || fails_once(minimizer));
    const double runs_a_hit = rate.runs / (rate_to_keep * rate.failures);
    unsigned hits = 0;
    for (unsigned runs = 0; runs < runs_a_hit * MIN(hits + 3, FLAKY_HITS) && !must_stop(minimizer); runs++)
        if (fails_once(minimizer) && ++hits == FLAKY_HITS)
            return true;
    return false;
}

// Whether the candidate only takes a sliver off some large values.
static bool is_slight_change(const struct input *candidate, const struct input *subject)
{
    bool changed = false;
    for (size_t i = 0; i < subject->count; i++) {
        const union number from = subject->values[i].number, to = candidate->values[i].number;
        if (from.integer == to.integer)
            continue;
        if (subject->values[i].range.kind == VALUE_REAL ||
            fabs((double)from.integer - (double)to.integer) > sliver * fabs((double)from.integer))
            return false;
        changed = true;
    }
    return changed;
}

// As the target drew it in the latest run, which failed.
static const struct input *drawn_subject(const struct minimizer *minimizer)
{
    return minimizer->subject == &minimizer->best.input
               ? &minimizer->latest.verdict.drawn
               : &minimizer->latest.earlier[minimizer->subject - minimizer->best.earlier];
}

static bool accepts(void *context, const struct input *candidate)
{
    struct minimizer *minimizer = context;
    if (input_compare(candidate, minimizer->subject) >= 0 || must_stop(minimizer))
        return false;
    if (!minimizer->isolate && minimizer->failing_seconds > quick_run_seconds &&
        is_slight_change(candidate, minimizer->subject))
        return false;
    const uint64_t key = hash_mix(hash_text(input_describe(candidate).text)) +
                         hash_text(conditions_describe(&candidate->conditions).text);
    uint64_t *slot = &minimizer->refused[key % CACHE_SIZE];
    if (*slot == key)
        return false;
    *slot = key;
    const struct input before = *minimizer->subject;
    *minimizer->subject = *candidate;
    const bool is_better = fails_reliably(minimizer) && input_compare(drawn_subject(minimizer), &before) < 0;
    *minimizer->subject = is_better ? *drawn_subject(minimizer) : before;
    if (is_better)
        minimizer->best.finding = minimizer->latest.verdict.finding;
    return is_better;
}

static void shrink(struct minimizer *minimizer, struct input *subject)
{
    memset(minimizer->refused, 0, sizeof minimizer->refused);
    minimizer->subject = subject;
    shrink_input(subject, accepts, minimizer);
}

// All zero if the failure is steady. The run that confirmed it counts as the first. If it is cut short
// before it has seen a pass, the rate so far stands.
static struct rate measure_rate(struct minimizer *minimizer)
{
    const double start = clock_seconds();
    struct rate rate = {1, 1};
    for (;; rate.runs++) {
        const bool steady = rate.failures == rate.runs;
        const double spent = clock_seconds() - start;
        if (steady ? rate.runs == STEADY_RUNS || spent > quick_run_seconds
                   : rate.runs == RATE_RUNS || spent > RATE_SECONDS)
            break;
        const bool may_run = !must_stop(minimizer);
        rate.failures += may_run && fails_once(minimizer);
        if (!may_run || !verdict_is_checked(&minimizer->latest.verdict))
            return steady ? minimizer->best.rate : rate;
    }
    return rate.failures == rate.runs ? (struct rate){0} : rate;
}

// A launcher that keeps state may fail only on its first call, which looks flaky in a shared process.
static void settle_rate(struct minimizer *minimizer)
{
    minimizer->best.rate = measure_rate(minimizer);
    if (minimizer->best.rate.failures == 1 && !minimizer->isolate) {
        const struct rate shared = minimizer->best.rate;
        minimizer->isolate = true;
        minimizer->isolate = fails_once(minimizer);
        minimizer->best.rate = minimizer->isolate ? measure_rate(minimizer) : shared;
    }
}

// Takes over the latest run, which has failed with all checks.
static void adopt_failure(struct minimizer *minimizer)
{
    struct case_file *best = &minimizer->best;
    confirmation_record(&minimizer->latest, best);
    // A rate makes a replay try as often.
    if (minimizer->latest.runs > 1 && best->rate.runs == 0)
        best->rate = (struct rate){1, minimizer->latest.runs};
    minimizer->stage = minimizer->latest.stage;
    minimizer->stage.fast_checks = !kind_needs_full_checks(best->finding.kind);
    minimizer->signature = finding_signature(&best->finding);
}

// Whether the best case fails with all checks.
static bool still_fails(struct minimizer *minimizer, struct confirm_settings settings)
{
    const bool fails = confirm(minimizer->verifier, &minimizer->best, &settings, &minimizer->latest);
    if (fails)
        adopt_failure(minimizer);
    return fails;
}

// A launcher that keeps state may fail only because the input has been repeated.
static bool fails_after_itself(struct minimizer *minimizer)
{
    struct case_file *best = &minimizer->best;
    for (size_t count = 1; count <= CASE_MAX_EARLIER && !must_stop(minimizer); count *= 4) {
        while (best->earlier_count < count)
            best->earlier[best->earlier_count++] = best->input;
        if (still_fails(minimizer, (struct confirm_settings){.fit = true}))
            return true;
    }
    best->earlier_count = 0;
    return false;
}

static bool start_from(struct minimizer *minimizer, const struct case_file *file)
{
    minimizer->best = *file;
    return still_fails(minimizer,
                       (struct confirm_settings){.fresh = true, .alone_first = true, .tries = TRIES_MANY});
}

static void drop_earlier_inputs(struct minimizer *minimizer)
{
    struct case_file *best = &minimizer->best;
    for (size_t i = 0; i < best->earlier_count && !must_stop(minimizer);) {
        const struct input dropped = best->earlier[i];
        const size_t later_bytes = (--best->earlier_count - i) * sizeof dropped;
        memmove(&best->earlier[i], &best->earlier[i + 1], later_bytes);
        if (fails_reliably(minimizer))
            continue;
        memmove(&best->earlier[i + 1], &best->earlier[i], later_bytes);
        best->earlier[i++] = dropped;
        best->earlier_count++;
    }
}

// False if the result does not fail in a fresh process.
static bool shrink_and_confirm(struct minimizer *minimizer)
{
    struct case_file *best = &minimizer->best;
    minimizer->isolate = minimizer->isolate || best->earlier_count > 0;
    settle_rate(minimizer);
    drop_earlier_inputs(minimizer);
    shrink(minimizer, &best->input);
    for (size_t i = 0; i < best->earlier_count; i++)
        shrink(minimizer, &best->earlier[i]);
    if (best->rate.runs > 0 || minimizer->stage.backend != BACKEND_CPU)
        best->rate = measure_rate(minimizer);
    verifier_restart_stage(minimizer->verifier, minimizer->stage);
    return still_fails(minimizer, (struct confirm_settings){.fit = true}) ||
           minimizer->latest.verdict.outcome == OUTCOME_SLOW; // as when the user stops us
}

static bool minimize_from(struct minimizer *minimizer, const struct case_file *file, struct input *original)
{
    if (minimizer->settings->confirmed) {
        minimizer->best = *file;
        minimizer->latest = *minimizer->settings->confirmed;
        adopt_failure(minimizer);
    } else if (!start_from(minimizer, file)) {
        return false;
    }
    *original = minimizer->best.input;
    const uint64_t first_signature = minimizer->signature;
    if (shrink_and_confirm(minimizer)) {
        // A small input may let the executor find the cause that a large one was too slow for.
        if (minimizer->signature != first_signature && !must_stop(minimizer))
            shrink_and_confirm(minimizer);
        return true;
    }
    // What earlier runs left in the process has misled us.
    if (!minimizer->best.earlier_count && fails_after_itself(minimizer) && shrink_and_confirm(minimizer))
        return true;
    if (!minimizer->best.earlier_count &&
        still_fails(minimizer, (struct confirm_settings){.fit = true, .tries = TRIES_MANY}))
        return true;
    minimizer->isolate = true;
    return start_from(minimizer, file) && (shrink_and_confirm(minimizer) || start_from(minimizer, file));
}

bool minimize_case(struct verifier *verifier, struct case_file *file,
                   const struct minimize_settings *settings, struct error *error)
{
    struct minimizer *minimizer = memory_allocate(1, sizeof *minimizer);
    minimizer->verifier = verifier;
    minimizer->failing_seconds = INFINITY;
    minimizer->settings = settings;
    minimizer->deadline = settings->seconds > 0 ? clock_seconds() + settings->seconds : INFINITY;

    struct input original;
    const bool fails = minimize_from(minimizer, file, &original);
    if (fails) {
        *file = minimizer->best;
        items_explain(verifier, minimizer->stage, file);
        TEXT_SET(file->target, "%s", verifier_target_name(verifier));
        if (file->original.count == 0 && input_compare(&file->input, &original) != 0)
            file->original = original;
    } else if (minimizer->latest.verdict.outcome == OUTCOME_PASS) {
        error_set(error,
                  "the case does not fail on this build and back end, so there is nothing to minimize");
    } else {
        *error = minimizer->latest.verdict.error;
    }
    free(minimizer->others.items);
    free(minimizer);
    return fails;
}
