#include "harness/program/target.h"

#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "device/state.h"
#include "harness/api/current.h"
#include "harness/coverage/program_feedback.h"
#include "harness/program/arguments.h"
#include "harness/program/server.h"
#include "intercept/intercept.h"
#include "protocol/program_folder.h"
#include "protocol/shared_memory.h"
#include "protocol/signals.h"

#include <stdlib.h>
#include <sys/wait.h>

// One in a process, like the device.
static struct {
    struct arena arena, arena_of_run;
    struct program_command command;
    struct server server;
    struct program_feedback feedback;
    struct shared_memory *shared; // in the job that describes the edges
    size_t process_count;         // of those that have used CUDA in this run
    bool is_persistent;
    ARRAY(uint64_t) confirmed; // failures that a new process has shown too
} program;

bool program_target_is_present(void)
{
    static bool has_looked;
    if (!has_looked)
        program_command_read(&program.arena, "/proc/self/exe", &program.command);
    has_looked = true;
    return program.command.words;
}

static void take_report(void *context, const struct process_report *taken)
{
    struct device_report *report = context;
    const struct verdict *verdict = &taken->verdict;
    program.process_count += taken->greeting.ready;
    report->launches.count += verdict->launch_count;
    suppressed_add(&report->suppressed, &verdict->suppressed);
    report->may_deadlock |= verdict->may_deadlock;
    for (size_t i = 0; i < taken->warnings.count; i++)
        report_warning(report, &taken->warnings.items[i]);
    if (verdict->outcome == OUTCOME_FINDING) {
        report->out_of_budget |= verdict->needs_full_budget && !report_is_decided(report);
        report_finding(report, &verdict->finding);
    } else if (verdict->outcome != OUTCOME_PASS) {
        report_stop(report,
                    verdict->outcome == OUTCOME_UNSUPPORTED ? STOP_UNSUPPORTED
                    : verdict->outcome == OUTCOME_SLOW      ? STOP_TOO_LARGE
                                                            : STOP_FAILED,
                    "%s", verdict->error.message);
    }
}

// An execution describes the edges of the modules that it is the first to load.
static bool publish_edges(struct server *server, struct error *error)
{
    struct shared_memory *shared = program.shared;
    if (!shared || !program.feedback.edges_in_use || program.feedback.feedback.edge_count < shared->edge_end)
        return true;
    shared->edge_count = program.feedback.edges_in_use;
    shared->edge_end = program.feedback.feedback.edge_count;
    char *lines = file_read(arena_format(&server->arena, "%s/" PROGRAM_EDGE_LINES, server->folder),
                            SIZE_MAX - 1, NULL, error);
    const bool ok = !lines || file_write_quickly(shared->edge_lines, lines, strlen(lines), error);
    free(lines);
    return ok;
}

// The device is locked, so the watchdog takes the wait for CUDA's.
static bool execute(struct device *device, enum process_choice choice, const char *const *arguments,
                    struct execution *execution)
{
    struct error error;
    struct server *server = &program.server;
    struct request request = {.want_coverage = true};
    request.input.conditions = device->settings.conditions;
    request.budget = device->settings.budget;
    request.limits = device->settings.limits;
    request.full_checks = device->settings.full_checks;
    if ((!server->process && !server_start(server, &program.command, device->backend, &request, &error)) ||
        !server_run(server, choice, arguments, &request, program.command.mismatch_text, execution, &error))
        return report_stop(&device->report, STOP_FAILED, "%s", error.message);
    program.process_count = 0;
    program_take_reports(server->folder, take_report, &device->report);
    program_take_feedback(server->folder, &program.feedback);
    if (!publish_edges(server, &error))
        return report_stop(&device->report, STOP_FAILED, "%s", error.message);
    _Static_assert(sizeof device->report.launches.first == sizeof program.feedback.launches,
                   "they are the same ones");
    memcpy(device->report.launches.first, program.feedback.launches, sizeof device->report.launches.first);
    device->adopted_feedback = &program.feedback.feedback;
    return !report_is_decided(&device->report);
}

