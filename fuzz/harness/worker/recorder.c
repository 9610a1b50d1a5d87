#include "harness/worker/recorder.h"

#include "case/input_text.h"
#include "protocol/unconfirmed.h"

// Only this job writes it.
static void increase(atomic_uint_least64_t *counter)
{
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

void recorder_count(const struct recorder *recorder, enum counter counter)
{
    increase(&recorder->job->counters[counter]);
}

void recorder_note_finding(const struct recorder *recorder, const struct verdict *verdict)
{
    struct shared_memory *shared = recorder->shared;
    struct signature_slot *slot = shared_memory_signature(shared, finding_signature(&verdict->finding));
    if (!slot)
        return;
    increase(&recorder->job->hits[slot - shared->signatures]);
    // A fault on a shared GPU strikes every job, so only the verifier can tell whose input it was.
    enum signature_state state = slot->state;
    if (state == SIGNATURE_WANTED ? atomic_compare_exchange_strong(&slot->state, &state, SIGNATURE_SAVED)
                                  : state == SIGNATURE_SAVED && verdict->finding.kind == KIND_DEVICE_FAULT)
        unconfirmed_save(shared, recorder->job - shared->jobs, job_history(recorder->job), verdict,
                         &recorder->platform);
}

static void note_lack_of_memory(struct job_memory *job, const struct verdict *verdict)
{
    if (!verdict->lacked_memory || job->has_lacked_memory)
        return;
    error_set(&job->lack_of_memory, "at %s, %s", input_describe(&verdict->drawn).text,
              verdict->error.message);
    job->has_lacked_memory = true;
}

void recorder_note_verdict(const struct recorder *recorder, const struct verdict *verdict)
{
    if (recorder->is_stand_in &&
        (verdict->outcome == OUTCOME_ERROR || verdict->outcome == OUTCOME_UNSUPPORTED))
        return;
    shared_memory_count_suppressed(recorder->shared, verdict);
    if (verdict->outcome == OUTCOME_ERROR) {
        shared_memory_fail(recorder->shared, &verdict->error);
    } else if (verdict->outcome == OUTCOME_UNSUPPORTED) {
        job_add_reason(recorder->job, &verdict->error);
        recorder_count(recorder, COUNTER_UNSUPPORTED);
    } else if (verdict->outcome == OUTCOME_DISCARDED || verdict->outcome == OUTCOME_SLOW) {
        recorder_count(recorder, verdict->outcome == OUTCOME_SLOW ? COUNTER_SLOW : COUNTER_DISCARDED);
        note_lack_of_memory(recorder->job, verdict);
    } else {
        recorder_count(recorder, COUNTER_RUNS);
        recorder_count(recorder,
                       recorder->platform.backend == BACKEND_CPU ? COUNTER_EXECUTOR_RUNS : COUNTER_GPU_RUNS);
        if (verdict->had_full_checks)
            recorder_count(recorder, COUNTER_FULLY_CHECKED_RUNS);
        if (verdict->launch_count)
            recorder_count(recorder, COUNTER_LAUNCHING_RUNS);
        else if (verdict->was_idle)
            recorder_count(recorder, COUNTER_IDLE_RUNS);
        if (verdict->outcome == OUTCOME_FINDING)
            recorder_note_finding(recorder, verdict);
    }
}
