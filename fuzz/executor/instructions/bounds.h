// Finds the memory behind the addresses of a warp, and checks its bounds and alignment.
//
//     access_begin(&access, ...);
//     while (access_next(&access)) { read or write access.lanes; access_announce(&access); }
//
// Each round covers the lanes that address one object, which is nearly always all of them.
#pragma once

#include "executor/checkers/checkers.h"
#include "executor/warp.h"

// Where the lanes of a local or parameter access find their variable.
struct share {
    uint32_t lanes; // for which this holds
    uint64_t offset, stride;
};

// Sets `object` and `variable` for an address that is neither in a slot nor in the block's own shared memory;
// to NULL if it names nothing.
struct share access_find_part(struct access *access, uint64_t address);
void access_report(struct access *access, uint32_t lane);
// The rest of access_next for a lane whose access is bad. It reports that, unless it is suppressed.
bool access_strays(struct access *access, uint32_t lane);

// Reads or writes `width` bytes for each lane. `alignment` is at least that. False after a fault.
bool access_rows(struct warp *warp, const struct step *step, enum access_kind kind, uint32_t lanes,
                 const uint64_t addresses[WARP_LANES], uint8_t rows[WARP_LANES][WIDEST_ROW], uint32_t width,
                 uint32_t alignment);
bool access_one(struct warp *warp, const struct step *step, uint32_t lane, enum access_kind kind,
                uint64_t address, void *bytes, uint32_t width);

// The generic addresses that an operand and a displacement give in a space.
INLINE void generic_addresses(uint64_t *restrict addresses, const struct warp *warp, const struct step *step,
                              uint32_t index, int64_t displacement, enum ptx_space space)
{
    const union lanes *restrict base = operand(warp, step, index);
    const uint64_t kept = space == PTX_SHARED ? UINT32_MAX : UINT64_MAX;
    const uint64_t window = space == PTX_SHARED ? SHARED_REGION.base : 0;
    if (operand_shape(warp, step, index) == SHAPE_WIDE)
        FOR_ALL_LANES (lane)
            addresses[lane] = ((base->wide[lane] + (uint64_t)displacement) & kept) | window;
    else
        FOR_ALL_LANES (lane)
            addresses[lane] = ((base->narrow[lane] + (uint64_t)displacement) & kept) | window;
}

INLINE void access_at(struct access *access, struct warp *warp, const struct step *step,
                      enum access_kind kind, uint32_t lanes, const uint64_t *addresses, uint32_t width)
{
    warp->executor->effects += kind == ACCESS_WRITE;
    access->warp = warp;
    access->step = step;
    access->kind = kind;
    access->space = PTX_GENERIC;
    access->width = access->alignment = width;
    access->addresses = addresses;
    access->displacement = 0;
    access->async = NULL;
    access->pending = lanes;
}

// For a step whose first source is its address.
INLINE void access_begin(struct access *access, struct warp *warp, const struct step *step,
                         enum access_kind kind, uint32_t lanes, uint32_t width)
{
    const uint32_t index = step->destination_count;
    access_at(access, warp, step, kind, lanes, operand(warp, step, index)->wide, width);
    access->space = step->space;
    if (step->space != PTX_SHARED && operand_shape(warp, step, index) == SHAPE_WIDE) {
        access->displacement = (uint64_t)step->value;
    } else {
        generic_addresses(access->widened.wide, warp, step, index, step->value, step->space);
        access->addresses = access->widened.wide;
    }
}

INLINE struct share access_find(struct access *access, uint64_t address)
{
    const struct warp *warp = access->warp;
    if (address_is_in_large_slot(address))
        access->object = &warp->executor->slots[large_slot_of(address)];
    else if (cell_of(SHARED_REGION, address) < warp->launch->program->shared.count)
        access->object = &warp->block->shared.items[cell_of(SHARED_REGION, address)];
    else
        return access_find_part(access, address);
    access->variable = access->object;
    return (struct share){.lanes = ALL_LANES};
}

INLINE bool access_is_allowed(const struct access *access)
{
    const enum ptx_space space = access->object->space;
    if (space == PTX_CONST || space == PTX_PARAM)
        return access->kind == ACCESS_READ;
    return access->space == PTX_GENERIC || access->space == space ||
           (access->space == PTX_PARAM && space == PTX_LOCAL);
}

// Fills in the offsets. Returns the lanes that are within the variable, below those that are out of step.
INLINE uint64_t access_measure(struct access *access)
{
    const uint64_t *restrict addresses = access->addresses;
    uint64_t *restrict offsets = access->offsets;
    const uint64_t bias = access->displacement - access->variable->start, width = access->width;
    const uint64_t last = access->variable->bytes - width, unaligned = access->alignment - 1;
    uint64_t lanes = 0, in_step = addresses[0];
    if (lane_count(access->pending) <= FEW_LANES) {
        FOR_LANES (lane, access->pending) {
            offsets[lane] = addresses[lane] + bias;
            lanes |= (uint64_t)(offsets[lane] <= last && !(offsets[lane] & unaligned)) << lane;
        }
        return lanes;
    }
    for (uint64_t lane = 0; lane < WARP_LANES; lane++, in_step += width) {
        const uint64_t offset = addresses[lane] + bias;
        const uint64_t is_within = (offset <= last) & !(offset & unaligned);
        offsets[lane] = offset & -is_within;
        lanes |= (is_within | (uint64_t)(addresses[lane] != in_step) << WARP_LANES) << lane;
    }
    return lanes;
}

// False once all lanes are done, or after a fault.
INLINE bool access_next(struct access *access)
{
    if (!access->pending || has_faulted(access->warp->executor))
        return false;
    const uint32_t leader = first_lane(access->pending);
    const struct share share = access_find(access, access->addresses[leader] + access->displacement);
    uint64_t measured = 0;
    if (access->object && access->object->memory && access->variable->bytes >= access->width &&
        access_is_allowed(access))
        measured = access_measure(access);
    if (!has_lane((uint32_t)measured, leader))
        return access_strays(access, leader);
    FOR_LANES (lane, access->variable != access->object ? access->pending : 0)
        access->offsets[lane] += share.offset + lane * share.stride;
    access->is_contiguous = measured == ALL_LANES && access->variable == access->object;
    access->lanes = access->pending & (uint32_t)measured & share.lanes;
    access->pending &= ~access->lanes;
    access->changed = 0;
    return true;
}

INLINE void access_announce(const struct access *access)
{
    if (is_checking(access->warp->executor))
        checkers_access(access);
}
