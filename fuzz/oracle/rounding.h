// Tells rounding from error, by measuring how far rounding can move each scalar of an output.
#pragma once

#include "base/arena.h"
#include "case/finding.h"
#include "oracle/compare.h"
#include "oracle/perturb.h"

// What a further run left in the output. Valid until the next.
struct sample {
    const uint8_t *got, *want;
    bool kernels_inexact, host_inexact;
    double absolute_tolerance;
};

struct rounding_test {
    // Runs the target again: on the executor, or else on the device of the first run. False if that run did
    // not get as far as comparing the output.
    bool (*rerun)(void *context, const struct perturbation *perturbation, bool on_executor,
                  struct sample *sample);
    void *context;

    const struct comparison *all; // of the run, inputs too
    size_t count;
    double largest_inout; // of the numbers that the run began with, and that no comparison holds
    bool has_random_data;
    bool ran_on_executor, host_overflowed;
    bool spares_executor; // estimate the kernels' rounding, as when the executor cannot run them
};

// Whether a measurement applies: the output holds numbers, and has no tolerance of the target's that was
// meant for such data.
bool rounding_applies(const struct comparison *comparison);

// Gives the comparison an error bound for each scalar, in `arena`, and says whether it passes with those.
// `warning` gets KIND_IMPRECISE, KIND_UNCHECKED if the bounds are only estimates, or KIND_NONE.
bool rounding_measure(const struct rounding_test *test, struct comparison *comparison, struct arena *arena,
                      struct finding *warning);
