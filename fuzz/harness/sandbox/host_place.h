// Where the target's host code is.
#pragma once

#include "device/device.h"

// `innermost` is the instruction that a signal interrupted, or else a return address. The frames within it
// are left out.
void call_stack_take(struct call_stack *stack, const char *innermost, bool was_interrupted);

// host_lines_find, for the code of a built target.
void host_place_find(const struct call_stack *stack, struct place *place);
