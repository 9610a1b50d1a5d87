// Matrices that are spread over the registers of a warp.
//
// They are made of tiles of 8 lines, and lanes 4r to 4r + 3 hold line r of each. The tiles go down and then
// across. A tile of A or B is one register. In a tile of C or D each lane has two neighbouring elements.
#pragma once

#include "executor/matrix/product.h"
#include "executor/warp.h"

enum { TILE_LINES = 8, LINE_LANES = 4, TILE_LINE_BYTES = 16 };

// The operands of a step from one of them on.
struct fragment {
    union lanes *registers;
    const uint32_t *operands;
};

static inline struct fragment fragment_at(const struct warp *warp, const struct step *step, uint32_t first)
{
    return (struct fragment){warp->registers, step->operands + first};
}

// How many registers hold a matrix of so many bits.
static inline uint32_t fragment_words(uint32_t bits)
{
    return bits / 32 / WARP_LANES;
}

// Of 8 or 16 lines.
void read_factor(uint8_t *lines, struct fragment fragment, uint32_t count, uint32_t line_bytes);
// Of 8 or 16 rows, and all the panel's columns.
void read_sums(struct panel *panel, struct fragment fragment, enum ptx_type type, uint32_t rows);
void write_sums(struct fragment fragment, const struct panel *panel, enum ptx_type type, uint32_t rows);

// How many values the selector of a sparse product can have.
uint32_t selector_count(const struct product *product);
// The selector says which of the four lanes of a line give its metadata.
void read_metadata(struct panel *panel, const struct product *product, const union lanes *from,
                   uint32_t selector);
