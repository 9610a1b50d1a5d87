// The worker's half of the exchange that protocol/shared_memory.h describes.
#include "harness/worker/afl_loop.h"

#include "base/clock.h"
#include "device/device.h"
#include "harness/coverage/coverage.h"
#include "harness/coverage/edge_lines.h"
#include "harness/coverage/host_trace.h"
#include "harness/sandbox/watchdog.h"
#include "harness/worker/leaks.h"
#include "harness/worker/stopwatch.h"
#include "protocol/unconfirmed.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <unistd.h>

// From afl-compiler-rt.o.
extern uint8_t *__afl_area_ptr, *__afl_fuzz_ptr;
extern uint32_t *__afl_fuzz_len;
void __afl_manual_init(void);
int __afl_persistent_loop(unsigned turns);

// What afl-cc would have put into the program: the runtime reads the flag, and afl-fuzz seeks the texts.
__attribute__((visibility("default"))) int __afl_sharedmem_fuzzing = 1;
static const char *const volatile afl_signatures[] = {"##SIG_AFL_PERSISTENT##", "##SIG_AFL_DEFER_FORKSRV##"};

static const double BATCH_SECONDS = 0.05;

// An input's features, remembered so that AFL++ can calibrate it without further runs.
struct memo {
    struct packed_input packed;
    feature_list features;
};

// One in a process, like the device.
static struct {
    const struct target *target;
    struct shared_memory *shared;
    struct job_memory *job;
    struct platform platform;
    double start_seconds; // what it costs to replace this process
    struct stopwatch stopwatch;
    struct leak_check leak_check;
    struct trial *batch_trial; // that is being run, if any
    struct request request;
    struct verdict verdict;
    feature_list features;
    struct memo memos[2 * BATCH_INPUTS];
    size_t memo_count;
} worker;

static bool is_known(uint64_t signature)
{
    const struct signature_slot *slot = shared_memory_signature(worker.shared, signature);
    return slot && slot->state != SIGNATURE_WANTED;
}

