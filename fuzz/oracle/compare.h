// Compares what the device left in a buffer with what is wanted, scalar by scalar.
#pragma once

#include "case/input.h"
#include "oracle/scalars.h"

// A scalar passes within abs + rel * |want| + spread * (the root mean square of all that are wanted).
struct tolerance {
    double abs, rel, spread;
    double whole_limit; // below this, two whole numbers are probably exact, and pass only if they are equal
};

// Where the tolerance comes from, if the target has not given it.
enum bound { BOUND_DEFAULT, BOUND_EXACT, BOUND_MEASURED, BOUND_ESTIMATED };

enum { MOST_DIMENSIONS = 8 };

// Of a contiguous tensor, so that reports can give an index as a tuple. All zero is a plain array.
struct shape {
    size_t rank;
    int64_t sizes[MOST_DIMENSIONS];
};

struct comparison {
    char name[VALUE_NAME_SIZE];
    const char *type;
    const struct scalar *scalar;
    size_t lanes;              // scalars in an element
    size_t count;              // of scalars
    size_t first, whole_count; // where these lie in a buffer that is too large to take whole; else 0
    const struct shape *shape; // may be NULL
    const uint8_t *got, *want;
    const char *oracle; // where `want` comes from, as in "the reference"
    bool is_input;

    bool has_poison; // then a scalar passes if both sides still hold theirs
    uint8_t got_poison, want_poison;

    bool has_large_inputs; // then a scalar passes if the wanted one is not finite

    bool is_exact; // bit for bit, but for the allowances
    bool tolerance_is_given;
    bool tolerance_is_floor; // a measurement of rounding may add to it, and takes nothing away
    struct tolerance tolerance;
    enum bound bound;
    const double *allowances; // added to each scalar's tolerance; may be NULL
};

// That of the quick comparison, which every run gets.
struct tolerance compare_default_tolerance(const struct scalar *scalar);

// The comparison's own, with its spread worked into `abs`.
struct tolerance compare_settle_tolerance(const struct comparison *comparison);

// Of the wanted scalars that are written and have a finite square.
double compare_root_mean_square(const struct comparison *comparison);
// Of the wanted scalars that are written and finite.
double compare_largest(const struct comparison *comparison);

// Bit for bit. It gives up on a buffer that is worth several cores, as compare_passes does that sooner.
bool compare_is_identical(const struct comparison *comparison);
// Stops at the first miss.
bool compare_passes(const struct comparison *comparison);
// How far each scalar that misses is off, with INFINITY where that has no measure, and 0 for each that
// passes. Release the result with free().
double *compare_errors(const struct comparison *comparison);
// What the scalar may be off by.
double compare_tolerance_at(const struct comparison *comparison, size_t index);

bool compare_got_poison(const struct comparison *comparison, size_t index);
bool compare_wants_poison(const struct comparison *comparison, size_t index);

// Sorts a range of elements on both sides, so that they compare as multisets. `comparison` gives the type and
// the poisons.
void compare_sort(const struct comparison *comparison, uint8_t *got, uint8_t *want, size_t elements);
