// One run of a target, from the call to the quick comparison of its buffers.
#pragma once

#include "executor/arithmetic/noise.h"
#include "harness/api/current.h"
#include "harness/sandbox/ending.h"

// What a run leaves beside its verdict.
struct attempt {
    struct plan plan;
    bool has_no_reference, lacks_precise_reference;
    bool has_returned, is_large;
    bool is_in_flight;        // it has passed so far, and attempt_finish gives its verdict
    bool was_compared;        // the target ran clean to its end
    bool has_differences;     // however small
    bool out_of_budget;       // the finding is a hang that a larger budget may clear
    bool may_rerun;           // even if the worker is spent
    bool uploads_are_current; // known early, as the host has time for it while the results arrive
    bool inout_was_exposed;   // the target had the host copy of an lf_inout before its first launch
    bool host_overflowed;     // only known under large values
    double largest_inout;     // as in struct current_run

    // Of a run whose kernels were perturbed.
    struct noise noise;
    bool host_inexact;

    // If it was compared, or is in flight. Inputs come first, and the bytes last until the next run.
    size_t count;
    struct comparison comparisons[MAX_BUFFERS];

    struct finding suppressed_read; // as in struct device_report
};

// One that is in flight, safe from later runs. All zero is empty.
struct kept_attempt {
    struct attempt attempt;
    struct store wanted;
    struct shape shapes[MAX_BUFFERS];
};

// The plan of a request's first run.
struct plan attempt_plan(const struct target *target, const struct request *request);
// A finding of a comparison has its kind and buffer, and no words yet.
void attempt_run(const struct plan *plan, struct attempt *attempt, struct verdict *verdict);
// Call this right after attempt_run, if the attempt is in flight.
void attempt_keep(const struct attempt *attempt, struct kept_attempt *kept);
// For the oldest in flight, with the verdict that attempt_run has left. Waits for it, and makes it the
// latest.
void attempt_finish(const struct kept_attempt *kept, struct attempt *attempt, struct verdict *verdict);
// Call this after attempt_finish. If it has missed a reference that could be more precise, it is run again.
void attempt_retry_precisely(struct attempt *attempt, struct verdict *verdict);
// Releases the latest run's buffers.
void attempt_release(void);
// The verdict of a run that the process does not outlive.
struct verdict *attempt_conclude_last(const struct ending *ending);

// A finding without words that names the latest run's last launch.
struct finding attempt_last_launch(void);
// The comparison of the same buffer in this run, or NULL if it has none of that shape.
const struct comparison *attempt_counterpart(const struct attempt *attempt, const struct comparison *other);
