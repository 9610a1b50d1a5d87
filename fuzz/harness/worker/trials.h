// Runs a job's inputs in this process, and counts and saves what comes of them.
#pragma once

#include "harness/api/targets.h"
#include "harness/coverage/coverage.h"

// Starts the device. A stand-in's errors, and the inputs that it cannot run, are left for the GPU to meet.
bool trials_start(const struct target *target, struct shared_memory *shared, struct job_memory *job,
                  bool is_stand_in, struct error *error);
// Fills in the job's batch from `ordered` packed inputs.
void trials_run_batch(const uint8_t *bytes, size_t size, size_t ordered);
// Of one packed input, which runs unless it did so lately.
const feature_list *trials_features(const uint8_t *bytes, size_t size);
// Whether this process must not run another input.
bool trials_are_over(void);
