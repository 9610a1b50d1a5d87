// The memory that one machine's campaign shares: the supervisor, and each job's mutator and worker.
//
// A round trip through AFL++ costs more than a small input does, so the mutator hands over a batch of inputs
// as one test case, and the worker answers here. A batch leaves AFL++'s map empty. An input that showed
// something new is then submitted alone, with its coverage, so AFL++ keeps only single inputs.
#pragma once

#include "base/random.h"
#include "case/case_file.h"
#include "case/packed.h"
#include "protocol/numbering_table.h"
#include "protocol/ordering.h"

#include <limits.h>
#include <stdatomic.h>

// Its value is "DESCRIPTOR:JOB": an inherited file that holds the memory, and an index into its jobs.
#define SHARED_VARIABLE "LANEFUZZ_JOB"

enum {
    SHARED_VERSION = 8,
    SHARED_FEATURES = 1 << 16, // the size of AFL++'s map
    SHARED_EDGES = 1 << 20,
    SHARED_SIGNATURES = 1024,
    BATCH_INPUTS = 256,
    TRACE_COMPARISONS = 512,
    RING_INPUTS = 256,
    JOB_REASONS = 8,
    HISTORY_RECENT = CASE_MAX_EARLIER / 2 + 1, // an input, and those right before it that its case gets
};

struct traced_comparison {
    uint32_t site; // the same in every process of one build
    int64_t left, right;
};

enum novelty {
    NOVELTY_NONE,
    NOVELTY_SHAPE, // a new class of sizes or launch geometry
    NOVELTY_PATH,  // a new branch, or a comparison that came out in a new way
};

// What came of one input of a batch.
struct trial {
    enum outcome outcome;
    enum novelty novelty;
    bool has_launched, had_full_checks;
    double seconds; // of its own work
    struct input drawn;
    size_t comparison_count; // 0 unless the batch is traced
    struct traced_comparison comparisons[TRACE_COMPARISONS];
};

// Who runs a batch: the job's worker or, where that is on a GPU, the executor in its place.
enum runner { RUNNER_WORKER, RUNNER_STAND_IN, RUNNER_COUNT };

// The mutator and the worker take turns with it.
struct batch {
    size_t ordered; // inputs in the next test case; the worker resets it, and 0 asks for one input's coverage
    bool traced;
    enum runner runner;
    double large_seconds;  // that a large input may take; 0 for no limit
    size_t done;           // fewer than were ordered if time ran out or the worker ended
    double seconds;        // by the clock
    double queued_seconds; // of those, spent waiting for the work of others on the GPU
    struct trial trials[BATCH_INPUTS];
};

// From one writer to one reader.
struct ring {
    atomic_size_t written, read;
    struct costed_input {
        double seconds;
        struct packed_input packed;
    } inputs[RING_INPUTS];
};

// The inputs that a worker has run: the latest, and older ones that set a record for some value.
struct history {
    struct past_input {
        uint64_t number; // counts from 1 in each process; 0 marks an empty place
        struct packed_input packed;
    } recent[HISTORY_RECENT + RUNS_IN_FLIGHT], records[CASE_MAX_EARLIER / 2];
    uint64_t count, record_count;
    uint64_t present; // the number of the input at hand: the latest, or one in flight that is waited for
    int64_t greatest[INPUT_MAX_VALUES];
};

enum counter {
    COUNTER_RUNS, // inputs that got a verdict
    COUNTER_GPU_RUNS,
    COUNTER_EXECUTOR_RUNS,
    COUNTER_FULLY_CHECKED_RUNS,
    COUNTER_LAUNCHING_RUNS,
    COUNTER_IDLE_RUNS,
    COUNTER_DISCARDED,
    COUNTER_SLOW,
    COUNTER_UNSUPPORTED,
    COUNTER_WORKERS,
    COUNTER_LEAKING_WORKERS, // that were replaced for what they had leaked
    COUNTER_COUNT
};

struct job_memory {
    atomic_bool running;      // the history's present input has no verdict yet
    atomic_bool is_starting;  // its worker is opening the device, or importing a Python file
    atomic_bool host_is_idle; // the watchdog sees no progress in the target's host code
    atomic_int process_group; // of the fork server; 0 if there is none
    atomic_uint_least64_t counters[COUNTER_COUNT];
    atomic_uint_least64_t hits[SHARED_SIGNATURES];
    atomic_size_t reason_count;
    struct error reasons[JOB_REASONS]; // why inputs were unsupported, once each
    atomic_bool has_lacked_memory;
    struct error lack_of_memory; // the first such input, and what it lacked
    atomic_bool stand_in_has_turn;
    struct history histories[RUNNER_COUNT];
    struct batch batch;
    struct ring queued, samples;
};

