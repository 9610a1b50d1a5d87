// Finds the 32-bit arithmetic that wraps on a failing input because the input is large.
#pragma once

#include "reproduce/verifier.h"

enum { QUICK_TRACE_BUDGET = 256 };

struct wrap {
    uint64_t site;                  // 0 if there is none
    struct trace_settings settings; // under which a traced run shows it
};

// One that also wraps on much smaller inputs does not count: a hash does that, and is meant to.
struct wrap wrap_find(struct verifier *verifier, const struct input *drawn);
// A traced run. `traced` has its values as the target drew them.
double wrap_fullness(struct verifier *verifier, const struct wrap *wrap, const struct input *input,
                     struct verdict *traced);
// The input with one value a step nearer to its simplest. False if that value is no size, or the simplest
// already.
bool input_step_down(const struct input *drawn, size_t index, struct input *smaller);
// Adds its place and its operands to the finding, if there is one.
void wrap_explain(struct verifier *verifier, const struct input *drawn, struct finding *finding);

// Whether a value is a whole number, and no surplus of blocks.
bool value_may_be_size(const struct value *value);
// The product of such values.
double input_bulk(const struct input *input);
// Divides each of them.
void input_scale_down(struct input *input, int64_t divisor);
