// Seeded data. A scalar depends only on the recipe and its index.
//
// Stored cases rely on every bit of it, so it can never change: tests/harness/data.c pins it.
#pragma once

#include "case/input.h"
#include "oracle/scalars.h"
#include "oracle/structures.h"

// Scalars that get an item's data in place of their own.
struct stretch {
    unsigned amount; // as in struct item_use
    uint64_t first, end;
};

enum { MOST_BINS = 256, MOST_BIN_BITS = 28 };

struct recipe {
    long double lo, hi; // numbers of the type, as from scalar_narrow_range
    const struct scalar *scalar;
    const char *name;
    uint64_t seed;
    enum pattern pattern;

    // All zero leaves these out.
    struct stretch special, large;
    struct structure structure; // counts from `lo`
    uint32_t bins, bin_bits; // the numbers crowd into so many bins, each 2^(bin_bits - 32) of the range wide
};

// `to` is aligned for the scalar.
void data_fill(const struct recipe *recipe, void *to, size_t count);
// The same for the scalars from index `first` on.
void data_fill_from(const struct recipe *recipe, size_t first, void *to, size_t count);

// What a copy holds from its last filling. Set `count` to 0 when anything else has changed it.
struct data_memo {
    struct recipe recipe;
    uint64_t key;
    size_t count;
};

// Faster than data_fill and a copy afterwards: each block is copied while it is in the first cache, and what
// the copy holds already is not made again.
void data_fill_both(const struct recipe *recipe, void *to, void *copy, size_t count, struct data_memo *memo);
