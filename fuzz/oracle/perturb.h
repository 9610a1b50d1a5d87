// Moves floating inputs, to see how far that moves the reference.
#pragma once

#include "oracle/data.h"

enum perturbation_kind {
    PERTURB_NONE,
    PERTURB_APART, // each scalar by its own noise, within its type's tolerance

    // These two keep equal numbers equal and whole numbers whole, as rounding does: a kernel gets no excuse
    // for what it does with a tie, a zero or an index.
    PERTURB_BY_VALUE, // the same, with noise that depends on the number
    PERTURB_TOGETHER, // all up or all down

    PERTURB_ANYWHERE, // seeded data to the top of its range, to the bottom or, without a direction, all over
                      // it
};

// All zero moves nothing.
struct perturbation {
    enum perturbation_kind kind;
    int direction; // 1, -1 or 0
    uint64_t seed;
    double depth; // how many roundings' worth of error a sum may gather
};

#define MAX_DRIFT 0.25

// The relative error of such a sum, kept in a float or better.
double perturbation_drift(double depth, const struct scalar *scalar);

void perturb_seeded(const struct perturbation *perturbation, const struct recipe *recipe, void *data,
                    size_t count);
// Moves what the target has changed since `before`.
void perturb_written(const struct perturbation *perturbation, const struct scalar *scalar, const char *name,
                     const void *before, void *data, size_t count);
