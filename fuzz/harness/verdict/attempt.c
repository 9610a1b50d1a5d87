#include "harness/verdict/attempt.h"

#include "base/lazy.h"
#include "base/text.h"
#include "case/items.h"
#include "harness/api/buffers.h"
#include "harness/api/items.h"
#include "harness/api/launch.h"
#include "harness/sandbox/sandbox.h"
#include "harness/verdict/blame.h"
#include "harness/verdict/results.h"

#include <fenv.h>

enum { DEVICE_SHARES = 256, LEAST_SHARE = 4096 };

// A reference may use OpenMP, whose threads each have a mode of their own.
static void set_mode_of_pool(const struct perturbation *perturbation, int mode)
{
    if (perturbation->kind != PERTURB_HOST_MODE)
        return;
#pragma omp parallel
    fesetround(mode);
    fesetround(FE_TONEAREST);
}

static const struct ending *call_target(const struct plan *plan, struct attempt *attempt)
{
    const uint64_t budget = plan->request->budget ? plan->request->budget : DEFAULT_BUDGET;
    struct device_settings settings = {
        .conditions = plan->request->input.conditions,
        .budget = plan->full_budget ? budget : MAX(budget / DEVICE_SHARES, MIN(budget, LEAST_SHARE)),
        .full_checks = plan->full_checks,
        .keeps_stacks = plan->full_checks && !plan->is_unreported,
        .is_unreported = plan->is_unreported,
        .noise = plan->perturbation.kind == PERTURB_KERNELS ? &attempt->noise : NULL,
        .limits = plan->request->limits,
        .calculations = plan->request->is_traced ? &current.verdict->calculations : NULL,
        .locate = host_place_find,
    };
    settings.conditions.poison = plan->poison;
    const struct allowance allowance = {budget, .is_quick = !plan->full_budget, buffers_measure_work};
    intercept_begin_run(&settings, &launch_hooks);
    set_mode_of_pool(&plan->perturbation, perturbation_host_mode(&plan->perturbation));
    const bool has_large_values = settings.conditions.items[ITEM_LARGE_VALUES].amount;
    if (has_large_values)
        feclearexcept(FE_OVERFLOW);
    current_watch_host_rounding();
    const struct ending *ending = sandbox_call(plan->target->function, &allowance);
    attempt->host_inexact = settings.noise && fetestexcept(FE_INEXACT);
    attempt->host_overflowed = has_large_values && fetestexcept(FE_OVERFLOW);
    set_mode_of_pool(&plan->perturbation, FE_TONEAREST);
    return ending;
}

struct finding attempt_last_launch(void)
{
    const struct device_report *report = device_report(intercept_device());
    struct finding finding = {.has_launch = report->launches.count > 0 &&
                                            report->launches.count <= DEVICE_LAUNCHES_KEPT};
    if (report->launches.last_kernel)
        TEXT_SET(finding.place.function, "%s", report->launches.last_kernel);
    if (finding.has_launch)
        finding.launch = report->launches.first[report->launches.count - 1];
    return finding;
}

static bool blame_view(struct verdict *verdict)
{
    if (!verdict->offset_bytes)
        return false;
    struct finding finding = attempt_last_launch();
    if (!results_find_write_before_view(&finding))
        return false;
    verdict->outcome = OUTCOME_FINDING;
    verdict->finding = finding;
    return true;
}

// Inputs come first. After a failed lf_check, the outputs are not finished and only inputs count.
static void compare_buffers(struct attempt *attempt, struct verdict *verdict)
{
    const size_t count = attempt->count;
    attempt->was_compared = verdict->outcome == OUTCOME_PASS;
    for (size_t i = 0; i < count && (attempt->was_compared || attempt->comparisons[i].is_input); i++) {
        const struct comparison *comparison = &attempt->comparisons[i];
        if (compare_is_identical(comparison))
            continue;
        attempt->has_differences = true;
        if (compare_passes(comparison))
            continue;
        verdict->outcome = OUTCOME_FINDING;
        verdict->finding = attempt_last_launch();
        verdict->finding.kind = comparison->is_input ? KIND_INPUT_MODIFIED : KIND_MISMATCH;
        TEXT_SET(verdict->finding.buffer, "%s", comparison->name);
        attempt->was_compared = true;
        break;
    }
    attempt->count = attempt->was_compared ? count : 0;
}

