#include "device/allocations.h"

#include "base/host.h"

#include <search.h>
#include <stdlib.h>

// From so many on, the large slots are saved for large allocations.
enum { MANY_ALLOCATIONS = 128 };
#define LARGE_ALLOCATION MEBIBYTE

static struct allocation *owner_of(struct allocations *allocations, uint32_t slot)
{
    return sparse_make(&allocations->slots, slot, sizeof(struct allocation));
}

void allocations_create(struct allocations *allocations)
{
    owner_of(allocations, CONTROL_SLOT); // here rather than in each child of a fork server
    TAILQ_INIT(&allocations->live);
    TAILQ_INIT(&allocations->visible);
}

static void forget_stacks(void *unused, void *item)
{
    (void)unused;
    struct allocation *allocation = item;
    free(allocation->made_at);
    free(allocation->freed_at);
}

void allocations_release(struct allocations *allocations)
{
    sparse_release(&allocations->slots, sizeof(struct allocation), forget_stacks, NULL);
    for (size_t i = 0; i < SLOT_CLASSES; i++)
        free(allocations->classes[i].vacated.items);
}

// Slots keep their memory between owners, so device and host memory each have their own end of the table.
static uint32_t find_large_slot(struct allocations *allocations, const struct allocation *wanted)
{
    _Static_assert((int)SLOT_COUNT <= (int)SPARSE_CHUNK_ITEMS, "their owners lie side by side");
    const struct allocation *owners = owner_of(allocations, CONTROL_SLOT);
    for (uint32_t i = CONTROL_SLOT + 1; i < SLOT_COUNT; i++) {
        const uint32_t slot = wanted->kind == MEMORY_DEVICE ? i : SLOT_COUNT - i;
        if (owners[slot].state == ALLOCATION_UNUSED)
            return slot;
    }
    return CONTROL_SLOT;
}

// The host's memory starts at a page, so that its pages can be closed without a neighbour's.
static uint32_t take_small_slot(struct allocations *allocations, const struct allocation *wanted)
{
    const bool is_on_host = wanted->kind != MEMORY_DEVICE;
    const size_t least_size = MAX(2 * MIN(wanted->bytes, SLOT_BYTES), is_on_host ? 4 * host_page_bytes() : 0);
    for (uint32_t number = is_on_host ? SLOT_CLASSES / 2 : 0; class_slot_count(number); number++) {
        struct slot_class *slots = &allocations->classes[number];
        if (slot_size(small_slot(number, 0)) < least_size)
            continue;
        if (slots->vacated.count)
            return slots->vacated.items[--slots->vacated.count];
        if (slots->used_count < class_slot_count(number))
            return small_slot(number, slots->used_count++);
    }
    return CONTROL_SLOT;
}

struct allocation *allocations_reserve(struct allocations *allocations, const struct allocation *wanted)
{
    const bool deserves_large = allocations->live_count + allocations->piece_count < MANY_ALLOCATIONS ||
                                wanted->bytes >= LARGE_ALLOCATION || wanted->type;
    uint32_t slot = deserves_large ? find_large_slot(allocations, wanted) : CONTROL_SLOT;
    if (slot == CONTROL_SLOT && (slot = take_small_slot(allocations, wanted)) == CONTROL_SLOT)
        return NULL;
    struct allocation *allocation = owner_of(allocations, slot);
    if (allocation->made_at || allocation->freed_at)
        forget_stacks(NULL, allocation);
    *allocation = *wanted;
    allocation->slot = slot;
    if (wanted->kind == MEMORY_PINNED || wanted->kind == MEMORY_MANAGED)
        allocation->host = allocation_start(allocation);
    return allocation;
}

void allocations_vacate(struct allocations *allocations, const struct allocation *allocation)
{
    ((struct allocation *)allocation)->state = ALLOCATION_UNUSED;
    if (slot_is_small(allocation->slot))
        ARRAY_PUSH(allocations->classes[class_of_slot(allocation->slot)].vacated, allocation->slot);
}

// Pieces that overlap are equal. Empty ones at one place do not overlap.
static int compare_pieces(const void *left, const void *right)
{
    const struct allocation *a = left, *b = right;
    const bool is_before = a->offset + a->bytes <= b->offset + b->lead_bytes,
               is_behind = b->offset + b->bytes <= a->offset + a->lead_bytes;
    return is_before && is_behind ? (a->slot > b->slot) - (a->slot < b->slot) : is_behind - is_before;
}

const struct allocation *allocation_overlapped_by(const struct allocation *piece)
{
    struct allocation **found = tfind(piece, &piece->whole->pieces, compare_pieces);
    return found ? *found : NULL;
}

