// Runs a target on one input and gives its verdict.
#pragma once

#include "harness/verdict/attempt.h"

typedef void verdict_receiver(struct verdict *verdict);

// For a target whose code may use CUDA as it is loaded, and so cannot be loaded before a fork. run_start
// calls it.
void run_load_after_fork(bool (*load)(struct error *error));
// Starts the device and the sandbox. Call it once, after any fork. A run that the process cannot outlive does
// not return: its verdict goes to `deliver_last_verdict`, on any thread, and then the process ends.
bool run_start(struct platform *platform, verdict_receiver *deliver_last_verdict, struct error *error);

// Whether a finding's signature has been reported before. The reruns that would confirm it are then left out.
typedef bool known_signature(uint64_t signature);

// Afterwards, device_feedback describes this input. `known` may be NULL.
//
// Unless `in_flight` is NULL, it may return false, and leave the run there without having waited for the GPU.
// The request and the verdict must then last until run_finish.
bool run_input(const struct target *target, const struct request *request, known_signature *known,
               struct verdict *verdict, struct kept_attempt *in_flight);
// Gives the verdict of the oldest run in flight, as run_input would have.
void run_finish(const struct kept_attempt *in_flight, known_signature *known, struct verdict *verdict);
