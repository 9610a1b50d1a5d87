// Adds what this session's jobs and verifier count to the progress of the sessions before it.
#pragma once

#include "campaign/progress.h"
#include "protocol/shared_memory.h"

struct stats {
    const struct shared_memory *shared;
    struct progress progress;       // of all sessions, as of the latest stats_update
    struct tally own;               // of this one; the verifier's counts go straight in
    uint64_t verifier_slow;         // inputs of its own that were too large or slow
    uint64_t verifier_race_checked; // runs that the jobs had given only the fast checks
    struct tally earlier;
    double earlier_seconds;
    double end_time;              // of the search; 0 until then
    struct suppressed suppressed; // in this session
};

// Call it once `progress` has been read.
void stats_begin(struct stats *stats, struct shared_memory *shared);
void stats_update(struct stats *stats, size_t queue_count);
// That this session has searched for.
double stats_seconds(const struct stats *stats);
// Of a failure that turns up now.
struct sighting stats_sighting(const struct stats *stats);
