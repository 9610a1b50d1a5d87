// Sends inputs through the checks that are too slow for the jobs: all of the queue, and a sample of the rest.
#pragma once

#include "campaign/assumptions.h"

// Checks one input. False if none was due. `sample_seconds` adds up the time spent on samples.
bool full_checks_next(struct checker *checker, struct assumptions *assumptions, double *sample_seconds);
