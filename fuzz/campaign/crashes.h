// The findings that stand, deduplicated by signature. It tells the jobs which failures need no saving.
#pragma once

#include "campaign/folder.h"
#include "campaign/progress.h"
#include "protocol/shared_memory.h"

struct crash {
    struct finding_name name;
    enum standing standing; // confirmed or unconfirmed
    uint64_t signature;
    uint64_t symptom;    // what the jobs see of it, where the verifier has named a cause; or 0
    uint64_t other_hits; // in other sessions, and by the verifier
    unsigned retries;    // at confirming it
};

struct crashes {
    struct shared_memory *shared;
    ARRAY(struct crash) list;
    ARRAY(uint64_t) explained; // signatures that minimizing has traced to another
};

// NULL if no finding of that signature stands.
struct crash *crashes_find(const struct crashes *crashes, uint64_t signature);
// Whether a failure of that signature is worth confirming.
bool crashes_want(const struct crashes *crashes, uint64_t signature);
// Adds the finding, or changes its standing.
struct crash *crashes_enter(struct crashes *crashes, const struct finding *finding, enum standing standing);
// Tells the jobs whether to save the next failure of that signature.
void crashes_ask_for(struct crashes *crashes, uint64_t signature, bool wanted);
// Brings the hits of the sightings up to date.
void crashes_count_hits(const struct crashes *crashes, struct progress *progress);
