// Finds the line of the user's host code in a call stack.
#pragma once

#include "device/settings.h"

// Sets the place to the innermost frame that `is_users` accepts and that has a line of the user's own. Where
// the code has no debugging information, or binutils is missing, the place stays as it is. Each address is
// looked up once in a process.
void host_lines_find(const struct call_stack *stack, bool (*is_users)(const void *address),
                     struct place *place);
// From now on, once among all the processes that name this folder, which is borrowed for good.
void host_lines_share(const char *folder);
