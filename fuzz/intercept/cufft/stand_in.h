// FFTW in place of cuFFT on the executor, so that the kernels around a transform can be fuzzed without a GPU.
#pragma once

#include "intercept/cufft/plans.h"

// One execution of a plan.
struct execution {
    const char *call; // a literal
    struct plan *plan;
    void *data[2]; // by side
    int direction;
};

static inline bool execution_is_in_place(const struct execution *execution)
{
    return execution->data[INPUT] == execution->data[OUTPUT];
}

static inline struct layout execution_layout(const struct execution *execution, enum side side)
{
    return transform_layout(&execution->plan->transform, side, execution_is_in_place(execution));
}

// The footprints have been checked.
cufftResult stand_in_execute(struct device *device, const struct execution *execution);