// A node of the tree starts with its key.
const struct allocation *allocation_some_piece(const struct allocation *whole)
{
    return whole->pieces ? *(struct allocation **)whole->pieces : NULL;
}

void allocations_commit_piece(struct allocations *allocations, struct allocation *piece)
{
    piece->state = ALLOCATION_LIVE;
    memory_require(tsearch(piece, &piece->whole->pieces, compare_pieces));
    allocations->piece_count++;
}

void allocations_commit(struct allocations *allocations, struct allocation *allocation)
{
    allocation->state = ALLOCATION_LIVE;
    allocations->live_count++;
    allocations->live_bytes += allocation->bytes;
    allocations->graph_bytes += allocation->is_of_graph ? allocation->bytes : 0;
    TAILQ_INSERT_TAIL(&allocations->live, allocation, among_live);
    if (allocation->host) {
        TAILQ_INSERT_TAIL(&allocations->visible, allocation, among_visible);
        allocations->host_visible_count++;
        allocations->registered_count += allocation->kind == MEMORY_REGISTERED;
    }
    if (allocation->type) {
        allocations->buffers[allocations->buffer_count++] = allocation;
        allocations->buffer_bytes += allocation->bytes;
    }
}

void allocations_remove(struct allocations *allocations, const struct allocation *allocation,
                        enum allocation_state state)
{
    struct allocation *removed = (struct allocation *)allocation;
    if (state == ALLOCATION_FREED && !allocation->holders) {
        struct allocation **oldest = &allocations->quarantine[allocations->freed_count % QUARANTINE_SLOTS];
        if (allocations->freed_count++ >= QUARANTINE_SLOTS)
            allocations_vacate(allocations, *oldest);
        *oldest = removed;
    }
    removed->state = state;
    if (state == ALLOCATION_UNUSED)
        allocations_vacate(allocations, removed);
    if (allocation->whole) {
        tdelete(allocation, &allocation->whole->pieces, compare_pieces);
        allocations->piece_count--;
        return;
    }
    allocations->live_count--;
    allocations->live_bytes -= allocation->bytes;
    allocations->graph_bytes -= allocation->is_of_graph ? allocation->bytes : 0;
    TAILQ_REMOVE(&allocations->live, removed, among_live);
    if (allocation->host) {
        TAILQ_REMOVE(&allocations->visible, removed, among_visible);
        allocations->host_visible_count--;
        allocations->registered_count -= allocation->kind == MEMORY_REGISTERED;
    }
}

void allocations_end_run(struct allocations *allocations)
{
    for (size_t i = 0; i < MIN(allocations->freed_count, QUARANTINE_SLOTS); i++)
        allocations_vacate(allocations, allocations->quarantine[i]);
    allocations->freed_count = allocations->buffer_count = allocations->buffer_bytes = 0;
}

bool allocations_are_hoarded(const struct allocations *allocations)
{
    return allocations->live_count + allocations->held_count > allocations->buffer_count + SLOT_COUNT / 2 ||
           allocations->live_bytes > allocations->buffer_bytes + NOMINAL_MEMORY_BYTES / 4;
}

const struct allocation *allocation_at(const struct allocations *allocations, const void *address)
{
    static const struct allocation unused;
    if (!address_is_in_slot((uintptr_t)address))
        return NULL;
    const struct allocation *owner =
        sparse_find(&allocations->slots, slot_of((uintptr_t)address), sizeof *owner);
    return owner ? owner : &unused;
}

const struct allocation *allocation_at_fault(const struct allocations *allocations, uint64_t address)
{
    const allocation_list *earlier = allocations->of_earlier_run;
    for (size_t i = 0; earlier && address_is_in_slot(address) && i < earlier->count; i++)
        if (earlier->items[i].slot == slot_of(address))
            return &earlier->items[i];
    return earlier ? NULL : allocation_at(allocations, pointer_to(address));
}

static bool overlaps_on_host(const struct allocation *allocation, const void *start, size_t bytes)
{
    return allocation->state == ALLOCATION_LIVE && allocation->host &&
           ((uintptr_t)start - (uintptr_t)allocation->host < allocation->bytes ||
            (uintptr_t)allocation->host - (uintptr_t)start < bytes);
}

const struct allocation *allocation_on_host(const struct allocations *allocations, const void *start,
                                            size_t bytes)
{
    const struct allocation *allocation = allocation_at(allocations, start);
    if (allocation)
        return overlaps_on_host(allocation, start, bytes) ? allocation : NULL;
    allocation = allocations->registered_count ? TAILQ_FIRST(&allocations->visible) : NULL;
    while (allocation && !overlaps_on_host(allocation, start, bytes))
        allocation = TAILQ_NEXT(allocation, among_visible);
    return allocation;
}
