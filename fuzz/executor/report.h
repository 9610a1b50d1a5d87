// Fills in faults and warnings.
#pragma once

#include "executor/machine.h"

// `thread` is counted through the grid.
struct actor thread_actor(const struct launch *launch, uint64_t thread, const struct step *step);

// The step itself; or, within the toolkit's own functions, the user's call that led there.
const struct step *blamed_step(const struct warp *warp, const struct step *step, uint32_t lane);

// Makes this the run's fault, for the caller to fill in further. The run must have none yet.
struct fault *raise_fault(struct warp *warp, const struct step *step, uint32_t lane, enum fault_kind kind);
// For a caller that can go on behind the fault that it has just filled in. If the user has suppressed that,
// it is forgotten, and the answer is true.
bool suppress_fault(struct executor *executor);
// As raise_fault, for a warning; NULL if its source line already has one of the kind.
struct fault *raise_warning(struct warp *warp, const struct step *step, uint32_t lane, enum fault_kind kind,
                            enum ptx_space space);
// Says where in the object an access was.
void report_place(struct fault *fault, const struct object *object, uint64_t address, uint64_t width);

// Whether the two come from one place in the source, as the copies in an unrolled loop do.
bool same_source_place(const struct ptx_instruction *a, const struct ptx_instruction *b);
