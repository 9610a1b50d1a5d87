// The state that the parts of campaign_run share.
#pragma once

#include "campaign/campaign.h"
#include "campaign/gpus.h"
#include "campaign/jobs.h"
#include "campaign/mps.h"
#include "campaign/queue.h"

// A finding that stands.
struct filed {
    struct finding_name name;
    enum standing standing;
    uint64_t signature;
    uint64_t symptom;      // what the jobs see of it, where the judge has named a cause; or 0
    uint64_t earlier_hits; // in other sessions, and before the judge
    unsigned retries;      // at confirming it
};

// What the judge is busy with, which decides when it gives up.
enum errand { ERRAND_CONFIRM, ERRAND_VET };

// Of a job's latest run.
struct job_watch {
    uint64_t run; // tells it from the job's other runs
    double since;
    bool was_examined;
};

struct session {
    const struct campaign_settings *settings;
    struct folder_label label; // of this build
    struct folder folder;
    struct shared_memory *shared; // its `error` is also the session's
    int shared_descriptor;
    struct job_place *places;
    struct job_watch *watches;
    struct gpu_list gpus;
    struct mps mps;
    struct jobs *jobs;
    struct kept kept;

    struct verifier *verifier;
    struct history history; // of the judge's workers
    struct verdict verdict; // the judge's latest
    struct platform platform;
    enum errand errand;
    double errand_start;
    bool errand_dropped;

    ARRAY(struct filed) filed;
    ARRAY(uint64_t) explained; // signatures that minimizing has traced to another
    ARRAY(struct finding) warnings;
    size_t set_aside_count;
    uint64_t suspects_seen; // the board's saved_count when the folder was last read
    size_t suspects_left;   // of those that it held
    double minimize_start;

    struct progress progress;
    struct tally earlier; // of other sessions
    uint64_t judged;
    double earlier_seconds;
    double deadline;
    double end_time; // of the search; 0 until then
    double next_tick, next_save;
    double sample_seconds; // that the judge has spent on samples
    bool jobs_held;        // stopped while a suspect runs alone
    bool found_enough;
};

// Tends the jobs, and saves and shows the progress. Call it often; it returns at once if nothing is due.
void session_tick(struct session *session);
// Whether the search has ended, for whatever reason.
bool session_is_over(const struct session *session);
bool session_has_new_suspects(const struct session *session);
// Of this session alone, but for `kept`, which counts the whole queue.
struct tally session_tally(const struct session *session);
// Brings `progress` up to date and writes it.
void session_save(struct session *session);
__attribute__((format(printf, 2, 3))) void session_note(struct session *session, const char *format, ...);
// For verifier_watch.
bool session_keep_waiting(void *context);

// Sets `verdict` and `platform`, and passes on new warnings and errors. True for a finding.
bool session_verify(struct session *session, const struct input *input);
void session_restart_verifier(struct session *session);
// On failure, the old one stays.
bool session_replace_verifier(struct session *session, enum backend backend, struct error *error);

// stalls.c: asks the executor about each input that has held up a job on a GPU.
void stalls_examine(struct session *session);

// vetting.c: sends one kept or sampled input through the judge. False if none was due.
bool vet_next(struct session *session);

// filing.c
// Takes over earlier sessions' findings. After a rebuild, it checks which are fixed.
void filing_resume(struct session *session);
// Confirms, minimizes and reports what has been saved since the last call.
void filing_examine_suspects(struct session *session);
// NULL if no finding of that signature stands.
struct filed *filing_find(const struct session *session, uint64_t signature);
// Whether a failure of that signature is worth a fresh process.
bool filing_wants(const struct session *session, uint64_t signature);
