// Shortcuts for the commonest accesses, on processors with AVX-512. Each gives the result of the general
// code, and leaves to it whatever is unusual or wrong.
#pragma once

#include "executor/program.h"

// For a step of run_load or run_store: a faster function that does the same, or else the step's own.
// The step has `count` elements. `fits_words` is false for a load with a destination that is not narrow.
step_function *fastest_access(const struct step *step, uint32_t count, bool fits_words);
