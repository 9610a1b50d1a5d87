// How far one node of a campaign has come, over all its sessions: nodes/NODE/progress.json.
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "case/finding.h"
#include "case/suppressions.h"

#include <jansson.h>

struct tally {
    uint64_t runs;                    // inputs that got a verdict in the jobs
    uint64_t gpu_runs, executor_runs; // of those; version 0.1.0 counted neither
    uint64_t discarded;               // by the target
    uint64_t slow;                    // given up for their cost
    uint64_t unsupported;             // by the back end
    uint64_t queued;                  // by AFL++
    uint64_t verified;                // also got a verdict from the verifier
    uint64_t race_checked;            // got the executor's full checks, in a job or from the verifier
};

struct sighting {
    struct finding_name name;
    uint64_t hits;
    uint64_t found_after_runs;
    double found_after_seconds;
};

struct suppression_count {
    char text[SUPPRESSION_BYTES];
    uint64_t count;
};

struct coverage_point {
    double seconds;
    uint64_t edges, queued;
};

// All zero is a node that has not run.
struct progress {
    uint64_t build; // whose edges are meant
    uint64_t jobs;
    double seconds;          // spent fuzzing
    double seconds_at_start; // of the latest session that did not continue another
    struct tally tally;
    uint64_t edge_count;
    ARRAY(uint32_t) reached;
    ARRAY(struct sighting) sightings;
    ARRAY(struct coverage_point) timeline;
    ARRAY(struct suppression_count) suppressed;
    ARRAY(struct error) reasons; // why inputs were unsupported
    struct error problem;        // why the latest session could not do the job; empty if it could
};

// A missing file reads as all zero.
bool progress_read(const char *node_path, struct progress *progress, struct error *error);
bool progress_write(const char *node_path, const struct progress *progress, struct error *error);
void progress_release(struct progress *progress);

void tally_add(struct tally *sum, const struct tally *tally);
// The share of the runs that got race checks, from 0 to 1.
double tally_race_share(const struct tally *tally);
// Does nothing if it has the reason already, or too many.
void progress_add_reason(struct progress *progress, const char *reason);
// A new array.
json_t *progress_reasons_to_json(const struct progress *progress);
void progress_count_suppressed(struct progress *progress, const char *text, uint64_t count);
// A new array.
json_t *progress_suppressed_to_json(const struct progress *progress);
// NULL if there is none.
struct sighting *progress_sighting(const struct progress *progress, const char *name);
// Adds the present to the timeline, which keeps a bounded number of points.
void progress_mark(struct progress *progress);
