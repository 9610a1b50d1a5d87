#include "reproduce/worker.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/installation.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/text.h"
#include "protocol/deadlines.h"
#include "protocol/python_file.h"
#include "protocol/python_forks.h"
#include "protocol/signals.h"
#include "reproduce/python_forks.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const char serve_option[] = "--lanefuzz", python_launcher[] = "lib/lanefuzz/python-target";

static bool refuse_program(const char *path, const char *reason, struct error *error)
{
    return error_set(error, "%s is not a built target (%s): make one with `lanefuzz build -o TARGET FILE...`",
                     path, reason);
}

static bool can_run_python(struct error *error)
{
    char *interpreter = process_find(python_interpreter());
    char *launcher = interpreter ? installation_find(python_launcher, error) : NULL;
    if (!interpreter)
        error_set(error, "cannot run %s: there is no such program; name your Python in " PYTHON_VARIABLE,
                  python_interpreter());
    free(interpreter);
    free(launcher);
    return launcher;
}

bool worker_check_program(const char *path, struct error *error)
{
    if (!file_exists(path) && is_python_file(path))
        return error_set(error, "there is no file %s", path);
    if (!file_exists(path))
        return refuse_program(path, folder_exists(path) ? "it is a folder" : "there is no such file", error);
    if (is_python_file(path))
        return can_run_python(error);
    if (access(path, X_OK) != 0)
        return refuse_program(path, "it is not executable", error);
    return file_holds(path, serve_option) || refuse_program(path, "it is some other program", error);
}

const char *const *worker_command(struct arena *arena, const char *path, const char *mode,
                                  const char *backend, const char *target)
{
    char *launcher = is_python_file(path) ? installation_find(python_launcher, &(struct error){0}) : NULL;
    const char *const words[] = {launcher ? arena_format(arena, "%s", launcher) : NULL,
                                 path,
                                 serve_option,
                                 mode,
                                 backend,
                                 target,
                                 NULL};
    free(launcher);
    const char *const *command = arena_copy(arena, words, COUNT_OF(words), sizeof *words);
    return *command ? command : command + 1;
}

void worker_give_executor(struct process_settings *settings, const char *path, enum backend backend)
{
    char *launcher = is_python_file(path) && backend != BACKEND_CPU
                         ? installation_find(python_launcher, &(struct error){0})
                         : NULL;
    if (launcher)
        settings->redirects[settings->redirect_count++] = (struct redirect){
            EXECUTOR_FORKS_SOCKET, python_forks_socket(launcher, path, BACKEND_CPU, PROCESS_NULL_DEVICE)};
    free(launcher);
}

// Its own group keeps Ctrl-C from the worker, where it would look like a crash.
static pid_t start_program(const struct worker *worker, int requests, int answers, struct error *error)
{
    const int output = worker->quiet ? PROCESS_NULL_DEVICE : STDERR_FILENO;
    struct arena arena = {0};
    struct process_settings settings = {
        .arguments =
            worker_command(&arena, worker->path, "serve", backend_name(worker->backend), worker->target),
        .redirect_count = 5,
        .redirects = {{STDIN_FILENO, PROCESS_NULL_DEVICE},
                      {STDOUT_FILENO, output},
                      {STDERR_FILENO, output},
                      {WIRE_REQUESTS, requests},
                      {WIRE_ANSWERS, answers}},
        .own_group = true,
    };
    if (is_python_file(worker->path))
        settings.redirects[settings.redirect_count++] = (struct redirect){
            FORKS_SOCKET, python_forks_socket(*settings.arguments, worker->path, worker->backend, output)};
    worker_give_executor(&settings, worker->path, worker->backend);
    const pid_t process = process_start(&settings, error);
    arena_release(&arena);
    return process;
}

