// What the user asks of a campaign.
#pragma once

#include "campaign/reporter.h"
#include "reproduce/verifier.h"

#include <signal.h>

struct campaign_settings {
    struct verifier_settings verifier; // with the back end settled
    const char *path;                  // of the folder
    const char *node;                  // NULL, unless several tasks share the folder
    size_t jobs;
    double seconds; // may be infinite
    bool continues; // the last session was cut short, and what it has spent counts towards `seconds`
    uint64_t seed;
    bool stop_on_finding;
    bool unguided;                // draw every value uniformly, as a baseline for the search
    unsigned full_checks_percent; // of the jobs' own runs; 0 unless the back end is the executor
    // Counts requests to stop. After the first, failing inputs are still confirmed; after the second, they
    // wait for the next session.
    const volatile sig_atomic_t *interrupts;
    struct campaign_observer observer;
};
