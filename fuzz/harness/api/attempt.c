#include "harness/api/attempt.h"

#include "base/memory.h"
#include "base/text.h"
#include "harness/api/blame.h"
#include "harness/api/buffers.h"
#include "harness/sandbox/host_heap.h"
#include "harness/sandbox/sandbox.h"
#include "intercept/intercept.h"

#include <stdarg.h>

enum { DEVICE_SHARES = 256, LEAST_SHARE = 4096 };

struct attempt attempt;

void attempt_require_running(void)
{
    if (!sandbox_is_calling())
        error_exit("an lf_ function was called outside LF_TARGET; move the call into the target");
}

void attempt_stop(enum outcome outcome, const char *format, ...)
{
    attempt_require_running();
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(attempt.verdict->error.message, sizeof attempt.verdict->error.message, format, arguments);
    va_end(arguments);
    attempt.verdict->outcome = outcome;
    sandbox_leave();
}

void attempt_check_name(const char *name, const char *suffix)
{
    attempt_require_running();
    if (!name || !*name)
        attempt_stop(OUTCOME_ERROR, "a value or a buffer has no name; give it one");
    if (strlen(name) + strlen(suffix) >= VALUE_NAME_SIZE)
        attempt_stop(OUTCOME_ERROR, "the name \"%s%s\" is longer than %d bytes; shorten it", name, suffix,
                     VALUE_NAME_SIZE - 1);
}

void lf_impl_discard(const char *condition)
{
    attempt_stop(OUTCOME_DISCARDED, "lf_assume(%s) does not hold", condition);
}

void lf_impl_fail(const char *file, int line, const char *format, ...)
{
    attempt_require_running();
    struct finding *finding = &attempt.verdict->finding;
    *finding = (struct finding){.kind = KIND_MISMATCH, .place.line = line};
    TEXT_SET(finding->place.function, "%s", attempt.plan.target->name);
    TEXT_SET(finding->place.file, "%s", file);
    char message[sizeof finding->notes];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    TEXT_SET(finding->headline, "lf_check failed: %.*s", (int)strcspn(message, "\n"), message);
    attempt.verdict->outcome = OUTCOME_FINDING;
    sandbox_leave();
}

void lf_no_reference(void)
{
    attempt_require_running();
    attempt.has_no_reference = true;
}

void attempt_leave_if_stopped(void)
{
    sandbox_checkpoint(device_report(intercept_device())->must_stop);
}

static void before_launch(void)
{
    watchdog_note_launch();
    sandbox_checkpoint(false);
    buffers_before_launch();
}

