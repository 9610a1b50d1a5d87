// A campaign's verifier. While it waits for a verdict the supervisor goes on ticking, and --time holds.
#pragma once

#include "campaign/supervisor.h"
#include "reproduce/confirm.h"

struct checker {
    struct supervisor *supervisor;
    struct verifier *verifier;
    struct confirmation latest;
    struct history history; // of the inputs that checker_try has run since the last confirmation
    uint64_t saves_seen;    // the shared saved_count when the unconfirmed failures were last listed
    double yield_time;      // from then on the run gives way to more urgent work; infinite for most
    bool gave_up;           // the latest run was cut short
};

// Takes over the verifier.
void checker_open(struct checker *checker, struct supervisor *supervisor, struct verifier *verifier);
// On failure, the old verifier stays.
bool checker_change_backend(struct checker *checker, enum backend backend, struct error *error);

// `confirm` into `latest`. It passes on warnings, and an error ends the campaign.
bool checker_confirm(struct checker *checker, const struct case_file *file, struct confirm_settings settings);
// One run of an input from the search, on every stage if `stage` is NULL. It gives way once a failure waits,
// or the search has ended.
bool checker_try(struct checker *checker, const struct stage *stage, const struct input *input);
// The same on one stage, for an input that lanefuzz has made up itself: so an error does not end the
// campaign. The history does not have it.
bool checker_explore(struct checker *checker, struct stage stage, const struct input *input);
// Whether work at the verifier's leisure should give way.
bool checker_is_wanted_elsewhere(const struct checker *checker);
// Saves a failure to be confirmed, unless its signature is known. `history` may be NULL.
void checker_save_failure(struct checker *checker, const struct history *history,
                          const struct verdict *verdict, const struct platform *platform);
// Whether failures have been saved since they were last listed.
bool checker_has_news(const struct checker *checker);
// Ticks the supervisor, and ends the campaign if the target has been rebuilt.
void checker_tick(struct checker *checker);
