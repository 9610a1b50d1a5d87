// A block's shared memory exists only while the block runs. Other blocks must use it after its start, and
// they and bulk copies must be done with it before its last thread exits.
#include "base/text.h"
#include "executor/checkers/async.h"
#include "executor/checkers/holdings.h"
#include "executor/checkers/order.h"
#include "executor/report.h"

static void check_start(const struct access *access, const struct block *owner)
{
    struct warp *warp = access->warp;
    const struct holding *holding = known(warp, WITHOUT_ACQUIRE);
    FOR_LANES (lane, holding->is_uneven ? access->lanes : access->lanes & -access->lanes) {
        if (knowledge_time(held(holding, lane), threads_key(OF_BLOCK, owner->order->first_thread)) ||
            has_faulted(warp->executor))
            continue;
        struct fault *fault = raise_fault(warp, access->step, lane, FAULT_RACE);
        fault->actor.access = access->kind;
        report_place(fault, access->variable, access_address(access, lane), access->width);
        TEXT_SET(fault->detail,
                 "in the block of rank %u, which may not have started; a cluster barrier must come first",
                 owner->rank);
        suppress_fault(warp->executor);
    }
}

// Of each warp and kind of work, the latest visit is kept, as it is the last to end.
void lifetimes_note_visit(const struct access *access)
{
    const struct warp *warp = access->warp;
    const struct block *owner = access_owner(access);
    const struct async *work = access->async && access->async->number != ASYNC_ENDED ? access->async : NULL;
    const enum async_kind kind = work ? work->kind : ASYNC_NONE;
    if (owner != warp->block)
        check_start(access, owner);
    else if (kind != ASYNC_BULK_COPY && kind != ASYNC_BULK_READ)
        return;
    const uint32_t lane = first_lane(access->lanes);
    const uint32_t index =
        hash_mix(threads_key(OF_WORK + kind, (uint32_t)warp->first_thread)) % REMEMBERED_VISITS;
    owner->order->open_visits |= 1U << index;
    owner->order->visits[index] =
        (struct visit){.step = blamed_step(warp, access->step, lane),
                       .object = access->object,
                       .offset = access->offsets[lane],
                       .location = access->kind == ACCESS_READ ? 0 : own_address(access, lane),
                       .thread = warp->order->first_thread + lane,
                       .time = work ? ASYNC_TIME | work->number : warp->block->order->now,
                       .width = access->width,
                       .cluster_arrivals = warp->cluster_arrivals,
                       .access = access->kind,
                       .kind = kind};
}

// Even a relaxed barrier of the cluster says that the other block has got past its access.
static bool is_over(const struct warp *warp, uint32_t lanes, const struct visit *visit)
{
    if (warp->cluster_waits > visit->cluster_arrivals && visit->kind != ASYNC_BULK_READ)
        return true;
    FOR_LANES (lane, order_is_uneven(warp) ? lanes : lanes & -lanes)
        if (order_of(warp, lane, visit->thread, visit->time, false, visit->location) != UNORDERED)
            return true;
    return false;
}

// Tuned kernels often leave their last store in flight, and hardware is not known to mind.
static void report_visit(struct warp *warp, const struct visit *visit)
{
    struct fault *fault =
        visit->kind == ASYNC_BULK_READ
            ? raise_warning(warp, visit->step, first_lane(warp->live), FAULT_RACE, PTX_SHARED)
            : &warp->executor->fault;
    if (!fault || has_faulted(warp->executor))
        return;
    const uint32_t thread = visit->thread - warp->executor->checkers->first_thread;
    *fault = (struct fault){.kind = FAULT_RACE, .actor = thread_actor(warp->launch, thread, visit->step)};
    fault->actor.access = visit->access;
    report_place(fault, visit->object, visit->object->start + visit->offset, visit->width);
    if (visit->kind)
        TEXT_SET(fault->detail, "by %s that may still be in flight when the block exits; %s must come first",
                 ASYNC_WORDS[visit->kind].name, ASYNC_WORDS[visit->kind].wait);
    else
        TEXT_SET(
            fault->detail,
            "in the block of rank %u, which may have exited; a cluster barrier is missing before its exit",
            warp->block->rank);
    suppress_fault(warp->executor);
}

void lifetimes_check_exit(struct warp *warp, uint32_t lanes)
{
    struct block_order *block = warp->block->order;
    FOR_LANES (index, block->open_visits)
        if (is_over(warp, lanes, &block->visits[index]))
            block->open_visits &= ~(1U << index);
    const bool is_last = lanes == warp->live && warp->block->live_warps == 1U << warp->index;
    FOR_LANES (index, is_last ? block->open_visits : 0)
        report_visit(warp, &block->visits[index]);
}
