// Each allocation gets a cell of its own in one of HEAP_REGIONS.
#include "executor/heap.h"

#include <stdlib.h>
#include <string.h>

static const char FROM_MALLOC[] = "a block from malloc or new";

static void reuse_freed(struct heap_cells *cells)
{
    while (cells->freed.count) {
        const uint32_t cell = cells->freed.items[--cells->freed.count];
        ARRAY_PUSH(cells->reusable, cell);
    }
}

void heap_reuse_freed(struct heap *heap)
{
    for (size_t i = 0; i < COUNT_OF(HEAP_REGIONS); i++)
        reuse_freed(&heap->regions[i]);
}

static struct object *empty_cell(struct heap_cells *cells, struct region region)
{
    if (!cells->reusable.count && cells->objects.count < region.cell_count) {
        ARRAY_PUSH(cells->objects,
                   (struct object){.start = cell_start(region, cells->objects.count), .space = PTX_GLOBAL});
        return &cells->objects.items[cells->objects.count - 1];
    }
    if (!cells->reusable.count)
        reuse_freed(cells);
    return cells->reusable.count ? &cells->objects.items[cells->reusable.items[--cells->reusable.count]]
                                 : NULL;
}

struct object *heap_allocate(struct heap *heap, uint64_t bytes, const char *name)
{
    struct object *object = NULL;
    for (size_t i = 0; !object && i < COUNT_OF(HEAP_REGIONS); i++)
        if (bytes <= cell_capacity(HEAP_REGIONS[i]))
            object = empty_cell(&heap->regions[i], HEAP_REGIONS[i]);
    if (!object)
        return NULL;
    object->memory = memory_allocate(bytes, 1);
    object->bytes = bytes;
    object->name = name;
    object->space = PTX_GLOBAL;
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

static size_t region_of(uint64_t address)
{
    return region_holds(HEAP_REGIONS[1], address);
}

struct object *heap_object_at(const struct heap *heap, uint64_t address)
{
    const struct heap_cells *cells = &heap->regions[region_of(address)];
    const uint64_t cell = cell_of(HEAP_REGIONS[region_of(address)], address);
    return cell < cells->objects.count ? &cells->objects.items[cell] : NULL;
}

bool heap_free(struct heap *heap, uint64_t address)
{
    struct object *object = heap_object_at(heap, address);
    if (!object || !object->memory || object->start != address)
        return false;
    free(object->memory);
    object->memory = NULL;
    shadow_release(&object->shadow);
    heap->live_bytes -= object->name == FROM_MALLOC ? object->bytes : 0;
    struct heap_cells *cells = &heap->regions[region_of(address)];
    ARRAY_PUSH(cells->freed, (uint32_t)(object - cells->objects.items));
    return true;
}

void heap_release(struct heap *heap)
{
    for (struct heap_cells *cells = heap->regions; cells < heap->regions + COUNT_OF(heap->regions); cells++) {
        for (size_t i = 0; i < cells->objects.count; i++) {
            free(cells->objects.items[i].memory);
            shadow_release(&cells->objects.items[i].shadow);
        }
        free(cells->objects.items);
        free(cells->freed.items);
        free(cells->reusable.items);
    }
}
