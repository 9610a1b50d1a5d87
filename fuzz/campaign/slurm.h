// A campaign as a Slurm job array, whose tasks share its folder as nodes.
#pragma once

#include "campaign/settings.h"

struct slurm_settings {
    size_t tasks;
    const char *const *options;      // for each task's `lanefuzz fuzz`; both lists end with NULL
    const char *const *sbatch_flags; // these override ours
};

struct slurm_job {
    char id[64];
};

// Checks the target, prepares the folder, and submits. It does not wait for the tasks.
bool slurm_submit(const struct campaign_settings *campaign, const struct slurm_settings *slurm,
                  struct slurm_job *job, struct error *error);
// Whether this process is a task that Slurm has started again.
bool slurm_has_requeued(void);
