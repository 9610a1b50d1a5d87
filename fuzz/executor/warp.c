#include "executor/warp.h"

#include "executor/report.h"

#include <string.h>

void warp_park(struct warp *warp, const struct step *step, uint32_t lanes, enum group_state state)
{
    if (!lanes)
        return;
    for (uint32_t i = 0; i < warp->group_count; i++) {
        struct group *group = &warp->groups[i];
        if (group->step == step && group->state == state) {
            group->lanes |= lanes;
            return;
        }
    }
    warp->groups[warp->group_count++] = (struct group){step, lanes, state};
}

const struct step *warp_divert(struct warp *warp, const struct step *step, uint32_t lanes,
                               const struct step *to, enum group_state state)
{
    warp_park(warp, to, lanes, state);
    warp_park(warp, step + 1, warp->active & ~lanes, GROUP_READY);
    return NULL;
}

const struct step *warp_split(struct warp *warp, const struct step *step, uint32_t lanes,
                              const struct step *to)
{
    const struct step *ahead = MAX(to, step + 1);
    const uint32_t parked = to > step ? lanes : warp->active & ~lanes;
    warp_park(warp, ahead, parked, GROUP_READY);
    warp->active &= ~parked;
    warp->convergence = DIRECT_IF_CONVERGED;
    warp->rejoin = MIN(warp->rejoin, ahead);
    warp->resume = MIN(to, step + 1);
    return NULL;
}

// Moves the turns that were only counted into each lane's total. Returns the lane that has spent most.
static uint32_t spend_turns(struct turns *turns, uint32_t next_lanes)
{
    if (!turns->has_spent)
        memset(turns->spent, 0, sizeof turns->spent);
    turns->has_spent = true;
    FOR_LANES (lane, turns->lanes)
        turns->spent[lane] += turns->count;
    uint32_t busiest = first_lane(next_lanes);
    FOR_LANES (lane, next_lanes)
        if (turns->spent[lane] > turns->spent[busiest])
            busiest = lane;
    return busiest;
}

bool warp_charge_turn(struct warp *warp, const struct step *step, uint32_t lanes)
{
    struct turns *turns = &warp->turns;
    const uint64_t budget = warp->executor->settings.budget;
    uint32_t busiest = first_lane(lanes);
    uint64_t spent = 0;
    if (turns->lanes) {
        busiest = spend_turns(turns, lanes);
        spent = turns->spent[busiest];
    }
    if (spent >= budget) {
        raise_fault(warp, step, busiest, FAULT_BUDGET);
        return false;
    }
    turns->lanes = lanes;
    turns->count = 1;
    turns->limit = (uint32_t)MIN(budget - spent, UINT32_MAX);
    return true;
}

uint64_t warp_hash(const struct warp *warp)
{
    uint64_t hash = (uintptr_t)warp->resume;
    for (const struct group *group = warp->groups; group < warp->groups + warp->group_count; group++)
        hash += hash_mix((uint64_t)(group->step - warp->steps) << WARP_LANES | group->lanes);
    for (size_t i = 0; i < warp->launch->program->shapes.count; i++)
        FOR_LANES (lane, warp->live)
            hash = hash_mix(hash + lane_value(&warp->registers[i], warp->shapes[i], lane));
    return hash;
}

VECTOR_FUNCTION(void, fill, (union lanes * to, enum shape shape, uint64_t value), (to, shape, value))
{
    fill_lanes(to, shape, value);
}

void fill_register(struct warp *warp, uint32_t number, uint64_t value)
{
    fill(&warp->registers[number], warp->shapes[number], value);
}
