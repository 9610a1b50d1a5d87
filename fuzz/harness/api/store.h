// Memory that is kept from run to run.
#pragma once

#include "oracle/data.h"

// All zero is empty.
struct store {
    uint8_t *bytes;
    size_t capacity;
    struct data_memo *memo; // NULL until store_fill has been used
};

// What it held may be lost.
uint8_t *store_provide(struct store *store, size_t bytes);
// The copy of a lazy range is lazy too.
uint8_t *store_copy(struct store *store, const void *from, size_t bytes);
// Makes the same data in `to` and in the store.
void store_fill(struct store *store, const struct recipe *recipe, void *to, size_t count);
// Gives the memory of a large one back to the system.
void store_trim(struct store *store);
