#include "base/memory.h"

#include "base/error.h"

#include <stdlib.h>

void *memory_require(void *allocated)
{
    if (!allocated)
        error_exit_out_of_memory();
    return allocated;
}

void *memory_allocate(size_t count, size_t size)
{
    return memory_require(calloc(MAX(count, 1), MAX(size, 1)));
}

void *memory_double(void *items, size_t count, size_t *capacity, size_t size)
{
    *capacity = MAX(2 * count, 8);
    return memory_require(reallocarray(items, *capacity, size));
}
