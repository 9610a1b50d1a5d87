#include "harness/worker/trials.h"
#include "device/state.h"

#include "base/clock.h"
#include "case/input_text.h"
#include "harness/coverage/host_trace.h"
#include "harness/sandbox/watchdog.h"
#include "harness/verdict/run.h"
#include "harness/worker/leaks.h"
#include "harness/worker/memos.h"
#include "harness/worker/stopwatch.h"
#include "intercept/process.h"
#include "protocol/unconfirmed.h"

static const double BATCH_SECONDS = 0.05;

// One in a process, like the device.
static struct {
    const struct target *target;
    struct shared_memory *shared;
    struct job_memory *job;
    bool is_stand_in;
    struct platform platform;
    double start_seconds; // what it costs to replace this process
    double check_credit;  // the seconds of its fast runs, less those of its fully checked ones
    struct stopwatch stopwatch;
    struct leak_check leak_check;
    struct trial *batch_trial; // that is being run, if any
    struct request request;
    struct verdict verdict;
    feature_list features;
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
    unconfirmed_save(worker.shared, worker.job - worker.shared->jobs, job_history(worker.job), verdict,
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

static void note_lack_of_memory(const struct verdict *verdict)
{
    if (!verdict->lacked_memory || worker.job->has_lacked_memory)
        return;
    error_set(&worker.job->lack_of_memory, "at %s, %s", input_describe(&verdict->drawn).text,
              verdict->error.message);
    worker.job->has_lacked_memory = true;
}

static void note_verdict(void)
{
    const struct verdict *verdict = &worker.verdict;
    atomic_uint_least64_t *counters = worker.job->counters;
    if (worker.is_stand_in && (verdict->outcome == OUTCOME_ERROR || verdict->outcome == OUTCOME_UNSUPPORTED))
        return;
    shared_memory_count_suppressed(worker.shared, verdict);
    if (verdict->outcome == OUTCOME_ERROR) {
        shared_memory_fail(worker.shared, &verdict->error);
    } else if (verdict->outcome == OUTCOME_UNSUPPORTED) {
        job_add_reason(worker.job, &verdict->error);
        count(&counters[COUNTER_UNSUPPORTED]);
    } else if (verdict->outcome == OUTCOME_DISCARDED || verdict->outcome == OUTCOME_SLOW) {
        count(&counters[verdict->outcome == OUTCOME_SLOW ? COUNTER_SLOW : COUNTER_DISCARDED]);
        note_lack_of_memory(verdict);
    } else {
        count(&counters[COUNTER_RUNS]);
        count(&counters[worker.platform.backend == BACKEND_CPU ? COUNTER_EXECUTOR_RUNS : COUNTER_GPU_RUNS]);
        if (verdict->had_full_checks)
            count(&counters[COUNTER_FULLY_CHECKED_RUNS]);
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

static bool is_due_for_full_checks(void)
{
    const atomic_uint_least64_t *counters = worker.job->counters;
    if (worker.shared->caps_full_checks && worker.check_credit <= 0)
        return false;
    return 100 * counters[COUNTER_FULLY_CHECKED_RUNS] <
           worker.shared->full_checks_percent * (counters[COUNTER_RUNS] + 1);
}

// The full checks must not hide what a fast run would find: on an input that is too large for them, or behind
// a known race, at which they stop.
static void run_with_due_checks(void)
{
    struct verdict *verdict = &worker.verdict;
    worker.request.full_checks = is_due_for_full_checks();
    host_trace_begin();
    run_input(worker.target, &worker.request, is_known, verdict);
    const bool had_full_checks = worker.request.full_checks && verdict_is_checked(verdict);
    if (worker.request.full_checks && !verdict->worker_spent &&
        (verdict->outcome == OUTCOME_SLOW ||
         (verdict->finding.kind == KIND_RACE && is_known(finding_signature(&verdict->finding))))) {
        if (verdict->outcome == OUTCOME_FINDING)
            note_finding();
        worker.request.full_checks = false;
        host_trace_begin();
        run_input(worker.target, &worker.request, is_known, verdict);
    }
    verdict->had_full_checks = had_full_checks;
}

// Of the request's input.
static void run(struct trial *trial)
{
    struct job_memory *job = worker.job;
    history_add(job_history(job), &worker.request.input);
    wait_while_paused();
    stopwatch_begin_lap(&worker.stopwatch);
    run_with_due_checks();
    trial->seconds =
        stopwatch_end_lap(&worker.stopwatch) + (worker.verdict.worker_spent ? worker.start_seconds : 0);
    worker.check_credit += worker.request.full_checks ? -trial->seconds : trial->seconds;
    if (leaks_are_too_large(&worker.leak_check)) {
        count(&job->counters[COUNTER_LEAKING_WORKERS]);
        worker.verdict.worker_spent = true;
    }
    trial->outcome = worker.verdict.outcome;
    if (worker.verdict.accepted & ~worker.shared->ever_accepted)
        worker.shared->ever_accepted |= worker.verdict.accepted;
    trial->has_launched = worker.verdict.launch_count > 0;
    trial->had_full_checks = worker.verdict.had_full_checks;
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
    worker.verdict.had_full_checks = false;
    note_verdict();
    worker.job->running = false;
    struct trial *trial = worker.batch_trial;
    if (!trial)
        return;
    trial->seconds = clock_seconds() - worker.stopwatch.lap_start + worker.start_seconds;
    trial->outcome = verdict->outcome;
    trial->has_launched = trial->had_full_checks = false;
    trial->novelty = NOVELTY_NONE;
    trial->comparison_count = 0;
    input_copy(&trial->drawn, &verdict->drawn);
    worker.job->batch.done++;
}

bool trials_start(const struct target *target, struct shared_memory *shared, struct job_memory *job,
                  bool is_stand_in, struct error *error)
{
    worker.target = target;
    worker.shared = shared;
    worker.job = job;
    worker.is_stand_in = is_stand_in;
    history_clear(job_history(job));
    struct modules *modules = &intercept_device()->modules;
    if (modules->shared_numbering)
        modules_share_numbering(modules, &shared->numbering);
    worker.request = (struct request){.limits = shared->limits,
                                      .fit = true,
                                      .exit_discards = shared->exit_discards,
                                      .budget = shared->budget,
                                      .accepted = shared->accepted};
    const uint64_t host_hang = shared->host_hang;
    watchdog_join_campaign(&job->host_is_idle, host_hang && is_known(host_hang));
    const double start = clock_seconds();
    const bool started = run_start(&worker.platform, note_last_verdict, error);
    worker.start_seconds = clock_seconds() - start;
    worker.stopwatch.is_on_gpu = worker.platform.backend != BACKEND_CPU;
    return started;
}

void trials_run_batch(const uint8_t *bytes, size_t size, size_t ordered)
{
    struct batch *batch = &worker.job->batch;
    double seconds = 0;
    worker.request.limits.large_milliseconds = (uint32_t)MIN(1e3 * batch->large_seconds, UINT32_MAX);
    stopwatch_wind(&worker.stopwatch);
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
            memos_add(&trial->drawn, &worker.features);
        seconds += trial->seconds;
        batch->done++;
    }
    batch->queued_seconds = worker.stopwatch.queued_seconds;
}

const feature_list *trials_features(const uint8_t *bytes, size_t size)
{
    static struct trial trial;
    const feature_list *features = memos_find(bytes, size);
    if (features)
        return features;
    input_unpack(bytes, size, &worker.request.input);
    stopwatch_wind(&worker.stopwatch);
    run(&trial);
    return memos_add(&worker.request.input, &worker.features);
}

bool trials_are_over(void)
{
    return worker.verdict.worker_spent;
}
