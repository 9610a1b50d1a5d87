// Barriers and warp syncs need only a time each. What passes through fences and strong accesses, or through a
// barrier for some of the warps, is kept as knowledge, once for each kind of order.
#include "executor/checkers/order.h"

// A loop of compare-and-swaps would otherwise fill the memory with them.
enum { OBSERVATIONS_A_LAUNCH = 4096 };

#define FOR_ORDERS(name, firmest) for (enum order name = (firmest); (name) < UNORDERED; (name)++)
#define FOR_SCOPES(name, widest) for (enum scope name = SCOPE_BLOCK; (name) <= (widest); (name)++)

enum extent { OF_THREAD, OF_WARP, OF_BLOCK };

static uint64_t threads_key(enum extent extent, uint32_t first_thread)
{
    return (uint64_t)extent << 32 | first_thread;
}

static uint64_t write_key(uint32_t thread, uint64_t location)
{
    return (hash_mix(location) + thread) | UINT64_C(1) << 63;
}

// Lanes and orders mostly repeat each other's steps. Through a cache they get the very same sets, which are
// then quick to compare and to join.
static struct cached_knowledge *cache_row(struct cached_knowledge *cache, uint64_t a, uint64_t b)
{
    struct cached_knowledge *row = &cache[hash_mix(a * 31 + b) % KNOWLEDGE_CACHE_ROWS];
    if (row->a != a || row->b != b)
        *row = (struct cached_knowledge){a, b, NULL};
    return row;
}

