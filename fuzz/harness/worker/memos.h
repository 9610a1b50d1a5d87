// The features of the latest inputs that showed something new, so that AFL++ can calibrate them without
// further runs.
#pragma once

#include "harness/coverage/coverage.h"

// Takes the features, and leaves a spare list in their place.
const feature_list *memos_add(const struct input *input, feature_list *features);
// NULL if there are none for the packed input.
const feature_list *memos_find(const uint8_t *bytes, size_t size);
