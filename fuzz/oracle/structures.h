// Whole numbers with a structure. As with all seeded data, any part can be made on its own.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum structure_kind {
    STRUCTURE_NONE,
    STRUCTURE_SORTED,
    STRUCTURE_DISTINCT, // sorted too, until it is shuffled
    STRUCTURE_OFFSETS,
    STRUCTURE_COLUMNS, // of the CSR matrix whose offsets have the same key and members
};

enum { MOST_SKEW = 8, MOST_SHUFFLE = 32 };

struct structure {
    enum structure_kind kind;
    uint64_t count;             // of indices, or of segments
    uint64_t total;             // the highest index, or the last offset
    uint64_t shortest, longest; // segment; the longest is also a matrix's width
    int skew;                   // 0 spreads them evenly, and more leaves gaps and clumps
    int shuffle;                // each window of 2^shuffle indices is shuffled in itself
};

// The numbers with the indices from `first` on, counted from 0 upward.
void structure_fill(const struct structure *structure, uint64_t key, uint64_t first, size_t count,
                    uint64_t *to);