void lf_launch(const char *kernel_name, dim3 grid, dim3 block, size_t shared_bytes, void **args)
{
    attempt_require_running();
    if (!kernel_name)
        attempt_stop(OUTCOME_ERROR, "lf_launch was given no kernel name");
    const struct geometry geometry = {
        {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, (uint32_t)MIN(shared_bytes, UINT32_MAX)};
    before_launch();
    device_launch_by_name(intercept_device(), kernel_name, &geometry, args);
    attempt_leave_if_stopped();
}

static const struct ending *call_target(const struct plan *plan)
{
    const uint64_t budget = plan->request->budget ? plan->request->budget : DEFAULT_BUDGET;
    struct device_settings settings = {
        .conditions = plan->request->input.conditions,
        .budget = plan->full_budget ? budget : MAX(budget / DEVICE_SHARES, MIN(budget, LEAST_SHARE)),
        .full_checks = plan->full_checks,
        .locate = host_place_find,
    };
    settings.conditions.poison = plan->poison;
    const struct allowance allowance = {budget, .is_quick = !plan->full_budget, buffers_measure_work};
    static const struct intercept_hooks hooks = {before_launch, attempt_leave_if_stopped,
                                                 host_heap_find_extent};
    intercept_begin_run(&settings, &hooks);
    return sandbox_call(plan->target->function, &allowance);
}

static void name_last_launch(const struct device_report *report, struct finding *finding)
{
    if (report->last_kernel)
        TEXT_SET(finding->place.function, "%s", report->last_kernel);
    finding->has_launch = report->launch_count > 0 && report->launch_count <= DEVICE_LAUNCHES_KEPT;
    if (finding->has_launch)
        finding->launch = report->launches[report->launch_count - 1];
}

// Inputs come first. After a failed lf_check, the outputs are not finished and only inputs count.
static void compare_buffers(const struct device_report *report, struct verdict *verdict)
{
    attempt.was_compared = verdict->outcome == OUTCOME_PASS;
    size_t count;
    const struct comparison *comparisons = buffers_comparisons(&count);
    for (size_t i = 0; i < count && (attempt.was_compared || comparisons[i].is_input); i++) {
        if (compare_passes(&comparisons[i]))
            continue;
        verdict->outcome = OUTCOME_FINDING;
        verdict->finding =
            (struct finding){.kind = comparisons[i].is_input ? KIND_INPUT_MODIFIED : KIND_MISMATCH};
        TEXT_SET(verdict->finding.buffer, "%s", comparisons[i].name);
        name_last_launch(report, &verdict->finding);
        attempt.was_compared = true;
        return;
    }
}

// The cause comes before its effect: first what makes the run meaningless, then the device, then the host.
static void judge_attempt(const struct ending *ending, const struct device_report *report,
                          struct verdict *verdict)
{
    if (report->failed || report->unsupported || report->too_large) {
        verdict->outcome = report->unsupported ? OUTCOME_UNSUPPORTED
                           : report->failed    ? OUTCOME_ERROR
                                               : OUTCOME_SLOW;
        verdict->error = report->error;
    } else if (verdict->outcome != OUTCOME_PASS && verdict->outcome != OUTCOME_FINDING) {
        return;
    } else if (!buffers_check_uploads(&verdict->error)) {
        verdict->outcome = OUTCOME_ERROR;
    } else if (report->finding.kind != KIND_NONE) {
        verdict->outcome = OUTCOME_FINDING;
        verdict->finding = report->finding;
        attempt.out_of_budget = report->out_of_budget;
    } else if (blame_host(ending, verdict)) {
        attempt.out_of_budget = ending->kind == ENDED_BY_TIME;
    } else {
        buffers_settle();
        compare_buffers(report, verdict);
    }
}

static void start_verdict(const struct plan *plan, struct verdict *verdict)
{
    verdict->outcome = OUTCOME_PASS;
    verdict->finding.kind = KIND_NONE;
    verdict->error.message[0] = '\0';
    verdict->warning_count = 0;
    verdict->drawn.conditions = plan->request->input.conditions;
    verdict->drawn.count = 0;
}

static bool device_is_open;

static const struct ending *run_once(const struct plan *plan, struct verdict *verdict)
{
    attempt_release();
    attempt = (struct attempt){.plan = *plan, .verdict = verdict};
    start_verdict(plan, verdict);
    device_is_open = true;
    const struct ending *ending = call_target(plan);
    if (ending->kind <= ENDED_BY_LEAVING && device_report(intercept_device())->finding.kind == KIND_NONE)
        buffers_ask_for_results();
    device_synchronize(intercept_device());
    return ending;
}

struct plan attempt_plan(const struct target *target, const struct request *request)
{
    const enum poison poison = request->input.conditions.poison;
    return (struct plan){.target = target,
                         .request = request,
                         .full_checks = request->full_checks,
                         .full_budget = request->full_budget,
                         .poison = poison,
                         .output_poison = poison};
}

void attempt_run(const struct plan *plan, struct verdict *verdict)
{
    const struct ending *ending = run_once(plan, verdict);
    if (ending->kind == ENDED_BY_SIGNAL && !ending->has_address && plan->placement == PLACE_AT_END) {
        // The reference may read vectors, which a twin that ends exactly at its guard is not aligned for.
        struct plan aligned = *plan;
        aligned.placement = PLACE_ALIGNED;
        ending = run_once(&aligned, verdict);
    }
    const struct device_report *report = device_report(intercept_device());
    judge_attempt(ending, report, verdict);
    for (size_t i = 0; i < report->warning_count; i++)
        verdict_warn(verdict, &report->warnings[i]);
    size_t buffer_count;
    buffers_list(&buffer_count);
    verdict->launch_count = report->launch_count;
    verdict->was_idle =
        verdict->outcome == OUTCOME_PASS && !report->launch_count && !buffer_count && !report->warning_count;
    verdict->may_deadlock = report->may_deadlock;
    verdict->worker_spent = report->spent;
    attempt.has_returned = ending->kind == ENDED_BY_RETURN;
    attempt.may_rerun = !verdict->worker_spent || attempt.was_compared;
}

// The device's finding is still the cause, if the device can be asked. Nothing can be run again.
struct verdict *attempt_conclude_last(const struct ending *ending)
{
    static struct verdict before_any_run;
    struct verdict *verdict = attempt.verdict ? attempt.verdict : &before_any_run;
    const struct device_report *report = ending->device_is_lost ? NULL : device_report(intercept_device());
    if (report)
        device_synchronize(intercept_device());
    if (report && (report->must_stop || report->finding.kind != KIND_NONE))
        judge_attempt(ending, report, verdict);
    else if (verdict->outcome == OUTCOME_PASS || ending->kind >= ENDED_BY_LACK_OF_MEMORY)
        blame_host(ending, verdict);
    verdict->needs_full_budget = report && report->out_of_budget && !attempt.plan.full_budget;
    if (verdict->outcome == OUTCOME_PASS || verdict->needs_full_budget) {
        verdict->outcome = OUTCOME_SLOW;
        error_set(&verdict->error, "the run was cut short while other threads of the target were at work");
    }
    if (verdict->outcome != OUTCOME_FINDING)
        verdict->finding.kind = KIND_NONE;
    verdict->launch_count = report ? report->launch_count : 0;
    verdict->may_deadlock = report && report->may_deadlock;
    verdict->worker_spent = true;
    return verdict;
}

void attempt_release(void)
{
    if (!device_is_open)
        return;
    device_is_open = false;
    buffers_release();
    device_end_run(intercept_device());
}
