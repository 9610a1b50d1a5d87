// Warns of threads that branch around a __syncthreads. They count as arrived once they have exited, so the
// barrier holds. But threads that return early are told from those that rejoin the code behind the barrier,
// for which the others' order was meant too, and where the compiler may make them wait for ever.
#include "base/text.h"
#include "executor/checkers/state.h"
#include "executor/report.h"

#include <stdlib.h>

void divergence_note_exit(struct warp *warp, uint32_t lanes)
{
    struct block_order *block = warp->block->order;
    const struct last_store *store = &warp->order->last_store;
    if (!(lanes & store->lanes) || store->interval != block->interval)
        return;
    block->exited_store = store->step;
    block->exited_thread = warp->first_thread + first_lane(lanes & store->lanes);
}

// Within one function.
static bool leads_to(const struct program *program, const struct step *from, const struct step *to)
{
    const struct step *steps = program->steps.items;
    bool *reached = memory_allocate(program->steps.count, sizeof *reached);
    ARRAY(const struct step *) pending = {0};
    ARRAY_PUSH(pending, from);
    while (pending.count)
        for (const struct step *step = pending.items[--pending.count]; !reached[step - steps]; step++) {
            reached[step - steps] = true;
            if (step->jumps)
                ARRAY_PUSH(pending, steps + step->target);
            if (step->ends_path && step->guard == TRUE_REGISTER)
                break;
        }
    const bool leads = reached[to - steps];
    free(pending.items);
    free(reached);
    return leads;
}

void checkers_syncthreads(struct warp *warp, const struct step *barrier, uint32_t lane)
{
    struct block_order *block = warp->block->order;
    struct checkers *checkers = block->checkers;
    const struct step *store = block->exited_store;
    block->exited_store = NULL;
    if (!store)
        return;
    barrier = blamed_step(warp, barrier, lane);
    if (checkers->examined[0] == barrier && checkers->examined[1] == store)
        return;
    checkers->examined[0] = barrier;
    checkers->examined[1] = store;
    const struct program *program = warp->launch->program;
    if (!leads_to(program, barrier, store) || leads_to(program, store, barrier))
        return;
    struct fault *warning = raise_warning(warp, barrier, lane, FAULT_DIVERGENCE, PTX_GLOBAL);
    if (!warning)
        return;
    warning->other = thread_actor(warp->launch, block->exited_thread, store);
    TEXT_SET(warning->detail,
             "some threads of the block branch around this barrier, and run the code behind it");
}
