// What a job tells its campaign about each verdict, through the shared memory.
#pragma once

#include "protocol/shared_memory.h"

struct tally {
    struct shared_memory *shared;
    struct job_memory *job;
    bool is_stand_in;
    struct platform platform;
};

void tally_count(const struct tally *tally, enum counter counter);
// Counts the hit, and saves the history's present input if its signature is wanted.
void tally_finding(const struct tally *tally, const struct verdict *verdict);
// Counts the run, with its finding if it has one.
void tally_verdict(const struct tally *tally, const struct verdict *verdict);