static void count(atomic_uint_least64_t *counter)
{
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

static void save_unconfirmed(const struct verdict *verdict)
{
    unconfirmed_save(worker.shared, worker.job - worker.shared->jobs, &worker.job->history, verdict,
                     &worker.platform);
}

static void note_finding(void)
{
    const struct verdict *verdict = &worker.verdict;
    struct signature_slot *slot =
        shared_memory_signature(worker.shared, finding_signature(&verdict->finding));
    if (!slot)
        return;
    count(&worker.job->hits[slot - worker.shared->signatures]);
    // A fault on a shared GPU strikes every job, so only the verifier can tell whose input it was.
    enum signature_state state = slot->state;
    if (state == SIGNATURE_WANTED ? atomic_compare_exchange_strong(&slot->state, &state, SIGNATURE_SAVED)
                                  : state == SIGNATURE_SAVED && verdict->finding.kind == KIND_DEVICE_FAULT)
        save_unconfirmed(verdict);
}

static void note_verdict(void)
{
    const struct verdict *verdict = &worker.verdict;
    atomic_uint_least64_t *counters = worker.job->counters;
    if (verdict->outcome == OUTCOME_ERROR) {
        shared_memory_fail(worker.shared, &verdict->error);
    } else if (verdict->outcome == OUTCOME_UNSUPPORTED) {
        job_add_reason(worker.job, &verdict->error);
        count(&counters[COUNTER_UNSUPPORTED]);
    } else if (verdict->outcome == OUTCOME_DISCARDED || verdict->outcome == OUTCOME_SLOW) {
        count(&counters[verdict->outcome == OUTCOME_SLOW ? COUNTER_SLOW : COUNTER_DISCARDED]);
    } else {
        count(&counters[COUNTER_RUNS]);
        if (verdict->launch_count)
            count(&counters[COUNTER_LAUNCHING_RUNS]);
        else if (verdict->was_idle)
            count(&counters[COUNTER_IDLE_RUNS]);
        if (verdict->outcome == OUTCOME_FINDING)
            note_finding();
    }
}

// The flag is raised before the others are read, so a supervisor who pauses and then sees no run can rely on
// it.
static void wait_while_paused(void)
{
    for (worker.job->running = true; worker.shared->paused || worker.shared->failing;
         worker.job->running = true) {
        worker.job->running = false;
        clock_sleep(1);
    }
}

// Of the request's input.
static void run(struct trial *trial)
{
    struct job_memory *job = worker.job;
    history_add(&job->history, &worker.request.input);
    wait_while_paused();
    stopwatch_begin_lap(&worker.stopwatch);
    host_trace_begin();
    run_input(worker.target, &worker.request, is_known, &worker.verdict);
    trial->seconds =
        stopwatch_end_lap(&worker.stopwatch) + (worker.verdict.worker_spent ? worker.start_seconds : 0);
    if (leaks_are_too_large(&worker.leak_check)) {
        count(&job->counters[COUNTER_LEAKING_WORKERS]);
        worker.verdict.worker_spent = true;
    }
    trial->outcome = worker.verdict.outcome;
    note_verdict();
    atomic_store_explicit(&job->running, false, memory_order_release);
    trial->novelty = coverage_collect(worker.shared, &worker.verdict, trial->seconds, &worker.features);
}

// An error may have come of earlier inputs. It is left to look like a death, which the verifier examines.
static void note_last_verdict(struct verdict *verdict)
{
    if (verdict->outcome == OUTCOME_ERROR || !worker.job->running)
        return;
    if (verdict->finding.kind == KIND_HANG && !verdict->finding.has_launch)
        worker.shared->host_hang = finding_signature(&verdict->finding);
    worker.verdict = *verdict;
    note_verdict();
    worker.job->running = false;
    struct trial *trial = worker.batch_trial;
    if (!trial)
        return;
    trial->seconds = clock_seconds() - worker.stopwatch.lap_start + worker.start_seconds;
    trial->outcome = verdict->outcome;
    trial->novelty = NOVELTY_NONE;
    trial->comparison_count = 0;
    input_copy(&trial->drawn, &verdict->drawn);
    worker.job->batch.done++;
}

static const struct memo *remember(const struct input *input)
{
    struct memo *memo = &worker.memos[worker.memo_count++ % COUNT_OF(worker.memos)];
    memo->packed.size = input_pack(input, memo->packed.bytes);
    const feature_list spare = memo->features;
    memo->features = worker.features;
    worker.features = spare;
    return memo;
}

static const struct memo *recall(const uint8_t *bytes, size_t size)
{
    for (const struct memo *memo = worker.memos; memo < worker.memos + COUNT_OF(worker.memos); memo++)
        if (memo->packed.size == size && memcmp(memo->packed.bytes, bytes, size) == 0)
            return memo;
    return NULL;
}

static void run_batch(const uint8_t *bytes, size_t size, size_t ordered)
{
    struct batch *batch = &worker.job->batch;
    double seconds = 0;
    for (size_t used = 0; batch->done < ordered && seconds < BATCH_SECONDS && !worker.verdict.worker_spent;) {
        struct trial *trial = &batch->trials[batch->done];
        used += input_unpack(bytes + used, size - used, &worker.request.input);
        worker.batch_trial = trial;
        run(trial);
        worker.batch_trial = NULL;
        input_copy(&trial->drawn, &worker.verdict.drawn);
        trial->comparison_count = 0;
        if (batch->traced)
            coverage_list_comparisons(trial);
        if (trial->novelty)
            remember(&trial->drawn);
        seconds += trial->seconds;
        batch->done++;
    }
}

static void report_coverage(const uint8_t *bytes, size_t size)
{
    // The seed is too short to be an input: AFL++ would give up if it killed the worker.
    if (size < PACKED_HEADER_BYTES)
        return;
    const struct memo *memo = recall(bytes, size);
    if (!memo) {
        static struct trial trial;
        input_unpack(bytes, size, &worker.request.input);
        run(&trial);
        memo = remember(&worker.request.input);
    }
    for (size_t i = 0; i < memo->features.count; i++)
        __afl_area_ptr[memo->features.items[i]] = 1;
}

// AFL++'s segments then go with their last user, even if afl-fuzz is killed.
static void disown_shared_memory(void)
{
    static const char *const variables[] = {"__AFL_SHM_ID", "__AFL_SHM_FUZZ_ID"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *id = getenv(variables[i]);
        char *end;
        const int number = id ? (int)strtol(id, &end, 10) : 0;
        if (id && end != id && !*end)
            shmctl(number, IPC_RMID, NULL);
    }
}

static bool start_worker(struct error *error)
{
    if (!__afl_fuzz_ptr)
        return error_set(error,
                         "afl-fuzz did not share its input in memory; install AFL++ 4.04 or later, and "
                         "build the target again");
    disown_shared_memory();
    if (atomic_exchange(&worker.job->running, false))
        save_unconfirmed(NULL);
    history_clear(&worker.job->history);
    count(&worker.job->counters[COUNTER_WORKERS]);
    worker.request = (struct request){
        .fit = true, .exit_discards = worker.shared->exit_discards, .budget = worker.shared->budget};
    const uint64_t host_hang = worker.shared->host_hang;
    watchdog_join_campaign(&worker.job->host_is_idle, host_hang && is_known(host_hang));
    const double start = clock_seconds();
    const bool started = run_start(&worker.platform, note_last_verdict, error);
    worker.start_seconds = clock_seconds() - start;
    worker.stopwatch.waits_count = worker.platform.backend != BACKEND_CPU;
    if (!worker.shared->start_time)
        worker.shared->start_time = clock_seconds();
    return started;
}

static void serve_test_cases(void)
{
    struct batch *batch = &worker.job->batch;
    while (!worker.verdict.worker_spent && __afl_persistent_loop(UINT_MAX)) {
        const size_t ordered = batch->ordered;
        batch->ordered = 0;
        stopwatch_wind(&worker.stopwatch);
        if (ordered)
            run_batch(__afl_fuzz_ptr, *__afl_fuzz_len, ordered);
        else
            report_coverage(__afl_fuzz_ptr, *__afl_fuzz_len);
    }
}

int afl_loop(const struct target *target)
{
    (void)afl_signatures[0], (void)afl_signatures[1];
    struct error error;
    worker.target = target;
    worker.shared = shared_memory_join(&worker.job, &error);
    if (!worker.shared) {
        fprintf(stderr, "lanefuzz: %s\n", error.message);
        return 2;
    }
    if (worker.job == worker.shared->jobs && !edge_lines_write(worker.shared, &error))
        shared_memory_fail(worker.shared, &error);

    // afl-fuzz gives the fork server a process group, which also takes in what the target starts.
    worker.job->process_group = getpgrp() == getpid() ? getpid() : 0;
    // The fork server dies with afl-fuzz, and each worker with the fork server.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    __afl_manual_init();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!start_worker(&error)) {
        shared_memory_fail(worker.shared, &error);
        return 2;
    }
    serve_test_cases();
    return 0;
}
