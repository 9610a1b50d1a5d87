// One access of a warp to memory, as instructions make it and checkers see it.
#pragma once

#include "executor/warp.h"

#include <string.h>

// With no more lanes than these, it is faster to leave the others alone.
enum { FEW_LANES = 6 };
enum { WIDEST_ROW = 16 }; // bytes of one lane

// Work that goes on beside the thread that has issued it. The kind says which wait ends it.
enum async_kind {
    ASYNC_NONE,
    ASYNC_COPY,       // cp.async
    ASYNC_STORE,      // st.async or red.async
    ASYNC_BULK_COPY,  // to shared memory
    ASYNC_BULK_READ,  // a bulk copy to global memory, while it reads its source,
    ASYNC_BULK_WRITE, // and until it has written
    ASYNC_MAP_READ,   // of a tensor map
    ASYNC_WGMMA,
    ASYNC_TCGEN05,
    ASYNC_TENSOR_LOAD, // from tensor memory
    ASYNC_TENSOR_STORE,
    ASYNC_KIND_COUNT
};

// The first numbers of such work. Later ones count its issues.
enum {
    ASYNC_ENDED,   // it counts as an access of the thread itself
    ASYNC_ENDLESS, // until a wait lands it, by making the access again
    ASYNC_FIRST_ISSUED
};

struct async {
    enum async_kind kind;
    uint32_t number;
    enum semantics semantics; // these two replace those of the step
    uint32_t element_bytes;
    bool lands;
    const void *values; // that a write will store, where writing the same again is harmless; else NULL
};

struct access {
    // By lane, from the start of the object's memory. Unless the lanes are few, those of the others are
    // within the object too.
    alignas(64) uint64_t offsets[WARP_LANES];
    union lanes widened; // room for the addresses

    struct warp *warp;
    const struct step *step;
    enum access_kind kind;
    enum ptx_space space;
    uint32_t width, alignment;
    const uint64_t *addresses; // generic, once the displacement is added
    uint64_t displacement;
    const struct async *async; // or NULL
    uint32_t pending;          // lanes for later rounds

    uint32_t lanes;
    uint32_t changed;   // the lanes of a write that left other bytes than they found
    bool is_contiguous; // all 32 lanes are within the object, each right behind the last
    struct object *object;
    const struct object *variable; // what is addressed: the object, or a part of it
    struct object part;
    struct block *peer; // for access_owner
};

// The block whose shared memory is addressed.
INLINE struct block *access_owner(const struct access *access)
{
    return access->variable == access->object ? access->warp->block : access->peer;
}

INLINE uint8_t *access_memory(const struct access *access, uint32_t lane)
{
    return access->object->memory + access->offsets[lane];
}

INLINE uint64_t access_address(const struct access *access, uint32_t lane)
{
    return access->addresses[lane] + access->displacement;
}

// The lanes of the round, in the order in which they act on memory.
#define FOR_ACCESS_LANES(lane, access)                                          \
    for (uint32_t lane##_flip = (access)->warp->lane_flip,                      \
                  lane##_rest = flip_lanes((access)->lanes, lane##_flip), lane; \
         lane##_rest && (lane = first_lane(lane##_rest) ^ lane##_flip, true);   \
         lane##_rest &= lane##_rest - 1)

INLINE uint64_t read_element(const uint8_t *memory, uint32_t bytes)
{
    switch (bytes) {
    case 1:
        return *memory;
    case 2: {
        uint16_t value;
        memcpy(&value, memory, sizeof value);
        return value;
    }
    case 4: {
        uint32_t value;
        memcpy(&value, memory, sizeof value);
        return value;
    }
    default: {
        uint64_t value;
        memcpy(&value, memory, sizeof value);
        return value;
    }
    }
}

// Returns whether the memory changed.
INLINE bool write_element(uint8_t *memory, uint32_t bytes, uint64_t value)
{
    const bool changes = read_element(memory, bytes) != extend(value, 8 * bytes, false);
    if (bytes == 4)
        memcpy(memory, &value, 4);
    else if (bytes == 8)
        memcpy(memory, &value, 8);
    else if (bytes == 2)
        memcpy(memory, &value, 2);
    else
        *memory = (uint8_t)value;
    return changes;
}

// A strong access has read `seen`, which its thread may be waiting to change.
INLINE void access_polled(const struct access *access, uint64_t seen)
{
    struct warp *warp = access->warp;
    warp_polled(warp, hash_mix(access_address(access, first_lane(access->lanes))) + seen);
    if (access->object->is_shared_with_host &&
        (access->step->semantics == VOLATILE || ptx_has(access->step->instruction, "sys")))
        warp->executor->last_to_poll_host = warp->launch->number;
}
