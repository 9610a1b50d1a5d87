// All that a device has seen of a run.
#pragma once

#include "case/verdict.h"

#include <pthread.h>

enum { DEVICE_LAUNCHES_KEPT = 8 };

struct launch_log {
    uint32_t count;
    struct geometry first[DEVICE_LAUNCHES_KEPT];
    const char *last_kernel; // as the user wrote its name; NULL before a launch
};

// How often, and for how long, the host has waited for a GPU.
struct device_waits {
    uint64_t count;
    double seconds;
};

struct device_report {
    struct finding finding; // the first; KIND_NONE if none. Later launches are skipped.
    bool out_of_budget;     // the finding is a hang only by the budget, so a larger one may clear it
    bool may_deadlock;      // the finding is a divergent or blocked barrier, or a wrong mask
    bool too_large;         // the run asked for more memory than the limit; `error` says how much
    bool failed;            // lanefuzz or the machine could not do the job; `error` says why
    bool unsupported;       // this back end cannot run what the run asked for; `error` says what
    struct error error;
    bool must_stop;    // the user's code cannot go on, and should be left
    bool spent;        // the device is lost, or the launcher holds too much: use a new process
    bool holds_memory; // the launcher has allocations that outlive the run
    size_t warning_count;
    struct finding warnings[VERDICT_MAX_WARNINGS]; // those of KIND_UNINITIALIZED await another poison
    struct launch_log launches;
    uint32_t skipped_count;
    uint32_t patched_launch_count;                                // of machine code, whoever has launched it
    uint32_t repeated_launch_count, partly_repeated_launch_count; // of a GPU's, by the executor
    struct device_waits waits;                                    // over all runs, as are the next two
    double loading_seconds;                                       // of kernels on a GPU
    uint64_t work_count; // launches, copies, and calls of closed code

    const struct suppressions *suppressions; // the run's; may be NULL
    bool repeats_gpu;                        // which counts for itself what it can see
    struct suppressed suppressed;
    ARRAY(uint64_t) suppressed_signatures;
    struct finding suppressed_read;   // the first of unwritten memory; KIND_NONE if none
    _Atomic pthread_t excused_thread; // whose call is failing for a reason that is suppressed; else 0
};

void report_clear(struct device_report *report);
// Whether the run has its verdict, so that further device work would tell nothing.
bool report_is_decided(const struct device_report *report);
// The same, asked before a launch or a copy, which is then left out.
bool report_skips_work(struct device_report *report);

// For a caller that can go on behind the finding: whether it is suppressed. Each signature is counted once.
bool report_suppress(struct device_report *report, const struct finding *finding);
// Whether the failure of this thread's call needs no word of its own, as its cause is reported or suppressed.
bool report_explains_failure(const struct device_report *report);
// As each call of the user's returns.
static inline void report_end_call(struct device_report *report)
{
    if (report->excused_thread && pthread_equal(report->excused_thread, pthread_self()))
        report->excused_thread = 0;
}

// Only the first of a run is kept.
void report_finding(struct device_report *report, const struct finding *finding);
// Kept once a signature, unless it is suppressed.
void report_warning(struct device_report *report, const struct finding *warning);
// A warning that `function` was not fully checked.
__attribute__((format(printf, 3, 4))) void report_unchecked(struct device_report *report,
                                                            const char *function, const char *format, ...);
// A warning that the executor had no real library.
void report_stand_in(struct device_report *report, const char *library, const char *stand_in);
void report_launch(struct device_report *report, const char *kernel, const struct geometry *geometry);

enum stop_reason { STOP_FAILED, STOP_UNSUPPORTED, STOP_TOO_LARGE };

// The run cannot go on. Returns false, so that a failing function can end with `return report_stop(...)`.
__attribute__((format(printf, 3, 4))) bool report_stop(struct device_report *report, enum stop_reason reason,
                                                       const char *format, ...);
