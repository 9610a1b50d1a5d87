// Where among its values a failure lives.
#pragma once

#include "reproduce/triage/probe.h"
#include "reproduce/triage/rule.h"

struct region {
    struct rule rule;                // over the values of the probe's case
    uint32_t tested, agreed, failed; // of samples that the rule was not fitted to
    bool is_approximate;             // some sample, fresh or not, refutes the rule
};

// Spends about `seconds`, and less if runs are quick.
struct region region_find(const struct probe *probe, double seconds);
// Whether the rule is worth telling: it is nearly always right, and better than a constant guess.
bool region_is_clear(const struct region *region);
// "probably fails when block.x is not a power of two (500 of 500 fresh samples agree)". Samples prove no
// rule.
struct rule_text region_describe(const struct region *region, const struct input *names);

enum { MAP_MAX_SIDE = 36 };

// Pass and fail over two values, with all the others as in the case.
struct map {
    struct axis {
        size_t count;                      // 0 for the second axis, if the case has only one value
        struct value values[MAP_MAX_SIDE]; // rising
        size_t own;                        // the place of the case's value
    } axes[2];
    enum answer answers[MAP_MAX_SIDE][MAP_MAX_SIDE]; // by the first axis, then the second
};

// Over the two values that matter most to the region. The cells that `seconds` left no time for have no
// answer.
void map_draw(const struct probe *probe, const struct region *region, double seconds, struct map *map);
