#include "campaign/deadlocks.h"

#include "protocol/deadlines.h"
#include "protocol/unconfirmed.h"

static bool is_held_up(struct supervisor *supervisor, size_t index)
{
    const struct job_memory *job = &supervisor->shared->jobs[index];
    return job->running && !job->stand_in_has_turn &&
           jobs_silence(supervisor->jobs, index) > deadline_seconds(DEADLINE_LONG_RUN, 0);
}

static void examine(struct checker *checker, struct placement *placement, size_t index)
{
    struct supervisor *supervisor = checker->supervisor;
    const struct confirmation *result = &checker->latest;
    struct case_file file = {0};
    history_present(job_history(&supervisor->shared->jobs[index]), &file.input);
    if (!checker_confirm(checker, &file,
                         (struct confirm_settings){.stage = &(struct stage){.backend = BACKEND_CPU}}))
        return;
    checker_save_failure(checker, NULL, &result->verdict, &result->platform);
    // The search would soon come upon another such input, and each costs a GPU context.
    if (result->verdict.may_deadlock && is_held_up(supervisor, index)) {
        placement_leave_gpus(placement, checker);
        reporter_note(&supervisor->reporter,
                      "a job was stuck on an input that can deadlock a GPU, so the executor takes over");
    }
}

void deadlocks_examine(struct checker *checker, struct placement *placement)
{
    struct supervisor *supervisor = checker->supervisor;
    for (size_t i = 0; i < supervisor->shared->job_count; i++)
        if (placement->places[i].backend == BACKEND_GPU && is_held_up(supervisor, i) &&
            jobs_mark_run(supervisor->jobs, i))
            examine(checker, placement, i);
}
