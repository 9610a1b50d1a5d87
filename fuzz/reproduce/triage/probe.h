// Asks one stage of a verifier, again and again, whether inputs fail as a case does.
#pragma once

#include "reproduce/confirm.h"

struct probe {
    struct verifier *verifier;
    struct stage stage;
    const struct case_file *file; // its earlier inputs run first, and its finding is the one that counts
};

enum answer { ANSWER_NONE, ANSWER_PASSES, ANSWER_FAILS, ANSWER_FAILS_OTHERWISE };

// Repeats the input if the case's failure comes and goes. `drawn` receives the values that were really used.
// An input that takes more than `seconds` has no answer.
enum answer probe_ask(const struct probe *probe, const struct input *input, double seconds,
                      struct input *drawn);

// Wilson's 95% interval of the chance of failure.
struct interval {
    double lo, hi;
};
struct interval rate_interval(struct rate rate);
