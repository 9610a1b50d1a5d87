// An array with millions of places, of which few are used. Items start as zeros, and never move.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { SPARSE_CHUNK_ITEMS = 512 };

// All zero is empty. Every call on one array gives the same `item_bytes`.
struct sparse {
    char **chunks;
    size_t chunk_count;
};

// NULL unless sparse_make has been called for this item or a neighbour.
static inline void *sparse_find(const struct sparse *array, uint32_t index, size_t item_bytes)
{
    char *chunk =
        index / SPARSE_CHUNK_ITEMS < array->chunk_count ? array->chunks[index / SPARSE_CHUNK_ITEMS] : NULL;
    return chunk ? chunk + index % SPARSE_CHUNK_ITEMS * item_bytes : NULL;
}

// For sparse_make, where sparse_find gives NULL.
__attribute__((returns_nonnull)) void *sparse_add_chunk(struct sparse *array, uint32_t index,
                                                        size_t item_bytes);

static inline void *sparse_make(struct sparse *array, uint32_t index, size_t item_bytes)
{
    void *item = sparse_find(array, index, item_bytes);
    return item ? item : sparse_add_chunk(array, index, item_bytes);
}

// Calls `release` for each item that sparse_find would give, unless it is NULL, and leaves the array empty.
void sparse_release(struct sparse *array, size_t item_bytes, void (*release)(void *context, void *item),
                    void *context);
