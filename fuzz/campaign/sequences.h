// Searches for short sequences of calls that fail through the state that they share: a workspace, a cached
// plan or graph, a static variable.
//
// A job's process soon holds the largest workspace and a plan for every small size, and stays so. Here each
// sequence starts in a fresh process, and its calls are near relatives.
#pragma once

#include "campaign/checker.h"

// Set the first two members.
struct sequences {
    struct checker *checker;
    struct random random;
    double seconds;
    bool has_seen_state; // which earns it a larger share of the time
    bool needs_gpu;      // the executor cannot run the target
    struct input latest; // the last call, if it passed quickly: the next sequence may start from there
    struct history history;
};

// Runs one sequence, if the time so far allows.
bool sequences_next(struct sequences *sequences);
// For a failure that its job's latest inputs do not bring back, as it goes back to an older one. If relatives
// of the input do bring it back, they become the case's earlier inputs.
bool sequences_find_earlier(struct sequences *sequences, struct case_file *file);
