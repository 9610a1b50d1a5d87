#include "campaign/placement.h"

#include "base/text.h"

#include <stdlib.h>

enum { MPS_JOBS_A_GPU = 44 }; // MPS serves 48 clients, and the verifier's workers are among them

// Returns how many jobs the GPUs take.
static size_t share_gpus(struct placement *placement, struct checker *checker, size_t jobs)
{
    const struct reporter *reporter = &checker->supervisor->reporter;
    gpus_list(&placement->gpus);
    const size_t gpus = MAX(placement->gpus.count, 1);
    if (jobs <= gpus)
        return jobs;
    // Outside MPS, the verifier would take turns with all the jobs together. Its start also shows that MPS
    // works.
    struct error error;
    if (!mps_start(&placement->mps, &placement->gpus, &error) ||
        !checker_change_backend(checker, BACKEND_GPU, &error)) {
        mps_stop(&placement->mps);
        reporter_note(reporter, "without MPS (%s), one job takes each GPU and %zu use%s the executor",
                      error.message, jobs - gpus, jobs - gpus == 1 ? "s" : "");
        return gpus;
    }
    const size_t count = MIN(jobs, gpus * MPS_JOBS_A_GPU);
    reporter_note(reporter, "%zu jobs share %zu GPU%s through a private MPS daemon%s", count, gpus,
                  text_plural(gpus), count < jobs ? ", and the rest use the executor" : "");
    return count;
}

void placement_choose(struct placement *placement, struct checker *checker)
{
    const struct campaign_settings *settings = checker->supervisor->settings;
    const struct gpu_list *gpus = &placement->gpus;
    size_t on_gpus = 0;
    if (settings->verifier.backend == BACKEND_GPU)
        on_gpus = settings->jobs == 1 ? 1 : share_gpus(placement, checker, settings->jobs);
    placement->places = memory_allocate(settings->jobs, sizeof *placement->places);
    for (size_t i = 0; i < on_gpus; i++)
        placement->places[i] =
            (struct job_place){BACKEND_GPU, gpus->count > 1 ? gpus->names[i % gpus->count] : NULL};
}

void placement_leave_gpus(struct placement *placement, struct checker *checker)
{
    struct supervisor *supervisor = checker->supervisor;
    jobs_stop(supervisor->jobs);
    for (size_t i = 0; i < supervisor->shared->job_count; i++)
        placement->places[i] = (struct job_place){.backend = BACKEND_CPU};
    struct error error;
    if (!checker_change_backend(checker, BACKEND_CPU, &error))
        shared_memory_fail(supervisor->shared, &error);
    mps_stop(&placement->mps);
}

void placement_release(struct placement *placement)
{
    mps_stop(&placement->mps);
    free(placement->places);
}
