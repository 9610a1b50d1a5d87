// One session of a campaign on one machine: AFL++ jobs search, while the verifier confirms and minimizes.
#pragma once

#include "campaign/settings.h"

struct campaign_result {
    struct tally tally; // of this session
    double seconds;
    size_t findings; // that stand, old ones included
    size_t stale;    // old findings whose cases can no longer run
    size_t warnings;
    struct suppressed suppressed; // in this session
};

// Takes over the verifier, which has run nothing yet. False if it could not do the job, which includes having
// checked nothing or got stuck; `result` is set either way.
bool campaign_run(const struct campaign_settings *settings, struct verifier *verifier,
                  struct campaign_result *result, struct error *error);
