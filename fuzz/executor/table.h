// A hash table from pairs of numbers to a number or a pointer.
#pragma once

#include <stddef.h>
#include <stdint.h>

union entry {
    uint64_t number;
    const void *borrowed;
    void *owned;
};

// All zero is empty.
struct table {
    struct table_row *rows;
    size_t count, capacity;
};

// Zero if the key is absent.
union entry table_get(const struct table *table, uint64_t major, uint64_t minor);
// Adds a zero entry if the key is absent. Valid until the next key is added.
union entry *table_entry(struct table *table, uint64_t major, uint64_t minor);
void table_remove(struct table *table, uint64_t major, uint64_t minor);
// Leaves the table empty and ready for more.
void table_release(struct table *table);
