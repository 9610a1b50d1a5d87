#include "harness/program/reporter.h"

#include "base/text.h"
#include "protocol/program_folder.h"
#include "protocol/signals.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static struct {
    char *folder;
    struct greeting greeting;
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

void reporter_begin(const struct platform *platform)
{
    TEXT_SET(reporter.greeting.target, "%s", program_invocation_short_name);
    if (platform) {
        reporter.greeting.platform = *platform;
        reporter.greeting.ready = true;
    }
    free(reporter.path);
    reporter.process = getpid();
    if (!(reporter.path = program_begin_report(reporter.folder, &reporter.greeting)))
        fail_to_write();
}

static void send(const struct verdict *verdict)
{
    if (reporter.process != getpid())
        reporter_begin(NULL);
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
                      : report->must_stop               ? OUTCOME_ERROR
                                                        : OUTCOME_PASS;
    verdict.finding = report->finding;
    verdict.error = report->error;
    verdict.launch_count = report->launch_count;
    verdict.may_deadlock = report->may_deadlock;
    send(&verdict);
}

void reporter_stop(struct device_report *report)
{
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
