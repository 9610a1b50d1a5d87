// A node's afl-fuzz processes, each on a core of its own where one is free.
#pragma once

#include "campaign/folder.h"
#include "protocol/shared_memory.h"
#include "reproduce/verifier.h"

struct job_place {
    enum backend backend;
    const char *gpu; // for CUDA_VISIBLE_DEVICES; NULL leaves that alone
};

struct jobs_settings {
    const struct folder *folder;
    struct shared_memory *shared;
    int shared_descriptor;
    const char *program, *target;
    const struct job_place *places; // one for each job of the shared memory
    uint64_t seed;
};

// Starts none of them yet. All that the settings point to is borrowed.
struct jobs *jobs_create(const struct jobs_settings *settings, struct error *error);
// Stops them first.
void jobs_destroy(struct jobs *jobs);

// Starts each job that is not running, ends one that is stuck, and counts those that had died. False if one
// cannot be kept alive.
bool jobs_tend(struct jobs *jobs, size_t *deaths, struct error *error);
// Seconds since the job last finished an input or started a worker; 0 while it is stopped.
double jobs_silence(struct jobs *jobs, size_t index);
// True only the first time in one silence.
bool jobs_mark_run(struct jobs *jobs, size_t index);
// Jobs on a GPU may finish their current run first, as MPS does not take well to a client that is killed. An
// input that does not finish is saved for the verifier.
void jobs_stop(struct jobs *jobs);
