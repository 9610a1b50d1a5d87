// Heap memory and growing arrays. Running out of memory ends the process with exit code 2.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

// Passes on what an allocator returned, unless that is NULL.
__attribute__((returns_nonnull)) void *memory_require(void *allocated);
// Zeroed; release it with free().
__attribute__((returns_nonnull)) void *memory_allocate(size_t count, size_t size);
// Doubles the room of an array that is full.
__attribute__((returns_nonnull)) void *memory_double(void *items, size_t count, size_t *capacity,
                                                     size_t size);

// Makes room for one more item behind `count`.
static inline void *memory_grow(void *items, size_t count, size_t *capacity, size_t size)
{
    return count < *capacity ? items : memory_double(items, count, capacity, size);
}

// A growing array. All zero is empty; release it with free(array.items).
#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

#define ARRAY_PUSH(array, ...)                                                                            \
    ((array).items = memory_grow((array).items, (array).count, &(array).capacity, sizeof *(array).items), \
     (array).items[(array).count] = (__VA_ARGS__), (void)(array).count++)

// `alignment` is a power of two.
static inline size_t align_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) & ~(alignment - 1);
}

static inline bool is_power_of_two(uint64_t number)
{
    return number && (number & (number - 1)) == 0;
}
