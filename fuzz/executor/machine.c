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

struct object *global_object(const struct executor *executor, uint64_t address)
{
    if (address_is_in_slot(address))
        return (struct object *)&executor->slots[slot_of(address)];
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
