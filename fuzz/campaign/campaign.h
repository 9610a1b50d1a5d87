// One session of a campaign on one machine: AFL++ jobs search, and the judge confirms and minimizes.
#pragma once

#include "campaign/summary.h"
#include "reproduce/verifier.h"

#include <signal.h>

// What the user is told while it runs.
struct campaign_observer {
    // Many times a second. `seconds_left` is infinite without a limit.
    void (*on_progress)(void *context, const struct progress *progress, size_t findings, double seconds_left);
    // A new finding, or with `is_old` what has become of one from an earlier session.
    void (*on_finding)(void *context, const struct case_file *file, const char *path, enum standing standing,
                       bool is_old);
    void (*on_warning)(void *context, const struct finding *warning); // once each
    void (*on_note)(void *context, const char *note);
    void *context;
};

struct campaign_settings {
    struct verifier_settings verifier; // with the back end settled
    const char *path;                  // of the folder
    const char *node;                  // NULL, unless several tasks share the folder
    size_t jobs;
    double seconds; // may be infinite
    bool continues; // the last session was cut short, and what it has spent counts towards `seconds`
    uint64_t seed;
    bool stop_on_finding;
    bool unguided; // draw every value uniformly, as a baseline for the search
    // Counts requests to stop. After the first, failing inputs are still confirmed; after the second, they
    // wait for the next session.
    const volatile sig_atomic_t *interrupts;
    struct campaign_observer observer;
};

struct campaign_result {
    struct tally tally; // of this session
    double seconds;
    size_t findings; // that stand, old ones included
    size_t warnings;
};

// Takes over the judge, who has run nothing yet. False if it could not do the job, which includes having
// checked nothing; `result` is set either way.
bool campaign_run(const struct campaign_settings *settings, struct verifier *verifier,
                  struct campaign_result *result, struct error *error);
