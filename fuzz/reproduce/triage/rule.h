// Finds a short condition on the values that tells failing samples from passing ones.
#pragma once

#include "case/input.h"

enum { RULE_MAX_SAMPLES = 1024, RULE_MAX_VALUES = 16, RULE_MAX_TESTS = 3 };

// The values are those of some input, by position.
struct sample {
    double values[RULE_MAX_VALUES];
    bool fails;
};

enum relation { RELATION_ABOVE, RELATION_EQUAL, RELATION_MULTIPLE, RELATION_POWER_OF_TWO };

// As in "size * channels is not a multiple of block.x".
struct test {
    uint8_t first, second; // indices of values
    char operation;        // '*', '+', or 0 for the first alone
    enum relation relation;
    bool negated;
    bool against_value; // then `other` is its index; else `constant` counts
    uint8_t other;
    double constant;
    bool is_alternative; // joined to the tests before it by "or" rather than "and"
};

// Without tests, it says that every sample fails.
struct rule {
    size_t count;
    struct test tests[RULE_MAX_TESTS];
};

// `names` has the values that the samples list.
struct rule rule_fit(const struct input *names, const struct sample *samples, size_t count);
bool rule_holds(const struct rule *rule, const struct sample *sample);

struct rule_text {
    char text[640];
};
struct rule_text rule_describe(const struct rule *rule, const struct input *names);
