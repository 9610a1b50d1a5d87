// Shares a job's time between a GPU that others keep busy and the executor, which then stands in for it.
//
// The GPU always keeps a part, as some bugs show nowhere else.
#pragma once

#include "protocol/shared_memory.h"

// Of the last few seconds. All zero is a fresh one.
struct runners {
    double seconds[RUNNER_COUNT];
    double runs[RUNNER_COUNT]; // that launched a kernel and got a verdict
    double queued_seconds;     // of the GPU's
};

void runners_learn(struct runners *runners, const struct batch *batch);
// Whose turn it is.
enum runner runners_choose(const struct runners *runners);
