// Shares a job's time between cheap inputs and dear ones.
//
// It learns what inputs cost from their magnitudes. Cheap ones may always run. The dearer classes, each four
// times the one before, share a fixed part of the time equally, and an input waits until its class can pay.
// Inputs that begin with choices are cheap or dear among those with the same choices.
#pragma once

#include "case/verdict.h"

enum { SCHEDULER_CELLS = 1 << 16, SCHEDULER_SELECTIONS = 4096, SCHEDULER_CLASSES = 12 };

// All zero is a fresh one.
struct scheduler {
    struct scheduler_cell {
        uint32_t tag;
        float seconds;
    } cells[SCHEDULER_CELLS];                               // a cache, by the magnitude of each value
    struct scheduler_cell selections[SCHEDULER_SELECTIONS]; // the quickest pass, by the first choices
    // For other inputs: the excess over the least cost, as a product of powers of the values.
    double log_factor, exponents[INPUT_MAX_VALUES];
    double least_seconds, longest_seconds, total_seconds;
    double class_seconds[SCHEDULER_CLASSES], set_aside[SCHEDULER_CLASSES];
    unsigned dearest_class; // that was asked for
};

double scheduler_estimate(const struct scheduler *scheduler, const struct input *input);
// Whether an input of this cost may run now. If so, the estimate is set aside until scheduler_settle.
bool scheduler_admit(struct scheduler *scheduler, const struct input *input, double estimate);
// After which a large input that was taken for cheaper is given up. 0 until it has seen what a run costs.
double scheduler_most_seconds(const struct scheduler *scheduler);
// Gives back what scheduler_admit has set aside.
void scheduler_settle(struct scheduler *scheduler);
// Time that was no input's own. It counts like that of cheap inputs, and so helps to pay for dear ones.
void scheduler_wait(struct scheduler *scheduler, double seconds);
void scheduler_learn(struct scheduler *scheduler, const struct input *input, double seconds,
                     enum outcome outcome);
