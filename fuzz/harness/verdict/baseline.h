// The first run of an input, kept so that further runs can be held against it.
#pragma once

#include "base/arena.h"
#include "harness/verdict/attempt.h"
#include "harness/verdict/executor_process.h"

struct baseline {
    // For the life of the process.
    enum backend backend;
    struct executor_process executor;

    struct attempt first;    // with its own copy of the bytes
    struct verdict *verdict; // the first run's, and in the end the answer
    struct finding last_launch;
    struct arena arena;

    // For a target without a reference: the run whose outputs are wanted.
    struct request other_request;
    char other_name[160];

    struct attempt latest;
    struct verdict latest_verdict;
};

// Takes a copy of the bytes of `first`, which has just ended.
void baseline_begin(struct baseline *baseline, struct verdict *verdict);
void baseline_end(struct baseline *baseline);

// The executor gives the same bits every time, and a GPU need not.
static inline bool baseline_is_on_executor(const struct baseline *baseline)
{
    return baseline->backend == BACKEND_CPU;
}

// Fills in `latest`. The verdict is valid until the next rerun, and NULL if the process can run nothing more.
const struct verdict *baseline_rerun(struct baseline *baseline, const struct plan *plan);
// Makes the verdict a mismatch in that buffer, without words.
void baseline_fail(struct baseline *baseline, const struct comparison *comparison);
