// How a comparison came out.
#pragma once

#include <stdint.h>

// Operands do not say whether they are signed, and compilers test a range by one unsigned comparison. So
// unlike signs are an outcome of their own.
enum ordering { ORDERING_LESS, ORDERING_EQUAL, ORDERING_GREATER, ORDERING_UNLIKE_SIGNS, ORDERING_COUNT };

static inline enum ordering ordering_of(int64_t left, int64_t right)
{
    return (left < 0) != (right < 0) ? ORDERING_UNLIKE_SIGNS
                                     : (enum ordering)((left > right) + (left >= right));
}
