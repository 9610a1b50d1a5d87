// A pass takes one run, and so does a failure that is known. Anything else is run again until its cause is
// clear.
#include "harness/verdict/run.h"

#include "base/clock.h"
#include "base/lazy.h"
#include "base/text.h"
#include "harness/api/buffers.h"
#include "harness/sandbox/exits.h"
#include "harness/sandbox/limits.h"
#include "harness/sandbox/sandbox.h"
#include "harness/verdict/no_reference.h"
#include "harness/verdict/poison.h"
#include "harness/verdict/precision.h"
#include "intercept/intercept.h"
#include "oracle/mismatch.h"

// What a failure turned out to be, by the signature that it had after one run.
struct precedent {
    uint64_t first_signature, hits;
    struct finding finding;
    uint64_t signature;
};

// `lanefuzz build` defines these.
extern __attribute__((visibility("default"))) const char lf_build_flags[], lf_build_variant[];

// In a campaign, measuring rounding where no verdict waits for it takes one part in this many of the time.
enum { MEASURING_SHARE = 50 };

// One in a process, like the device.
static struct {
    bool (*load)(struct error *error);
    verdict_receiver *deliver_last;
    const struct suppressions *suppressions;
    ARRAY(struct precedent) precedents;
    struct baseline baseline;
    double next_measurement; // on the clock
} runner;

static bool absorb_fault(const void *address, const struct call_stack *stack)
{
    return device_absorb_fault(intercept_device(), address, stack);
}

static void report_last_ending(const struct ending *ending)
{
    struct verdict *verdict = attempt_conclude_last(ending);
    verdict_suppress(verdict, runner.suppressions, runner.baseline.backend);
    runner.deliver_last(verdict);
}

void run_load_after_fork(bool (*load)(struct error *error))
{
    runner.load = load;
}

bool run_start(struct platform *platform, verdict_receiver *deliver_last_verdict, struct error *error)
{
    if (!intercept_start(platform, error) || (runner.load && !runner.load(error)))
        return false;
    runner.baseline.backend = platform->backend;
    TEXT_SET(platform->flags, "%s", lf_build_flags);
    TEXT_SET(platform->variant, "%s", lf_build_variant);
    runner.deliver_last = deliver_last_verdict;
    runner.suppressions = suppressions_in_force();
    exits_start();
    return sandbox_start(&(struct sandbox_hooks){absorb_fault, report_last_ending}, error);
}

static struct precedent *find_precedent(uint64_t first_signature)
{
    for (size_t i = 0; i < runner.precedents.count; i++)
        if (runner.precedents.items[i].first_signature == first_signature)
            return &runner.precedents.items[i];
    return NULL;
}

static void set_precedent(uint64_t first_signature, const struct finding *finding)
{
    if (!find_precedent(first_signature))
        ARRAY_PUSH(runner.precedents, (struct precedent){.first_signature = first_signature});
    struct precedent *precedent = find_precedent(first_signature);
    precedent->finding = *finding;
    precedent->signature = finding_signature(finding);
}

// Two bugs can spoil one buffer, so a few of the failed comparisons are still looked into, and more of those
// that were put down to another kind.
static bool is_due_for_review(struct precedent *precedent)
{
    const uint64_t hits = ++precedent->hits;
    const uint64_t interval = precedent->signature == precedent->first_signature ? 2048 : 256;
    return runner.baseline.first.was_compared &&
           (hits % interval == 0 || (hits >= 8 && is_power_of_two(hits)));
}

static bool is_known(uint64_t first_signature, known_signature *known, struct verdict *verdict)
{
    if (!first_signature || !known)
        return false;
    struct precedent *precedent = find_precedent(first_signature);
    if (!precedent)
        return !runner.baseline.first.was_compared && known(first_signature);
    const bool is_settled =
        suppressions_match(runner.suppressions, &precedent->finding) || known(precedent->signature);
    if (!is_settled || is_due_for_review(precedent))
        return false;
    if (precedent->signature != first_signature || runner.baseline.first.was_compared)
        verdict->finding = precedent->finding;
    return true;
}

// The full checks would make a real hang far dearer, so they wait until the input is known to end.
static void rerun_with_full_budget(struct attempt *attempt, struct verdict *verdict)
{
    const bool full_checks = attempt->plan.full_checks;
    struct plan plan = attempt->plan;
    plan.full_budget = true;
    plan.full_checks = false;
    attempt_run(&plan, attempt, verdict);
    plan.full_checks = true;
    if (full_checks && !attempt->out_of_budget && attempt->may_rerun)
        attempt_run(&plan, attempt, verdict);
}

