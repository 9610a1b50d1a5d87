// An exported case: what its case.c tells standalone.c.
#pragma once

#include "case/input.h"

struct exported_value {
    const char *name;
    long double number; // which holds any 64-bit integer
};

struct exported_run {
    const struct exported_value *values; // up to one without a name
    struct conditions conditions;        // only the seed, the pattern and the items count
    uint8_t poison;
};

extern const char exported_target[];
// In the order to run them; the last is the case itself.
extern const struct exported_run exported_runs[];
extern const size_t exported_run_count;

// The one in progress.
extern const struct exported_run *standalone_run;
// Under a side stream each run is made twice: with that stream late, and with the default stream late.
extern bool standalone_delays_inputs;

__attribute__((noreturn, format(printf, 2, 3))) void standalone_exit(int code, const char *format, ...);
// Releases the run's buffers, and returns how many of them differed from their host copies.
size_t standalone_finish_buffers(void);
