// Rescues a job whose kernel has deadlocked on the GPU. No loop budget ends threads that wait at a barrier.
#pragma once

#include "campaign/placement.h"

struct stalls {
    struct checker *checker;
    struct placement *placement;
    struct job_watch *watches; // one for each job; release it with free()
};

void stalls_open(struct stalls *stalls, struct checker *checker, struct placement *placement);
// Asks the executor about each input that has held up a job on a GPU.
void stalls_examine(struct stalls *stalls);
