// Memory from device-side malloc, and what the executor allocates for a launch.
#pragma once

#include "base/memory.h"
#include "executor/object.h"

// Far above a device's default of 8 MiB, for a caller that does not know what the program has asked for.
enum { DEFAULT_HEAP_LIMIT = 256 << 20 };

// All zero is empty.
struct heap {
    ARRAY(struct object) objects; // by cell
    ARRAY(uint32_t) freed;        // cells that stay empty for the rest of the run, to catch later uses
    ARRAY(uint32_t) reusable;
    uint64_t live_bytes, limit; // of the blocks from malloc
};

// Both give NULL if the heap is full. The object is valid until the next allocation.
struct object *heap_malloc(struct heap *heap, uint64_t bytes, uint8_t fill);
// Zeros for the executor's own use, outside the limit. `name` is borrowed.
struct object *heap_allocate(struct heap *heap, uint64_t bytes, const char *name);
// False unless the address is the start of a live allocation.
bool heap_free(struct heap *heap, uint64_t address);
void heap_reuse_freed(struct heap *heap);
void heap_release(struct heap *heap);
