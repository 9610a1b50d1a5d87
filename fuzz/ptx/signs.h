// Where a wrap of 32-bit arithmetic would matter. PTX adds and multiplies alike with and without a sign, so
// only the use of a result tells: that it is widened, as for an address, or compared or divided.
#pragma once

#include "ptx/module.h"

enum { USED_SIGNED = 1, USED_UNSIGNED = 2 };

// By register. Bits that are only masked, shifted down or reduced to a remainder, as a hash's are, have
// neither. Free the result.
uint8_t *ptx_find_signs(const struct ptx_function *function);

// Whether it is a sum, a product or a left shift that keeps the low 32 bits, or a conversion from 64 to 32.
bool ptx_may_wrap(const struct ptx_instruction *instruction);
