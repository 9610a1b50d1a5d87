// Runs an input again under the other poisons.
#pragma once

#include "harness/verdict/baseline.h"

// Finds a result that depends on unwritten memory, and outputs that are never written. True if it has settled
// the verdict.
bool poison_check(struct baseline *baseline);
