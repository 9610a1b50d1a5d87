// The sizes of matrices, as their instructions spell them.
#pragma once

#include "ptx/module.h"

struct dimensions {
    uint32_t m, n, k;
};

// From a modifier such as m16n8k16. Zeros if there is none.
struct dimensions dimensions_of(const struct ptx_instruction *instruction);

// The memory that wmma.load or wmma.store touches. Its stride operand counts the elements from row to row.
struct ptx_tile {
    uint32_t rows, row_bytes; // of a column-major matrix, these are its columns
    uint32_t element_bits;
    uint32_t alignment; // of each row
};

// False for any other instruction, and for a size that makes no sense.
bool ptx_tile_of(const struct ptx_instruction *instruction, struct ptx_tile *tile);
