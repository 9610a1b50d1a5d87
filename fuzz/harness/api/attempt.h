// One execution of a target. A verdict may take several, each a little different.
#pragma once

#include "case/verdict.h"
#include "harness/api/targets.h"
#include "harness/sandbox/ending.h"
#include "harness/sandbox/host_copies.h"
#include "oracle/perturb.h"

// How to run it.
struct plan {
    const struct target *target;
    const struct request *request;
    bool full_checks;
    bool full_budget;          // else a small share of it, so that a hang costs little
    enum poison poison;        // of fresh device memory and of the twins
    enum poison output_poison; // of the device's side of each lf_output
    enum placement placement;
    struct perturbation perturbation;
    bool upload_inouts; // at the first launch, as if the target had called lf_upload
};

// The API's calls carry no context, so there is one of these in a process.
extern struct attempt {
    struct plan plan;
    struct verdict *verdict;

    // Valid after attempt_run.
    bool has_no_reference;
    bool has_returned;
    bool was_compared;  // the target ran clean to its end, so buffers_comparisons has its results
    bool out_of_budget; // the finding is a hang that a larger budget may clear
    bool may_rerun;     // even if the worker is spent
} attempt;

// The plan of a request's first run.
struct plan attempt_plan(const struct target *target, const struct request *request);
// A finding of a comparison has its kind and buffer, and no words yet. The run's buffers last until the next.
void attempt_run(const struct plan *plan, struct verdict *verdict);
void attempt_release(void);
// The verdict of a run that the process does not outlive.
struct verdict *attempt_conclude_last(const struct ending *ending);

// For the API: ends the process unless a target is running.
void attempt_require_running(void);
// Leaves the target. `outcome` is neither OUTCOME_PASS nor OUTCOME_FINDING.
__attribute__((format(printf, 2, 3))) _Noreturn void attempt_stop(enum outcome outcome, const char *format,
                                                                  ...);
// Leaves the target if the device cannot go on. It follows each use of the device.
void attempt_leave_if_stopped(void);
// Refuses a name that a case file could not hold.
void attempt_check_name(const char *name, const char *suffix);
