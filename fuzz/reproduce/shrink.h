// Proposes simpler inputs. It runs nothing itself.
#pragma once

#include "case/input.h"

// Replaces *best with the candidate, as the target drew it, if that is simpler and fails in the same way.
typedef bool shrink_gate(void *context, const struct input *candidate);

// Goes on until the gate has turned down all that it can think of.
void shrink_input(const struct input *best, shrink_gate *accepts, void *context);
