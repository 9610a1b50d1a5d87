// Gets the whole verdict on an input, from worker processes of a built target.
//
// On the gpu back end an input goes through the executor's full checks and the instrumented kernels, and
// then, only if it is clean so far, through the unmodified build. It does so in every variant that was built.
// Workers start when first needed and again after they die, so no input is blamed for another's fault. They
// end with the thread that started them.
#pragma once

#include "case/case_file.h"
#include "reproduce/variant.h"

// All zero but the path is the default.
struct verifier_settings {
    const char *path;          // of the built target
    const char *target;        // which LF_TARGET; NULL if there is only one
    const char *likely_target; // a case's: in any letter case, it stands in for `target`, unless the only one
                               // has another name
    enum backend backend;      // BACKEND_CPU or BACKEND_GPU
    uint64_t budget;
    unsigned accepted; // items that the search's inputs may have, beside the target's own
    struct limits limits;
    bool exit_discards;
    bool quiet;           // drop what the user's code prints, which otherwise goes to standard error
    bool want_coverage;   // fill in each verdict's
    bool quick_compare;   // as in struct request
    double check_seconds; // that the executor may spend on an input beside a GPU
    double start_seconds; // that the executor may take to start; unlike a GPU's driver, it compiles nothing
    bool lacks_likely_target; // set by verifier_create, if that is why it failed
};

// Starts the first worker, so that a missing GPU or a wrong path fails here. The strings are borrowed.
struct verifier *verifier_create(struct verifier_settings *settings, struct error *error);
void verifier_destroy(struct verifier *verifier);

// From now on `keep_waiting` is called before each run, and every few milliseconds while a worker is busy. If
// it returns false, the run is given up and its input counts as OUTCOME_SLOW.
void verifier_watch(struct verifier *verifier, bool (*keep_waiting)(void *context), void *context);
// From that time on, every run is given up likewise. Returns the deadline that it had, at first INFINITY.
double verifier_set_deadline(struct verifier *verifier, double deadline);
// From now on, an input with a large buffer is given up after so long; with 0, never. Returns what it had.
double verifier_set_large_seconds(struct verifier *verifier, double seconds);
// How long a command may go on after its --time, to confirm what it has found.
enum { OVERTIME_SECONDS = 15 };

// False once the target's files have changed. From then on every verdict is that error, so that the findings
// of two builds never mix.
bool verifier_check_build(const struct verifier *verifier, struct error *error);

const char *verifier_target_name(const struct verifier *verifier);
// Whether a case that names this target, or none, is meant for the one that runs.
bool verifier_stands_for(const struct verifier *verifier, const char *target);
// Of the back end that was asked for.
const struct platform *verifier_platform(const struct verifier *verifier);

// Ends the workers that have run anything, so that the next input meets fresh processes.
void verifier_restart(struct verifier *verifier);
bool verifier_is_fresh(const struct verifier *verifier);

// One worker of a verifier.
struct stage {
    enum variant variant;
    enum backend backend;
    bool fast_checks; // the executor looks for races and uninitialized reads only once the result is wrong
};

bool verifier_has_stage(const struct verifier *verifier, struct stage stage);
// False for a failure that was seen in a variant that is not built, or in unmodified kernels without a GPU.
bool verifier_can_repeat(const struct verifier *verifier, const struct platform *seen_on);

// Runs the input once, and returns the stage that gave the verdict. With `fit`, values that are out of range
// are moved into it. This and verify_stage are what `confirm` is made of.
struct stage verify_input(struct verifier *verifier, const struct input *input, bool fit,
                          struct verdict *verdict, struct platform *seen_on);
// Asks one stage alone, with `fit`. If its run deadlocks, the verdict is the executor's.
void verify_stage(struct verifier *verifier, struct stage stage, const struct input *input,
                  struct verdict *verdict);
void verifier_restart_stage(struct verifier *verifier, struct stage stage);
// As of the stage's latest run.
const struct platform *verifier_stage_platform(struct verifier *verifier, struct stage stage);

struct trace_settings {
    uint64_t budget; // 0 for the verifier's own
    double seconds;
    uint64_t site_to_locate;
};

// A traced run, as in case/verdict.h, with `fit`.
void verifier_trace(struct verifier *verifier, const struct input *input,
                    const struct trace_settings *settings, struct verdict *verdict);
