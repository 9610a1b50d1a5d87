// Deals a campaign's jobs out over the GPUs, through MPS where they have to share one.
#pragma once

#include "campaign/checker.h"
#include "campaign/gpus.h"
#include "campaign/mps.h"

struct placement {
    struct gpu_list gpus;
    struct mps mps;
    struct job_place *places; // one for each job
};

// Under MPS the checker gets a new verifier, which is a client like the jobs.
void placement_choose(struct placement *placement, struct checker *checker);
// Stops the jobs, and moves them and the verifier to the executor.
void placement_leave_gpus(struct placement *placement, struct checker *checker);
// The jobs and the verifier must have ended.
void placement_release(struct placement *placement);
