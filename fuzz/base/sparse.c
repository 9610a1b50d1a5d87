#include "base/sparse.h"

#include "base/memory.h"

#include <stdlib.h>

void *sparse_add_chunk(struct sparse *array, uint32_t index, size_t item_bytes)
{
    const size_t number = index / SPARSE_CHUNK_ITEMS;
    if (number >= array->chunk_count) {
        char **chunks = memory_allocate(2 * number + 1, sizeof *chunks);
        for (size_t i = 0; i < array->chunk_count; i++)
            chunks[i] = array->chunks[i];
        free((void *)array->chunks);
        *array = (struct sparse){chunks, 2 * number + 1};
    }
    array->chunks[number] = memory_allocate(SPARSE_CHUNK_ITEMS, item_bytes);
    return array->chunks[number] + index % SPARSE_CHUNK_ITEMS * item_bytes;
}

void sparse_release(struct sparse *array, size_t item_bytes, void (*release)(void *context, void *item),
                    void *context)
{
    for (size_t i = 0; i < array->chunk_count; i++) {
        for (size_t k = 0; release && array->chunks[i] && k < SPARSE_CHUNK_ITEMS; k++)
            release(context, array->chunks[i] + k * item_bytes);
        free(array->chunks[i]);
    }
    free((void *)array->chunks);
    *array = (struct sparse){0};
}
