// Each allocation gets a cell of its own in HEAP_REGION.
#include "executor/heap.h"

#include <stdlib.h>
#include <string.h>

static const char FROM_MALLOC[] = "a block from malloc or new";

void heap_reuse_freed(struct heap *heap)
{
    while (heap->freed.count) {
        const uint32_t cell = heap->freed.items[--heap->freed.count];
        ARRAY_PUSH(heap->reusable, cell);
    }
}

static struct object *empty_cell(struct heap *heap)
{
    if (!heap->reusable.count && heap->objects.count < HEAP_REGION.cell_count) {
        ARRAY_PUSH(heap->objects, (struct object){.start = cell_start(HEAP_REGION, heap->objects.count),
                                                  .space = PTX_GLOBAL});
        return &heap->objects.items[heap->objects.count - 1];
    }
    if (!heap->reusable.count)
        heap_reuse_freed(heap);
    return heap->reusable.count ? &heap->objects.items[heap->reusable.items[--heap->reusable.count]] : NULL;
}

struct object *heap_allocate(struct heap *heap, uint64_t bytes, const char *name)
{
    struct object *object = bytes <= cell_capacity(HEAP_REGION) ? empty_cell(heap) : NULL;
    if (!object)
        return NULL;
    object->memory = memory_allocate(bytes, 1);
    object->bytes = bytes;
    object->name = name;
    return object;
}

struct object *heap_malloc(struct heap *heap, uint64_t bytes, uint8_t fill)
{
    if (bytes > heap->limit || heap->live_bytes > heap->limit - bytes)
        return NULL;
    struct object *object = heap_allocate(heap, bytes, FROM_MALLOC);
    if (object) {
        memset(object->memory, fill, bytes);
        heap->live_bytes += bytes;
    }
    return object;
}

bool heap_free(struct heap *heap, uint64_t address)
{
    const uint64_t cell = cell_of(HEAP_REGION, address);
    if (cell >= heap->objects.count)
        return false;
    struct object *object = &heap->objects.items[cell];
    if (!object->memory || object->start != address)
        return false;
    free(object->memory);
    object->memory = NULL;
    shadow_release(&object->shadow);
    heap->live_bytes -= object->name == FROM_MALLOC ? object->bytes : 0;
    ARRAY_PUSH(heap->freed, (uint32_t)cell);
    return true;
}

void heap_release(struct heap *heap)
{
    for (size_t i = 0; i < heap->objects.count; i++)
        heap_free(heap, heap->objects.items[i].start);
    free(heap->objects.items);
    free(heap->freed.items);
    free(heap->reusable.items);
}
