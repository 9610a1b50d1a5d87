// What stands in for the reference of a target that has none: the same kernels under another launch geometry,
// and run serially on the executor.
#pragma once

#include "harness/verdict/baseline.h"

// Compares the outputs with those of other runs, and says in warnings with which.
void no_reference_compare(struct baseline *baseline, bool with_serial_run);
