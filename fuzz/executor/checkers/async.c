#include "executor/checkers/async.h"

#include "executor/checkers/holdings.h"

enum { WARPS_A_WARPGROUP = 4 };

const struct async_words ASYNC_WORDS[ASYNC_KIND_COUNT] = {
    [ASYNC_COPY] = {"a cp.async", "cp.async.wait_group or a wait on its mbarrier", NULL},
    [ASYNC_STORE] = {"an st.async or red.async", "a wait on its mbarrier", NULL},
    [ASYNC_BULK_COPY] = {"a bulk copy", "a wait on its mbarrier", "fence.proxy.async"},
    [ASYNC_BULK_READ] = {"a bulk store", "cp.async.bulk.wait_group.read", "fence.proxy.async"},
    [ASYNC_BULK_WRITE] = {"a bulk store", "cp.async.bulk.wait_group, without .read,", "fence.proxy.async"},
    [ASYNC_MAP_READ] = {"a tensor copy", NULL, "fence.proxy.tensormap::generic.acquire"},
    [ASYNC_WGMMA] = {"a wgmma", "a wgmma.wait_group that covers it", "fence.proxy.async"},
    [ASYNC_TCGEN05] = {"a tcgen05 operation", "a wait on the mbarrier of its tcgen05.commit",
                       "fence.proxy.async"},
    [ASYNC_TENSOR_LOAD] = {"a tcgen05.ld", "tcgen05.wait::ld", NULL},
    [ASYNC_TENSOR_STORE] = {"a tcgen05.st", "tcgen05.wait::st", NULL},
};

static const struct issued_work *issued_work(const struct checkers *checkers, uint32_t number)
{
    const uint32_t index = number - checkers->first_issued;
    return index < checkers->issued.count ? &checkers->issued.items[index] : NULL;
}

enum async_kind async_kind_of(const struct checkers *checkers, uint32_t number)
{
    return issued_work(checkers, number) ? issued_work(checkers, number)->kind : ASYNC_COPY;
}

// A cp.async that an mbarrier tracks may be waited for in its group too.
bool async_has_ended(const struct knowledge *knowledge, const struct checkers *checkers, uint32_t warp,
                     uint32_t number)
{
    const struct issued_work *work = issued_work(checkers, number);
    return work && (number < knowledge_time(knowledge, work->key) ||
                    (work->kind == ASYNC_COPY &&
                     number < knowledge_time(knowledge, threads_key(OF_WORK + ASYNC_COPY, warp))));
}

// A store to tensor memory usually has its values from the load before it, and so waits for that.
bool async_is_pipelined(enum async_kind earlier, enum async_kind later)
{
    return (later == ASYNC_TCGEN05 && earlier == later) ||
           (later == ASYNC_TENSOR_STORE && (earlier == later || earlier == ASYNC_TENSOR_LOAD));
}

// The groups of wgmma belong to the warpgroup, so that one thread's wait ends them for all.
uint64_t async_group_key(const struct warp *warp, uint32_t lane, enum async_kind kind)
{
    const uint32_t first = warp->order->first_thread;
    return threads_key(OF_WORK + kind, kind == ASYNC_WGMMA
                                           ? first - warp->index % WARPS_A_WARPGROUP * WARP_LANES
                                       : kind == ASYNC_COPY ? first
                                                            : first + lane);
}

static uint32_t issue(struct checkers *checkers, uint64_t key, enum async_kind kind)
{
    ARRAY_PUSH(checkers->issued, (struct issued_work){key, kind});
    return next_issued(checkers) - 1;
}

static struct groups *groups_of(const struct warp *warp, enum async_kind kind)
{
    warp->order->has_groups = true;
    return &warp->order->groups[kind];
}

uint32_t checkers_issue_in_group(struct warp *warp, uint32_t lane, enum async_kind kind)
{
    groups_of(warp, kind)->issuers |= 1U << lane;
    return issue(warp->executor->checkers, async_group_key(warp, lane, kind), kind);
}

uint32_t checkers_issue_on_mbarrier(const struct access *mbarrier, enum async_kind kind)
{
    groups_of(mbarrier->warp, kind)->issuers |= mbarrier->lanes;
    return issue(mbarrier->warp->executor->checkers, shared_key(mbarrier, first_lane(mbarrier->lanes)), kind);
}

void checkers_commit_group(struct warp *warp, uint32_t lanes, enum async_kind kind)
{
    struct groups *groups = groups_of(warp, kind);
    groups->latest[groups->count % REMEMBERED_GROUPS].lanes = lanes;
    groups->latest[groups->count++ % REMEMBERED_GROUPS].end = next_issued(warp->executor->checkers);
}

// The number behind the last work that has ended. What is too old to remember counts as ended.
static uint32_t end_of_groups(const struct groups *groups, uint32_t lane, uint32_t pending)
{
    for (uint32_t age = 1; age <= groups->count; age++) {
        const uint32_t index = (groups->count - age) % REMEMBERED_GROUPS;
        if (age == REMEMBERED_GROUPS || (has_lane(groups->latest[index].lanes, lane) && !pending--))
            return groups->latest[index].end;
    }
    return 0;
}

void checkers_wait_group(struct warp *warp, uint32_t lanes, enum async_kind kind, uint32_t pending)
{
    const struct groups *groups = &warp->order->groups[kind];
    FOR_LANES (lane, kind == ASYNC_WGMMA ? lanes & -lanes : lanes & groups->issuers) {
        const struct knowledge *ended =
            fact(warp, async_group_key(warp, lane, kind), end_of_groups(groups, lane, pending));
        FOR_ORDERS (order, FORMAL)
            learn(warp, lanes, known(warp, order), ended);
    }
}

// It may stand anywhere on the way from an ordinary access to the work. Whether that way is ordered at all is
// checked apart from this, so here the lanes may cover each other.
void checkers_proxy_fence(struct warp *warp, uint32_t lanes, enum ptx_space space)
{
    const struct knowledge *past = snapshot(warp, lanes, WITHOUT_ACQUIRE, ++warp->block->order->now);
    if (space != PTX_GLOBAL)
        learn(warp, lanes, known(warp, SHARED_FENCED), past);
    if (space != PTX_SHARED)
        learn(warp, lanes, known(warp, GLOBAL_FENCED), past);
}

void checkers_await_prerequisites(struct warp *warp, uint32_t lanes)
{
    struct checkers *checkers = warp->executor->checkers;
    checkers->launches.items[checkers->launches.count - 1].has_waited = true;
    FOR_ORDERS (order, checkers->first_overlapped < checkers->first_thread ? FORMAL : UNORDERED)
        learn(warp, lanes, known(warp, order),
              fact(warp, threads_key(OF_PREREQUISITES, checkers->first_thread), 1));
}

void checkers_launch_dependents(struct warp *warp)
{
    const struct checkers *checkers = warp->executor->checkers;
    struct past_launch *launch = &checkers->launches.items[checkers->launches.count - 1];
    launch->triggers_early |= !launch->has_waited;
}
