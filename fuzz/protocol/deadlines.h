// Every deadline that lanefuzz sets a target.
//
// Kernels need none, since they count their loop turns against the budget. The watchdog inside a worker ends
// host code that does not end. What it cannot end, such as a CUDA call that never returns, is ended with the
// whole process by whoever started that.
#pragma once

#include <stdint.h>

enum deadline {
    // For host code that makes no progress. Time in CUDA calls, or spent waiting for a core, does not count.
    DEADLINE_HOST_QUICK, // in an input's first run, so that a known hang costs little
    DEADLINE_HOST,       // then it is a hang

    // By the clock, from outside.
    DEADLINE_LONG_RUN,       // its input is looked into: on a GPU for a deadlock, and when a campaign ends
    DEADLINE_SECOND_OPINION, // the executor's head start on a GPU, and all it gets if that has a finding
    DEADLINE_SERIAL_RUN,     // the executor's run that stands in for a missing reference
    DEADLINE_ROUNDING,       // for the executor's runs that measure an input's rounding
    DEADLINE_SPOT_CHECK,     // the same in a campaign, for an input that has passed the quick comparison
    DEADLINE_CHECKS,         // the executor's full checks beside a GPU
    DEADLINE_UNMODIFIED,     // the unmodified build hangs, given UNMODIFIED_SLOWDOWN as well
    DEADLINE_VERDICT,        // the worker is ended, and its input has no verdict
    DEADLINE_NEXT_RUN,       // a job that has been between two runs for so long when a campaign ends is stuck
    DEADLINE_START,          // a cold driver has to compile all of the target's PTX
    DEADLINE_LAST_RUN,       // for a job on a GPU that is asked to stop
    DEADLINE_EXIT,           // for a process that is asked to end, before it is killed
    DEADLINE_COUNT
};

// The unmodified build may also take this many times as long as the instrumented one.
enum { UNMODIFIED_SLOWDOWN = 20 };

// Some deadlines grow with the loop budget. A budget of 0 is the default one.
double deadline_seconds(enum deadline deadline, uint64_t budget);
