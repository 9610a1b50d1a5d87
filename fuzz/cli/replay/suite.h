// A list of cases, and their replay side by side.
#pragma once

#include "base/memory.h"
#include "cli/options.h"

// Those up to GRADE_KNOWN leave CI green. From GRADE_STALE on, the case was not checked.
enum grade {
    GRADE_PASS,
    GRADE_SKIPPED,     // it passes, but its failure needs checks that are missing here
    GRADE_KNOWN,       // it fails as its `expect` says
    GRADE_NEW,         // it fails, and nothing or something else was expected
    GRADE_FIXED,       // it passes, though its `expect` says otherwise
    GRADE_WARNED,      // it would do, but for --warnings-as-errors
    GRADE_STALE,       // the target no longer takes it as it was written
    GRADE_UNSUPPORTED, // this back end cannot run it
    GRADE_TROUBLE,     // it is malformed or too slow, or lanefuzz could not do the job
    GRADE_COUNT
};

struct result {
    const char *path;                                   // NULL for an input from the command line
    struct case_file file;                              // as it ran, with what it found
    char target[sizeof((struct case_file *)0)->target]; // that ran it
    struct verdict verdict;
    enum grade grade;
    bool had_failed; // the file records a finding, or expects one
    double seconds;
};

struct suite {
    ARRAY(char *) paths; // a NULL among them stands for an empty case
    bool may_be_empty;
    struct run_options *options;
    unsigned jobs;     // 0 to choose by the cores, the back end and the number of cases
    bool isolate;      // a fresh process for each case
    bool edits_values; // through `adjust`

    void *context;
    bool (*adjust)(void *context, struct case_file *file, struct error *error); // may be NULL
    // Called for each case, by target and then in the order of the paths, and never twice at once.
    void (*on_result)(void *context, const struct result *result);
};

// Adds a file, or every *.case below a folder, by name. Unless the suite may be empty, a folder
// without any is an error.
bool suite_add(struct suite *suite, const char *path, struct error *error);
// False if the target cannot run at all.
bool suite_run(struct suite *suite, struct error *error);
void suite_release(struct suite *suite);
