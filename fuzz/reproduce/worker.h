// One process of a built target, on one back end, as the verifier sees it.
#pragma once

#include "base/arena.h"
#include "base/process.h"
#include "protocol/wire.h"

#include <sys/types.h>

// Set the first four members. The process starts when first needed, and again after it has ended.
struct worker {
    const char *path, *target;
    enum backend backend;
    bool quiet;
    double start_seconds;                // optional: a shorter limit than DEADLINE_START
    bool (*keep_waiting)(void *context); // optional, as for verifier_watch
    void *context;

    pid_t process; // 0 while there is none
    FILE *requests, *answers;
    struct greeting greeting; // ready once received
    size_t runs;              // of this process
    double started_at, asked_at;
    struct error refusal; // why the verifier has stopped asking, if it has
};

// False for a file that `lanefuzz build` did not make, which must not be run.
bool worker_check_program(const char *path, struct error *error);
// For a Python file on a GPU: adds the socket through which it starts processes on the executor.
void worker_give_executor(struct process_settings *settings, const char *path, enum backend backend);
// What starts it in a mode, as protocol/wire.h has them. The last two may be NULL.
const char *const *worker_command(struct arena *arena, const char *path, const char *mode,
                                  const char *backend, const char *target);

// Starts the process without waiting for it, so that several can start side by side.
void worker_warm_up(struct worker *worker);
// Waits until the process can take a request.
bool worker_open(struct worker *worker, struct error *error);
// Tells the process to end. Follow it with worker_close, which waits.
void worker_dismiss(struct worker *worker);
void worker_close(struct worker *worker);

// Asks `keep_waiting` whether the run should be given up.
bool worker_is_unwanted(const struct worker *worker);

// Each request is followed by one worker_answer, which makes a verdict of a death or of `seconds` of silence.
void worker_ask(struct worker *worker, const struct request *request);
// False if the worker is still busy so long after the request, and its answer is still wanted.
bool worker_is_done_within(struct worker *worker, double seconds);
void worker_answer(struct worker *worker, const struct request *request, double seconds,
                   struct verdict *verdict);