// A failure waits in the greeting for worker_open.
void worker_warm_up(struct worker *worker)
{
    if (worker->process)
        return;
    worker->greeting.ready = false;
    int requests[2] = {-1, -1}, answers[2] = {-1, -1};
    pid_t process = -1;
    if (pipe2(requests, O_CLOEXEC) == 0 && pipe2(answers, O_CLOEXEC) == 0)
        process = start_program(worker, requests[0], answers[1], &worker->greeting.error);
    else
        error_set(&worker->greeting.error, "cannot run %s: %s", worker->path, strerror(errno));
    close(requests[0]);
    close(answers[1]);
    if (process < 0) {
        close(requests[1]);
        close(answers[0]);
        return;
    }
    worker->process = process;
    worker->started_at = clock_seconds();
    worker->requests = memory_require(fdopen(requests[1], "w"));
    worker->answers = memory_require(fdopen(answers[0], "r"));
}

void worker_dismiss(struct worker *worker)
{
    if (worker->requests)
        fclose(worker->requests);
    worker->requests = NULL;
}

// Killing a process that uses the GPU can disturb others under MPS, so it may first leave by itself.
static int end_process(struct worker *worker, bool gently)
{
    worker_dismiss(worker);
    fclose(worker->answers);
    const int status = process_stop(worker->process, 0, gently ? deadline_seconds(DEADLINE_EXIT, 0) : 0);
    worker->process = 0;
    worker->runs = 0;
    worker->greeting.ready = false;
    return status;
}

void worker_close(struct worker *worker)
{
    if (worker->process)
        end_process(worker, worker->backend != BACKEND_CPU && worker->greeting.ready);
}

bool worker_is_unwanted(const struct worker *worker)
{
    return worker->keep_waiting && !worker->keep_waiting(worker->context);
}

static bool speaks_by(const struct worker *worker, double deadline, bool may_give_up)
{
    struct pollfd answers = {.fd = fileno(worker->answers), .events = POLLIN};
    while (poll(&answers, 1, (int)MIN(MAX(deadline - clock_seconds(), 0) * 1000 + 1, 20)) <= 0) {
        // Children of the target's would keep the stream from ending.
        if (process_has_ended(worker->process))
            kill(-worker->process, SIGKILL);
        const bool unwanted = worker_is_unwanted(worker);
        if (clock_seconds() >= deadline || (unwanted && may_give_up))
            return false;
    }
    return true;
}

static double start_seconds(const struct worker *worker)
{
    const double most = deadline_seconds(DEADLINE_START, 0);
    return worker->start_seconds > 0 ? MIN(worker->start_seconds, most) : most;
}

static double start_deadline(const struct worker *worker)
{
    return worker->started_at + start_seconds(worker);
}

static bool receive_greeting(struct worker *worker, struct error *error)
{
    if (!speaks_by(worker, start_deadline(worker), false))
        return error_set(error, "%s did not start within %.0f s: try `lanefuzz doctor`", worker->path,
                         start_seconds(worker));
    if (wire_receive_greeting(worker->answers, &worker->greeting, error))
        return worker->greeting.ready || error_set(error, "%s", worker->greeting.error.message);
    if (!feof(worker->answers))
        return error_prefix(error, "%s", worker->path);
    if (is_python_file(worker->path))
        return error_set(error, "%s %s before %s was ready; `lanefuzz doctor` checks it",
                         python_interpreter(), process_ending(end_process(worker, true)).text, worker->path);
    return error_set(error,
                     "%s %s before it was ready: run it by itself to see why, or `lanefuzz build` it again",
                     worker->path, process_ending(end_process(worker, true)).text);
}

bool worker_open(struct worker *worker, struct error *error)
{
    worker_warm_up(worker);
    if (!worker->process)
        return error_set(error, "%s", worker->greeting.error.message);
    if (worker->greeting.ready || receive_greeting(worker, error))
        return true;
    worker_close(worker);
    return false;
}

static bool is_starting(const struct worker *worker)
{
    return worker->process && !worker->greeting.ready;
}

// If the wait for the start is given up, the process goes on starting, for the next request.
void worker_ask(struct worker *worker, const struct request *request)
{
    struct error error;
    worker_warm_up(worker);
    if (is_starting(worker) && !speaks_by(worker, start_deadline(worker), true) &&
        clock_seconds() < start_deadline(worker))
        return;
    if (worker_open(worker, &error))
        wire_send_request(worker->requests, request); // if it has gone, the missing answer tells
    else
        worker->greeting.error = error;
    worker->asked_at = clock_seconds();
}