static const struct knowledge *join(const struct warp *warp, const struct knowledge *ours,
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

static const struct knowledge *fact(const struct warp *warp, uint64_t key, uint32_t time)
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

void order_forget(struct checkers *checkers)
{
    if (checkers->has_knowledge) {
        memset(checkers->joins, 0, sizeof checkers->joins);
        memset(checkers->facts, 0, sizeof checkers->facts);
    }
    checkers->has_knowledge = false;
    arena_release(&checkers->knowledge);
    table_release(&checkers->published);
}

static const struct knowledge *held(const struct holding *holding, uint32_t lane)
{
    return holding->lanes[holding->is_uneven ? lane : 0];
}

static void hand_out(const struct warp *warp, uint32_t lanes, struct holding *holding,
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

static void learn(const struct warp *warp, uint32_t lanes, struct holding *holding,
                  const struct knowledge *knowledge)
{
    if (!holding->is_uneven)
        hand_out(warp, lanes, holding, join(warp, holding->lanes[0], knowledge));
    else
        FOR_LANES (lane, knowledge ? lanes : 0)
            holding->lanes[lane] = join(warp, holding->lanes[lane], knowledge);
}

static const struct knowledge *pool(const struct warp *warp, uint32_t lanes, const struct holding *holding,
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

static struct holding *known(const struct warp *warp, enum order order)
{
    return &warp->order->holdings[order][KNOWN];
}

static struct holding *seen(const struct warp *warp, enum order order, enum scope scope)
{
    return &warp->order->holdings[order][scope == SCOPE_BLOCK ? SEEN_IN_BLOCK : SEEN_IN_DEVICE];
}

static struct holding *released(const struct warp *warp, enum order order, enum scope scope)
{
    return &warp->order->holdings[order][scope == SCOPE_BLOCK ? RELEASED_TO_BLOCK : RELEASED_TO_DEVICE];
}

void checkers_begin_block(struct checkers *checkers, struct block *block)
{
    if (!block->order)
        block->order = memory_allocate(1, sizeof *block->order);
    struct block_order *order = block->order;
    memset(order, 0, order->has_arrivals ? sizeof *order : offsetof(struct block_order, at_barrier));
    order->checkers = checkers;
    order->first_thread = checkers->first_thread + (uint32_t)block->first_thread;
    order->interval = checkers->next_interval++;
}

void checkers_begin_warp(struct warp *warp)
{
    if (!warp->order)
        warp->order = memory_allocate(1, sizeof *warp->order);
    struct warp_order *order = warp->order;
    order->first_thread = warp->block->order->first_thread + warp->index * WARP_LANES;
    FOR_ORDERS (kind, order->has_holdings ? FORMAL : UNORDERED)
        for (int i = 0; i < HOLDING_COUNT; i++) {
            order->holdings[kind][i].is_uneven = false;
            order->holdings[kind][i].lanes[0] = NULL;
        }
    order->has_holdings = false;
    order->last_store.lanes = 0;
    memset(order->fence_times, 0, sizeof order->fence_times);
    for (int i = 0; i < MEETING_COUNT; i++) {
        order->clocks[i].all = 0;
        order->clocks[i].has_pairs = false;
    }
}

static uint32_t last_meeting(const struct lane_clock *clock, uint32_t lane, uint32_t other)
{
    return clock->has_pairs ? MAX(clock->all, clock->pairs[lane][other]) : clock->all;
}

static bool is_known(const struct knowledge *knowledge, const struct checkers *checkers, uint32_t thread,
                     uint32_t time, uint64_t location)
{
    const struct past_launch *past = launch_of(checkers, thread);
    const uint32_t in_block = (thread - past->first_thread) % past->launch.block_threads;
    return time < knowledge_time(knowledge, threads_key(OF_BLOCK, thread - in_block)) ||
           time < knowledge_time(knowledge, threads_key(OF_WARP, thread - in_block % WARP_LANES)) ||
           time < knowledge_time(knowledge, threads_key(OF_THREAD, thread)) ||
           (location && time < knowledge_time(knowledge, write_key(thread, location)));
}

enum order order_of(const struct warp *warp, uint32_t lane, uint32_t thread, uint32_t time, bool wrote,
                    uint64_t location)
{
    const struct checkers *checkers = warp->executor->checkers;
    const struct lane_clock *clocks = warp->order->clocks;
    const uint32_t other = thread - warp->order->first_thread;
    enum order firmest = UNORDERED;
    if (other < WARP_LANES && thread - warp->block->order->first_thread < warp->block->thread_count) {
        if (time < last_meeting(&clocks[MEETING_SYNCWARP], lane, other))
            return FORMAL;
        if (time < last_meeting(&clocks[wrote ? MEETING_MATRIX : MEETING_EXCHANGE], lane, other))
            firmest = IN_PRACTICE;
    } else if (thread < checkers->first_thread &&
               timelines_follow(checkers, launch_of(checkers, thread)->work)) {
        return FORMAL;
    }
    const struct knowledge *previous = NULL;
    for (enum order order = FORMAL; warp->order->has_holdings && order < firmest; order++) {
        const struct knowledge *knowledge = held(known(warp, order), lane);
        if (knowledge != previous && is_known(knowledge, checkers, thread, time, location))
            return order;
        previous = knowledge;
    }
    return firmest;
}

bool order_observe(const struct warp *warp, uint32_t lane, uint32_t thread, uint32_t time, uint64_t location,
                   enum order firmest)
{
    struct checkers *checkers = warp->executor->checkers;
    if (checkers->observations == OBSERVATIONS_A_LAUNCH)
        return false;
    if (order_of(warp, lane, thread, time, true, location) <= firmest)
        return true;
    checkers->observations++;
    FOR_ORDERS (order, firmest)
        learn(warp, 1U << lane, known(warp, order), fact(warp, write_key(thread, location), time + 1));
    return true;
}

bool order_is_uneven(const struct warp *warp)
{
    bool is_uneven = false;
    for (int i = 0; i < MEETING_COUNT; i++)
        is_uneven |= warp->order->clocks[i].has_pairs;
    FOR_ORDERS (order, warp->order->has_holdings ? FORMAL : UNORDERED)
        is_uneven |= known(warp, order)->is_uneven;
    return is_uneven;
}

// A fence that a whole warp runs is, formally, one fence for each lane. Their 32 facts are made only if lanes
// go on alone; one stands for them all once the warp has synchronized.
static void resolve_warp_fences(const struct warp *warp, uint32_t lanes, bool synchronizes)
{
    struct warp_order *order = warp->order;
    FOR_SCOPES (scope, SCOPE_DEVICE) {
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

VECTOR_FUNCTION(void, note_partial_meeting, (struct lane_clock * clock, uint32_t lanes, uint32_t time),
                (clock, lanes, time))
{
    uint32_t times[WARP_LANES];
    if (!clock->has_pairs)
        memset(clock->pairs, 0, sizeof clock->pairs);
    clock->has_pairs = true;
    FOR_ALL_LANES (other)
        times[other] = time & -(lanes >> other & 1);
    FOR_LANES (lane, lanes)
        FOR_ALL_LANES (other)
            times[other] = MAX(times[other], clock->pairs[lane][other]);
    FOR_LANES (lane, lanes)
        FOR_ALL_LANES (other)
            clock->pairs[lane][other] = times[other];
}

void checkers_warp_meeting(struct warp *warp, uint32_t lanes, enum warp_meeting meeting)
{
    const uint32_t time = ++warp->block->order->now;
    for (struct lane_clock *clock = warp->order->clocks; clock <= warp->order->clocks + meeting; clock++) {
        if (lanes == warp->live) {
            clock->all = time;
            clock->has_pairs = false;
        } else {
            note_partial_meeting(clock, lanes, time);
        }
    }
    if (!warp->order->has_holdings)
        return;
    if (meeting == MEETING_SYNCWARP)
        resolve_warp_fences(warp, lanes, true);
    FOR_ORDERS (order, meeting == MEETING_SYNCWARP ? FORMAL : IN_PRACTICE)
        for (int i = 0; i < HOLDING_COUNT; i++) {
            struct holding *holding = &warp->order->holdings[order][i];
            if (holding->is_uneven)
                hand_out(warp, lanes, holding, pool(warp, lanes, holding, NULL));
        }
}

// What lanes have seen or released passes a barrier too. __threadfence is sequentially consistent, so it may
// stand in one thread, and the strong access that goes with it in another.
static void bring(const struct warp *warp, struct pooled *pooled)
{
    resolve_warp_fences(warp, warp->live, true);
    FOR_ORDERS (order, warp->order->has_holdings ? FORMAL : UNORDERED)
        for (int i = 0; i < HOLDING_COUNT; i++)
            pooled->sets[order][i] =
                pool(warp, ALL_LANES, &warp->order->holdings[order][i], pooled->sets[order][i]);
}

static void take(const struct block *block, uint32_t warps, const struct pooled *pooled)
{
    FOR_LANES (index, warps)
        FOR_ORDERS (order, FORMAL)
            for (int i = 0; i < HOLDING_COUNT; i++)
                hand_out(block->warps[index], ALL_LANES, &block->warps[index]->order->holdings[order][i],
                         pooled->sets[order][i]);
}

void checkers_block_meeting(struct block *block)
{
    struct block_order *order = block->order;
    order->barrier_time = ++order->now;
    order->interval = order->checkers->next_interval++;
    if (!order->has_holdings)
        return;
    struct pooled pooled = {0};
    FOR_LANES (index, block->live_warps)
        bring(block->warps[index], &pooled);
    take(block, block->live_warps, &pooled);
}

// All that has happened before any of the lanes' next accesses, and what they themselves did before `time`.
static const struct knowledge *snapshot(const struct warp *warp, uint32_t lanes, enum order order,
                                        uint32_t time)
{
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

void checkers_barrier_arrival(struct warp *warp, uint32_t barrier)
{
    struct block_order *block = warp->block->order;
    struct pooled *pooled = &block->at_barrier[barrier];
    const uint32_t time = ++block->now;
    block->has_arrivals = true;
    bring(warp, pooled);
    FOR_ORDERS (order, FORMAL)
        pooled->sets[order][KNOWN] =
            join(warp, snapshot(warp, warp->live, order, time), pooled->sets[order][KNOWN]);
}

void checkers_barrier_release(struct block *block, uint32_t barrier, uint32_t waiting_warps)
{
    struct pooled *pooled = &block->order->at_barrier[barrier];
    if (!pooled->sets[FORMAL][KNOWN])
        return;
    take(block, waiting_warps, pooled);
    *pooled = (struct pooled){0};
}

static void acquire_seen(const struct warp *warp, uint32_t lanes, enum scope widest)
{
    FOR_ORDERS (order, FORMAL)
        FOR_SCOPES (scope, widest) {
            struct holding *holding = seen(warp, order, scope);
            if (!holding->is_uneven)
                learn(warp, lanes, known(warp, order), holding->lanes[0]);
            FOR_LANES (lane, holding->is_uneven ? lanes : 0)
                learn(warp, 1U << lane, known(warp, order), holding->lanes[lane]);
            hand_out(warp, lanes, holding, NULL);
        }
}

static void release(const struct warp *warp, uint32_t lanes, enum order order, enum scope widest,
                    const struct knowledge *knowledge)
{
    FOR_SCOPES (scope, widest)
        hand_out(warp, lanes, released(warp, order, scope), knowledge);
}

// In practice, lanes that run a fence together cover each other's accesses.
static void release_past(const struct warp *warp, uint32_t lanes, enum scope widest)
{
    const uint32_t time = ++warp->block->order->now;
    FOR_ORDERS (order, IN_PRACTICE)
        release(warp, lanes, order, widest, snapshot(warp, lanes, order, time));
    if (lanes == warp->live && lane_count(lanes) > 1 && !order_is_uneven(warp)) {
        release(warp, lanes, FORMAL, widest, snapshot(warp, lanes, FORMAL, 0));
        FOR_SCOPES (scope, widest)
            warp->order->fence_times[scope] = time;
    } else {
        FOR_LANES (lane, lanes)
            release(warp, 1U << lane, FORMAL, widest, snapshot(warp, 1U << lane, FORMAL, time));
    }
}

void checkers_fence(struct warp *warp, const struct step *fence, uint32_t lanes)
{
    if (fence->acquires && warp->order->has_holdings)
        acquire_seen(warp, lanes, fence->scope);
    if (fence->releases)
        release_past(warp, lanes, fence->scope);
}

static enum scope scope_of(const struct access *access)
{
    return access->object->space == PTX_SHARED ? SCOPE_BLOCK : access->step->scope;
}

static enum order firmest_of(const struct access *access)
{
    return access->step->semantics == CACHE_HINTED ? IN_PRACTICE : FORMAL;
}

static uint32_t audience(const struct warp *warp, enum scope scope)
{
    return scope == SCOPE_BLOCK ? warp->block->order->first_thread : 0;
}

// A release operation adds its own past, `passed`, to what earlier fences have released.
static void publish(const struct access *access, uint32_t lane, const struct knowledge *const *passed)
{
    const struct warp *warp = access->warp;
    struct checkers *checkers = warp->executor->checkers;
    FOR_SCOPES (scope, scope_of(access)) {
        if (!passed && !held(released(warp, WITHOUT_ACQUIRE, scope), lane))
            continue;
        union entry *entry =
            table_entry(&checkers->published, access_address(access, lane), audience(warp, scope));
        if (!entry->owned)
            entry->owned = arena_allocate(&checkers->knowledge, 1, sizeof(struct message));
        struct message *message = entry->owned;
        FOR_ORDERS (order, firmest_of(access))
            message->sets[order] =
                join(warp, passed ? passed[order] : held(released(warp, order, scope), lane),
                     message->sets[order]);
    }
}

static void receive(const struct access *access, uint32_t lanes)
{
    const struct warp *warp = access->warp;
    const struct table *published = &warp->executor->checkers->published;
    FOR_SCOPES (scope, scope_of(access)) {
        const struct message *message =
            table_get(published, access_address(access, first_lane(lanes)), audience(warp, scope)).borrowed;
        FOR_ORDERS (order, message ? firmest_of(access) : UNORDERED)
            learn(warp, lanes,
                  access->step->acquires || order == WITHOUT_ACQUIRE ? known(warp, order)
                                                                     : seen(warp, order, scope),
                  message->sets[order]);
    }
}

// Lanes that poll one address stay alike.
static void receive_all(const struct access *access)
{
    for (uint32_t rest = access->lanes; rest;) {
        uint32_t alike = 0;
        FOR_LANES (lane, rest) {
            if (access->addresses[lane] != access->addresses[first_lane(rest)])
                break;
            alike |= 1U << lane;
        }
        receive(access, alike);
        rest &= ~alike;
    }
}

// An atomic whose result goes unused is a reduction, and an arrival at an mbarrier waits for nothing.
bool order_reads(const struct access *access)
{
    const struct step *step = access->step;
    if (access->kind != ACCESS_ATOMIC)
        return access->kind == ACCESS_READ;
    return step->acquires || (step->uses && step->instruction->opcode == PTX_OP_ATOM);
}

void order_synchronize(const struct access *access)
{
    const struct warp *warp = access->warp;
    const struct step *step = access->step;
    const struct table *published = &warp->executor->checkers->published;
    const bool receives = order_reads(access);
    const uint32_t time = access->kind == ACCESS_READ ? 0 : ++warp->block->order->now;
    if (access->kind == ACCESS_READ || !(step->releases || warp->order->has_holdings)) {
        if (receives && published->count)
            receive_all(access);
        return;
    }
    const struct knowledge *passed[UNORDERED];
    FOR_ORDERS (order, step->releases ? IN_PRACTICE : UNORDERED)
        passed[order] = snapshot(warp, access->lanes, order, time);
    resolve_warp_fences(warp, access->lanes, false);
    FOR_ACCESS_LANES (lane, access) {
        if (step->releases)
            passed[FORMAL] = snapshot(warp, 1U << lane, FORMAL, time);
        if (receives)
            receive(access, 1U << lane);
        publish(access, lane, step->releases ? passed : NULL);
    }
}
