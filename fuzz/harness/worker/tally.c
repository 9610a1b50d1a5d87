#include "harness/worker/tally.h"

#include "case/input_text.h"
#include "protocol/unconfirmed.h"

// Only this job writes it.
static void increase(atomic_uint_least64_t *counter)
{
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

void tally_count(const struct tally *tally, enum counter counter)
{
    increase(&tally->job->counters[counter]);
}

void tally_finding(const struct tally *tally, const struct verdict *verdict)
{
    struct shared_memory *shared = tally->shared;
    struct signature_slot *slot = shared_memory_signature(shared, finding_signature(&verdict->finding));
    if (!slot)
        return;
    increase(&tally->job->hits[slot - shared->signatures]);
    // A fault on a shared GPU strikes every job, so only the verifier can tell whose input it was.
    enum signature_state state = slot->state;
    if (state == SIGNATURE_WANTED ? atomic_compare_exchange_strong(&slot->state, &state, SIGNATURE_SAVED)
                                  : state == SIGNATURE_SAVED && verdict->finding.kind == KIND_DEVICE_FAULT)
        unconfirmed_save(shared, tally->job - shared->jobs, job_history(tally->job), verdict,
                         &tally->platform);
}

static void note_lack_of_memory(struct job_memory *job, const struct verdict *verdict)
{
    if (!verdict->lacked_memory || job->has_lacked_memory)
        return;
    error_set(&job->lack_of_memory, "at %s, %s", input_describe(&verdict->drawn).text,
              verdict->error.message);
    job->has_lacked_memory = true;
}

void tally_verdict(const struct tally *tally, const struct verdict *verdict)
{
    if (tally->is_stand_in && (verdict->outcome == OUTCOME_ERROR || verdict->outcome == OUTCOME_UNSUPPORTED))
        return;
    shared_memory_count_suppressed(tally->shared, verdict);
    if (verdict->outcome == OUTCOME_ERROR) {
        shared_memory_fail(tally->shared, &verdict->error);
    } else if (verdict->outcome == OUTCOME_UNSUPPORTED) {
        job_add_reason(tally->job, &verdict->error);
        tally_count(tally, COUNTER_UNSUPPORTED);
    } else if (verdict->outcome == OUTCOME_DISCARDED || verdict->outcome == OUTCOME_SLOW) {
        tally_count(tally, verdict->outcome == OUTCOME_SLOW ? COUNTER_SLOW : COUNTER_DISCARDED);
        note_lack_of_memory(tally->job, verdict);
    } else {
        tally_count(tally, COUNTER_RUNS);
        tally_count(tally, tally->platform.backend == BACKEND_CPU ? COUNTER_EXECUTOR_RUNS : COUNTER_GPU_RUNS);
        if (verdict->had_full_checks)
            tally_count(tally, COUNTER_FULLY_CHECKED_RUNS);
        if (verdict->launch_count)
            tally_count(tally, COUNTER_LAUNCHING_RUNS);
        else if (verdict->was_idle)
            tally_count(tally, COUNTER_IDLE_RUNS);
        if (verdict->outcome == OUTCOME_FINDING)
            tally_finding(tally, verdict);
    }
}
