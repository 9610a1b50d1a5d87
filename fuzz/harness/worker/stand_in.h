// The executor in place of a GPU that others keep busy. A process has one back end, so the GPU's worker
// passes such batches on to a second process of the same program, in the mode "stand-in".
#pragma once

#include "harness/verdict/executor_process.h"
#include "protocol/shared_memory.h"

// Set the first three members. The process starts when first needed, and again after it has ended.
struct stand_in {
    const struct target *target;
    struct shared_memory *shared;
    struct job_memory *job;
    struct executor_process process;
};

// As trials_run_batch. No input is done if the executor cannot run the target at all.
void stand_in_run_batch(struct stand_in *stand_in, const uint8_t *bytes, size_t size, size_t ordered);

// The second process: answers until the orders end.
void stand_in_serve(const struct target *target, FILE *orders, FILE *answers);
