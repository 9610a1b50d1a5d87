// The numbers that buffers are made of: their facts, and conversions a block at a time.
#pragma once

#include "include/lanefuzz.h"

// Loops over blocks of this many scalars keep their temporaries on the stack and in the first cache.
enum { SCALAR_BLOCK = 256 };

// Compiles a function for each width of vector, and picks one when the program loads.
#if defined(__x86_64__) && !defined(__clang__)
#define VECTORIZED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORIZED
#endif

struct scalar {
    long double least, most;
    enum lf_scalar id;
    size_t bytes;
    double tolerance; // the default relative one; 0 for integers
    int digits;       // binary ones, as in FLT_MANT_DIG; 0 for integers
    double tiny;      // below this, a device may flush to zero or has no digits left
};

const struct scalar *scalar_of(enum lf_scalar id);

static inline bool scalar_is_floating(const struct scalar *scalar)
{
    return scalar->tolerance > 0;
}

void scalars_load(const struct scalar *scalar, const void *from, size_t count, double *to);
double scalar_at(const struct scalar *scalar, const void *array, size_t index);
// For floating types. Rounds to the nearest.
void scalars_store(const struct scalar *scalar, const double *from, size_t count, void *to);
// For half and bfloat16.
void scalars_narrow(const struct scalar *scalar, const float *from, size_t count, uint16_t *to);

// Narrows [lo, hi] to numbers that the type holds. False if it holds none of them.
bool scalar_narrow_range(const struct scalar *scalar, long double *lo, long double *hi);

// Whether each byte of the scalar is `byte`.
static inline bool scalar_is_filled_with(const struct scalar *scalar, const uint8_t *at, uint8_t byte)
{
    for (size_t i = 0; i < scalar->bytes; i++)
        if (at[i] != byte)
            return false;
    return true;
}

// An integer, or a floating number with its bits: "0.5 (0x3f000000)".
struct scalar_text {
    char text[64];
};
struct scalar_text scalar_text(const struct scalar *scalar, const void *at);

// Splits [0, count) into multiples of SCALAR_BLOCK, and gives them to all cores if there are enough.
void scalars_share_out(size_t count, void (*work)(void *context, size_t first, size_t end), void *context);
