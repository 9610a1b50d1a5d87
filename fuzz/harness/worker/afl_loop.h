// The mode "fuzz" of a built target: AFL++'s persistent loop.
#pragma once

#include "harness/verdict/run.h"

// Called after intercept_prepare. It starts the fork server, and calls run_start in each child. Returns the
// exit code.
int afl_loop(const struct target *target);
