// Blackwell's tensor memory: 512 columns of 128 lanes for each block, a word in each.
//
// It is kept as a hidden shared variable, column by column, so the checkers see it as they see any other.
#pragma once

#include "executor/instructions/async.h"

enum { TENSOR_LANES = 128, TENSOR_COLUMNS = 512, TENSOR_LANE_SHIFT = 16 };

instruction_decoder decode_tensor_allocation, decode_tensor_transfer;

// Must be the first source of each step that calls tensor_access.
void add_tensor_memory(struct decoder *decoder);

// One instruction's work, as some lane has issued it.
struct issue {
    struct warp *warp;
    const struct step *step;
    uint32_t lane;
    struct async work;
};

static inline uint32_t tensor_address(uint32_t base, uint32_t lanes, uint32_t columns)
{
    return base + (lanes << TENSOR_LANE_SHIFT) + columns;
}

// The words of 16 or 32 lanes in one column. NULL after a fault.
uint32_t *tensor_access(const struct issue *issue, enum access_kind kind, uint32_t address, uint32_t lanes);
