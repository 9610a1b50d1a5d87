#include "harness/worker/trials.h"

#include "base/clock.h"
#include "device/state.h"
#include "harness/coverage/host_trace.h"
#include "harness/sandbox/watchdog.h"
#include "harness/verdict/run.h"
#include "harness/worker/leaks.h"
#include "harness/worker/memos.h"
#include "harness/worker/recorder.h"
#include "harness/worker/stopwatch.h"
#include "intercept/process.h"
#include "protocol/unconfirmed.h"

static const double BATCH_SECONDS = 0.05;

// An input, from the start of its run until its trial is filled in.
struct run {
    struct trial *trial;
    uint64_t number; // in the job's history
    struct request request;
    struct verdict verdict;
    // While it is in flight.
    struct kept_attempt attempt;
    host_site_list host_trace;
};

// One in a process, like the device.
static struct {
    const struct target *target;
    struct recorder recorder;
    double start_seconds; // what it costs to replace this process
    double check_credit;  // the seconds of its fast runs, less those of its fully checked ones
    struct stopwatch stopwatch;
    struct leak_check leak_check;
    bool is_spent, is_in_batch;
    struct run runs[RUNS_IN_FLIGHT]; // a ring: those in flight, and then the next
    size_t oldest, in_flight;
    feature_list features;
} worker;

static bool is_known(uint64_t signature)
{
    const struct signature_slot *slot = shared_memory_signature(worker.recorder.shared, signature);
    return slot && slot->state != SIGNATURE_WANTED;
}

static bool is_paused(void)
{
    return worker.recorder.shared->paused || worker.recorder.shared->failing;
}

// The flag is raised before the others are read, so a supervisor who pauses and then sees no run can rely on
// it.
static void wait_while_paused(void)
{
    struct job_memory *job = worker.recorder.job;
    for (job->running = true; is_paused(); job->running = true) {
        job->running = false;
        clock_sleep(1);
    }
}

static bool is_due_for_full_checks(void)
{
    const struct shared_memory *shared = worker.recorder.shared;
    const atomic_uint_least64_t *counters = worker.recorder.job->counters;
    if (shared->caps_full_checks && worker.check_credit <= 0)
        return false;
    return 100 * counters[COUNTER_FULLY_CHECKED_RUNS] <
           shared->full_checks_percent * (counters[COUNTER_RUNS] + 1);
}

// The full checks must not hide what a fast run would find: on an input that is too large for them, or behind
// a known race, at which they stop. False if the run is in flight.
static bool run_with_due_checks(struct run *run)
{
    struct request *request = &run->request;
    struct verdict *verdict = &run->verdict;
    request->full_checks = is_due_for_full_checks();
    verdict->had_full_checks = false;
    host_trace_begin();
    const bool may_stay_in_flight = worker.is_in_batch && worker.stopwatch.is_on_gpu;
    if (!run_input(worker.target, request, is_known, verdict, may_stay_in_flight ? &run->attempt : NULL))
        return false;
    const bool had_full_checks = request->full_checks && verdict_is_checked(verdict);
    if (request->full_checks && !verdict->worker_spent &&
        (verdict->outcome == OUTCOME_SLOW ||
         (verdict->finding.kind == KIND_RACE && is_known(finding_signature(&verdict->finding))))) {
        if (verdict->outcome == OUTCOME_FINDING)
            recorder_note_finding(&worker.recorder, verdict);
        request->full_checks = false;
        host_trace_begin();
        run_input(worker.target, request, is_known, verdict, NULL);
    }
    verdict->had_full_checks = had_full_checks;
    return true;
}

// Of the latest run, which has its verdict.
static void fill_in_trial(const struct run *run)
{
    struct shared_memory *shared = worker.recorder.shared;
    const struct verdict *verdict = &run->verdict;
    struct trial *trial = run->trial;
    trial->seconds += verdict->worker_spent ? worker.start_seconds : 0;
    worker.check_credit += run->request.full_checks ? -trial->seconds : trial->seconds;
    worker.is_spent |= verdict->worker_spent;
    if (leaks_are_too_large(&worker.leak_check, stopwatch_compile_seconds())) {
        recorder_count(&worker.recorder, COUNTER_LEAKING_WORKERS);
        worker.is_spent = true;
    }
    trial->outcome = verdict->outcome;
    if (verdict->accepted & ~shared->ever_accepted)
        shared->ever_accepted |= verdict->accepted;
    trial->has_launched = verdict->launch_count > 0;
    trial->had_full_checks = verdict->had_full_checks;
    recorder_note_verdict(&worker.recorder, verdict);
    atomic_store_explicit(&worker.recorder.job->running, worker.in_flight > 0, memory_order_release);
    trial->novelty = coverage_collect(shared, verdict, trial->seconds, &worker.features);
    if (!worker.is_in_batch)
        return;
    input_copy(&trial->drawn, &verdict->drawn);
    trial->comparison_count = 0;
    if (worker.recorder.job->batch.traced)
        coverage_list_comparisons(trial);
    if (trial->novelty)
        memos_add(&trial->drawn, &worker.features);
}

static struct run *next_run(void)
{
    return &worker.runs[(worker.oldest + worker.in_flight) % RUNS_IN_FLIGHT];
}

