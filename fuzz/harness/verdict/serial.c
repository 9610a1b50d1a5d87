// The answer to a request is a `struct shape` and then, for each comparison, its bytes.
#include "harness/verdict/serial.h"

#include "base/process.h"
#include "harness/api/buffers.h"
#include "protocol/wire.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 5 };

struct shape {
    size_t count; // 0 if the run was not clean
    size_t bytes[MAX_BUFFERS];
};

static struct {
    pid_t process;
    FILE *stream; // NULL until it is started
} helper;

static struct shape shape_of(const struct comparison *comparisons, size_t count)
{
    struct shape shape = {.count = count};
    for (size_t i = 0; i < count; i++)
        shape.bytes[i] = comparisons[i].count * comparisons[i].scalar->bytes;
    return shape;
}

void serial_serve(const struct target *target, FILE *requests, FILE *answers)
{
    static struct request request;
    static struct verdict verdict;
    while (!verdict.worker_spent && wire_receive_request(requests, &request, &(struct error){0})) {
        request.input.conditions.schedule = 0;
        struct plan plan = attempt_plan(target, &request);
        plan.full_checks = false;
        plan.full_budget = true;
        attempt_run(&plan, &verdict);
        size_t count;
        const struct comparison *comparisons = buffers_comparisons(&count);
        const struct shape shape = shape_of(comparisons, verdict.outcome == OUTCOME_PASS ? count : 0);
        fwrite(&shape, sizeof shape, 1, answers);
        for (size_t i = 0; i < shape.count; i++)
            fwrite(comparisons[i].got, 1, shape.bytes[i], answers);
        fflush(answers);
    }
}

static void stop_helper(void)
{
    fclose(helper.stream);
    helper.stream = NULL;
    process_stop(helper.process, SIGKILL, 0);
}

static bool start_helper(const struct target *target)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    const struct process_settings settings = {
        .arguments = (const char *[]){"/proc/self/exe", "--lanefuzz", "serial", "cpu", target->name, NULL},
        .environment = (const char *[]){"__AFL_SHM_ID", "__AFL_SHM_FUZZ_ID", NULL},
        .redirect_count = 4,
        .redirects = {{WIRE_REQUESTS, ends[1]},
                      {WIRE_ANSWERS, ends[1]},
                      {STDOUT_FILENO, PROCESS_NULL_DEVICE},
                      {STDERR_FILENO, PROCESS_NULL_DEVICE}},
    };
    helper.process = process_start(&settings, &(struct error){0});
    close(ends[1]);
    if (helper.process < 0) {
        close(ends[0]);
        return false;
    }
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = PATIENCE_SECONDS},
               sizeof(struct timeval));
    signal(SIGPIPE, SIG_IGN);
    helper.stream = memory_require(fdopen(ends[0], "w"));
    return true;
}

static bool receive(void *to, size_t bytes)
{
    for (uint8_t *at = to; bytes > 0;) {
        const ssize_t received = read(fileno(helper.stream), at, bytes);
        if (received < 0 && errno == EINTR)
            continue;
        if (received <= 0)
            return false;
        at += received;
        bytes -= received;
    }
    return true;
}

bool serial_fetch(const struct plan *plan, const struct comparison *comparisons, size_t count,
                  struct arena *arena, const uint8_t **results)
{
    if (!helper.stream && !start_helper(plan->target))
        return false;
    const struct shape wanted = shape_of(comparisons, count);
    struct shape shape;
    bool is_whole = wire_send_request(helper.stream, plan->request) && receive(&shape, sizeof shape);
    if (is_whole && shape.count == 0)
        return false;
    is_whole = is_whole && memcmp(&shape, &wanted, sizeof shape) == 0;
    for (size_t i = 0; is_whole && i < count; i++) {
        uint8_t *bytes = arena_allocate(arena, shape.bytes[i], 1);
        is_whole = receive(bytes, shape.bytes[i]);
        results[i] = bytes;
    }
    if (!is_whole)
        stop_helper();
    return is_whole;
}
