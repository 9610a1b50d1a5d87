// The 32-bit arithmetic of a traced run, in its kernels and in its host code, and how near each came to
// wrapping.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum calculation_kind {
    CALCULATION_PRODUCT,   // left * right + addend
    CALCULATION_SUM,       // left + right
    CALCULATION_NARROWING, // left, from 64 bits
    CALCULATION_SIZE,      // left: a count of a buffer's elements or bytes, which some index must reach
};

// Machine code does not say whether its numbers are signed, so one instruction may be listed both ways.
struct calculation {
    uint64_t site; // the same in every process of one build
    enum calculation_kind kind;
    bool is_signed, is_on_host;
    int64_t left, right, addend;
};

enum { MOST_CALCULATIONS = 256 };

// Of each site, the largest, in the order in which the sites first ran.
struct calculations {
    size_t count;
    struct calculation items[MOST_CALCULATIONS];
    const void
        *code[MOST_CALCULATIONS]; // in the traced process alone: an instruction of the host's, or of PTX
};

// The exact result, as a share of what 32 bits hold. From 1 on, it has wrapped.
double calculation_fullness(const struct calculation *calculation);
// "7 * 3 + 1 = 22, which does not fit in a signed 32-bit integer"
void calculation_describe(const struct calculation *calculation, char *text, size_t size);

// Safe in a signal handler.
void calculations_add(struct calculations *calculations, const struct calculation *calculation,
                      const void *code);
// NULL if the site did not run.
const struct calculation *calculations_find(const struct calculations *calculations, uint64_t site);
// 0 if the site did not run.
double calculations_fullness(const struct calculations *calculations, uint64_t site);

// The number that a 32-bit register holds.
static inline int64_t calculation_operand(uint64_t bits, bool is_signed)
{
    return is_signed ? (int64_t)(int32_t)bits : (int64_t)(uint32_t)bits;
}

// A factor this large scrambles bits or stands for a division, and is meant to wrap.
static inline bool is_hash_constant(int64_t constant)
{
    return constant > 1 << 24 ? (constant & (constant - 1)) != 0 : constant < -(1 << 24);
}
