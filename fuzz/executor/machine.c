#include "executor/machine.h"

#include <stdlib.h>
#include <string.h>

void *reserve_memory(void *memory, size_t *capacity, size_t bytes)
{
    if (memory && bytes <= *capacity)
        return memory;
    free(memory);
    *capacity = align_up(MAX(bytes, 1), alignof(union lanes));
    return memset(memory_require(aligned_alloc(alignof(union lanes), *capacity)), 0, *capacity);
}

struct object *slot_object(const struct executor *executor, uint32_t slot)
{
    if (!slot_is_small(slot))
        return (struct object *)&executor->slots[slot];
    struct object *object = sparse_find(&executor->small_slots, slot, sizeof *object);
    return object && object->start ? object : NULL;
}

struct object *global_object(const struct executor *executor, uint64_t address)
{
    if (address_is_in_slot(address))
        return slot_object(executor, slot_of(address));
    if (cell_of(VARIABLE_REGION, address) < executor->link.variables.count)
        return &executor->link.variables.items[cell_of(VARIABLE_REGION, address)];
    return heap_object_at(&executor->heap, address);
}

void *global_memory(const struct executor *executor, uint64_t address, uint64_t bytes)
{
    const struct object *object = global_object(executor, address);
    if (!object || !object->memory || bytes > object->bytes ||
        address - object->start > object->bytes - bytes)
        return NULL;
    return object->memory + (address - object->start);
}

uint64_t address_in_whole(const struct executor *executor, uint64_t address)
{
    const struct object *piece = global_object(executor, address);
    if (!piece || !piece->whole)
        return address;
    return piece->whole->start + (uint64_t)(piece->memory - piece->whole->memory) + (address - piece->start);
}

uint64_t thread_in_grid(const struct launch *launch, uint64_t thread)
{
    if (launch->cluster_blocks == 1)
        return thread;
    const uint64_t turn = thread / launch->block_threads;
    uint64_t cluster = turn / launch->cluster_blocks, rank = turn % launch->cluster_blocks, block = 0,
             stride = 1;
    for (int axis = 0; axis < 3; axis++) {
        const uint32_t extent = launch->cluster[axis], clusters = launch->grid[axis] / extent;
        block += (cluster % clusters * extent + rank % extent) * stride;
        cluster /= clusters;
        rank /= extent;
        stride *= launch->grid[axis];
    }
    return block * launch->block_threads + thread % launch->block_threads;
}

uint64_t peer_address(const struct launch *launch, uint64_t address, uint64_t rank)
{
    const uint64_t count = launch->program->shared.count, cell = cell_of(SHARED_REGION, address);
    const uint64_t mapped = cell % count + count * (MIN(rank, launch->cluster_blocks) + 1);
    return address + ((mapped - cell) << SHARED_REGION.cell_bits);
}