static void report_own_verdict(struct device *device, const struct execution *execution)
{
    const int status = execution->reply.status;
    const bool has_crashed = WIFSIGNALED(status) && WTERMSIG(status) != SIGABRT;
    struct finding finding = {.kind = KIND_ASSERT};
    TEXT_SET(finding.place.function, "%s", basename(program.command.words[0]));
    if (has_crashed && !signal_is_crash(WTERMSIG(status)))
        current_stop(OUTCOME_SLOW, "the program %s", process_ending(status).text);
    if (!has_crashed && program.process_count == 0)
        current_stop(OUTCOME_DISCARDED, "the program made no CUDA call that lanefuzz could see, and %s",
                     process_ending(status).text);
    if (execution->printed_mismatch) {
        finding.kind = KIND_MISMATCH;
        TEXT_SET(finding.headline, "the program printed \"%s\"", program.command.mismatch_text);
    } else if (status != 0 && !has_crashed && current.plan.request->exit_discards) {
        current_stop(OUTCOME_DISCARDED, "the program %s", process_ending(status).text);
    } else if (status != 0) {
        TEXT_SET(finding.headline, "the program %s", process_ending(status).text);
        TEXT_SET(finding.buffer, "%s", has_crashed ? "a crash" : "");
        if (!has_crashed)
            finding_add_note(
                &finding,
                "if this is how it rejects its arguments, narrow their ranges or pass --exit-discards");
    } else {
        return;
    }
    report_finding(&device->report, &finding);
}

// 0 for an execution that has gone well.
static uint64_t failure_of(const struct device_report *report, const struct execution *execution)
{
    if (report->finding.kind != KIND_NONE)
        return finding_signature(&report->finding);
    return (uint64_t)execution->reply.status << 2 | report->must_stop << 1 | execution->printed_mismatch;
}

static bool is_confirmed(uint64_t failure)
{
    for (size_t i = 0; i < program.confirmed.count; i++)
        if (program.confirmed.items[i] == failure)
            return true;
    return !failure;
}

// What earlier executions have left in a process may be the cause. Such a program is no longer run that way.
static bool execute_persistently(struct device *device, const char *const *arguments,
                                 struct execution *execution)
{
    execute(device, PROCESS_PERSISTENT, arguments, execution);
    uint64_t failure = failure_of(&device->report, execution);
    if (execution->reply.was_reused && !is_confirmed(failure)) {
        report_clear(&device->report);
        execute(device, PROCESS_NEW_PERSISTENT, arguments, execution);
        failure = failure_of(&device->report, execution);
        program.is_persistent = failure;
    }
    if (!is_confirmed(failure))
        ARRAY_PUSH(program.confirmed, failure);
    return !report_is_decided(&device->report);
}

void program_target_join_campaign(void)
{
    program.is_persistent = intercept_has_gpu();
}

void lf_run_program(void)
{
    if (!program_target_is_present())
        current_stop(OUTCOME_ERROR, "this target has no program; name one behind -- instead");
    arena_release(&program.arena_of_run);
    const char *const *arguments = arguments_draw(&program.arena_of_run, program.command.words + 1);
    struct device *device = intercept_device();
    struct execution execution = {0};
    current.has_checked = true;
    if (LOCKED(device, program.is_persistent ? execute_persistently(device, arguments, &execution)
                                             : execute(device, PROCESS_ORDINARY, arguments, &execution)))
        report_own_verdict(device, &execution);
}

bool program_target_write_edge_lines(struct shared_memory *shared, struct error *error)
{
    static const struct request request = {.want_coverage = true, .budget = DEFAULT_BUDGET};
    struct server server = {0};
    if (!server_start(&server, &program.command, BACKEND_CPU, &request, error))
        return false;
    program_take_feedback(server.folder, &program.feedback);
    program.shared = shared;
    const bool ok = publish_edges(&server, error);
    server_stop(&server);
    return ok;
}
