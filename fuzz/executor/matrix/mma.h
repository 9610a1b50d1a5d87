// Products in the registers of one warp, and the fragments that wmma's have.
#pragma once

#include "executor/matrix/common.h"
#include "executor/matrix/fragments.h"

instruction_decoder decode_wmma_product;

static inline bool wmma_has_size(struct dimensions size)
{
    return size.m * size.n == 64 ? size.m == 8 : size.m * size.n == 256 && size.m >= 8 && size.n >= 8;
}

// The hardware makes a wide product as a tall one, with A and B exchanged.
static inline bool wmma_is_transposed(struct dimensions size)
{
    return size.n > size.m;
}

// A fragment of halves repeats itself to fill 8 registers.
static inline uint32_t wmma_factor_words(enum ptx_type type, uint32_t lines, uint32_t depth)
{
    return type == PTX_F16 ? 8 : fragment_words(lines * depth * ptx_type_bits(type));
}
