// Finds the line of the user's host code in a call stack.
#pragma once

#include "device/device.h"

// `innermost` is the instruction that a signal interrupted, or else a return address. The frames within it
// are left out.
void call_stack_take(struct call_stack *stack, const char *innermost, bool was_interrupted);

// Sets the function, file and line, unless binutils or the debugging information is missing. Each address is
// looked up once in a process.
void host_place_find(const struct call_stack *stack, struct place *place);
