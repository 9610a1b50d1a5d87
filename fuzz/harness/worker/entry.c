// The entry point of a built target. The build links with --wrap=main, so a `main` of the user's never runs.
#include "base/text.h"
#include "harness/coverage/traced_run.h"
#include "harness/verdict/executor_process.h"
#include "harness/worker/afl_loop.h"
#include "harness/worker/leaks.h"
#include "harness/worker/stand_in.h"
#include "harness/worker/stopwatch.h"
#include "intercept/intercept.h"
#include "protocol/signals.h"
#include "protocol/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static int list_targets(void)
{
    size_t count;
    const struct target *targets = targets_list(&count);
    for (size_t i = 0; i < count; i++)
        puts(targets[i].name);
    return 0;
}

static int explain_use(const char *program)
{
    fprintf(stderr,
            "This is a lanefuzz target, which lanefuzz runs:\n"
            "  lanefuzz fuzz %s -o out\n"
            "  lanefuzz replay %s --set NAME=VALUE\n",
            program, program);
    return EXIT_OWN_FAULT;
}

static void record_coverage(struct verdict *verdict)
{
    const struct feedback *feedback = device_feedback(intercept_device());
    for (uint32_t edge = 0; edge < feedback->edge_count; edge++)
        if (feedback->edges[edge])
            verdict_cover(verdict, edge);
}

// The sandbox may ask for a last verdict at any time.
static FILE *answers;
static struct request request;

static bool answer(struct verdict *verdict)
{
    memset(verdict->coverage, 0, sizeof verdict->coverage);
    if (request.want_coverage)
        record_coverage(verdict);
    // What the user's code printed belongs before the report. A thread that was stopped may hold the lock.
    if (ftrylockfile(stdout) == 0) {
        fflush(stdout);
        funlockfile(stdout);
    }
    return wire_send_verdict(answers, verdict);
}

static void answer_for_last_time(struct verdict *verdict)
{
    answer(verdict);
}

// The process that asks for runs on the executor takes the end of the stream for a run that was not clean.
static void stay_silent(struct verdict *verdict)
{
    (void)verdict;
}

static int answer_requests(const struct target *target, FILE *requests)
{
    static struct verdict verdict;
    struct leak_check leak_check = {0};
    struct error error;
    while (!verdict.worker_spent && wire_receive_request(requests, &request, &error)) {
        if (request.is_traced)
            traced_run(target, &request, &verdict);
        else
            run_input(target, &request, NULL, &verdict, NULL);
        verdict.worker_spent |= leaks_are_too_large(&leak_check, stopwatch_compile_seconds());
        if (!answer(&verdict))
            return EXIT_OWN_FAULT;
    }
    return 0;
}

// The user's child processes must not keep the conversation open.
static FILE *open_wire(int descriptor, const char *mode)
{
    return fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0 ? fdopen(descriptor, mode) : NULL;
}

static int serve(enum backend backend, const char *name, bool is_second)
{
    FILE *requests = open_wire(WIRE_REQUESTS, "r");
    answers = open_wire(WIRE_ANSWERS, "w");
    if (!requests || !answers)
        return explain_use(program_invocation_name);
    static struct greeting greeting;
    const struct target *target = targets_choose(name, &greeting.error);
    greeting.ready =
        target && intercept_prepare(backend, &greeting.error) &&
        run_start(&greeting.platform, is_second ? stay_silent : answer_for_last_time, &greeting.error);
    if (target)
        TEXT_SET(greeting.target, "%s", target->name);
    if (is_second) {
        if (greeting.ready)
            executor_process_serve(target, requests, answers);
        return 0;
    }
    if (!wire_send_greeting(answers, &greeting) || !greeting.ready)
        return EXIT_OWN_FAULT;
    return answer_requests(target, requests);
}

static int fuzz(enum backend backend, const char *name)
{
    struct error error;
    const struct target *target = targets_choose(name, &error);
    if (target && intercept_prepare(backend, &error))
        return afl_loop(target);
    fprintf(stderr, "lanefuzz: %s\n", error.message);
    return EXIT_OWN_FAULT;
}

static int stand_in(enum backend backend, const char *name)
{
    struct error error;
    const struct target *target = targets_choose(name, &error);
    FILE *orders = open_wire(WIRE_REQUESTS, "r");
    answers = open_wire(WIRE_ANSWERS, "w");
    if (target && orders && answers && intercept_prepare(backend, &error))
        stand_in_serve(target, orders, answers);
    return 0;
}

// TARGET --lanefuzz list
// TARGET --lanefuzz serve|executor|fuzz|stand-in BACKEND [NAME]
static int run_mode(int count, char **arguments)
{
    const char *mode = count >= 3 && text_equal(arguments[1], "--lanefuzz") ? arguments[2] : "";
    if (text_equal(mode, "list"))
        return list_targets();
    enum backend backend;
    if (count >= 4 && backend_parse(arguments[3], &backend)) {
        if (text_equal(mode, "serve") || text_equal(mode, "executor"))
            return serve(backend, arguments[4], text_equal(mode, "executor"));
        if (text_equal(mode, "fuzz"))
            return fuzz(backend, arguments[4]);
        if (text_equal(mode, "stand-in"))
            return stand_in(backend, arguments[4]);
    }
    return explain_use(program_invocation_name);
}

// The user's static destructors do not run: they may use a device that is lost, or was never started.
__attribute__((visibility("default"))) int __wrap_main(int count, char **arguments)
{
    // AFL++'s runtime has made it an exit with code 0, which would pass for the target's own.
    signal(SIGTERM, SIG_DFL);
    const int status = run_mode(count, arguments);
    fflush(stdout);
    _exit(status);
}
