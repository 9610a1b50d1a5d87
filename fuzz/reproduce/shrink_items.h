// The passes of shrink_input that work on items. Each says whether the gate took anything.
#pragma once

#include "reproduce/shrink_gate.h"

// Tries to do without each.
bool items_drop(const struct input *best, shrink_gate *accepts, void *context);
// Towards one buffer, one scalar and the least amount.
bool items_shrink(const struct input *best, shrink_gate *accepts, void *context);