static bool was_stopped(const struct device_report *report, struct verdict *verdict)
{
    if (!report->failed && !report->unsupported && !report->too_large)
        return false;
    verdict->outcome = report->unsupported ? OUTCOME_UNSUPPORTED
                       : report->failed    ? OUTCOME_ERROR
                                           : OUTCOME_SLOW;
    verdict->error = report->error;
    verdict->lacked_memory = report->too_large;
    return true;
}

static bool blame_device(const struct device_report *report, struct attempt *attempt, struct verdict *verdict)
{
    if (report->finding.kind == KIND_NONE)
        return false;
    verdict->outcome = OUTCOME_FINDING;
    verdict->finding = report->finding;
    attempt->out_of_budget = report->out_of_budget;
    return true;
}

// The cause comes before its effect: first what makes the run meaningless, then the device, then the host.
static void conclude(const struct ending *ending, const struct device_report *report, struct attempt *attempt,
                     struct verdict *verdict)
{
    if (was_stopped(report, verdict) || !verdict_is_checked(verdict))
        return;
    if (!attempt->uploads_are_current && !results_check_uploads(&verdict->error)) {
        verdict->outcome = OUTCOME_ERROR;
        return;
    }
    if (blame_device(report, attempt, verdict))
        return;
    if (blame_host(ending, verdict)) {
        attempt->out_of_budget = ending->kind == ENDED_BY_TIME;
    } else if (!blame_view(verdict)) {
        attempt->count = results_gather(attempt->comparisons);
        compare_buffers(attempt, verdict);
    }
}

static void note_state_of_device(const struct device_report *report, struct attempt *attempt,
                                 struct verdict *verdict)
{
    verdict->may_deadlock = report->may_deadlock;
    verdict->worker_spent = report->spent;
    attempt->may_rerun = !verdict->worker_spent || attempt->was_compared;
}

static void start_verdict(const struct plan *plan, struct verdict *verdict)
{
    verdict->outcome = OUTCOME_PASS;
    verdict->finding.kind = KIND_NONE;
    verdict->error.message[0] = '\0';
    verdict->warning_count = 0;
    verdict->lacked_memory = false;
    if (verdict->suppressed.end)
        suppressed_clear(&verdict->suppressed);
    verdict->calculations.count = 0;
    verdict->drawn.conditions = plan->request->input.conditions;
    verdict->drawn.count = 0;
}

// A target that waits for the GPU would wait for the runs before its own too, and be blamed if one of those
// never ended. And one that keeps ending its process would take them with it.
static bool has_been_calm(bool has_waited)
{
    enum { CALM_RUNS = 64 };
    static unsigned calm_runs;
    calm_runs = has_waited ? 0 : MIN(calm_runs + 1, CALM_RUNS);
    return calm_runs == CALM_RUNS;
}

static bool leave_in_flight(const struct ending *ending, struct verdict *verdict)
{
    return ending->kind == ENDED_BY_RETURN && !(current.withheld & current.plan.accepted) &&
           results_can_wait() && !blame_host(ending, verdict) && device_leave_in_flight(intercept_device());
}

static const struct ending *run_once(const struct plan *plan, struct attempt *attempt,
                                     struct verdict *verdict)
{
    attempt_release();
    current.plan = *plan;
    current.verdict = verdict;
    current.has_no_reference = current.lacks_precise_reference = current.is_large = false;
    atomic_store_explicit(&current.has_checked, false, memory_order_relaxed);
    current.has_asked_for_stream = current.is_on_side_stream = false;
    current.uploads = current.withheld = 0;
    current.largest_inout = 0;
    current.asked = items_in_use(&plan->request->input.conditions);
    attempt->noise =
        (struct noise){.seed = plan->perturbation.seed, .least_digits = plan->perturbation.digits};
    start_verdict(plan, verdict);
    current.is_open = true;
    const struct device_report *report = device_report(intercept_device());
    const uint64_t earlier_waits = report->waits.count;
    const struct ending *ending = call_target(plan, attempt);
    items_record();
    const bool has_results =
        ending->kind <= ENDED_BY_LEAVING && !plan->request->is_traced && report->finding.kind == KIND_NONE;
    if (has_results)
        results_request();
    struct error repeated_later;
    attempt->uploads_are_current = has_results && results_check_uploads(&repeated_later);
    attempt->is_in_flight = plan->may_stay_in_flight && has_been_calm(report->waits.count != earlier_waits) &&
                            attempt->uploads_are_current && leave_in_flight(ending, verdict);
    if (!attempt->is_in_flight)
        device_synchronize(intercept_device());
    return ending;
}

