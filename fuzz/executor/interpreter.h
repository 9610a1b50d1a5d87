// Runs the lanes of one warp. Lanes that part ways are parked in groups, and the group at the earliest step
// runs first, so that they meet again as soon as their paths do.
#pragma once

#include "executor/warp.h"

// Takes a warp's storage from the executor's spares, with all its lanes at the kernel's first step.
struct warp *warp_start(struct executor *executor, struct launch *launch, struct block *block,
                        uint32_t index);
void warp_destroy(struct warp *warp);

// Runs the block's `running` warp until all its lanes have exited, it is no longer runnable, or there is a
// fault. At a barrier native code may go on with the warps whose turns come next, and then changes `running`.
void warp_run(struct block *block);

static inline bool is_runnable(const struct warp *warp)
{
    return warp->state == WARP_RUNNABLE && !has_lane(warp->block->hold.warps, warp->index);
}
