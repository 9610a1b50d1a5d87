#include "campaign/stalls.h"

#include "base/clock.h"
#include "case/input_text.h"
#include "protocol/deadlines.h"
#include "protocol/unconfirmed.h"

// Of a job's latest run.
struct job_watch {
    uint64_t run; // tells it from the job's other runs
    double since;
    bool was_examined;
};

void stalls_open(struct stalls *stalls, struct checker *checker, struct placement *placement)
{
    const size_t jobs = checker->supervisor->shared->job_count;
    *stalls = (struct stalls){checker, placement, memory_allocate(jobs, sizeof *stalls->watches)};
}

// Changes with each run.
static uint64_t run_number(const struct job_memory *job)
{
    return job->counters[COUNTER_WORKERS] << 48 | job->history.count;
}

static bool is_stuck(struct stalls *stalls, size_t index)
{
    const struct supervisor *supervisor = stalls->checker->supervisor;
    const struct job_memory *job = &supervisor->shared->jobs[index];
    struct job_watch *watch = &stalls->watches[index];
    if (run_number(job) != watch->run)
        *watch = (struct job_watch){.run = run_number(job), .since = clock_seconds()};
    return stalls->placement->places[index].backend == BACKEND_GPU &&
           (jobs_was_stuck(supervisor->jobs, index) ||
            (job->running && clock_seconds() > watch->since + deadline_seconds(DEADLINE_STALL, 0)));
}

static void examine(struct stalls *stalls, size_t index)
{
    struct checker *checker = stalls->checker;
    struct supervisor *supervisor = checker->supervisor;
    const struct confirmation *result = &checker->latest;
    struct case_file file = {0};
    history_latest(&supervisor->shared->jobs[index].history, &file.input);
    stalls->watches[index].was_examined = true;
    if (!checker_confirm(checker, &file,
                         (struct confirm_settings){.stage = &(struct stage){.backend = BACKEND_CPU}})) {
        if (jobs_was_stuck(supervisor->jobs, index))
            reporter_note(&supervisor->reporter,
                          "a job was stopped in a long run on the GPU, whose input has no verdict: %s",
                          input_describe(&file.input).text);
        return;
    }
    checker_save_failure(checker, NULL, &result->verdict, &result->platform);
    // The search would soon come upon another such input, and each costs a GPU context.
    if (result->verdict.may_deadlock && is_stuck(stalls, index) && stalls->watches[index].was_examined) {
        placement_leave_gpus(stalls->placement, checker);
        reporter_note(&supervisor->reporter,
                      "a job was stuck on an input that can deadlock a GPU, so the executor takes over");
    }
}

void stalls_examine(struct stalls *stalls)
{
    for (size_t i = 0; i < stalls->checker->supervisor->shared->job_count; i++)
        if (is_stuck(stalls, i) && !stalls->watches[i].was_examined)
            examine(stalls, i);
}