// After one miss, more will follow.
static bool has_needed_precise_reference;

struct plan attempt_plan(const struct target *target, const struct request *request)
{
    const enum poison poison = request->input.conditions.poison;
    return (struct plan){.target = target,
                         .request = request,
                         .full_checks = request->full_checks,
                         .full_budget = request->full_budget,
                         .has_precise_reference = request->full_checks || has_needed_precise_reference,
                         .poison = poison,
                         .output_poison = poison,
                         .accepted = request->accepted};
}

static void warn_if_nothing_was_compared(struct verdict *verdict)
{
    if (verdict->outcome != OUTCOME_PASS || !verdict->launch_count || current.has_no_reference ||
        results_were_checked())
        return;
    struct finding warning = {.kind = KIND_UNCHECKED, .buffer = "outputs"};
    TEXT_SET(warning.headline, "no result was compared, so wrong values would pass");
    finding_add_note(&warning,
                     "give the target an lf_output and a reference, an lf_check, or lf_no_reference");
    verdict_warn(verdict, &warning);
}

void attempt_run(const struct plan *plan, struct attempt *attempt, struct verdict *verdict)
{
    const struct ending *ending = run_once(plan, attempt, verdict);
    if (current.withheld & current.plan.accepted && ending->kind == ENDED_BY_RETURN &&
        device_report(intercept_device())->finding.kind == KIND_NONE) {
        // The target called lf_accept only after it had made the buffers.
        const struct plan accepting = current.plan;
        ending = run_once(&accepting, attempt, verdict);
    }
    if (ending->kind == ENDED_BY_SIGNAL && !ending->has_address && plan->placement == PLACE_AT_END) {
        // The reference may read vectors, which a host copy that ends exactly at its guard is not aligned
        // for.
        struct plan aligned = current.plan;
        aligned.placement = PLACE_ALIGNED;
        ending = run_once(&aligned, attempt, verdict);
    }
    const struct device_report *report = device_report(intercept_device());
    attempt->was_compared = attempt->has_differences = attempt->out_of_budget = false;
    attempt->count = attempt->is_in_flight ? results_gather(attempt->comparisons) : 0;
    if (!attempt->is_in_flight)
        conclude(ending, report, attempt, verdict);
    for (size_t i = 0; i < report->warning_count; i++)
        verdict_warn(verdict, &report->warnings[i]);
    attempt->suppressed_read.kind = KIND_NONE;
    if (report->suppressed.end) {
        suppressed_add(&verdict->suppressed, &report->suppressed);
        attempt->suppressed_read = report->suppressed_read;
    }
    verdict->launch_count = report->launches.count;
    verdict->was_idle = verdict->outcome == OUTCOME_PASS && !report->launches.count &&
                        !current.buffers.count && !report->warning_count;
    note_state_of_device(report, attempt, verdict);
    verdict->holds_memory = report->holds_memory;
    warn_if_nothing_was_compared(verdict);
    attempt->plan = current.plan;
    attempt->plan.uploads = current.uploads;
    attempt->plan.may_stay_in_flight = false; // for its reruns
    attempt->is_large = current.is_large;
    attempt->largest_inout = current.largest_inout;
    attempt->has_no_reference = current.has_no_reference;
    attempt->inout_was_exposed = current.buffers.inout_was_exposed;
    attempt->has_returned = ending->kind == ENDED_BY_RETURN;
    attempt->lacks_precise_reference = current.lacks_precise_reference;
    attempt_retry_precisely(attempt, verdict);
}

void attempt_retry_precisely(struct attempt *attempt, struct verdict *verdict)
{
    if (!attempt->lacks_precise_reference || !attempt->was_compared || verdict->finding.kind != KIND_MISMATCH)
        return;
    struct plan precise = attempt->plan;
    precise.has_precise_reference = has_needed_precise_reference = true;
    attempt_run(&precise, attempt, verdict);
}

