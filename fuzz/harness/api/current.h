// The run that the target's calls belong to. They carry no context, so a process has one at a time.
#pragma once

#include "case/verdict.h"
#include "harness/api/buffer.h"
#include "harness/api/targets.h"
#include "oracle/perturb.h"

// How to run the target. A verdict may take several runs, each a little different.
struct plan {
    const struct target *target;
    const struct request *request;
    bool full_checks;
    bool full_budget;          // else a small share of it, so that a hang costs little
    enum poison poison;        // of fresh device memory and of the host copies
    enum poison output_poison; // of the device's side of each lf_output
    enum placement placement;
    bool upload_inouts; // at the first launch, as if the target had called lf_upload
    unsigned accepted;  // items: the request's, and then the target's too
    // Of a traced run: told where the target goes on, once it has made data of its own. May be NULL.
    void (*on_upload)(void *return_address);

    bool has_precise_reference; // a Python target also runs it in float64, which only a miss needs
    bool keeps_whole_outputs;   // else the reference of a huge one is kept only in a sample of its parts
    // By buffer: which part of a large one is compared, counted from 1. With 0, the run chooses.
    uint32_t windows[MAX_BUFFERS];

    struct perturbation perturbation;
    size_t uploads; // that the target will make: until the last, it is making data and not computing results
    bool is_unreported; // a job's, whose failures the verifier runs again
    bool may_stay_in_flight;
};

extern struct current_run {
    struct plan plan;
    struct verdict *verdict;
    struct buffer_table buffers;
    bool is_open; // on the device
    bool has_no_reference;
    bool lacks_precise_reference; // though the target could have made one
    bool is_large;                // it has a lazy buffer
    atomic_bool has_checked;      // an lf_check has held
    size_t uploads;
    double largest_inout; // that the data of a buffer which is changed in place may have begun with
    unsigned asked;       // items that the conditions have
    unsigned withheld;    // items that were left out, as they had not been accepted by then
    bool has_asked_for_stream, is_on_side_stream;
    double compile_seconds; // of the processor's, over all runs
} current;

// Ends the process unless a target is running.
void current_require_running(void);
// Leaves the target. `outcome` is neither OUTCOME_PASS nor OUTCOME_FINDING.
__attribute__((format(printf, 2, 3))) _Noreturn void current_stop(enum outcome outcome, const char *format,
                                                                  ...);
// Leaves the target if the device cannot go on. It follows each use of the device.
void current_leave_if_stopped(void);
// Refuses a name that a case file could not hold.
void current_check_name(const char *name, const char *suffix);
// Call this as the run begins and after each upload. Once a perturbed run has its data, the host gets the
// plan's rounding mode and a clear inexact flag.
void current_watch_host_rounding(void);
