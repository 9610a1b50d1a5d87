// The private MPS daemon through which a campaign's jobs share GPUs. Workers learn of it from this process's
// environment.
#pragma once

#include "campaign/gpus.h"

#include <sys/types.h>

// All zero is none.
struct mps {
    pid_t keeper;
    int leash;              // the keeper ends the daemon once this is closed, also by our death
    char *outer_folders[2]; // what the environment named before, for a daemon of the user's own
};

// Starts a daemon with folders of its own for the visible GPUs, which `gpus` lists. It changes no setting of
// theirs.
bool mps_start(struct mps *mps, const struct gpu_list *gpus, struct error *error);
// Its clients must have ended. Later workers find the MPS folders that the user had set, if any.
void mps_stop(struct mps *mps);