// Only the unmodified build has no loop budget to tell a hang from slowness.
static void describe_silence(struct worker *worker, double seconds, struct verdict *verdict)
{
    const double waited = clock_seconds() - worker->asked_at;
    const bool given_up = waited < seconds;
    end_process(worker, given_up && worker->backend != BACKEND_CPU);
    if (worker->backend == BACKEND_UNMODIFIED && !given_up) {
        verdict->outcome = OUTCOME_FINDING;
        verdict->finding.kind = KIND_HANG;
        TEXT_SET(verdict->finding.headline, "the unmodified build did not finish within %.0f s", seconds);
    } else {
        verdict->outcome = OUTCOME_SLOW;
        error_set(&verdict->error, "no verdict within %.0f s", MIN(waited, seconds));
    }
}

// The signal that another process, or the kernel, has ended the worker with; or 0.
static int signal_from_outside(int status)
{
    if (WIFSIGNALED(status))
        return signal_is_crash(WTERMSIG(status)) ? 0 : WTERMSIG(status);
    const int number = WEXITSTATUS(status) - EXIT_SIGNALED_FROM_OUTSIDE;
    return WIFEXITED(status) && signal_is_crash(number) ? number : 0;
}

// The sandbox makes a verdict of nearly every death that the target brings about. Left over are such things
// as a stack overflow on a thread of its own, or _exit in a library.
static void describe_death(struct worker *worker, struct verdict *verdict)
{
    const int status = end_process(worker, true), sent = signal_from_outside(status);
    const bool is_unmodified = worker->backend == BACKEND_UNMODIFIED;
    if (sent) {
        error_set(&verdict->error, "the target was killed from outside by signal %d (%s)%s", sent,
                  strsignal(sent), sent == SIGKILL ? ", perhaps for lack of memory" : "");
    } else if (status == PROCESS_STATUS_UNKNOWN ||
               (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_OWN_FAULT)) {
        error_set(
            &verdict->error,
            "lanefuzz could not go on in the target's process, which %s; it may lack memory, or the target "
            "may have damaged its heap",
            process_ending(status).text);
    } else {
        verdict->outcome = OUTCOME_FINDING;
        verdict->finding.kind = is_unmodified ? KIND_DEVICE_FAULT : KIND_ASSERT;
        TEXT_SET(verdict->finding.headline, "the %s %s",
                 is_unmodified ? "unmodified build" : "target's process", process_ending(status).text);
    }
}

bool worker_is_done_within(struct worker *worker, double seconds)
{
    const double deadline = worker->asked_at + seconds;
    return !worker->greeting.ready || speaks_by(worker, deadline, true) || clock_seconds() < deadline;
}

static void receive_verdict(struct worker *worker, const struct request *request, double seconds,
                            struct verdict *verdict)
{
    struct error error = worker->greeting.error;
    const bool speaks = worker->greeting.ready && speaks_by(worker, worker->asked_at + seconds, true);
    if (speaks && wire_receive_verdict(worker->answers, verdict, &error)) {
        worker->runs++;
        if (verdict->worker_spent)
            worker_close(worker);
        return;
    }
    *verdict = (struct verdict){.outcome = OUTCOME_ERROR, .drawn = request->input, .worker_spent = true};
    if (is_starting(worker)) {
        verdict->outcome = OUTCOME_SLOW;
        error_set(&verdict->error, "the target was still starting");
    } else if (worker->process && !speaks) {
        describe_silence(worker, seconds, verdict);
    } else if (worker->process && feof(worker->answers)) {
        describe_death(worker, verdict);
    } else {
        verdict->error = error;
        worker_close(worker);
    }
}

void worker_answer(struct worker *worker, const struct request *request, double seconds,
                   struct verdict *verdict)
{
    receive_verdict(worker, request, seconds, verdict);
    if (!verdict->needs_full_budget)
        return;
    struct request again = *request;
    again.full_budget = true;
    worker_ask(worker, &again);
    receive_verdict(worker, &again, seconds, verdict);
}
