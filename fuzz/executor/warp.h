// What a step may do to its warp: use registers, park lanes and spend loop turns.
#pragma once

#include "executor/machine.h"

void warp_park(struct warp *warp, const struct step *step, uint32_t lanes, enum group_state state);
// Parks `lanes` at `to`, and the other active lanes behind `step`. Returns NULL, for the step to return.
const struct step *warp_divert(struct warp *warp, const struct step *step, uint32_t lanes,
                               const struct step *to, enum group_state state);
// Sends `lanes` to `to`, and the other active lanes behind `step`. Those that are then ahead are parked, and
// the rest resume. Returns NULL too.
const struct step *warp_split(struct warp *warp, const struct step *step, uint32_t lanes,
                              const struct step *to);
// Removes a group from the list, and moves the last into its place.
static inline struct group warp_take_group(struct warp *warp, uint32_t index)
{
    const struct group group = warp->groups[index];
    if (index != --warp->group_count)
        warp->groups[index] = warp->groups[warp->group_count];
    return group;
}

// Charges the lanes a loop turn. False if they are past their budget, which is then the fault.
bool warp_charge_turn(struct warp *warp, const struct step *step, uint32_t lanes);

// Of its registers, and of where its lanes stand.
uint64_t warp_hash(const struct warp *warp);
void fill_register(struct warp *warp, uint32_t number, uint64_t value);

static inline union lanes *operand(const struct warp *warp, const struct step *step, uint32_t index)
{
    return &warp->registers[step->operands[index]];
}

static inline enum shape operand_shape(const struct warp *warp, const struct step *step, uint32_t index)
{
    return warp->shapes[step->operands[index]];
}

static inline uint64_t operand_value(const struct warp *warp, const struct step *step, uint32_t index,
                                     uint32_t lane)
{
    return lane_value(operand(warp, step, index), operand_shape(warp, step, index), lane);
}

static inline void set_operand_value(const struct warp *warp, const struct step *step, uint32_t index,
                                     uint32_t lane, uint64_t value)
{
    set_lane_value(operand(warp, step, index), operand_shape(warp, step, index), lane, value);
}

// Whether a load may overwrite the lanes that take no part, and so should. What they hold is often an old
// integer, which as a float is subnormal and makes the host's multiplications many times slower.
static inline bool clears_idle_lanes(const struct warp *warp, const struct step *step)
{
    return step->overwrites > warp->convergence;
}

// The warp has read something that another thread may change. A loop that sees the same twice is waiting.
static inline void warp_polled(struct warp *warp, uint64_t seen)
{
    warp->turns.polled = true;
    warp->turns.seen = hash_mix(warp->turns.seen + seen);
}

// Where the warp's next step goes: on, unless there is a fault.
static inline const struct step *next_step(const struct warp *warp, const struct step *step)
{
    return has_faulted(warp->executor) ? NULL : step + 1;
}
