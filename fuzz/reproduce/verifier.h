// Gets the whole verdict on an input, from worker processes of a built target.
//
// On the gpu back end an input goes through the executor's slower checks and the instrumented kernels, and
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
    const char *likely_target; // a case's: it stands in for `target`, unless the only one has another name
    enum backend backend;      // BACKEND_CPU or BACKEND_GPU
    uint64_t budget;
    bool exit_discards;
    bool quiet;           // drop what the user's code prints, which otherwise goes to standard error
    bool want_coverage;   // fill in each verdict's
    double check_seconds; // that the executor may spend on an input beside a GPU
};

// Starts the first worker, so that a missing GPU or a wrong path fails here. The strings are borrowed.
struct verifier *verifier_create(const struct verifier_settings *settings, struct error *error);
void verifier_destroy(struct verifier *verifier);

// From now on `keep_waiting` is called every few milliseconds while a worker is busy. If it returns false,
// the worker is ended and its input counts as OUTCOME_SLOW.
void verifier_watch(struct verifier *verifier, bool (*keep_waiting)(void *context), void *context);

const char *verifier_target_name(const struct verifier *verifier);
// Of the back end that was asked for.
const struct platform *verifier_platform(const struct verifier *verifier);

// With `fit`, values that are out of range are moved into it. `seen_on` may be NULL; it receives the platform
// that gave the verdict.
void verify_input(struct verifier *verifier, const struct input *input, bool fit, struct verdict *verdict,
                  struct platform *seen_on);
// Judges a case as it was written: after its earlier inputs, as often as its rate calls for, and whatever the
// letter case of its names.
void verify_case(struct verifier *verifier, const struct case_file *file, struct verdict *verdict,
                 struct platform *seen_on);
// Enough runs to miss a failure of this rate about once in a thousand times; 1 for a steady one.
unsigned rate_tries(struct rate rate);
// Ends the workers that have run anything, so that the next input meets fresh processes.
void verifier_restart(struct verifier *verifier);
bool verifier_is_fresh(const struct verifier *verifier);

// One worker of a judge.
struct stage {
    enum variant variant;
    enum backend backend;
    bool shallow; // the executor looks for races and uninitialized reads only once the result is wrong
};

bool verifier_has_stage(const struct verifier *verifier, struct stage stage);
// False for a failure that was seen in a variant that is not built, or in unmodified kernels without a GPU.
bool verifier_can_repeat(const struct verifier *verifier, const struct platform *seen_on);
// The one that gave verify_input's latest verdict.
struct stage verifier_deciding_stage(const struct verifier *verifier);
// A run on the GPU that takes longer may be a deadlock, so the executor gets its input.
enum { STALL_SECONDS = 1 };
// Asks one stage alone, with `fit`. If its run deadlocks, the verdict is the executor's.
void verify_stage(struct verifier *verifier, struct stage stage, const struct input *input,
                  struct verdict *verdict);
void verifier_restart_stage(struct verifier *verifier, struct stage stage);
// As of the stage's latest run.
const struct platform *verifier_stage_platform(struct verifier *verifier, struct stage stage);
