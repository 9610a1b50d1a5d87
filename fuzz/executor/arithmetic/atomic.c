// What each form of atom and red leaves in memory.
#include "base/memory.h"
#include "executor/arithmetic/real.h"

#include <math.h>

static uint64_t add_reals(enum ptx_type type, uint64_t a, uint64_t b, uint64_t modifiers)
{
    return real_pack(type, real_unpack(type, a, modifiers) + real_unpack(type, b, modifiers), modifiers);
}

static bool is_subnormal_single(uint32_t bits)
{
    return (bits << 1) - 1 < (1U << 24) - 1;
}

// The host adds ordinary numbers as a GPU does, and many times faster.
static uint64_t add_singles(uint32_t a, uint32_t b, uint64_t modifiers)
{
    union {
        uint32_t bits;
        float number;
    } left = {a}, right = {b}, sum = {.number = left.number + right.number};
    return isnormal(sum.number) && !is_subnormal_single(a) && !is_subnormal_single(b)
               ? sum.bits
               : add_reals(PTX_F32, a, b, modifiers);
}

static uint64_t add_pairs(enum ptx_type element, uint64_t a, uint64_t b)
{
    return add_reals(element, a >> 16, b >> 16, 0) << 16 | add_reals(element, a, b, 0);
}

// NaN loses against any number.
static uint64_t choose_real(enum ptx_type type, uint64_t a, uint64_t b, bool takes_larger)
{
    const double left = real_unpack(type, a, 0), right = real_unpack(type, b, 0);
    return isnan(left) || (takes_larger ? right > left : right < left) ? b : a;
}

// X(name, modifier, types, how the operands are read, the new value of a)
#define UPDATES(X)                                                               \
    X(add, "add", INTEGERS_32 | INTEGERS_64, uint64_t, a + b)                    \
    X(add_single, "add", F32, uint32_t, add_singles(a, b, FTZ))                  \
    X(add_double, "add", F64, uint64_t, add_reals(PTX_F64, a, b, 0))             \
    X(add_half, "add", F16, uint64_t, add_reals(PTX_F16, a, b, 0))               \
    X(add_bfloat, "add", BF16, uint64_t, add_reals(PTX_BF16, a, b, 0))           \
    X(add_halves, "add", F16X2, uint64_t, add_pairs(PTX_F16, a, b))              \
    X(add_bfloats, "add", BF16X2, uint64_t, add_pairs(PTX_BF16, a, b))           \
    X(increment, "inc", U32, uint32_t, a >= b ? 0 : a + 1)                       \
    X(decrement, "dec", U32, uint32_t, a == 0 || a > b ? b : a - 1)              \
    X(minimum_u32, "min", U32, uint32_t, MIN(a, b))                              \
    X(minimum_s32, "min", S32, int32_t, MIN(a, b))                               \
    X(minimum_u64, "min", U64, uint64_t, MIN(a, b))                              \
    X(minimum_s64, "min", S64, int64_t, MIN(a, b))                               \
    X(maximum_u32, "max", U32, uint32_t, MAX(a, b))                              \
    X(maximum_s32, "max", S32, int32_t, MAX(a, b))                               \
    X(maximum_u64, "max", U64, uint64_t, MAX(a, b))                              \
    X(maximum_s64, "max", S64, int64_t, MAX(a, b))                               \
    X(minimum_half, "min", F16, uint64_t, choose_real(PTX_F16, a, b, false))     \
    X(minimum_bfloat, "min", BF16, uint64_t, choose_real(PTX_BF16, a, b, false)) \
    X(maximum_half, "max", F16, uint64_t, choose_real(PTX_F16, a, b, true))      \
    X(maximum_bfloat, "max", BF16, uint64_t, choose_real(PTX_BF16, a, b, true))  \
    X(and_bits, "and", B32 | B64, uint64_t, (a & b))                             \
    X(or_bits, "or", B32 | B64, uint64_t, a | b)                                 \
    X(xor_bits, "xor", B32 | B64, uint64_t, a ^ b)                               \
    X(exchange, "exch", B32 | B64, uint64_t, b)                                  \
    X(swap_16, "cas", B16, uint16_t, a == b ? c : a)                             \
    X(swap_32, "cas", B32, uint32_t, a == b ? c : a)                             \
    X(swap_64, "cas", B64, uint64_t, a == b ? c : a)

#define X(name, modifier, types, type, expression)                                \
    static uint64_t name(uint64_t old, uint64_t operand, uint64_t second_operand) \
    {                                                                             \
        const type a = (type)old, b = (type)operand, c = (type)second_operand;    \
        (void)a, (void)c;                                                         \
        return (uint64_t)(expression);                                            \
    }
UPDATES(X)
// Only global memory flushes subnormal singles.
X(add_shared_single, "add", F32, uint32_t, add_singles(a, b, 0))
#undef X

atomic_function *atomic_decode(const struct ptx_instruction *instruction)
{
    static const struct {
        const char *modifier;
        uint64_t types;
        atomic_function *function;
    } updates[] = {
#define X(name, modifier, types, ...) {modifier, types, name},
        UPDATES(X)
#undef X
    };
    for (size_t i = 0; i < COUNT_OF(updates); i++)
        if ((updates[i].types & BIT(instruction->types[0])) && ptx_has(instruction, updates[i].modifier))
            return updates[i].function == add_single && instruction->space == PTX_SHARED
                       ? add_shared_single
                       : updates[i].function;
    return NULL;
}
