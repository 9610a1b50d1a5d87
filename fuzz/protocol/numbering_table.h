// Gives code that is compiled while a target runs the same edge numbers in each process, whichever meets it
// first. It lies in shared memory, and has no lock, as any of the processes may be killed.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { NUMBERING_TABLE_SLOTS = 1 << 14 };

// All zero is empty. Numbers come in pairs: that of edges in the upper half, and that of comparisons in the
// lower.
struct numbering_table {
    atomic_uint_least64_t end;
    struct numbering_slot {
        atomic_uint_least64_t hash, end;
    } slots[NUMBERING_TABLE_SLOTS];
};

// Leaves the numbers below `end` to code that every process has loaded. Only the first call counts.
static inline void numbering_table_reserve(struct numbering_table *table, uint64_t end)
{
    atomic_compare_exchange_strong(&table->end, &(uint64_t){0}, end);
}

// Returns the first numbers of the code that has this hash and these counts.
static inline uint64_t numbering_table_find(struct numbering_table *table, uint64_t hash, uint64_t counts)
{
    for (uint64_t probe = 0; probe < NUMBERING_TABLE_SLOTS; probe++) {
        struct numbering_slot *slot = &table->slots[(hash + probe) % NUMBERING_TABLE_SLOTS];
        uint64_t owner = 0;
        if (!atomic_compare_exchange_strong(&slot->hash, &owner, hash | 1) && owner != (hash | 1))
            continue;
        if (!slot->end)
            atomic_compare_exchange_strong(&slot->end, &(uint64_t){0},
                                           atomic_fetch_add(&table->end, counts) + counts);
        return slot->end - counts;
    }
    return atomic_fetch_add(&table->end, counts);
}
