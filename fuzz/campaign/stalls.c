// Rescues a job whose kernel has deadlocked on the GPU. No loop budget ends threads that wait at a barrier.
#include "campaign/session.h"

#include "base/clock.h"
#include "case/input_text.h"
#include "protocol/unconfirmed.h"

// Changes with each run.
static uint64_t run_number(const struct job_memory *job)
{
    return job->counters[COUNTER_WORKERS] << 48 | job->history.count;
}

static bool is_stuck(struct session *session, size_t index)
{
    const struct job_memory *job = &session->shared->jobs[index];
    struct job_watch *watch = &session->watches[index];
    if (run_number(job) != watch->run)
        *watch = (struct job_watch){.run = run_number(job), .since = clock_seconds()};
    return session->places[index].backend == BACKEND_GPU &&
           (jobs_was_stuck(session->jobs, index) ||
            (job->running && clock_seconds() > watch->since + STALL_SECONDS));
}

// The search would soon come upon another such input, and each costs a GPU context.
static void leave_gpus(struct session *session)
{
    jobs_stop(session->jobs);
    for (size_t i = 0; i < session->shared->job_count; i++)
        session->places[i] = (struct job_place){.backend = BACKEND_CPU};
    struct error error;
    if (!session_replace_verifier(session, BACKEND_CPU, &error))
        shared_memory_fail(session->shared, &error);
    mps_stop(&session->mps);
    session_note(session, "a job was stuck on an input that can deadlock a GPU, so the executor takes over");
}

static void examine(struct session *session, size_t index)
{
    const struct stage executor = {.backend = BACKEND_CPU};
    struct input input;
    history_latest(&session->shared->jobs[index].history, &input);
    session->watches[index].was_examined = true;
    session->errand = ERRAND_CONFIRM;
    session->errand_dropped = false;
    verify_stage(session->verifier, executor, &input, &session->verdict);
    if (session->verdict.outcome != OUTCOME_FINDING) {
        if (jobs_was_stuck(session->jobs, index))
            session_note(session,
                         "a job was stopped in a long run on the GPU, whose input has no verdict: %s",
                         input_describe(&input).text);
        return;
    }
    if (filing_wants(session, finding_signature(&session->verdict.finding)))
        unconfirmed_save(session->shared, session->shared->job_count, NULL, &session->verdict,
                         verifier_stage_platform(session->verifier, executor));
    if (session->verdict.may_deadlock && is_stuck(session, index) && session->watches[index].was_examined)
        leave_gpus(session);
}

void stalls_examine(struct session *session)
{
    for (size_t i = 0; i < session->shared->job_count; i++)
        if (is_stuck(session, i) && !session->watches[i].was_examined)
            examine(session, i);
}