// A reference that runs first also changes the host copy before the launch, so only a trial can tell.
static bool find_missing_upload(struct baseline *baseline)
{
    struct plan plan = baseline->first.plan;
    plan.upload_inouts = true;
    plan.full_budget &= baseline->verdict->finding.kind != KIND_HANG;
    const struct verdict *rerun = baseline_rerun(baseline, &plan);
    size_t count;
    const struct buffer *buffers = buffers_list(&count);
    for (size_t i = 0; rerun && rerun->outcome == OUTCOME_PASS && i < count; i++)
        if (buffers[i].was_uploaded_for_target &&
            !lazy_equal(buffers[i].host_copy, buffers[i].sent.bytes, buffers[i].bytes)) {
            baseline->verdict->outcome = OUTCOME_ERROR;
            error_set(&baseline->verdict->error,
                      "the target changed the host copy of \"%s\", and the device never got that: call "
                      "lf_upload after "
                      "writing it",
                      buffers[i].name);
            return true;
        }
    return false;
}

// The executor's full checks may know the cause of what the fast run saw only as an effect.
static bool run_full_checks(struct baseline *baseline)
{
    struct verdict *verdict = baseline->verdict;
    if (!baseline_is_on_executor(baseline) || baseline->first.plan.full_checks ||
        verdict->finding.kind < KIND_INPUT_MODIFIED)
        return false;
    baseline->first.plan.full_checks = true;
    const struct verdict *rerun = baseline_rerun(baseline, &baseline->first.plan);
    for (size_t i = 0; rerun && i < rerun->warning_count; i++)
        verdict_warn(verdict, &rerun->warnings[i]);
    if (!rerun || rerun->outcome != OUTCOME_FINDING || rerun->finding.kind > KIND_RACE)
        return false;
    verdict->finding = rerun->finding;
    return true;
}

static void describe_first_miss(const struct baseline *baseline)
{
    struct verdict *verdict = baseline->verdict;
    for (const struct comparison *next = baseline->first.comparisons;
         next < baseline->first.comparisons + baseline->first.count; next++) {
        if (compare_passes(next))
            continue;
        double *errors = compare_errors(next);
        TEXT_SET(verdict->finding.buffer, "%s", next->name);
        mismatch_describe(next, errors, &verdict->drawn, &verdict->finding);
        free(errors);
        return;
    }
}

// A race stops only the full checks. The fast run goes on, as a GPU would, and may meet an earlier kind.
static void look_behind_race(struct baseline *baseline)
{
    struct plan plan = baseline->first.plan;
    plan.full_checks = false;
    const struct verdict *rerun = baseline_rerun(baseline, &plan);
    if (!rerun || rerun->outcome != OUTCOME_FINDING || rerun->finding.kind >= KIND_RACE)
        return;
    baseline->first.plan = plan;
    baseline->verdict->finding = rerun->finding;
}

static bool has_time_to_measure(void)
{
    return clock_seconds() >= runner.next_measurement;
}

// A campaign on a GPU cannot wait for the executor at every miss, so an estimate may let one pass.
static void measure_rounding(struct baseline *baseline, bool in_campaign)
{
    struct verdict *verdict = baseline->verdict;
    if (!in_campaign || (verdict->outcome == OUTCOME_FINDING && baseline_is_on_executor(baseline))) {
        precision_measure(baseline, !in_campaign && baseline_is_on_executor(baseline));
    } else if (verdict->outcome == OUTCOME_FINDING && !has_time_to_measure() &&
               precision_estimate_passes(baseline)) {
        verdict->outcome = OUTCOME_PASS;
        verdict->finding.kind = KIND_NONE;
    } else if (verdict->outcome == OUTCOME_FINDING || has_time_to_measure()) {
        const double start = clock_seconds();
        if (verdict->outcome == OUTCOME_FINDING)
            precision_measure(baseline, false);
        else
            precision_spot_check(baseline);
        if (verdict->outcome == OUTCOME_PASS)
            runner.next_measurement = start + MEASURING_SHARE * (clock_seconds() - start);
    }
}

static void settle(struct baseline *baseline, bool in_campaign)
{
    const struct verdict *verdict = baseline->verdict;
    if (verdict->finding.kind == KIND_RACE && baseline->first.plan.full_checks)
        look_behind_race(baseline);
    if (verdict->outcome == OUTCOME_PASS
            ? precision_is_in_question(&baseline->first)
            : baseline->first.was_compared && verdict->finding.kind == KIND_MISMATCH)
        measure_rounding(baseline, in_campaign);
    if (verdict->outcome == OUTCOME_FINDING && baseline->first.inout_was_exposed &&
        find_missing_upload(baseline))
        return;
    if (!run_full_checks(baseline) && !poison_check(baseline) && verdict->outcome == OUTCOME_FINDING)
        describe_first_miss(baseline);
}

static uint64_t signature_if_failed(const struct verdict *verdict)
{
    return verdict->outcome == OUTCOME_FINDING ? finding_signature(&verdict->finding) : 0;
}

