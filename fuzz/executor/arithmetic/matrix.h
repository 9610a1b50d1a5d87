// mma and movmatrix, whose operands are matrices spread over a warp.
#pragma once

#include "executor/arithmetic/noise.h"

bool matrix_decode(const struct ptx_instruction *instruction, struct operation *operation);

bool matrix_is_product(const struct operation *operation);
// `noise` may be NULL.
void matrix_multiply(const struct operation *operation, union lanes *registers, const uint32_t *operands,
                     struct noise *noise);
