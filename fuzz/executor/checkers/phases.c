// What passes through an mbarrier or a cluster's barrier. Only a completed phase passes anything on.
//
// The scope of an mbarrier's instructions is not looked at. CUTLASS hands a stage back to another block with
// the default scope, which is the block.
#include "executor/checkers/async.h"
#include "executor/checkers/holdings.h"

struct phases {
    struct message arriving, completed;
};

// No audience of a message has this number.
enum { PHASES_AUDIENCE = 1 };

static struct phases *phases_at(const struct warp *warp, uint64_t key)
{
    struct checkers *checkers = warp->executor->checkers;
    union entry *entry = table_entry(&checkers->published, key, PHASES_AUDIENCE);
    if (!entry->owned)
        entry->owned = arena_allocate(&checkers->knowledge, 1, sizeof(struct phases));
    return entry->owned;
}

static struct phases *phases_of_mbarrier(const struct access *access)
{
    return phases_at(access->warp, shared_key(access, first_lane(access->lanes)));
}

static struct phases *phases_of_cluster(const struct warp *warp)
{
    return phases_at(warp, threads_key(OF_CLUSTER, first_of_cluster(warp)));
}

static void add_fact(const struct warp *warp, struct phases *phases, uint64_t key, uint32_t time)
{
    FOR_ORDERS (order, FORMAL)
        phases->arriving.sets[order] = join(warp, phases->arriving.sets[order], fact(warp, key, time));
}

// A relaxed arrival passes on what a fence before it has released.
static void arrive(const struct warp *warp, uint32_t lanes, struct phases *phases, bool releases,
                   enum scope scope)
{
    const uint32_t time = ++warp->block->order->now;
    if (!releases)
        resolve_warp_fences(warp, lanes, true);
    FOR_KEPT_ORDERS (order, warp)
        phases->arriving.sets[order] = join(warp, phases->arriving.sets[order],
                                            releases ? snapshot(warp, lanes, order, time)
                                                     : pool(warp, lanes, released(warp, order, scope), NULL));
}

static void pass(const struct warp *warp, uint32_t lanes, const struct phases *phases, bool acquires)
{
    FOR_KEPT_ORDERS (order, warp)
        learn(warp, lanes,
              acquires || order == WITHOUT_ACQUIRE ? known(warp, order) : seen(warp, order, SCOPE_BLOCK),
              phases->completed.sets[order]);
}

void checkers_mbarrier_init(const struct access *access)
{
    *phases_of_mbarrier(access) = (struct phases){0};
}

// Whoever sees the phase complete follows each change itself, even one that releases nothing.
void checkers_mbarrier_change(const struct access *access, bool releases, enum async_kind ended)
{
    const struct warp *warp = access->warp;
    struct phases *phases = phases_of_mbarrier(access);
    if (ended == ASYNC_TCGEN05) // such work follows all that its thread has waited for
        arrive(warp, access->lanes, phases, true, SCOPE_CLUSTER);
    else if (access->async)
        warp->block->order->now++;
    else
        arrive(warp, access->lanes, phases, releases, SCOPE_BLOCK);
    FOR_LANES (lane, releases ? 0 : access->lanes) {
        add_fact(warp, phases, write_key(warp->order->first_thread + lane, own_address(access, lane)),
                 warp->block->order->now);
        if (ended)
            add_fact(warp, phases, async_group_key(warp, lane, ended), next_issued(warp->executor->checkers));
    }
}

// Work is carried out at its issue, so all that has been issued on the barrier has counted in a phase by now.
void checkers_mbarrier_completion(const struct access *access)
{
    const struct warp *warp = access->warp;
    struct phases *phases = phases_of_mbarrier(access);
    if (warp->executor->checkers->issued.count)
        add_fact(warp, phases, shared_key(access, first_lane(access->lanes)),
                 next_issued(warp->executor->checkers));
    phases->completed = phases->arriving;
}

void checkers_mbarrier_pass(const struct access *access, uint32_t lanes)
{
    pass(access->warp, lanes, phases_of_mbarrier(access), access->step->acquires);
}

void checkers_cluster_arrival(struct warp *warp, uint32_t lanes, bool releases)
{
    struct phases *phases = phases_of_cluster(warp);
    arrive(warp, lanes, phases, releases, warp->launch->cluster_blocks > 1 ? SCOPE_CLUSTER : SCOPE_BLOCK);
    add_fact(warp, phases, threads_key(OF_BLOCK, warp->block->order->first_thread), 1);
}

void checkers_cluster_completion(const struct warp *warp)
{
    struct phases *phases = phases_of_cluster(warp);
    phases->completed = phases->arriving;
}

void checkers_cluster_pass(struct warp *warp, uint32_t lanes)
{
    pass(warp, lanes, phases_of_cluster(warp), true);
}