// Returns the signature that a precedent is kept under, or 0 if there is nothing new to keep.
static uint64_t investigate(uint64_t first_signature, known_signature *known, struct verdict *verdict)
{
    struct baseline *baseline = &runner.baseline;
    baseline_begin(baseline, verdict);
    bool is_old = false;
    if (baseline->first.has_no_reference && verdict->outcome == OUTCOME_PASS) {
        no_reference_compare(baseline, baseline->backend != BACKEND_UNMODIFIED &&
                                           (!known || baseline->first.plan.full_checks));
        first_signature = signature_if_failed(verdict);
        is_old = is_known(first_signature, known, verdict);
    }
    if (!is_old)
        settle(baseline, known);
    baseline_end(baseline);
    return is_old ? 0 : first_signature;
}

// Outside a campaign, a GPU's small errors are left to the executor, which gets the same input.
static bool needs_reruns(const struct baseline *baseline, bool in_campaign, const struct verdict *verdict)
{
    if (verdict->outcome != OUTCOME_PASS)
        return verdict->outcome == OUTCOME_FINDING;
    for (size_t i = 0; i < verdict->warning_count; i++)
        if (verdict->warnings[i].kind == KIND_UNINITIALIZED)
            return true;
    return baseline->first.has_no_reference ||
           (baseline->first.has_differences &&
            (in_campaign ? has_time_to_measure() : baseline_is_on_executor(baseline)) &&
            precision_is_in_question(&baseline->first));
}

static void find_cause(known_signature *known, struct verdict *verdict)
{
    struct attempt *first = &runner.baseline.first;
    uint64_t first_signature = signature_if_failed(verdict);
    if (is_known(first_signature, known, verdict))
        return;
    if (first->out_of_budget && first->may_rerun) {
        rerun_with_full_budget(first, verdict);
        // A hang may be stopped in another loop the second time. Other failures are no kin of the first.
        if (!first->out_of_budget)
            first_signature = signature_if_failed(verdict);
    }
    if (needs_reruns(&runner.baseline, known, verdict))
        first_signature = investigate(first_signature, known, verdict);
    if (first_signature && known && verdict->outcome == OUTCOME_FINDING)
        set_precedent(first_signature, &verdict->finding);
}

static void warn_of_unused_values(const struct input *given, struct verdict *verdict)
{
    for (size_t i = 0; i < given->count; i++) {
        if (input_find(&verdict->drawn, given->values[i].name))
            continue;
        struct finding warning = {.kind = KIND_UNUSED_VALUE};
        TEXT_SET(warning.buffer, "%s", given->values[i].name);
        TEXT_SET(warning.headline, "the target never draws \"%s\"", given->values[i].name);
        verdict_warn(verdict, &warning);
    }
}

// Of the first run. False if the verdict does not hold, as only a sample of some output was kept. That can
// show a failure, but not a pass.
static bool come_to_verdict(known_signature *known, struct verdict *verdict)
{
    const enum lazy_loss first_loss = lazy_take_loss();
    if (first_loss == LAZY_MISSED || (first_loss == LAZY_LOST && verdict->outcome == OUTCOME_PASS))
        return false;
    find_cause(known, verdict);
    const enum lazy_loss later_loss = lazy_take_loss();
    return later_loss != LAZY_MISSED && (verdict->outcome != OUTCOME_PASS || first_loss == LAZY_KEPT_ALL);
}

static void complete_verdict(const struct request *request, struct verdict *verdict)
{
    if (verdict->outcome != OUTCOME_FINDING)
        verdict->finding.kind = KIND_NONE;
    if (runner.suppressions)
        verdict_suppress(verdict, runner.suppressions, runner.baseline.backend);
    if (!request->fit && runner.baseline.first.has_returned)
        warn_of_unused_values(&request->input, verdict);
}

bool run_input(const struct target *target, const struct request *request, known_signature *known,
               struct verdict *verdict, struct kept_attempt *in_flight)
{
    struct attempt *first = &runner.baseline.first;
    struct plan plan = attempt_plan(target, request);
    plan.is_unreported = known;
    plan.may_stay_in_flight = in_flight;
    limits_begin_input(&request->limits);
    attempt_run(&plan, first, verdict);
    const bool is_in_flight = in_flight && first->is_in_flight;
    if (is_in_flight) {
        attempt_keep(first, in_flight);
    } else {
        if (!come_to_verdict(known, verdict)) {
            plan.keeps_whole_outputs = true;
            plan.may_stay_in_flight = false;
            attempt_run(&plan, first, verdict);
            come_to_verdict(known, verdict);
        }
        complete_verdict(request, verdict);
    }
    limits_end_input();
    attempt_release();
    return !is_in_flight;
}

void run_finish(const struct kept_attempt *in_flight, known_signature *known, struct verdict *verdict)
{
    const struct request *request = in_flight->attempt.plan.request;
    attempt_finish(in_flight, &runner.baseline.first, verdict);
    limits_begin_input(&request->limits);
    attempt_retry_precisely(&runner.baseline.first, verdict);
    find_cause(known, verdict);
    complete_verdict(request, verdict);
    limits_end_input();
    attempt_release();
}
