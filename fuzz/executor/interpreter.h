// Runs the lanes of one warp. Lanes that part ways are parked in groups, and the group at the earliest step
// runs first, so that they meet again as soon as their paths do.
#pragma once

#include "executor/native/native.h"
#include "executor/warp.h"

// Takes a warp's storage from the executor's spares, with all its lanes at the kernel's first step.
struct warp *warp_start(struct executor *executor, struct launch *launch, struct block *block,
                        uint32_t index);
void warp_destroy(struct warp *warp);

// For warp_run. `wakes` gives the spinning lanes their turn.
void warp_run_groups(struct warp *warp, bool wakes);

// Runs until all lanes have exited, the state is no longer runnable, or there is a fault.
// The usual way from one barrier to the next is kept short: a whole warp runs native code.
INLINE void warp_run(struct warp *warp, const struct program *program)
{
    const uint8_t *code = program->native->versions[WHOLE_WARP].code;
    if (!code || warp->groups->lanes != ALL_LANES || warp->groups->state != GROUP_READY) {
        warp_run_groups(warp, true);
        return;
    }
    warp->group_count = 0;
    warp->active = ALL_LANES;
    warp->convergence = NEVER_DIRECT;
    warp->rejoin = program->end;
    const struct step *step = native_run(code, WHOLE_WARP, warp, warp->groups->step);
    if (step)
        warp_park(warp, step, warp->active, GROUP_READY);
    if (warp->state == WARP_RUNNABLE && warp->live)
        warp_run_groups(warp, false);
}
