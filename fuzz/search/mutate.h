// Changes to drawn inputs, aimed at where kernels go wrong. Every value stays within its range.
#pragma once

#include "base/random.h"
#include "case/input.h"

struct mutation_sources {
    struct random *random;
    const int64_t *constants; // numbers that the code under test has compared
    size_t constant_count;
    const struct input *other; // to take values from; may be NULL
};

// Applies a few mutations.
void input_mutate(struct input *input, const struct mutation_sources *sources);
// Draws anew the values whose positions are set in `which`, and favours small ones.
void input_vary(struct input *input, uint64_t which, struct random *random);
// Every number of a range, and every condition, is as likely as any other.
void input_draw_uniformly(struct input *input, struct random *random);
