#include "harness/verdict/precision.h"

#include "base/clock.h"
#include "base/text.h"
#include "oracle/rounding.h"
#include "protocol/deadlines.h"

// The further runs for one output.
struct sampler {
    struct baseline *baseline;
    size_t index;    // of its comparison
    double deadline; // on the clock, for runs on the executor
    bool is_spot_check;
    struct arena arena; // the latest sample's bytes
};

static bool run_here(struct sampler *sampler, const struct plan *plan, struct sample *sample)
{
    struct baseline *baseline = sampler->baseline;
    const struct attempt *latest = &baseline->latest;
    const struct comparison *again =
        baseline_rerun(baseline, plan)
            ? attempt_counterpart(latest, &baseline->first.comparisons[sampler->index])
            : NULL;
    if (!again)
        return false;
    *sample = (struct sample){again->got, again->want, latest->noise.inexact, latest->host_inexact,
                              again->tolerance.abs};
    if (baseline->first.has_no_reference) // so another run follows
        sample->got = arena_copy(&sampler->arena, again->got, again->count, again->scalar->bytes);
    return true;
}

static bool run(struct sampler *sampler, const struct plan *plan, bool on_executor, struct sample *sample)
{
    struct baseline *baseline = sampler->baseline;
    const double seconds = sampler->deadline - clock_seconds();
    if (seconds <= 0 && (on_executor || sampler->is_spot_check))
        return false;
    if (!on_executor || baseline_is_on_executor(baseline))
        return run_here(sampler, plan, sample);
    return executor_process_run(&baseline->executor, plan, seconds,
                                &baseline->first.comparisons[sampler->index], 1, &sampler->arena, sample);
}

static bool take_sample(void *context, const struct perturbation *perturbation, bool on_executor,
                        struct sample *sample)
{
    struct sampler *sampler = context;
    const struct baseline *baseline = sampler->baseline;
    struct plan plan = baseline->first.plan;
    plan.full_checks = false;
    plan.perturbation = *perturbation;
    arena_release(&sampler->arena);
    if (!run(sampler, &plan, on_executor, sample))
        return false;
    if (!baseline->first.has_no_reference)
        return true;
    struct sample other;
    plan.request = &baseline->other_request;
    if (!run(sampler, &plan, on_executor, &other))
        return false;
    sample->want = other.got;
    sample->kernels_inexact |= other.kernels_inexact;
    sample->host_inexact |= other.host_inexact;
    return true;
}

static bool measure(struct sampler *sampler, struct comparison *comparison, bool spares_executor,
                    struct finding *warning)
{
    struct baseline *baseline = sampler->baseline;
    const struct rounding_test test = {
        .rerun = take_sample,
        .context = sampler,
        .all = baseline->first.comparisons,
        .count = baseline->first.count,
        .largest_inout = baseline->first.largest_inout,
        .has_random_data = baseline->first.plan.request->input.conditions.pattern == PATTERN_RANDOM,
        .ran_on_executor = baseline_is_on_executor(baseline),
        .host_overflowed = baseline->first.host_overflowed,
        .spares_executor = spares_executor,
    };
    const bool passes = rounding_measure(&test, comparison, &baseline->arena, warning);
    arena_release(&sampler->arena);
    return passes;
}

static bool differs(const struct comparison *comparison)
{
    struct comparison exact = *comparison;
    exact.tolerance = (struct tolerance){.abs = comparison->scalar->tiny};
    return rounding_applies(comparison) && !comparison->tolerance_is_given &&
           !comparison->tolerance_is_floor && scalar_is_floating(comparison->scalar) &&
           !compare_passes(&exact);
}

bool precision_is_in_question(const struct attempt *attempt)
{
    const bool is_measured = !attempt->has_no_reference && !attempt->plan.request->quick_compare;
    for (size_t i = 0; is_measured && i < attempt->count; i++)
        if (differs(&attempt->comparisons[i]))
            return true;
    return false;
}

// No rounding makes the NaN that an unwritten output starts as.
static bool lacks_a_result(const struct comparison *comparison)
{
    for (size_t i = 0; comparison->has_poison && i < comparison->count; i++)
        if (compare_got_poison(comparison, i) && isnan(scalar_at(comparison->scalar, comparison->got, i)) &&
            !compare_wants_poison(comparison, i) &&
            !isnan(scalar_at(comparison->scalar, comparison->want, i)))
            return true;
    return false;
}

static void warn_of_window(struct verdict *verdict, const struct comparison *comparison)
{
    struct finding warning = {.kind = KIND_UNCHECKED};
    TEXT_SET(warning.buffer, "%s", comparison->name);
    TEXT_SET(warning.headline,
             "rounding was measured in only a part of \"%s\", for its size; the rest is within 10%%",
             comparison->name);
    verdict_warn(verdict, &warning);
}

static void measure_all(struct sampler *sampler, bool is_strict)
{
    struct baseline *baseline = sampler->baseline;
    for (sampler->index = 0; sampler->index < baseline->first.count; sampler->index++) {
        struct comparison *comparison = &baseline->first.comparisons[sampler->index];
        struct finding warning;
        const bool had_missed = !compare_passes(comparison);
        if (!had_missed && !(is_strict && differs(comparison)))
            continue;
        if (!rounding_applies(comparison) || lacks_a_result(comparison) ||
            !measure(sampler, comparison, false, &warning)) {
            baseline_fail(baseline, comparison);
            return;
        }
        if (comparison->whole_count && had_missed)
            warn_of_window(baseline->verdict, comparison);
        TEXT_SET(warning.place.function, "%s", baseline->last_launch.place.function);
        if (warning.kind != KIND_NONE && !sampler->is_spot_check)
            verdict_warn(baseline->verdict, &warning);
    }
    baseline->verdict->outcome = OUTCOME_PASS;
    baseline->verdict->finding.kind = KIND_NONE;
}

void precision_measure(struct baseline *baseline, bool is_strict)
{
    const double deadline = clock_seconds() + deadline_seconds(DEADLINE_ROUNDING, 0);
    measure_all(&(struct sampler){.baseline = baseline, .deadline = deadline},
                is_strict && !baseline->first.has_no_reference);
}

void precision_spot_check(struct baseline *baseline)
{
    const double deadline = clock_seconds() + deadline_seconds(DEADLINE_SPOT_CHECK, 0);
    measure_all(&(struct sampler){.baseline = baseline, .deadline = deadline, .is_spot_check = true}, true);
}

bool precision_estimate_passes(struct baseline *baseline)
{
    struct sampler sampler = {.baseline = baseline};
    for (; sampler.index < baseline->first.count; sampler.index++) {
        struct comparison copy = baseline->first.comparisons[sampler.index];
        if (compare_passes(&copy))
            continue;
        // Whole numbers that are merely close may be exact, which only the executor can tell.
        copy.tolerance.whole_limit = 0;
        if (!rounding_applies(&copy) || copy.is_exact || compare_passes(&copy) ||
            !measure(&sampler, &copy, true, &(struct finding){0}))
            return false;
    }
    return true;
}
