// Keeps a node's jobs running until the search ends, and saves what they reach. It runs no input itself.
#pragma once

#include "campaign/crashes.h"
#include "campaign/jobs.h"
#include "campaign/queue.h"
#include "campaign/settings.h"
#include "campaign/stats.h"

struct supervisor {
    const struct campaign_settings *settings;
    struct folder_label label; // of this build
    bool is_new_build;         // to this node
    struct folder folder;
    struct shared_memory *shared; // its `error` is also the session's
    int shared_descriptor;
    struct reporter reporter;
    struct stats stats;
    struct crashes crashes;
    struct queue queue;

    struct jobs *jobs;
    bool jobs_held;    // they stay stopped while an input runs alone
    bool found_enough; // for --stop-on-finding
    double deadline, next_tick, next_save;
};

// Takes the folder. Call supervisor_close whatever it returns.
bool supervisor_open(struct supervisor *supervisor, const struct campaign_settings *settings,
                     const char *target, struct error *error);
// Starts the clock; the next tick starts the jobs. The places are borrowed.
bool supervisor_add_jobs(struct supervisor *supervisor, const struct job_place *places, struct error *error);
void supervisor_close(struct supervisor *supervisor);

// Tends the jobs, and saves and shows the progress. Call it often; it returns at once if nothing is due.
void supervisor_tick(struct supervisor *supervisor);
// Brings the progress up to date and writes it.
void supervisor_save(struct supervisor *supervisor);
// Whether the search has ended, for whatever reason.
bool supervisor_is_over(const struct supervisor *supervisor);
// Seconds since --time ran out or the user asked to stop; negative before.
double supervisor_overtime(const struct supervisor *supervisor);
// Whether no more inputs may run, not even to confirm a failure.
bool supervisor_must_quit(const struct supervisor *supervisor);
// Whether the back end has refused every input that would have launched a kernel.
bool supervisor_lacks_support(const struct supervisor *supervisor);

// Writes FOLDER/NAME.case in the campaign's folder. A failure ends the campaign.
bool supervisor_store(struct supervisor *supervisor, const char *folder, const char *name,
                      const struct case_file *file);
// False if it is gone, or malformed, which ends the campaign.
bool supervisor_load(struct supervisor *supervisor, const char *path, struct case_file *file);
