// Spares the minimizer the large inputs that are too small to wrap. Those pass, and take long about it.
#pragma once

#include "base/memory.h"
#include "reproduce/wrap.h"

// Set the first two members, and release `too_small` with free().
struct wrap_filter {
    struct verifier *verifier;
    struct wrap wrap;
    ARRAY(struct input) too_small;
    struct verdict traced; // the latest traced run
};

// Whether the candidate wraps as `best` does. If so, `traced` is its run.
bool wrap_filter_passes(struct wrap_filter *filter, const struct input *best, const struct input *candidate);
// The simplest input that traced runs find to wrap, under the same conditions.
void wrap_filter_shrink(struct wrap_filter *filter, struct input *input, bool (*should_stop)(void *context),
                        void *context);
