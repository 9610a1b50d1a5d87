// The gate through which every proposed input passes, and the confirmations before and after.
#include "reproduce/minimize.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "case/input_text.h"
#include "reproduce/items.h"
#include "reproduce/shrink.h"
#include "reproduce/wrap_filter.h"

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
// A large candidate that passes can take minutes, where the failure showed at once.
static const double large_seconds = 0.5, large_slowdown = 4;
static const double least_costly_bulk = 1 << 16;

struct minimizer {
    struct verifier *verifier;
    const struct minimize_settings *settings;
    double deadline;
    struct case_file best;
    struct input *subject; // what is being shrunk: best.input, or one of the earlier ones
    struct stage stage;
    uint64_t signature;
    double failing_seconds;    // the quickest that a failing run has been
    bool isolate;              // each run needs a process of its own
    bool moves_earlier;        // values that an earlier input shares with the subject change with it
    struct wrap_filter filter; // without a site, unless the failure needs a wrap
    struct confirmation latest;
    uint64_t refused[CACHE_SIZE];
    ARRAY(uint64_t) others;
};

static bool must_stop(void *context)
{
    const struct minimizer *minimizer = context;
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
    const double outer_seconds = verifier_set_large_seconds(
        minimizer->verifier, large_seconds + large_slowdown * minimizer->failing_seconds);
    confirm(minimizer->verifier, &minimizer->best,
            &(struct confirm_settings){
                .stage = &minimizer->stage, .fresh = minimizer->isolate, .tries = TRIES_ONE},
            &minimizer->latest);
    verifier_set_large_seconds(minimizer->verifier, outer_seconds);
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

// A plan or a graph is mostly kept under the sizes that the calls have in common.
static void move_earlier(struct case_file *best, const struct input *from, const struct input *to)
{
    for (struct input *earlier = best->earlier; earlier < best->earlier + best->earlier_count; earlier++)
        for (struct value *value = earlier->values; value < earlier->values + earlier->count; value++) {
            const struct value *before = input_find(from, value->name), *after = input_find(to, value->name);
            if (before && after && before->number.integer == value->number.integer)
                value->number = after->number;
        }
}

static bool try_subject(struct minimizer *minimizer, const struct input *candidate)
{
    struct case_file *best = &minimizer->best;
    const struct input before = *minimizer->subject;
    struct input earlier[CASE_MAX_EARLIER];
    const size_t moved_bytes = minimizer->moves_earlier * best->earlier_count * sizeof *earlier;
    memcpy(earlier, best->earlier, moved_bytes);
    if (minimizer->moves_earlier)
        move_earlier(best, &before, candidate);
    *minimizer->subject = *candidate;
    const bool is_better = fails_reliably(minimizer) && input_compare(drawn_subject(minimizer), &before) < 0;
    *minimizer->subject = is_better ? *drawn_subject(minimizer) : before;
    memcpy(best->earlier, is_better ? minimizer->latest.earlier : earlier, moved_bytes);
    if (is_better)
        best->finding = minimizer->latest.verdict.finding;
    return is_better;
}

// A small candidate needs no wrap: it costs little, and may show that the failure needs none either.
static bool is_worth_a_run(struct minimizer *minimizer, const struct input *candidate)
{
    if (minimizer->filter.wrap.site && input_bulk(minimizer->subject) > least_costly_bulk)
        return input_bulk(candidate) <= least_costly_bulk ||
               wrap_filter_passes(&minimizer->filter, minimizer->subject, candidate);
    return minimizer->isolate || minimizer->failing_seconds <= quick_run_seconds ||
           !is_slight_change(candidate, minimizer->subject);
}

static bool accepts(void *context, const struct input *candidate)
{
    struct minimizer *minimizer = context;
    if (input_compare(candidate, minimizer->subject) >= 0 || must_stop(minimizer))
        return false;
    const uint64_t key = hash_mix(hash_text(input_describe(candidate).text)) +
                         hash_text(conditions_describe(&candidate->conditions).text);
    uint64_t *slot = &minimizer->refused[key % CACHE_SIZE];
    if (*slot == key)
        return false;
    *slot = key;
    return is_worth_a_run(minimizer, candidate) && try_subject(minimizer, candidate);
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

// Tries without two of the earlier inputs, or without one if they are the same.
static bool drop_earlier(struct minimizer *minimizer, size_t first, size_t second)
{
    struct case_file *best = &minimizer->best;
    const size_t count = best->earlier_count;
    struct input all[CASE_MAX_EARLIER];
    memcpy(all, best->earlier, count * sizeof *all);
    best->earlier_count = 0;
    for (size_t i = 0; i < count; i++)
        if (i != first && i != second)
            best->earlier[best->earlier_count++] = all[i];
    if (!must_stop(minimizer) && fails_reliably(minimizer))
        return true;
    best->earlier_count = count;
    memcpy(best->earlier, all, count * sizeof *all);
    return false;
}

// Some can only go in pairs, as where a launcher takes turns with two buffers. True if any has gone.
static bool drop_earlier_inputs(struct minimizer *minimizer)
{
    const struct case_file *best = &minimizer->best;
    const size_t count = best->earlier_count;
    for (size_t distance = 0; distance < best->earlier_count; distance++)
        for (size_t i = 0; i + distance < best->earlier_count;)
            i += !drop_earlier(minimizer, i, i + distance);
    return best->earlier_count < count;
}

// Does nothing unless the failure needs a wrap. Then traced runs alone go most of the way.
static void shrink_to_wrap(struct minimizer *minimizer)
{
    struct input *input = minimizer->subject = &minimizer->best.input, smaller;
    struct wrap_filter *filter = &minimizer->filter;
    while (input_bulk(input) > least_costly_bulk &&
           (filter->wrap = wrap_find(minimizer->verifier, input)).site) {
        filter->too_small.count = 0;
        smaller = *input;
        wrap_filter_shrink(filter, &smaller, must_stop, minimizer);
        if (!must_stop(minimizer) && input_compare(&smaller, input) < 0)
            try_subject(minimizer, &smaller);
        input_scale_down(&smaller, 4);
        if (must_stop(minimizer) || !try_subject(minimizer, &smaller))
            return;
    }
    filter->wrap.site = 0;
}

static void shrink_sequence(struct minimizer *minimizer)
{
    struct case_file *best = &minimizer->best;
    drop_earlier_inputs(minimizer);
    shrink_to_wrap(minimizer);
    do {
        minimizer->moves_earlier = true;
        if (best->earlier_count)
            shrink(minimizer, &best->input);
        minimizer->moves_earlier = false;
        shrink(minimizer, &best->input);
        minimizer->filter.wrap.site = 0;
        for (size_t i = 0; i < best->earlier_count; i++)
            shrink(minimizer, &best->earlier[i]);
    } while (drop_earlier_inputs(minimizer));
}

// False if the result does not fail in a fresh process.
static bool shrink_and_confirm(struct minimizer *minimizer)
{
    struct case_file *best = &minimizer->best;
    minimizer->isolate = minimizer->isolate || best->earlier_count > 0;
    settle_rate(minimizer);
    shrink_sequence(minimizer);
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
    minimizer->verifier = minimizer->filter.verifier = verifier;
    minimizer->failing_seconds = INFINITY;
    minimizer->settings = settings;
    minimizer->deadline = settings->seconds > 0 ? clock_seconds() + settings->seconds : INFINITY;

    struct input original;
    const bool fails = minimize_from(minimizer, file, &original);
    if (fails) {
        *file = minimizer->best;
        wrap_explain(verifier, &file->input, &file->finding);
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
    free(minimizer->filter.too_small.items);
    free(minimizer->others.items);
    free(minimizer);
    return fails;
}
