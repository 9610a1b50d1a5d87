// What a triage has measured, and the likely cause that follows from it.
#pragma once

#include "reproduce/triage/region.h"

// The checks make most bugs fail on every run. What comes and goes is the symptom that a program would show
// without them, so each change is seen in both views.
enum view { VIEW_VERDICT, VIEW_SYMPTOM, VIEW_COUNT };

#define TRIAGE_FACTORS(X)       \
    X(NONE, "as it is")         \
    X(NEIGHBOURS, "neighbours") \
    X(POISON, "poison")         \
    X(SCHEDULE, "schedule")     \
    X(STREAMS, "streams")       \
    X(PLAN, "cufft-plan")       \
    X(DATA, "data")             \
    X(VARIANT, "build-variant") \
    X(BACKEND, "back-end")      \
    X(HISTORY, "earlier-inputs")

enum factor {
#define X(id, name) FACTOR_##id,
    TRIAGE_FACTORS(X)
#undef X
        FACTOR_COUNT
};

const char *factor_name(enum factor factor);

struct trial_row {
    enum factor factor;
    char setting[48];
    struct rate rates[VIEW_COUNT]; // without runs where the change does not apply
    bool matters[VIEW_COUNT];      // its interval lies clear of the unchanged case's, or:
    bool has_other_results;        // the symptom stays, with other wrong values
};

enum { TRIAGE_MAX_ROWS = 32 };

struct triage {
    struct case_file file; // as drawn, with the finding; of KIND_NONE if nothing made it fail
    struct stage stage;    // that gives the verdict
    size_t row_count;
    struct trial_row rows[TRIAGE_MAX_ROWS]; // the first is the unchanged case
    const char *cause;                      // one word, for programs
    char explanation[768];
    bool has_steady;
    struct case_file steady; // failed on every one of
    struct rate steady_rate; // these runs
    struct region region;
    bool was_cut_short; // time ran out, so not every change was tried
};

bool triage_factor_matters(const struct triage *triage, enum factor factor, enum view view);
// Sets the cause and its explanation from the rows.
void triage_conclude(struct triage *triage);
