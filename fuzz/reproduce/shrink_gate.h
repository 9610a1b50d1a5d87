// What the passes that shrink an input propose to.
#pragma once

#include "case/input.h"

// Replaces *best with the candidate, as the target drew it, if that is simpler and fails in the same way.
typedef bool shrink_gate(void *context, const struct input *candidate);
