// The arithmetic of a tensor core: D = A * B + C, for a panel of 16 rows.
//
// A line is a row of A or a column of B. Lines lie one behind the other, with their elements packed.
#pragma once

#include "executor/arithmetic/noise.h"

enum { PANEL_ROWS = 16, MAX_COLUMNS = 256, MAX_LINE_BYTES = 64, MAX_SCALES = 4 };

// A tensor core lines its terms up with the largest, keeps this many bits behind its point, and drops the
// rest.
enum { ALIGNED_BITS = 25, HOPPER_FP8_ALIGNED_BITS = 13 };

struct factor {
    enum ptx_type type;
    uint8_t bits;  // that an element takes up
    uint8_t shift; // of its value within those
    bool is_negated;
};

struct product {
    struct factor a, b;
    enum ptx_type c, d;
    uint32_t depth; // of B. A sparse A holds half as many elements.
    bool is_sparse;
    bool saturates; // of integers
    bool xors;      // of bits, which are otherwise multiplied
    uint8_t aligned_bits;
    uint8_t run; // unless it is 0, runs of so many of A's elements go by turns into two passes
    // Hopper's mma has no 8-bit floats. It multiplies them as halves, and adds C in an instruction of its
    // own.
    bool widens;
    uint8_t scale_count; // of each line, for equal parts of it
    enum ptx_type scale_type;
};

struct panel {
    uint32_t columns; // a multiple of 8
    alignas(64) uint8_t a[PANEL_ROWS * MAX_LINE_BYTES];
    alignas(64) uint8_t b[MAX_COLUMNS * MAX_LINE_BYTES];
    alignas(64) uint32_t sums[MAX_COLUMNS][PANEL_ROWS]; // C, and then D
    uint64_t metadata[PANEL_ROWS];                      // of a sparse A: see sparse_unit_bits
    uint8_t a_scales[PANEL_ROWS][MAX_SCALES], b_scales[MAX_COLUMNS][MAX_SCALES];
};

static inline uint32_t a_line_bytes(const struct product *product)
{
    return (product->depth >> product->is_sparse) * product->a.bits / 8;
}

static inline uint32_t b_line_bytes(const struct product *product)
{
    return product->depth * product->b.bits / 8;
}

// A sparse line holds two of every four units of this size. Two bits of metadata give each its place.
static inline uint32_t sparse_unit_bits(const struct product *product)
{
    return product->a.bits >= 16 ? 16 : 8;
}

// `noise` may be NULL.
void multiply_panel(const struct product *product, struct panel *panel, struct noise *noise);
