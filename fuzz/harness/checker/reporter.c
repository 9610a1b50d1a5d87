#include "harness/checker/reporter.h"

#include "base/text.h"
#include "harness/coverage/edge_lines.h"
#include "harness/coverage/program_feedback.h"
#include "intercept/host_lines.h"
#include "intercept/process.h"
#include "protocol/program_folder.h"
#include "protocol/signals.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    char *folder;
    struct greeting greeting;
    const struct feedback *feedback;
    uint32_t described_end; // of the edges
    char *path;
    pid_t process; // that began that file
    ARRAY(uint64_t) warned;
} reporter;

// A program may clear its environment before it uses CUDA.
__attribute__((constructor)) static void remember_folder(void)
{
    const char *folder = getenv(PROGRAM_FOLDER_VARIABLE);
    if (!folder)
        error_exit("preload.so is loaded, but " PROGRAM_FOLDER_VARIABLE
                   " has been removed from the environment");
    reporter.folder = text_format("%s", folder);
    host_lines_share(reporter.folder);
}

void reporter_read_request(struct request *request)
{
    struct error error;
    if (!program_read_request(reporter.folder, request, &error))
        error_exit(error.message);
}

_Noreturn static void fail_to_write(void)
{
    error_exit(text_format("cannot write a report in %s: %s", reporter.folder, strerror(errno)));
}

static void begin_file(void)
{
    TEXT_SET(reporter.greeting.target, "%s", program_invocation_short_name);
    free(reporter.path);
    reporter.process = getpid();
    if (!(reporter.path = program_begin_report(reporter.folder, &reporter.greeting)))
        fail_to_write();
}

void reporter_begin(const struct platform *platform, const struct feedback *feedback)
{
    reporter.greeting.platform = *platform;
    reporter.greeting.ready = true;
    reporter.feedback = feedback;
    begin_file();
}

// Returns how many edges there are, or 0 if another execution has described as many.
static uint32_t describe_new_edges(struct device *device)
{
    const uint32_t end = device_feedback(device)->edge_count;
    uint32_t count = 0;
    if (end <= reporter.described_end)
        return 0;
    reporter.described_end = end;
    char *mark = text_format("%s/described-%u", reporter.folder, end);
    char *path = text_format("%s/" PROGRAM_EDGE_LINES, reporter.folder);
    if (mkdir(mark, S_IRWXU) == 0)
        edge_lines_write(device, path, &count, &(struct error){0});
    free(mark);
    free(path);
    return count;
}

void reporter_describe_edges(struct device *device)
{
    program_write_feedback(reporter.folder,
                           &(struct program_feedback){.feedback = *device_feedback(device),
                                                      .edges_in_use = describe_new_edges(device)});
}

static void send(const struct verdict *verdict)
{
    if (reporter.process != getpid())
        begin_file();
    if (!program_add_verdict(reporter.path, verdict))
        fail_to_write();
}

static bool is_new(uint64_t signature)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    size_t at = 0;
    while (at < reporter.warned.count && reporter.warned.items[at] != signature)
        at++;
    const bool is_unseen = at == reporter.warned.count;
    if (is_unseen)
        ARRAY_PUSH(reporter.warned, signature);
    pthread_mutex_unlock(&lock);
    return is_unseen;
}

void reporter_warn(const struct finding *warning)
{
    if (!is_new(finding_signature(warning)))
        return;
    struct verdict *verdict = memory_allocate(1, sizeof *verdict);
    verdict_warn(verdict, warning);
    send(verdict);
    free(verdict);
}

void reporter_take_warnings(struct device_report *report)
{
    for (size_t i = 0; i < report->warning_count; i++)
        reporter_warn(&report->warnings[i]);
    report->warning_count = 0;
}

void reporter_conclude(struct device_report *report)
{
    static struct verdict verdict = {.worker_spent = true};
    reporter_take_warnings(report);
    verdict.outcome = report->finding.kind != KIND_NONE ? OUTCOME_FINDING
                      : report->unsupported             ? OUTCOME_UNSUPPORTED
                      : report->too_large               ? OUTCOME_SLOW
                      : report->must_stop               ? OUTCOME_ERROR
                                                        : OUTCOME_PASS;
    verdict.finding = report->finding;
    verdict.error = report->error;
    suppressed_unite(&verdict.suppressed, &report->suppressed);
    verdict.launch_count = report->launches.count;
    verdict.patched_launch_count = report->patched_launch_count;
    verdict.repeated_launch_count = report->repeated_launch_count;
    verdict.partly_repeated_launch_count = report->partly_repeated_launch_count;
    verdict.may_deadlock = report->may_deadlock;
    verdict.needs_full_budget = report->out_of_budget;
    send(&verdict);
    reporter.warned.count = 0;
    suppressed_clear(&verdict.suppressed);
}

void reporter_send_feedback(const struct device_report *report)
{
    if (!reporter.feedback)
        return;
    struct program_feedback feedback = {.feedback = *reporter.feedback,
                                        .edges_in_use = describe_new_edges(intercept_device())};
    memcpy(feedback.launches, report->launches.first, sizeof feedback.launches);
    program_write_feedback(reporter.folder, &feedback);
}

void reporter_stop(struct device_report *report)
{
    reporter_send_feedback(report);
    reporter_conclude(report);
    if (ftrylockfile(stdout) == 0)
        fflush(stdout);
    _exit(report->finding.kind != KIND_NONE ? EXIT_FAILURE : EXIT_OWN_FAULT);
}

void reporter_give_up(const struct error *error)
{
    static struct device_report report;
    report_stop(&report, STOP_FAILED, "%s", error->message);
    reporter_stop(&report);
}
