// The worker's half of the exchange that protocol/shared_memory.h describes.
#include "harness/worker/afl_loop.h"

#include "base/clock.h"
#include "device/state.h"
#include "harness/coverage/edge_lines.h"
#include "harness/program/target.h"
#include "harness/worker/afl_signatures.h"
#include "harness/worker/stand_in.h"
#include "harness/worker/trials.h"
#include "intercept/process.h"
#include "protocol/unconfirmed.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <unistd.h>

// From afl-compiler-rt.o.
extern uint8_t *__afl_area_ptr, *__afl_fuzz_ptr;
extern uint32_t *__afl_fuzz_len;
void __afl_manual_init(void);
int __afl_persistent_loop(unsigned turns);

// AFL++'s runtime reads it.
__attribute__((visibility("default"))) int __afl_sharedmem_fuzzing = 1;

static void report_coverage(const uint8_t *bytes, size_t size)
{
    // The seed is too short to be an input: AFL++ would give up if it killed the worker.
    if (size < PACKED_HEADER_BYTES)
        return;
    const feature_list *features = trials_features(bytes, size);
    for (size_t i = 0; i < features->count; i++)
        __afl_area_ptr[features->items[i]] = 1;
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

static bool start_worker(const struct target *target, struct shared_memory *shared, struct job_memory *job,
                         struct error *error)
{
    if (!__afl_fuzz_ptr)
        return error_set(error,
                         "afl-fuzz did not share its input in memory; install AFL++ 4.04 or later, and "
                         "build the target again");
    disown_shared_memory();
    unconfirmed_save_if_running(shared, job);
    job->stand_in_has_turn = false;
    job->counters[COUNTER_WORKERS]++;
    job->is_starting = true;
    const bool started = trials_start(target, shared, job, false, error);
    job->is_starting = false;
    if (!shared->start_time)
        shared->start_time = clock_seconds();
    return started;
}

// Code may be compiled and loaded by any run.
static void describe_new_modules(struct shared_memory *shared)
{
    static size_t described_count;
    struct device *device = intercept_device();
    struct error error;
    if (device->modules.loaded.count != described_count && !edge_lines_add(device, shared, &error))
        shared_memory_fail(shared, &error);
    described_count = device->modules.loaded.count;
}

static void serve_test_cases(struct stand_in *stand_in, struct batch *batch)
{
    while (!trials_are_over() && __afl_persistent_loop(UINT_MAX)) {
        const size_t ordered = batch->ordered;
        const double start = clock_seconds();
        batch->ordered = 0;
        if (!ordered) {
            report_coverage(__afl_fuzz_ptr, *__afl_fuzz_len);
            continue;
        }
        if (batch->runner == RUNNER_STAND_IN)
            stand_in_run_batch(stand_in, __afl_fuzz_ptr, *__afl_fuzz_len, ordered);
        else
            trials_run_batch(__afl_fuzz_ptr, *__afl_fuzz_len, ordered);
        batch->seconds = clock_seconds() - start;
        describe_new_modules(stand_in->shared);
    }
}

int afl_loop(const struct target *target)
{
    (void)afl_signatures[0];
    struct error error;
    struct job_memory *job;
    struct shared_memory *shared = shared_memory_join(&job, &error);
    if (!shared) {
        fprintf(stderr, "lanefuzz: %s\n", error.message);
        return 2;
    }
    program_target_join_campaign();
    if (program_target_is_present() && job == shared->jobs &&
        !program_target_write_edge_lines(shared, &error))
        shared_memory_fail(shared, &error);
    describe_new_modules(shared);

    // afl-fuzz gives the fork server a process group, which also takes in what the target starts.
    job->process_group = getpgrp() == getpid() ? getpid() : 0;
    // The fork server dies with afl-fuzz, and each worker with the fork server.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    __afl_manual_init();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!start_worker(target, shared, job, &error)) {
        shared_memory_fail(shared, &error);
        return 2;
    }
    serve_test_cases(&(struct stand_in){.target = target, .shared = shared, .job = job}, &job->batch);
    return 0;
}
