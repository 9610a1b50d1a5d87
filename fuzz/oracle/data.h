// Seeded data. A scalar depends only on the recipe and its index.
//
// Stored cases rely on every bit of it, so it can never change: tests/harness/data.c pins it.
#pragma once

#include "case/input.h"
#include "oracle/scalars.h"

struct recipe {
    long double lo, hi; // numbers of the type, as from scalar_narrow_range
    const struct scalar *scalar;
    const char *name;
    uint64_t seed;
    enum pattern pattern;
};

// `to` is aligned for the scalar.
void data_fill(const struct recipe *recipe, void *to, size_t count);
