// Memory from device-side malloc, and what the executor allocates for a launch.
#pragma once

#include "base/memory.h"
#include "executor/object.h"

// Far above a device's default of 8 MiB, for a caller that does not know what the program has asked for.
enum { DEFAULT_HEAP_LIMIT = 256 << 20 };

// Of one of HEAP_REGIONS.
struct heap_cells {
    ARRAY(struct object) objects; // by cell
    ARRAY(uint32_t) freed;        // cells that stay empty for the rest of the run, to catch later uses
    ARRAY(uint32_t) reusable;
};

// All zero is empty.
struct heap {
    struct heap_cells regions[COUNT_OF(HEAP_REGIONS)];
    uint64_t live_bytes, limit; // of the blocks from malloc
};

// Both give NULL if the heap is full. The object is valid until the next allocation.
struct object *heap_malloc(struct heap *heap, uint64_t bytes, uint8_t fill);
// Zeros for the executor's own use, outside the limit. `name` is borrowed.
struct object *heap_allocate(struct heap *heap, uint64_t bytes, const char *name);
// The owner of the address's cell, even if it has been freed; NULL if there is none.
struct object *heap_object_at(const struct heap *heap, uint64_t address);
// False unless the address is the start of a live allocation.
bool heap_free(struct heap *heap, uint64_t address);
void heap_reuse_freed(struct heap *heap);
void heap_release(struct heap *heap);
