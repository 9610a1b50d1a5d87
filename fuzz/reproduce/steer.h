// Grows an input until a chosen piece of its 32-bit arithmetic wraps. It takes only traced runs, which cost
// little at any size.
#pragma once

#include "base/random.h"
#include "reproduce/verifier.h"

// Set the first five members.
struct steering {
    struct verifier *verifier;
    struct trace_settings settings;
    struct random *random;
    bool (*should_stop)(void *context);
    void *context;

    struct verdict base, reached, latest; // traced runs
    bool was_refused;                     // some growth of the latest survey
    struct calculations largest;          // of all runs since steer_survey began
};

// Traces the input as the base, and grows all its values as far as the target lets them. False if the target
// does not take the input.
bool steer_survey(struct steering *steering, const struct input *input);
// Starts from the base, and grows only the values that fill the site. `reached` is then a run on which it has
// only just wrapped, or else the nearest to that. Returns its fullness.
double steer_to_wrap(struct steering *steering, uint64_t site);
