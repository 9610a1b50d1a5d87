// What a job tells its campaign about each verdict, through the shared memory.
#pragma once

#include "protocol/shared_memory.h"

struct recorder {
    struct shared_memory *shared;
    struct job_memory *job;
    bool is_stand_in;
    struct platform platform;
};

void recorder_count(const struct recorder *recorder, enum counter counter);
// Counts the hit, and saves the history's present input if its signature is wanted.
void recorder_note_finding(const struct recorder *recorder, const struct verdict *verdict);
// Counts the run, with its finding if it has one.
void recorder_note_verdict(const struct recorder *recorder, const struct verdict *verdict);
