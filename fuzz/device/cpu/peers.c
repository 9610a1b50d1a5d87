#include "device/cpu/peers.h"

#include "device/cpu/timelines.h"

#include <search.h>

static void hide(struct executor *executor, const struct allocation *allocation);

static void hide_piece(const void *node, VISIT visit, void *executor)
{
    if (visit == postorder || visit == leaf)
        hide(executor, *(const struct allocation *const *)node);
}

static void hide(struct executor *executor, const struct allocation *allocation)
{
    executor_hide_slot(executor, allocation->slot);
    twalk_r(allocation->pieces, hide_piece, executor);
}

void cpu_enter_device(struct device *device)
{
    executor_enter_device(device->cpu->executor, peers_current(&device->peers));
    const struct allocation *allocation;
    TAILQ_FOREACH (allocation, &device->allocations.live, among_live)
        if (!peers_reach(&device->peers, allocation))
            hide(device->cpu->executor, allocation);
}

static void join_owner(struct device *device, const struct transfer_side *side, const struct work *work)
{
    const struct allocation *allocation =
        allocation_at(&device->allocations, side->array ? (void *)side->array : side->pointer);
    struct timeline *owners = allocation && allocation->kind == MEMORY_DEVICE
                                  ? timeline_of_device(device, allocation->ordinal)
                                  : NULL;
    if (!owners || timeline_index(device, owners) == work->timeline)
        return;
    timeline_enter(device, owners);
    executor_wait(device->cpu->executor, work->timeline, timeline_index(device, owners));
    executor_wait(device->cpu->executor, timeline_index(device, owners), work->timeline);
}

void cpu_join_owners(struct device *device, const struct transfer *transfer, const struct work *work)
{
    if (!is_legacy(transfer->stream))
        return;
    join_owner(device, &transfer->from, work);
    join_owner(device, &transfer->to, work);
}
