// Makes the runs with which oracle/rounding.h tells rounding from error.
#pragma once

#include "harness/verdict/baseline.h"

// Whether any floating output is not exactly what is wanted.
bool precision_is_in_question(const struct attempt *attempt);

// Measures the outputs that miss the quick comparison or, if `is_strict`, all that differ at all. The verdict
// becomes a mismatch or a pass.
void precision_measure(struct baseline *baseline, bool is_strict);
// The strict measurement of a pass, given up if it takes long. It adds no warning.
void precision_spot_check(struct baseline *baseline);
// Whether an estimate explains all misses, which spares a GPU the wait for the executor. Nothing is changed.
bool precision_estimate_passes(struct baseline *baseline);
