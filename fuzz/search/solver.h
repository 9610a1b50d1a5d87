// Steers the comparisons that an input reaches towards equality, and then past it.
//
// It first moves each value alone, to learn how that moves each comparison: by what slope and, behind a
// remainder, with what period. Then several attempts close in on a comparison each, by the secant method. An
// attempt that has lost its way to the comparison mends the condition that it broke.
#pragma once

#include "protocol/shared_memory.h"

enum { SOLVER_VALUES = 12, PROBES_A_VALUE = 3, SOLVER_ATTEMPTS = 32 };

// How a comparison's difference follows one value.
struct lever {
    size_t value;
    double slope;
    int64_t period; // 0 if none was seen
};

struct attempt {
    struct input input; // to run next
    uint32_t site;
    struct lever lever;
    double last_number, last_difference; // the secant's other point
    double across;                       // a number on the far side of equality, or NaN
    unsigned steps_left;                 // 0 once it is over
};

struct solver {
    struct random *random;
    const struct shared_memory *shared;
    struct trial base;
    bool probing;
    size_t value_count, values[SOLVER_VALUES]; // which of the base's are probed
    struct trial probes[SOLVER_VALUES * PROBES_A_VALUE];
    size_t attempt_count;
    struct attempt attempts[SOLVER_ATTEMPTS];
    size_t sequel_count; // of attempts that succeeded and got further than the base
    struct trial sequel; // any one of them
};

// `base` is a traced run. The other two are borrowed.
void solver_begin(struct solver *solver, const struct trial *base, const struct shared_memory *shared,
                  struct random *random);
// Fills in the inputs of the next traced batch, and returns how many: 0 when it has finished.
size_t solver_propose(struct solver *solver, struct input inputs[BATCH_INPUTS]);
// Call it for every proposed input, with NULL for one that did not run.
void solver_observe(struct solver *solver, size_t index, const struct trial *trial);

// Quicker than assignment, as it leaves out what is unused.
void trial_copy(struct trial *to, const struct trial *from);
