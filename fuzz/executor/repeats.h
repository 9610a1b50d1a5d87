// Leaves out launches that would only do again what an earlier one did, as those of a timing loop do.
//
// The executor is deterministic. So a launch with the same arguments, on the same contents of all the objects
// that the earlier one touched, has the same effects and the same faults. What it does not leave behind is
// its stamps, which matter only to work that is unordered with it. Before any such work, and before any
// launch that does run, the launch is made up for on copies of its memory. Once the host has waited for it,
// it never is.
#pragma once

#include "executor/machine.h"

// As launch_run, for a run with full checks whose settings allow it.
bool repeats_launch(struct executor *executor, const struct executor_launch *request, struct error *error);
// Before work on this timeline touches the object at the address.
void repeats_before_access(struct executor *executor, uint32_t timeline, uint64_t address);
// Before an object, a texture or a module goes away.
void repeats_forget(struct executor *executor);
// As if all launches had been waited for.
void repeats_release(struct executor *executor);
