// The knowledge that lanes hold, once for each kind of order, and the ways in which it grows.
#pragma once

#include "executor/checkers/state.h"

#define FOR_ORDERS(name, firmest) for (enum order name = (firmest); (name) < UNORDERED; (name)++)
#define FOR_KEPT_ORDERS(name, warp) FOR_ORDERS (name, (warp)->executor->checkers->firmest)
#define FOR_SCOPES(name, warp, widest)                      \
    for (enum scope name = SCOPE_BLOCK; (name) <= (widest); \
         (name) += (warp)->launch->cluster_blocks > 1 ? 1 : 2)

// What a fact is about. OF_WORK comes once for each kind of asynchronous work.
enum extent { OF_THREAD, OF_WARP, OF_BLOCK, OF_CLUSTER, OF_PREREQUISITES, OF_WORK };

static inline uint64_t threads_key(enum extent extent, uint32_t first_thread)
{
    return extent * (UINT64_C(1) << 32) + first_thread;
}

static inline uint64_t write_key(uint32_t thread, uint64_t location)
{
    return (hash_mix(location) + thread) | UINT64_C(1) << 63;
}

// As its owner addresses it, whichever block makes the access.
static inline uint64_t own_address(const struct access *access, uint32_t lane)
{
    return access->object->start + access->offsets[lane];
}

// Tells one place in shared memory from that of any other block. No extent is as large as a shared address.
static inline uint64_t shared_key(const struct access *access, uint32_t lane)
{
    return own_address(access, lane) << 32 | access_owner(access)->order->first_thread;
}

static inline uint32_t first_of_cluster(const struct warp *warp)
{
    return warp->block->order->first_of_cluster;
}

static inline uint32_t next_issued(const struct checkers *checkers)
{
    return checkers->first_issued + (uint32_t)checkers->issued.count;
}

static inline const struct knowledge *held(const struct holding *holding, uint32_t lane)
{
    return holding->lanes[holding->is_uneven ? lane : 0];
}

static inline struct holding *known(const struct warp *warp, enum order order)
{
    return &warp->order->holdings[order][KNOWN];
}

static inline struct holding *seen(const struct warp *warp, enum order order, enum scope scope)
{
    return &warp->order->holdings[order][SEEN + scope - SCOPE_BLOCK];
}

static inline struct holding *released(const struct warp *warp, enum order order, enum scope scope)
{
    return &warp->order->holdings[order][RELEASED + scope - SCOPE_BLOCK];
}

const struct knowledge *join(const struct warp *warp, const struct knowledge *ours,
                             const struct knowledge *theirs);
// NULL for a time of 0.
const struct knowledge *fact(const struct warp *warp, uint64_t key, uint32_t time);
// The first replaces what the lanes hold, and the second adds to it.
void hand_out(const struct warp *warp, uint32_t lanes, struct holding *holding,
              const struct knowledge *knowledge);
void learn(const struct warp *warp, uint32_t lanes, struct holding *holding,
           const struct knowledge *knowledge);
// Adds what any of the lanes holds to `pooled`.
const struct knowledge *pool(const struct warp *warp, uint32_t lanes, const struct holding *holding,
                             const struct knowledge *pooled);
// All that has happened before any of the lanes' next accesses, and what they themselves did before `time`.
const struct knowledge *snapshot(const struct warp *warp, uint32_t lanes, enum order order, uint32_t time);
// A fence that a whole warp runs is, formally, one fence for each lane. Their 32 facts are made only if lanes
// go on alone; one stands for them all once the warp has synchronized.
void resolve_warp_fences(const struct warp *warp, uint32_t lanes, bool synchronizes);
// Once no earlier launch matters any more.
void holdings_forget(struct checkers *checkers);
