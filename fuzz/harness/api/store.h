// Memory that is kept from run to run.
#pragma once

#include <stddef.h>
#include <stdint.h>

// All zero is empty.
struct store {
    uint8_t *bytes;
    size_t capacity;
};

// What it held may be lost.
uint8_t *store_provide(struct store *store, size_t bytes);
// The copy of a lazy range is lazy too.
uint8_t *store_copy(struct store *store, const void *from, size_t bytes);
// Gives the memory of a large one back to the system.
void store_trim(struct store *store);
