// Barriers and warp syncs need only a time each. What passes through fences and strong accesses, or through a
// barrier for some of the warps, is kept as knowledge, once for each kind of order.
#include "executor/checkers/order.h"

#include "executor/checkers/async.h"
#include "executor/checkers/holdings.h"

// A loop of compare-and-swaps would otherwise fill the memory with them.
enum { OBSERVATIONS_A_LAUNCH = 4096 };

void checkers_begin_block(struct checkers *checkers, const struct launch *launch, struct block *block)
{
    if (!block->order)
        block->order = memory_allocate(1, sizeof *block->order);
    struct block_order *order = block->order;
    memset(order, 0,
           order->has_arrivals ? offsetof(struct block_order, visits)
                               : offsetof(struct block_order, at_barrier));
    order->checkers = checkers;
    order->first_thread = checkers->first_thread + (uint32_t)block->first_thread;
    order->thread_count = block->thread_count;
    order->first_of_cluster = order->first_thread - block->rank * launch->block_threads;
    order->cluster_threads = block->thread_count * launch->cluster_blocks;
    order->interval = checkers->next_interval++;
    // Whoever learns anything of such a block then knows that it has started.
    order->now = order->barrier_time = block->cluster != NULL;
}

void checkers_begin_warp(struct warp *warp)
{
    if (!warp->order)
        warp->order = memory_allocate(1, sizeof *warp->order);
    struct warp_order *order = warp->order;
    order->first_thread = warp->block->order->first_thread + warp->index * WARP_LANES;
    FOR_ORDERS (kind, order->has_holdings ? SHARED_FENCED : UNORDERED)
        for (int i = 0; i < HOLDING_COUNT; i++) {
            order->holdings[kind][i].is_uneven = false;
            order->holdings[kind][i].lanes[0] = NULL;
        }
    for (int kind = 0; order->has_groups && kind < ASYNC_KIND_COUNT; kind++)
        order->groups[kind].count = order->groups[kind].issuers = 0;
    order->has_holdings = order->has_groups = false;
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
    if (time & ASYNC_TIME)
        return async_has_ended(knowledge, checkers, thread - in_block % WARP_LANES, time & ~ASYNC_TIME);
    return time < knowledge_time(knowledge, threads_key(OF_BLOCK, thread - in_block)) ||
           time < knowledge_time(knowledge, threads_key(OF_WARP, thread - in_block % WARP_LANES)) ||
           time < knowledge_time(knowledge, threads_key(OF_THREAD, thread)) ||
           (location && time < knowledge_time(knowledge, write_key(thread, location)));
}

static bool has_launch_ended(const struct warp *warp, uint32_t lane, const struct past_launch *past,
                             enum order order)
{
    const struct checkers *checkers = warp->executor->checkers;
    if (!timelines_overlap(checkers, past))
        return timelines_follow(checkers, past->work);
    return knowledge_time(held(known(warp, order), lane),
                          threads_key(OF_PREREQUISITES, checkers->first_thread));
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
    } else if (thread < checkers->first_thread) {
        FOR_ORDERS (order, FORMAL)
            if (has_launch_ended(warp, lane, launch_of(checkers, thread), order))
                return order;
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

bool order_is_fenced(const struct warp *warp, uint32_t lane, uint32_t thread, uint32_t time,
                     enum ptx_space space)
{
    const struct holding *fenced = known(warp, space == PTX_SHARED ? SHARED_FENCED : GLOBAL_FENCED);
    return is_known(held(fenced, lane), warp->executor->checkers, thread, time, 0);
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
    FOR_ORDERS (order, meeting == MEETING_SYNCWARP ? warp->executor->checkers->firmest : IN_PRACTICE)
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
    FOR_ORDERS (order, warp->order->has_holdings ? warp->executor->checkers->firmest : UNORDERED)
        for (int i = 0; i < HOLDING_COUNT; i++)
            pooled->sets[order][i] =
                pool(warp, ALL_LANES, &warp->order->holdings[order][i], pooled->sets[order][i]);
}

static void take(const struct block *block, uint32_t warps, const struct pooled *pooled)
{
    FOR_LANES (index, warps)
        FOR_KEPT_ORDERS (order, block->warps[index])
            for (int i = 0; i < HOLDING_COUNT; i++)
                hand_out(block->warps[index], ALL_LANES, &block->warps[index]->order->holdings[order][i],
                         pooled->sets[order][i]);
}

void checkers_block_meeting(struct block *block)
{
    struct block_order *order = block->order;
    order->barrier_time = ++order->now;
    order->interval = order->checkers->next_interval++;
    order->storing_warps &= order->spare_readers;
    if (!order->has_holdings)
        return;
    struct pooled pooled = {0};
    FOR_LANES (index, block->live_warps)
        bring(block->warps[index], &pooled);
    take(block, block->live_warps, &pooled);
}

void checkers_barrier_arrival(struct warp *warp, uint32_t barrier)
{
    struct block_order *block = warp->block->order;
    struct pooled *pooled = &block->at_barrier[barrier];
    const uint32_t time = ++block->now;
    block->has_arrivals = true;
    bring(warp, pooled);
    FOR_KEPT_ORDERS (order, warp)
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
    FOR_KEPT_ORDERS (order, warp)
        FOR_SCOPES (scope, warp, widest) {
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
    FOR_SCOPES (scope, warp, widest)
        hand_out(warp, lanes, released(warp, order, scope), knowledge);
}

// In practice, lanes that run a fence together cover each other's accesses.
static void release_past(const struct warp *warp, uint32_t lanes, enum scope widest)
{
    const uint32_t time = ++warp->block->order->now;
    FOR_KEPT_ORDERS (order, warp)
        if (order != FORMAL)
            release(warp, lanes, order, widest, snapshot(warp, lanes, order, time));
    if (lanes == warp->live && lane_count(lanes) > 1 && !order_is_uneven(warp)) {
        release(warp, lanes, FORMAL, widest, snapshot(warp, lanes, FORMAL, 0));
        FOR_SCOPES (scope, warp, widest)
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
    return access->object->space == PTX_SHARED ? MIN(access->step->scope, SCOPE_CLUSTER)
                                               : access->step->scope;
}

static enum order firmest_of(const struct access *access)
{
    return access->step->semantics == CACHE_HINTED ? IN_PRACTICE : access->warp->executor->checkers->firmest;
}

static uint64_t carrier(const struct access *access, uint32_t lane)
{
    return access->object->space == PTX_SHARED ? shared_key(access, lane) : own_address(access, lane);
}

static uint64_t audience(const struct warp *warp, enum scope scope)
{
    if (scope == SCOPE_CLUSTER)
        return threads_key(OF_CLUSTER, first_of_cluster(warp));
    return scope == SCOPE_BLOCK ? threads_key(OF_BLOCK, warp->block->order->first_thread) : 0;
}

// A release operation adds its own past, `passed`, to what earlier fences have released.
static void publish(const struct access *access, uint32_t lane, const struct knowledge *const *passed)
{
    const struct warp *warp = access->warp;
    struct checkers *checkers = warp->executor->checkers;
    FOR_SCOPES (scope, warp, scope_of(access)) {
        if (!passed && !held(released(warp, WITHOUT_ACQUIRE, scope), lane))
            continue;
        union entry *entry = table_entry(&checkers->published, carrier(access, lane), audience(warp, scope));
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
    FOR_SCOPES (scope, warp, scope_of(access)) {
        const struct message *message =
            table_get(published, carrier(access, first_lane(lanes)), audience(warp, scope)).borrowed;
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
    FOR_KEPT_ORDERS (order, warp)
        if (step->releases && order != FORMAL)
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
