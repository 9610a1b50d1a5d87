#include "executor/checkers/holdings.h"

// Lanes and orders mostly repeat each other's steps. Through a cache they get the very same sets, which are
// then quick to compare and to join.
static struct cached_knowledge *cache_row(struct cached_knowledge *cache, uint64_t a, uint64_t b)
{
    struct cached_knowledge *row = &cache[hash_mix(a * 31 + b) % KNOWLEDGE_CACHE_ROWS];
    if (row->a != a || row->b != b)
        *row = (struct cached_knowledge){a, b, NULL};
    return row;
}

const struct knowledge *join(const struct warp *warp, const struct knowledge *ours,
                             const struct knowledge *theirs)
{
    struct checkers *checkers = warp->executor->checkers;
    if (!ours || !theirs || ours == theirs)
        return theirs ? theirs : ours;
    struct cached_knowledge *row = cache_row(checkers->joins, (uintptr_t)ours, (uintptr_t)theirs);
    if (!row->result)
        row->result = knowledge_join(&checkers->knowledge, ours, theirs);
    return row->result;
}

const struct knowledge *fact(const struct warp *warp, uint64_t key, uint32_t time)
{
    struct checkers *checkers = warp->executor->checkers;
    if (!time)
        return NULL;
    struct cached_knowledge *row = cache_row(checkers->facts, key, time);
    checkers->has_knowledge = true;
    if (!row->result)
        row->result = knowledge_add(&checkers->knowledge, NULL, key, time);
    return row->result;
}

void holdings_forget(struct checkers *checkers)
{
    if (checkers->has_knowledge) {
        memset(checkers->joins, 0, sizeof checkers->joins);
        memset(checkers->facts, 0, sizeof checkers->facts);
    }
    checkers->has_knowledge = false;
    arena_release(&checkers->knowledge);
    table_release(&checkers->published);
    checkers->first_issued = next_issued(checkers);
    checkers->issued.count = 0;
}

void hand_out(const struct warp *warp, uint32_t lanes, struct holding *holding,
              const struct knowledge *knowledge)
{
    if (!holding->is_uneven && holding->lanes[0] == knowledge)
        return;
    warp->order->has_holdings = warp->block->order->has_holdings = true;
    if (!(warp->live & ~lanes)) {
        holding->is_uneven = false;
        holding->lanes[0] = knowledge;
        return;
    }
    for (uint32_t lane = 1; !holding->is_uneven && lane < WARP_LANES; lane++)
        holding->lanes[lane] = holding->lanes[0];
    holding->is_uneven = true;
    FOR_LANES (lane, lanes)
        holding->lanes[lane] = knowledge;
}

void learn(const struct warp *warp, uint32_t lanes, struct holding *holding,
           const struct knowledge *knowledge)
{
    if (!holding->is_uneven)
        hand_out(warp, lanes, holding, join(warp, holding->lanes[0], knowledge));
    else
        FOR_LANES (lane, knowledge ? lanes : 0)
            holding->lanes[lane] = join(warp, holding->lanes[lane], knowledge);
}

const struct knowledge *pool(const struct warp *warp, uint32_t lanes, const struct holding *holding,
                             const struct knowledge *pooled)
{
    const struct knowledge *previous = NULL;
    FOR_LANES (lane, holding->is_uneven ? lanes : 1) {
        if (holding->lanes[lane] != previous)
            pooled = join(warp, pooled, holding->lanes[lane]);
        previous = holding->lanes[lane];
    }
    return pooled;
}

void resolve_warp_fences(const struct warp *warp, uint32_t lanes, bool synchronizes)
{
    struct warp_order *order = warp->order;
    FOR_SCOPES (scope, warp, SCOPE_DEVICE) {
        struct holding *holding = released(warp, FORMAL, scope);
        const uint32_t time = order->fence_times[scope];
        if (time && synchronizes && lanes == warp->live) {
            learn(warp, lanes, holding, fact(warp, threads_key(OF_WARP, order->first_thread), time));
            order->fence_times[scope] = 0;
        } else {
            FOR_LANES (lane, time ? lanes : 0)
                learn(warp, 1U << lane, holding,
                      fact(warp, threads_key(OF_THREAD, order->first_thread + lane), time));
        }
    }
}

const struct knowledge *snapshot(const struct warp *warp, uint32_t lanes, enum order order, uint32_t time)
{
    if (order < FORMAL)
        return pool(warp, lanes, known(warp, order), NULL);
    const struct block_order *block = warp->block->order;
    const struct lane_clock *clock =
        &warp->order->clocks[order == FORMAL ? MEETING_SYNCWARP : MEETING_EXCHANGE];
    const uint32_t first = warp->order->first_thread;
    const uint32_t all = MAX(lanes == warp->live ? time : 0, clock->all);
    const struct knowledge *own = fact(warp, threads_key(OF_BLOCK, block->first_thread), block->barrier_time);
    if (all > block->barrier_time)
        own = join(warp, own, fact(warp, threads_key(OF_WARP, first), all));
    FOR_LANES (other, lanes == warp->live ? 0 : clock->has_pairs ? ALL_LANES : lanes) {
        uint32_t latest = has_lane(lanes, other) ? time : 0;
        FOR_LANES (lane, clock->has_pairs ? lanes : 0)
            latest = MAX(latest, clock->pairs[lane][other]);
        if (latest > block->barrier_time)
            own = join(warp, own, fact(warp, threads_key(OF_THREAD, first + other), latest));
    }
    return pool(warp, lanes, known(warp, order), own);
}
