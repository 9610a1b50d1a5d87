#include "device/library_call.h"

#include "executor/arithmetic/real.h"

#include <math.h>
#include <string.h>

size_t operand_element_count(const struct library_operand *operand)
{
    size_t count = 1;
    bool overflows = false;
    for (int axis = 0; axis < OPERAND_AXES; axis++) {
        if (operand->counts[axis] <= 0)
            return 0;
        overflows |= __builtin_mul_overflow(count, operand->counts[axis], &count);
    }
    return overflows ? SIZE_MAX : count;
}

double operand_load(const struct library_operand *operand, const void *scalar)
{
    const unsigned spare_bits = 64 - 8 * ptx_type_bytes(operand->scalar);
    uint64_t bits = 0;
    memcpy(&bits, scalar, ptx_type_bytes(operand->scalar));
    if (ptx_type_class(operand->scalar) == PTX_FLOATING)
        return real_unpack(operand->scalar, bits, 0);
    return ptx_type_class(operand->scalar) == PTX_SIGNED
               ? (double)((int64_t)(bits << spare_bits) >> spare_bits)
               : (double)bits;
}

void operand_store(const struct library_operand *operand, void *scalar, double value)
{
    const uint64_t bits = ptx_type_class(operand->scalar) == PTX_FLOATING
                              ? real_pack(operand->scalar, value, RN)
                              : (uint64_t)llrint(value);
    memcpy(scalar, &bits, ptx_type_bytes(operand->scalar));
}
