// Turns the failures that workers have saved into findings: confirmed in a fresh process, deduplicated and
// minimized.
#pragma once

#include "campaign/checker.h"
#include "campaign/mps.h"
#include "campaign/sequences.h"

// Set the first three members, and release `unanswered` with free().
struct pending {
    struct checker *checker;
    const struct mps *mps;
    struct sequences *sequences;
    bool from_other_build; // those that wait now are no findings unless they recur
    size_t left;           // of those that were last listed
    size_t set_aside_count;
    double minimize_start;
    ARRAY(uint64_t) unanswered; // hashes of inputs that the verifier got stuck on too
};

// Works through all that are saved. Those that get no verdict in time stay for the next session.
void pending_examine(struct pending *pending);