enum signature_state {
    SIGNATURE_WANTED, // the next input that shows it is to be saved
    SIGNATURE_SAVED,
    SIGNATURE_FILED,
};

struct signature_slot {
    atomic_uint_least64_t signature;
    _Atomic enum signature_state state;
};

struct shared_memory {
    // Set before the jobs start.
    uint32_t version;
    size_t job_count;
    uint64_t budget;
    struct limits limits; // of each job
    bool exit_discards, unguided;
    unsigned full_checks_percent; // of the runs of each job
    bool caps_full_checks;        // at half of each job's time
    unsigned accepted;            // items, by --accept
    char pending_path[PATH_MAX];  // the folder for failing inputs that await the verifier
    char edge_lines[PATH_MAX];    // the file that says which source lines each edge leads to

    atomic_bool paused;                // no run may start
    atomic_bool failing, failed;       // the first claims `error`, and the second publishes it
    struct error error;                // why the campaign cannot go on
    atomic_uint_least64_t saved_count; // rises with each failing input that is saved
    _Atomic double start_time;         // of the first run; 0 before
    atomic_uint ever_accepted;         // items, by any run so far
    atomic_uint edge_count, edge_end;  // how many there are, and one more than the highest number
    atomic_uint_least64_t host_hang;   // the signature of a hang that has cost a worker; 0 before
    struct signature_slot signatures[SHARED_SIGNATURES];
    atomic_uint_least64_t
        suppressed[MOST_SUPPRESSIONS]; // as in struct suppressed, by the jobs and the verifier
    atomic_uchar seen[SHARED_FEATURES];
    atomic_uchar reached[SHARED_EDGES];
    atomic_uchar described[SHARED_EDGES]; // by a module's first edge: whether `edge_lines` has it
    struct numbering_table numbering;
    struct job_memory jobs[];
};

// Zeroed, in a new file without a name. NULL on failure.
struct shared_memory *shared_memory_create(size_t job_count, int *descriptor, struct error *error);
// The memory and the job that SHARED_VARIABLE names. NULL on failure.
struct shared_memory *shared_memory_join(struct job_memory **job, struct error *error);
void shared_memory_leave(struct shared_memory *shared);

// The first error ends the campaign.
void shared_memory_fail(struct shared_memory *shared, const struct error *error);
uint64_t shared_memory_total(const struct shared_memory *shared, enum counter counter);
static inline void shared_memory_count_suppressed(struct shared_memory *shared, const struct verdict *verdict)
{
    for (size_t i = 0; i < verdict->suppressed.end; i++)
        if (verdict->suppressed.counts[i])
            shared->suppressed[i] += verdict->suppressed.counts[i];
}
// Finds or makes the signature's slot; NULL if all are taken.
struct signature_slot *shared_memory_signature(struct shared_memory *shared, uint64_t signature);

// Of the process whose turn it is.
static inline struct history *job_history(struct job_memory *job)
{
    return &job->histories[job->stand_in_has_turn ? RUNNER_STAND_IN : RUNNER_WORKER];
}

// With a verdict or without.
uint64_t job_finished_inputs(const struct job_memory *job);
// For the job's worker. Does nothing if the job has the reason already, or no room for it.
void job_add_reason(struct job_memory *job, const struct error *reason);

// Does nothing if the ring is full.
void ring_push(struct ring *ring, const struct input *input, double seconds);
bool ring_pop(struct ring *ring, struct costed_input *input);

// A place in AFL++'s map. The worker always sets place 0.
static inline uint32_t feature_of(uint64_t family, uint64_t member)
{
    return 1 + hash_mix(hash_mix(family) + member) % (SHARED_FEATURES - 1);
}

// Paths are told apart by how the run ended, so that an input that passes, and then a quick one, is queued
// for each of them. A shallow failure would otherwise stand in for the only input that leads deeper.
enum plane { PLANE_STOPPED, PLANE_PASSED, PLANE_QUICK };

static inline uint32_t feature_of_comparison(uint32_t site, enum ordering ordering, enum plane plane)
{
    return feature_of(site, ORDERING_COUNT * plane + ordering);
}
