#include "device/allocations.h"

#include "base/memory.h"

// Slots keep their memory between owners, so device and host memory each have their own end of the table.
struct allocation *allocations_reserve(struct allocations *allocations, const struct allocation *wanted)
{
    for (uint32_t i = CONTROL_SLOT + 1; i < SLOT_COUNT; i++) {
        const uint32_t slot = wanted->kind == MEMORY_DEVICE ? i : SLOT_COUNT - i;
        struct allocation *allocation = &allocations->slots[slot];
        if (allocation->state != ALLOCATION_UNUSED)
            continue;
        *allocation = *wanted;
        allocation->slot = slot;
        if (wanted->kind == MEMORY_PINNED || wanted->kind == MEMORY_MANAGED)
            allocation->host = allocation_start(allocation);
        return allocation;
    }
    return NULL;
}

void allocations_commit(struct allocations *allocations, struct allocation *allocation)
{
    allocation->state = ALLOCATION_LIVE;
    allocations->live_count++;
    allocations->live_bytes += allocation->bytes;
    allocations->graph_bytes += allocation->is_of_graph ? allocation->bytes : 0;
    allocations->host_visible_count += allocation->host != NULL;
    if (allocation->type) {
        allocations->buffers[allocations->buffer_count++] = allocation;
        allocations->buffer_bytes += allocation->bytes;
    }
}

void allocations_remove(struct allocations *allocations, const struct allocation *allocation,
                        enum allocation_state state)
{
    if (state == ALLOCATION_FREED && !allocation->holders) {
        struct allocation **oldest = &allocations->quarantine[allocations->freed_count % QUARANTINE_SLOTS];
        if (allocations->freed_count++ >= QUARANTINE_SLOTS)
            (*oldest)->state = ALLOCATION_UNUSED;
        *oldest = &allocations->slots[allocation->slot];
    }
    allocations->slots[allocation->slot].state = state;
    allocations->live_count--;
    allocations->live_bytes -= allocation->bytes;
    allocations->graph_bytes -= allocation->is_of_graph ? allocation->bytes : 0;
    allocations->host_visible_count -= allocation->host != NULL;
}

void allocations_end_run(struct allocations *allocations)
{
    for (size_t i = 0; i < MIN(allocations->freed_count, QUARANTINE_SLOTS); i++)
        allocations->quarantine[i]->state = ALLOCATION_UNUSED;
    allocations->freed_count = allocations->buffer_count = allocations->buffer_bytes = 0;
}

bool allocations_are_hoarded(const struct allocations *allocations)
{
    return allocations->live_count + allocations->held_count > allocations->buffer_count + SLOT_COUNT / 2 ||
           allocations->live_bytes > allocations->buffer_bytes + NOMINAL_MEMORY_BYTES / 4;
}

const struct allocation *allocation_at(const struct allocations *allocations, const void *address)
{
    return address_is_in_slot((uintptr_t)address) ? &allocations->slots[slot_of((uintptr_t)address)] : NULL;
}

const struct allocation *allocation_on_host(const struct allocations *allocations, const void *start,
                                            size_t bytes)
{
    size_t unseen = allocations->host_visible_count;
    for (const struct allocation *allocation = &allocations->slots[SLOT_COUNT - 1]; unseen; allocation--) {
        if (allocation->state != ALLOCATION_LIVE || !allocation->host)
            continue;
        unseen--;
        if ((uintptr_t)start - (uintptr_t)allocation->host < allocation->bytes ||
            (uintptr_t)allocation->host - (uintptr_t)start < bytes)
            return allocation;
    }
    return NULL;
}
