// A heap for the target's host code, apart from the C library's, which lanefuzz uses.
//
// An overrun there cannot reach lanefuzz's data or the heap's own, and it shows in the block's redzones. The
// block around an address is found at once. Any thread may call these.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct heap_block {
    const uint8_t *begin;
    size_t bytes;          // as requested
    const char *allocator; // the return address of the call that allocated it
};

// Reserves addresses. Without them, host_heap_allocate refuses every request.
void host_heap_start(void);

// `alignment` is a power of two. NULL if the heap has no room for such a block.
void *host_heap_allocate(size_t bytes, size_t alignment, const char *allocator);
// Zeroes a new block, and returns it.
void *host_heap_clear(void *pointer);
// These take a block that is live. Resizing is false if the block would have to move.
bool host_heap_resize(void *pointer, size_t bytes);
void host_heap_free(void *pointer);

// Whether the address is in the heap's part of the address space.
bool host_heap_holds(const void *address);
// The live block that the address is in or beside.
bool host_heap_find(const void *address, struct heap_block *block);
// The same, as the interceptors ask for it. It also knows AddressSanitizer's blocks.
bool host_heap_find_extent(const void *address, uintptr_t *begin, size_t *bytes);

// An overwritten byte in the block's redzones, or NULL.
const uint8_t *host_heap_find_damage(const struct heap_block *block);
// Looks at the newest live blocks. Damage to an older one shows when it is freed.
bool host_heap_find_damaged_block(struct heap_block *block);