static void copy_attempt(struct attempt *to, const struct attempt *from)
{
    memcpy(to, from, offsetof(struct attempt, comparisons) + from->count * sizeof *from->comparisons);
    to->suppressed_read.kind = KIND_NONE; // only the executor has one
}

void attempt_keep(const struct attempt *attempt, struct kept_attempt *kept)
{
    copy_attempt(&kept->attempt, attempt);
    struct comparison *comparisons = kept->attempt.comparisons, *end = comparisons + attempt->count;
    size_t bytes = 0;
    for (const struct comparison *next = comparisons; next < end; next++)
        bytes += align_up(next->count * next->scalar->bytes, sizeof(max_align_t));
    uint8_t *place = store_provide(&kept->wanted, bytes);
    for (struct comparison *next = comparisons; next < end; next++) {
        next->want = memcpy(place, next->want, next->count * next->scalar->bytes);
        place += align_up(next->count * next->scalar->bytes, sizeof(max_align_t));
        if (next->shape)
            next->shape = memcpy(&kept->shapes[next - comparisons], next->shape, sizeof *next->shape);
    }
}

void attempt_finish(const struct kept_attempt *kept, struct attempt *attempt, struct verdict *verdict)
{
    copy_attempt(attempt, &kept->attempt);
    attempt->is_in_flight = false;
    device_finish_oldest(intercept_device());
    const struct device_report *report = device_report(intercept_device());
    if (was_stopped(report, verdict) || blame_device(report, attempt, verdict))
        attempt->count = 0;
    else
        compare_buffers(attempt, verdict);
    note_state_of_device(report, attempt, verdict);
    if (report->spent && attempt->has_differences) {
        verdict->outcome = OUTCOME_SLOW;
        error_set(&verdict->error,
                  "an output differs, and a later run has left no device to measure that on");
    }
}

// The device's finding is still the cause, if the device can be asked. Nothing can be run again.
struct verdict *attempt_conclude_last(const struct ending *ending)
{
    static struct verdict before_any_run;
    struct verdict *verdict = current.verdict ? current.verdict : &before_any_run;
    const struct device_report *report = ending->device_is_lost ? NULL : device_report(intercept_device());
    if (current.verdict)
        items_record();
    if (report)
        device_synchronize(intercept_device());
    if (report && (report->must_stop || report->finding.kind != KIND_NONE))
        conclude(ending, report, &(struct attempt){0}, verdict);
    else if (verdict->outcome == OUTCOME_PASS || ending->kind >= ENDED_BY_LACK_OF_MEMORY)
        blame_host(ending, verdict);
    verdict->needs_full_budget = report && report->out_of_budget && !current.plan.full_budget;
    if (verdict->outcome == OUTCOME_PASS || verdict->needs_full_budget) {
        verdict->outcome = OUTCOME_SLOW;
        error_set(&verdict->error, "the run was cut short while other threads of the target were at work");
    }
    if (verdict->outcome != OUTCOME_ERROR && !ending->is_past_limit &&
        current.plan.perturbation.kind != PERTURB_NOTHING) {
        verdict->outcome = OUTCOME_SLOW;
        error_set(&verdict->error,
                  "an output differs, and a run that was to measure its rounding ended the process");
    }
    if (verdict->outcome == OUTCOME_FINDING && lazy_take_loss() == LAZY_MISSED) {
        verdict->outcome = OUTCOME_SLOW;
        error_set(&verdict->error,
                  "the reference came back to a part of a huge output that had not been kept");
    }
    if (verdict->outcome != OUTCOME_FINDING)
        verdict->finding.kind = KIND_NONE;
    if (report)
        suppressed_unite(&verdict->suppressed, &report->suppressed);
    verdict->launch_count = report ? report->launches.count : 0;
    verdict->may_deadlock = report && report->may_deadlock;
    verdict->worker_spent = true;
    return verdict;
}

void attempt_release(void)
{
    if (!current.is_open)
        return;
    current.is_open = false;
    buffers_release();
    device_end_run(intercept_device());
}

const struct comparison *attempt_counterpart(const struct attempt *attempt, const struct comparison *other)
{
    for (const struct comparison *own = attempt->comparisons; own < attempt->comparisons + attempt->count;
         own++)
        if (text_equal(own->name, other->name))
            return own->count == other->count && own->scalar == other->scalar ? own : NULL;
    return NULL;
}
