// What the matrix instructions share: reading their spelling, and acting as a whole warp.
#pragma once

#include "executor/matrix/product.h"
#include "executor/operands/decoder.h"
#include "ptx/tiles.h"

// Refuses the instruction unless the condition holds, and returns that.
static inline bool require_form(struct decoder *decoder, bool condition)
{
    if (!condition)
        refuse_form(decoder);
    return condition;
}

// Whether each modifier is a type, the dimensions, or one of the words in `known`.
bool has_only_modifiers(const struct decoder *decoder, const char *known);
// The value of an operand that has to be a number.
int64_t immediate_at(struct decoder *decoder, size_t index);

// Whether some tensor core multiplies these types into sums of those.
bool has_matching_types(const struct product *product);

static inline struct factor packed_factor(enum ptx_type type)
{
    return (struct factor){.type = type, .bits = (uint8_t)ptx_type_bits(type)};
}

// Blackwell's kinds that mix formats give each element a byte, with 4 bits in its middle.
static inline struct factor byte_factor(enum ptx_type type)
{
    return (struct factor){.type = type, .bits = 8, .shift = type == PTX_E2M1 ? 2 : 0};
}

// Gives a byte each to the 16 elements of 4 or 6 bits with which 16 bytes begin.
void spread_elements(uint8_t *bytes, uint32_t bits);
// How many scales each line of a product has, whose elements take up so many bits.
uint8_t scale_count_of(const struct decoder *decoder, uint32_t bits);

// Add an operand that is a vector of `count` registers. The second returns the position of its first.
void add_destinations(struct decoder *decoder, size_t index, uint32_t count, enum ptx_type type);
uint32_t add_sources(struct decoder *decoder, size_t index, uint32_t count, enum ptx_type type);

// Emits a step whose `form` is a copy of these bytes.
void emit_matrix_step(struct decoder *decoder, struct step step, const void *form, size_t bytes);

// These return false after a fault.
bool require_whole_warp(struct warp *warp, const struct step *step, uint32_t lanes);
bool require_uniform(struct warp *warp, const struct step *step, uint32_t index, const char *what);
