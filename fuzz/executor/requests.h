// What a caller asks of the executor: the settings of a run, and the work within it.
#pragma once

#include "ptx/fault.h"
#include "ptx/feedback.h"
#include "ptx/module.h"

struct executor_settings {
    uint64_t budget;   // loop turns of one thread
    uint64_t schedule; // seeds the order of lanes, warps and blocks; 0 is in order
    uint8_t poison;    // fills fresh shared, local and heap memory
    bool full_checks;  // look for races and uninitialized reads
    // Launches that repeat earlier ones may be left out. The caller must note each of its writes as a
    // transfer, or share the slot.
    bool skips_repeats;
    struct feedback feedback; // added to, never cleared
    struct noise *noise;      // perturbs rounding, unless it is NULL; borrowed for the run
    // Unless it is NULL, the run is traced into it, and only a few blocks at the ends of each grid run.
    struct calculations *calculations;
    // Asked at each fault that the executor could go on behind, which it does if the answer is yes. May be
    // NULL.
    bool (*is_suppressed)(void *context, const struct fault *fault);
    void *context;
};

// A stream or an event, numbered by the caller. Work on any timeline follows what the host has waited for.
enum { HOST_TIMELINE = 0, EXECUTOR_TIMELINES = 256 };

// A copy or a memset that the caller has made.
struct executor_transfer {
    uint32_t timeline, operation; // as in a launch
    const char *call;             // borrowed for the run
    uint64_t to, from, bytes;     // an address of 0 is outside device memory
    bool only_warns;              // later work that races with it does not stop the run
};

struct executor_launch {
    const struct ptx_function *kernel;
    uint32_t grid[3], block[3]; // within the device's limits
    uint32_t shared_bytes;
    void *const *arguments; // one pointer a parameter
    uint32_t timeline;
    uint32_t operation;  // the caller's number for it, which comes back in each actor of a fault
    bool cooperative;    // all blocks are resident, and the grid can synchronize
    bool has_huge_data;  // the last blocks start first, as their indices are the likeliest to wrap
    bool is_dependent;   // it may start before the kernel ahead of it on its timeline has ended
    uint32_t cluster[3]; // in blocks; zeros for what the kernel requires
};
