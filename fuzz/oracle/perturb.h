// The ways in which a target is run again, to see how far its results move.
#pragma once

#include "base/random.h"
#include "oracle/data.h"

enum perturbation_kind {
    PERTURB_NOTHING,
    PERTURB_KERNELS,   // the executor adds noise to each rounding of a type that has `digits` or more
    PERTURB_HOST_MODE, // the host rounds upward, downward or toward zero, by the seed
    PERTURB_INPUTS,    // each floating input moves by a few roundings to `digits`
    PERTURB_DATA,      // the buffers get other data altogether
};

// All zero is an ordinary run.
struct perturbation {
    enum perturbation_kind kind;
    int digits; // binary ones, as in FLT_MANT_DIG
    uint64_t seed;
    bool moves_saved_tensors; // as well as the inputs: those that a reference keeps for its backward pass
};

enum { HOST_MODES = 3 };

// The mode of <fenv.h> that the target's host code runs in.
int perturbation_host_mode(const struct perturbation *perturbation);
// The largest share of itself that an input moves by.
double perturbation_input_step(int digits);
// For each buffer that is filled.
void perturb_recipe(const struct perturbation *perturbation, struct recipe *recipe);
// Moves a floating scalar by a few roundings to `digits`, with one draw.
void perturb_scalar(const struct scalar *scalar, int digits, struct random *random, void *at);
// For each buffer on its way to the device, or for its scalars from index `first` on.
void perturb_input(const struct perturbation *perturbation, const struct scalar *scalar, const char *name,
                   bool is_large, size_t first, void *data, size_t count);
