// Searches for sizes at which 32-bit arithmetic wraps, which are too large for the jobs to come upon.
//
// Traced runs steer an input from the queue to each wrap in turn. Only a whole run of that input can then
// make a finding, so a wrap that does no harm is never reported.
#pragma once

#include "campaign/checker.h"

// The checker is borrowed.
struct wraps *wraps_create(struct checker *checker);
void wraps_destroy(struct wraps *wraps);

// Does one piece of the work, if the time so far allows. `is_idle` says that the verifier has nothing quick
// to do.
bool wraps_next(struct wraps *wraps, bool is_idle);
// Warns of each input that wraps and has had no verdict.
void wraps_warn(struct wraps *wraps);
