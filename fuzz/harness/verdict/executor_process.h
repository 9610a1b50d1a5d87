// Runs an input on the executor for a process that may be on another back end. A process has only one, so
// this takes a second process of the same program, in the mode "executor".
#pragma once

#include "harness/verdict/attempt.h"
#include "oracle/rounding.h"

#include <sys/types.h>

// All zero until it is first needed.
struct executor_process {
    pid_t id;
    FILE *stream;
};

// For a Python file. Both are borrowed for good.
void executor_process_use_launcher(const char *launcher, const char *file);
// In the given mode, with `stream` as its WIRE_REQUESTS and WIRE_ANSWERS.
bool executor_process_start(struct executor_process *process, const struct target *target, const char *mode);
void executor_process_stop(struct executor_process *process);
// False if the process has ended, or the deadline on the clock has passed.
bool executor_process_receive(const struct executor_process *process, double deadline, void *to,
                              size_t bytes);

// Gives a sample for each of the comparisons, with its bytes in `arena`. False if the run was not clean, made
// other buffers or took longer than `seconds`.
bool executor_process_run(struct executor_process *process, const struct plan *plan, double seconds,
                          const struct comparison *comparisons, size_t count, struct arena *arena,
                          struct sample *samples);

// The second process: answers until the requests end.
void executor_process_serve(const struct target *target, FILE *requests, FILE *answers);
