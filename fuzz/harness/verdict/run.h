// Runs a target on one input and judges it.
#pragma once

#include "case/verdict.h"
#include "harness/api/targets.h"

// Starts the device and the handlers for crashes and hangs. Call it once, after any fork.
bool run_start(struct platform *platform, struct error *error);

// Whether a finding's signature has been reported before. The reruns that would confirm it are then left out.
typedef bool known_signature(uint64_t signature);

// Comes back however the user's code ends, and device_feedback then describes this input. `known` may be
// NULL.
void run_input(const struct target *target, const struct request *request, known_signature *known,
               struct verdict *verdict);
