// Runs a case to see whether it fails. Every command, and every part of a campaign, does so through here.
#pragma once

#include "reproduce/verifier.h"

// How often a case that passes is run again.
enum tries {
    TRIES_BY_RATE, // until a failure of the case's rate would be missed once in a thousand times
    TRIES_ONE,
    TRIES_MANY, // by its rate, and for up to a second besides: the failure may have no rate yet
};

// All zero runs the case as it was written, with all checks.
struct confirm_settings {
    const struct input *input; // runs in place of the case's own
    const struct stage *stage; // is the only one asked; implies `fit`
    bool fit;         // the search chose the values, so the target may ignore them or move them into range
    bool is_edited;   // the user has changed some values, so the target may ignore others
    bool fresh;       // start in a new process; a case with earlier inputs always does
    bool alone_first; // the earlier inputs run only if the case passes without them
    enum tries tries;
};

struct confirmation {
    struct verdict verdict;   // of the latest run
    struct platform platform; // that gave it,
    struct stage stage;       // and by which worker
    unsigned runs;
    bool lacks_checks; // it passed, but the failure that the case records needs checks that were not made
    // The inputs that ran before it, as the target drew them. After a pass, only those that were checked.
    size_t earlier_count;
    struct input earlier[CASE_MAX_EARLIER];
};

// True if the case fails. Without `fit`, names match whatever their letter case, and a case that passed but
// did not run as it was written has OUTCOME_STALE.
bool confirm(struct verifier *verifier, const struct case_file *file, const struct confirm_settings *settings,
             struct confirmation *result);

// Gives the case the inputs, the finding and the platform of a run that failed.
void confirmation_record(const struct confirmation *result, struct case_file *file);
// Gives it the earlier inputs alone.
void confirmation_record_earlier(const struct confirmation *result, struct case_file *file);