// Of the next run's input. False if it is left in flight.
static bool start(struct trial *trial)
{
    struct run *run = next_run();
    struct history *history = job_history(worker.recorder.job);
    history_add(history, &run->request.input);
    run->trial = trial;
    run->number = history->present;
    if (!worker.in_flight)
        wait_while_paused();
    stopwatch_begin_lap(&worker.stopwatch);
    const bool has_verdict = run_with_due_checks(run);
    trial->seconds = stopwatch_end_lap(&worker.stopwatch);
    if (has_verdict) {
        fill_in_trial(run);
    } else {
        host_trace_save(&run->host_trace);
        worker.in_flight++;
    }
    return has_verdict;
}

static const struct verdict *finish_oldest(void)
{
    struct run *run = &worker.runs[worker.oldest];
    job_history(worker.recorder.job)->present = run->number;
    host_trace_restore(&run->host_trace);
    stopwatch_begin_lap(&worker.stopwatch);
    run_finish(&run->attempt, is_known, &run->verdict);
    run->trial->seconds += stopwatch_end_lap(&worker.stopwatch);
    worker.oldest = (worker.oldest + 1) % RUNS_IN_FLIGHT;
    worker.in_flight--;
    fill_in_trial(run);
    worker.recorder.job->batch.done++;
    return &run->verdict;
}

// False if a run has brought the GPU down. Those behind it would seem to have done that too, and are dropped.
static bool finish_until(size_t most_in_flight)
{
    while (worker.in_flight > most_in_flight) {
        const struct verdict *verdict = finish_oldest();
        if (verdict->worker_spent && verdict->outcome == OUTCOME_FINDING) {
            worker.in_flight = 0;
            worker.recorder.job->running = false;
            return false;
        }
    }
    return true;
}

// An error may have come of earlier inputs. It is left to look like a death, which the verifier examines.
static void note_last_verdict(struct verdict *verdict)
{
    struct job_memory *job = worker.recorder.job;
    if (verdict->outcome == OUTCOME_ERROR || !job->running)
        return;
    if (verdict->finding.kind == KIND_HANG && !verdict->finding.has_launch)
        worker.recorder.shared->host_hang = finding_signature(&verdict->finding);
    verdict->had_full_checks = false;
    recorder_note_verdict(&worker.recorder, verdict);
    job->running = false;
    if (!worker.is_in_batch)
        return;
    struct trial *trial = &job->batch.trials[job->batch.done];
    trial->seconds = clock_seconds() - worker.stopwatch.lap_start + worker.start_seconds;
    trial->outcome = verdict->outcome;
    trial->has_launched = trial->had_full_checks = false;
    trial->novelty = NOVELTY_NONE;
    trial->comparison_count = 0;
    input_copy(&trial->drawn, &verdict->drawn);
    job->batch.done++;
}

bool trials_start(const struct target *target, struct shared_memory *shared, struct job_memory *job,
                  bool is_stand_in, struct error *error)
{
    worker.target = target;
    worker.recorder = (struct recorder){.shared = shared, .job = job, .is_stand_in = is_stand_in};
    history_clear(job_history(job));
    struct modules *modules = &intercept_device()->modules;
    if (modules->shared_numbering)
        modules_share_numbering(modules, &shared->numbering);
    for (size_t i = 0; i < RUNS_IN_FLIGHT; i++)
        worker.runs[i].request = (struct request){.limits = shared->limits,
                                                  .fit = true,
                                                  .exit_discards = shared->exit_discards,
                                                  .budget = shared->budget,
                                                  .accepted = shared->accepted};
    const uint64_t host_hang = shared->host_hang;
    watchdog_join_campaign(&job->host_is_idle, host_hang && is_known(host_hang));
    const double start = clock_seconds();
    const bool started = run_start(&worker.recorder.platform, note_last_verdict, error);
    worker.start_seconds = clock_seconds() - start;
    worker.stopwatch.is_on_gpu = worker.recorder.platform.backend != BACKEND_CPU;
    return started;
}

void trials_run_batch(const uint8_t *bytes, size_t size, size_t ordered)
{
    struct batch *batch = &worker.recorder.job->batch;
    for (size_t i = 0; i < RUNS_IN_FLIGHT; i++)
        worker.runs[i].request.limits.large_milliseconds =
            (uint32_t)MIN(1e3 * batch->large_seconds, UINT32_MAX);
    stopwatch_wind(&worker.stopwatch);
    worker.is_in_batch = true;
    double seconds = 0;
    for (size_t used = 0;
         batch->done + worker.in_flight < ordered && seconds < BATCH_SECONDS && !worker.is_spent;) {
        const size_t first = batch->done;
        used += input_unpack(bytes + used, size - used, &next_run()->request.input);
        const bool has_verdict = start(&batch->trials[batch->done + worker.in_flight]);
        if (finish_until(has_verdict || is_paused() ? 0 : RUNS_IN_FLIGHT - 1))
            batch->done += has_verdict;
        for (size_t i = first; i < batch->done; i++)
            seconds += batch->trials[i].seconds;
    }
    finish_until(0);
    worker.is_in_batch = false;
    batch->queued_seconds = worker.stopwatch.queued_seconds;
}

const feature_list *trials_features(const uint8_t *bytes, size_t size)
{
    static struct trial trial;
    const feature_list *features = memos_find(bytes, size);
    if (features)
        return features;
    struct input *input = &next_run()->request.input;
    input_unpack(bytes, size, input);
    stopwatch_wind(&worker.stopwatch);
    start(&trial);
    return memos_add(input, &worker.features);
}

bool trials_are_over(void)
{
    return worker.is_spent;
}
