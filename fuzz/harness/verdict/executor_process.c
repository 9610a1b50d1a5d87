// A request is followed by a `struct order`. The answer is a `struct reply` and then, if the run was clean,
// both sides of each comparison. Both processes run one program, so structures travel as they are.
#include "harness/verdict/executor_process.h"

#include "base/clock.h"
#include "base/process.h"
#include "harness/sandbox/limits.h"
#include "protocol/python_forks.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

struct order {
    struct plan plan; // its pointers mean nothing to the other process
    size_t count;     // of the comparisons that follow it, of which the same holds
};

struct reply {
    bool is_clean, is_last;
    bool kernels_inexact, host_inexact;
    double absolute_tolerances[MAX_BUFFERS];
};

static size_t bytes_of(const struct comparison *comparison)
{
    return comparison->count * comparison->scalar->bytes;
}

static bool read_order(FILE *requests, struct order *order, struct comparison *comparisons)
{
    if (fread(order, sizeof *order, 1, requests) != 1 || order->count > MAX_BUFFERS)
        return false;
    for (size_t i = 0; i < order->count; i++) {
        enum lf_scalar id;
        if (fread(&comparisons[i], sizeof *comparisons, 1, requests) != 1 ||
            fread(&id, sizeof id, 1, requests) != 1)
            return false;
        comparisons[i].scalar = scalar_of(id);
    }
    return true;
}

static bool write_order(FILE *stream, const struct plan *plan, const struct comparison *comparisons,
                        size_t count)
{
    if (!wire_send_request(stream, plan->request))
        return false;
    fwrite(&(struct order){*plan, count}, sizeof(struct order), 1, stream);
    for (size_t i = 0; i < count; i++) {
        fwrite(&comparisons[i], sizeof *comparisons, 1, stream);
        fwrite(&comparisons[i].scalar->id, sizeof(enum lf_scalar), 1, stream);
    }
    return fflush(stream) == 0;
}

// A system call cannot read lazy memory.
static void write_bytes(const uint8_t *from, size_t bytes, FILE *stream)
{
    static uint8_t piece[1 << 16];
    for (size_t at = 0; at < bytes; at += sizeof piece) {
        const size_t length = MIN(bytes - at, sizeof piece);
        fwrite(memcpy(piece, from + at, length), 1, length, stream);
    }
}

void executor_process_serve(const struct target *target, FILE *requests, FILE *answers)
{
    struct request request;
    struct order order;
    struct comparison wanted[MAX_BUFFERS];
    struct attempt attempt;
    struct verdict verdict = {0};
    while (!verdict.worker_spent && wire_receive_request(requests, &request, &(struct error){0}) &&
           read_order(requests, &order, wanted)) {
        order.plan.target = target;
        order.plan.request = &request;
        order.plan.keeps_whole_outputs = true;
        limits_begin_input(&request.limits);
        attempt_run(&order.plan, &attempt, &verdict);
        limits_end_input();
        struct reply reply = {.is_clean = attempt.was_compared,
                              .is_last = verdict.worker_spent,
                              .kernels_inexact = attempt.noise.inexact,
                              .host_inexact = attempt.host_inexact};
        for (size_t i = 0; i < order.count; i++) {
            const struct comparison *result = attempt_counterpart(&attempt, &wanted[i]);
            reply.is_clean &= result != NULL;
            reply.absolute_tolerances[i] = result ? result->tolerance.abs : 0;
        }
        fwrite(&reply, sizeof reply, 1, answers);
        for (size_t i = 0; reply.is_clean && i < order.count; i++) {
            const struct comparison *result = attempt_counterpart(&attempt, &wanted[i]);
            write_bytes(result->got, bytes_of(result), answers);
            write_bytes(result->want, bytes_of(result), answers);
        }
        fflush(answers);
    }
}

void executor_process_stop(struct executor_process *process)
{
    process_stop(process->id, SIGKILL, 0);
    fclose(process->stream);
    process->stream = NULL;
}

static struct {
    const char *launcher, *file;
} python;

void executor_process_use_launcher(const char *launcher, const char *file)
{
    python.launcher = launcher;
    python.file = file;
}

bool executor_process_start(struct executor_process *process, const struct target *target, const char *mode)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    const char *command[] = {python.launcher,
                             python.file ? python.file : "/proc/self/exe",
                             "--lanefuzz",
                             mode,
                             "cpu",
                             target->name,
                             NULL};
    const struct process_settings settings = {
        .arguments = python.launcher ? command : command + 1,
        .environment = (const char *[]){"__AFL_SHM_ID", "__AFL_SHM_FUZZ_ID", NULL},
        .redirect_count = python.launcher ? 5 : 4,
        .redirects = {{WIRE_REQUESTS, ends[1]},
                      {WIRE_ANSWERS, ends[1]},
                      {STDOUT_FILENO, PROCESS_NULL_DEVICE},
                      {STDERR_FILENO, PROCESS_NULL_DEVICE},
                      {FORKS_SOCKET, EXECUTOR_FORKS_SOCKET}},
    };
    process->id = process_start(&settings, &(struct error){0});
    close(ends[1]);
    if (process->id < 0) {
        close(ends[0]);
        return false;
    }
    signal(SIGPIPE, SIG_IGN);
    process->stream = memory_require(fdopen(ends[0], "w"));
    return true;
}

bool executor_process_receive(const struct executor_process *process, double deadline, void *to, size_t bytes)
{
    struct pollfd socket = {.fd = fileno(process->stream), .events = POLLIN};
    for (uint8_t *at = to; bytes > 0;) {
        const int ready = poll(&socket, 1, (int)fmin(1000 * fmax(deadline - clock_seconds(), 0), INT32_MAX));
        const ssize_t received = ready > 0 ? read(socket.fd, at, bytes) : ready;
        if (received < 0 && errno == EINTR)
            continue;
        if (received <= 0)
            return false;
        at += received;
        bytes -= received;
    }
    return true;
}

bool executor_process_run(struct executor_process *process, const struct plan *plan, double seconds,
                          const struct comparison *comparisons, size_t count, struct arena *arena,
                          struct sample *samples)
{
    if (!process->stream && !executor_process_start(process, plan->target, "executor"))
        return false;
    const double deadline = clock_seconds() + seconds;
    struct reply reply = {0};
    bool is_whole = write_order(process->stream, plan, comparisons, count) &&
                    executor_process_receive(process, deadline, &reply, sizeof reply);
    for (size_t i = 0; is_whole && reply.is_clean && i < count; i++) {
        const size_t bytes = bytes_of(&comparisons[i]);
        uint8_t *sides = arena_allocate(arena, 2, bytes);
        is_whole = executor_process_receive(process, deadline, sides, 2 * bytes);
        samples[i] = (struct sample){sides, sides + bytes, reply.kernels_inexact, reply.host_inexact,
                                     reply.absolute_tolerances[i]};
    }
    if (!is_whole || reply.is_last)
        executor_process_stop(process);
    return is_whole && reply.is_clean;
}
