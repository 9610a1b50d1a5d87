// What is asked of one run of a target, and what came of it.
#pragma once

#include "case/calculations.h"
#include "case/finding.h"
#include "case/input.h"
#include "case/suppressions.h"

// A process runs on one back end for all of its life.
enum backend {
    BACKEND_CPU,        // the PTX executor
    BACKEND_GPU,        // instrumented kernels
    BACKEND_UNMODIFIED, // the unmodified kernels on the GPU, where the hardware can fault
};

enum { DEFAULT_BUDGET = 1 << 24 };
// That a job may have ended on the host, while a GPU is still at work on them.
enum { RUNS_IN_FLIGHT = 3 };

// What the runs of one input may use. All zero is what the machine has.
struct limits {
    uint64_t memory_bytes;       // of the host's, and of a GPU's, that the user allows
    uint32_t parts;              // this process gets one of so many parts of that, and of the machine's
    uint32_t large_milliseconds; // by the clock, once the target has made a large buffer
};

struct request {
    struct limits limits;
    struct input input;
    bool fit;           // move a value that is out of range into it, instead of refusing the input
    bool full_checks;   // also run the executor's full checks: races and uninitialized reads
    bool full_budget;   // from the start, and not only after a small share of it has run out
    bool exit_discards; // a launcher that exits or asserts has rejected the input
    bool want_coverage; // fill in the verdict's
    bool quick_compare; // what passes the quick comparison is not measured
    // A traced run gives its calculations, and no verdict that counts: it runs only the ends of each grid,
    // and not the reference. It needs the executor.
    bool is_traced;
    uint64_t site_to_locate; // whose place it gives as that of the verdict's finding
    uint64_t budget;         // loop turns of one thread before it counts as hanging
    unsigned accepted;       // items, beside those that the target accepts itself
};

enum outcome {
    OUTCOME_PASS,
    OUTCOME_FINDING,
    OUTCOME_DISCARDED,   // the target does not accept the input
    OUTCOME_SLOW,        // given up for its cost
    OUTCOME_ERROR,       // lanefuzz could not do the job
    OUTCOME_UNSUPPORTED, // this back end cannot run what the input leads to, though it may run others
    OUTCOME_STALE,       // the target no longer takes the input as it was written
};

enum { VERDICT_MAX_WARNINGS = 8, VERDICT_COVERAGE_WORDS = 1024 };

struct verdict {
    enum outcome outcome;
    struct input drawn;     // exactly the values that the target drew, with their ranges
    struct finding finding; // of OUTCOME_FINDING
    struct error error;     // why it was not checked
    size_t warning_count;
    struct finding warnings[VERDICT_MAX_WARNINGS];
    uint32_t launch_count;
    // Of a whole program, as in the device's report.
    uint32_t patched_launch_count, repeated_launch_count, partly_repeated_launch_count;
    unsigned accepted;      // items, by the request or by the target
    unsigned applicable;    // items that some buffer of the run suits, or lf_stream
    uint64_t offset_bytes;  // that the last offset view was moved by
    bool was_idle;          // the target returned without a buffer or a launch
    bool lacked_memory;     // the outcome is OUTCOME_SLOW, for want of memory
    bool worker_spent;      // the process must not run another input
    bool had_full_checks;   // set by whoever asked: the executor has looked for races and uninitialized reads
    bool may_deadlock;      // threads waited where no budget would end them on a GPU, whatever the finding is
    bool needs_full_budget; // a spent worker could not rerun the input, so a fresh one has to
    bool holds_memory;      // the launcher has kept an allocation for later runs
    struct suppressed suppressed;
    struct calculations calculations;          // of a traced run
    uint64_t coverage[VERDICT_COVERAGE_WORDS]; // a bit for each edge of the kernels that was taken
};

// Where runs take place. Empty text means that it does not apply.
struct platform {
    enum backend backend;
    char device[128]; // "NVIDIA H200", or "the PTX executor"
    char driver[16], toolkit[16];
    char flags[512];  // that the user built the target with
    char variant[16]; // empty for the optimized build
};

// Names the GPU that the executor answers as. `--arch` sets it, so that it reaches each process that runs the
// target.
#define ARCHITECTURE_VARIABLE "LANEFUZZ_ARCH"
// Takes "sm_86", "compute_86", "86", "8.6" or "sm_90a".
bool architecture_parse(const char *name, unsigned *architecture);

// Says how many GPUs the executor poses as. `--device-count` sets it.
#define DEVICE_COUNT_VARIABLE "LANEFUZZ_DEVICE_COUNT"
enum { MOST_DEVICES = 8 };
// As of the first call in the process; 0 if none is chosen.
uint32_t chosen_device_count(void);

const char *backend_name(enum backend backend);
bool backend_parse(const char *name, enum backend *backend);

// Adds the warning, unless the verdict has it already or is full.
void verdict_warn(struct verdict *verdict, const struct finding *warning);
// Applies suppressions to what no check could go on behind. The warnings that they match are dropped. A
// finding that they match has ended the run, so the input counts as not checked. `suppressions` may be NULL.
void verdict_suppress(struct verdict *verdict, const struct suppressions *suppressions, enum backend backend);
void verdict_cover(struct verdict *verdict, uint32_t edge);
// Whether the input passed or failed. Any other outcome says nothing about it.
bool verdict_is_checked(const struct verdict *verdict);
// Whether the outcome is a finding with this signature.
bool verdict_shows(const struct verdict *verdict, uint64_t signature);
