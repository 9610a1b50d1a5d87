// The forms of cvt.
#include "base/memory.h"
#include "executor/arithmetic/real.h"

#include <math.h>

// Here .ftz applies to single precision alone, and the hardware ignores it on the way to a half.
static uint64_t modifiers_for(const struct operation *operation, enum ptx_type type)
{
    const bool may_flush = type == PTX_F32 && operation->types[0] != PTX_F16;
    return may_flush ? operation->modifiers : operation->modifiers & ~(uint64_t)FTZ;
}

static double read_real(const struct operation *operation, uint64_t bits)
{
    const enum ptx_type type = real_element(operation->types[1]);
    const double value = real_unpack(type, bits, modifiers_for(operation, type));
    if (!has(operation, INTEGRAL))
        return value;
    return has(operation, RNI)   ? rint(value)
           : has(operation, RZI) ? trunc(value)
           : has(operation, RMI) ? floor(value)
                                 : ceil(value);
}

static uint64_t write_real(const struct operation *operation, double value)
{
    const enum ptx_type type = real_element(operation->types[0]);
    return real_pack(type, value, modifiers_for(operation, type));
}

static uint64_t fit_integer(const struct operation *operation, __int128 value)
{
    return saturate_integer(value, type_bits(operation->types[0]), type_is_signed(operation->types[0]));
}

static uint64_t integer_to_integer(const struct operation *operation, struct lane *lane)
{
    return has(operation, SAT) ? fit_integer(operation, exact(operation, lane->a)) : lane->a;
}

static uint64_t integer_to_real(const struct operation *operation, struct lane *lane)
{
    uint64_t bits = lane->a;
    // Bits that a double would round away become one sticky bit, or the result would be rounded twice.
    const bool is_long = (exact(operation, bits) < 0 ? -bits : bits) >> 53;
    if (is_long && operation->types[0] != PTX_F64 && low_bits(bits, 11))
        bits = (bits >> 11 | 1) << 11;
    return write_real(operation, operation->is_signed ? (double)(int64_t)bits : (double)bits);
}

static uint64_t real_to_integer(const struct operation *operation, struct lane *lane)
{
    const double value = read_real(operation, lane->a);
    const uint32_t bits = type_bits(operation->types[0]);
    if (isnan(value))
        return bits == 64 || operation->bits == 64 ? BIT(bits - 1) : 0;
    return fit_integer(operation, (__int128)MAX(MIN(value, 0x1p64), -0x1p64));
}

// A NaN keeps its payload to and from a double, and where the conversion only moves bits.
static uint64_t real_to_real(const struct operation *operation, struct lane *lane)
{
    const enum ptx_type to = operation->types[0], from = operation->types[1];
    if (!operation->modifiers && to == from && operation->bits >= 32)
        return lane->a;
    if (!operation->modifiers && to == PTX_F32 && from == PTX_BF16)
        return lane->a << 16;
    const double value = read_real(operation, lane->a);
    if (!isnan(value) || has(operation, SAT) || (to != PTX_F64 && from != PTX_F64))
        return write_real(operation, value);
    return real_pack_nan(to,
                         has(operation, FTZ) && from == PTX_F32 ? real_unpack(from, INT32_MAX, 0) : value);
}

// This form is integer arithmetic on the bits, which cuts a NaN's payload short.
static uint64_t round_away_to_tf32(const struct operation *operation, struct lane *lane)
{
    enum { UNIT = 0x2000, EXPONENT = 0x7f800000 };
    const uint64_t rounded = (lane->a + ((lane->a & EXPONENT) == EXPONENT ? 0 : UNIT / 2)) / UNIT * UNIT;
    return has(operation, SATFINITE) && (rounded & EXPONENT) == EXPONENT ? rounded - UNIT : rounded;
}

// From two singles, of which the first is the upper, or from another pair.
static uint64_t to_pair(const struct operation *operation, struct lane *lane)
{
    const bool is_pair = operation->source_count == 1;
    const double upper = read_real(operation, is_pair ? lane->a >> operation->bits / 2 : lane->a);
    const double lower = read_real(operation, is_pair ? lane->a : lane->b);
    return write_real(operation, upper) << type_bits(operation->types[0]) / 2 | write_real(operation, lower);
}

// ue8m0 holds only an exponent.
static uint64_t to_scale(const struct operation *operation, double value)
{
    enum { BIAS = 127, LARGEST = 254, NOT_A_NUMBER = 255 };
    const double size = fmin(fmax(fabs(value), 0x1p-127), 0x1p128);
    const int exponent = ilogb(size) + (has(operation, RP) && size != real_power_of_two(ilogb(size)));
    return isnan(value) ? NOT_A_NUMBER
                        : MIN(exponent + BIAS, has(operation, SATFINITE) ? LARGEST : NOT_A_NUMBER);
}

static uint64_t to_scales(const struct operation *operation, struct lane *lane)
{
    const bool is_pair = operation->source_count == 1;
    return to_scale(operation, read_real(operation, is_pair ? lane->a >> 16 : lane->a)) << 8 |
           to_scale(operation, read_real(operation, is_pair ? lane->a : lane->b));
}

static uint64_t from_scales(const struct operation *operation, struct lane *lane)
{
    return write_real(operation, real_unpack_scale(PTX_UE8M0, (uint8_t)(lane->a >> 8))) << 16 |
           write_real(operation, real_unpack_scale(PTX_UE8M0, (uint8_t)lane->a));
}

// cvt.pack.sat.u8.s32.b32 shifts its two bytes into a third source; the forms for 16 bits fill the word.
static uint64_t pack_integers(const struct operation *operation, struct lane *lane)
{
    const uint64_t types = operation->form->types;
    const uint32_t bits = types & (U8 | S8) ? 8 : 16;
    const uint64_t upper = saturate_integer((int64_t)lane->a, bits, types & (S8 | S16));
    const uint64_t lower = saturate_integer((int64_t)lane->b, bits, types & (S8 | S16));
    return (lane->c << bits | low_bits(upper, bits)) << bits | low_bits(lower, bits);
}

enum {
    WHOLE = INTEGERS | S8 | U8,
    REALS = F16 | BF16 | F32 | F64,
    TINY_PAIRS = E4M3X2 | E5M2X2 | E3M2X2 | E2M3X2 | E2M1X2,
};

// clang-format off
const struct form conversion_forms[] = {
    // opcode    types           second       signature one of         optional
    {PTX_OP_CVT, WHOLE,          WHOLE,       "t=s",    0,             SAT,                             integer_to_integer, NULL},
    {PTX_OP_CVT, REALS,          WHOLE,       "t=s",    ROUNDING,      FTZ | SAT,                       integer_to_real, NULL},
    {PTX_OP_CVT, WHOLE,          REALS,       "t=s",    INTEGRAL,      FTZ | SAT,                       real_to_integer, NULL},
    {PTX_OP_CVT, REALS,          REALS,       "t=s",    0,             ROUNDING | INTEGRAL | FTZ | SAT, real_to_real, NULL},
    {PTX_OP_CVT, F16 | BF16,     F32,         "t=s",    RN | RZ,       RELU | SATFINITE,                real_to_real, NULL},
    {PTX_OP_CVT, TF32,           F32,         "t=s",    RN | RZ,       RELU | SATFINITE,                real_to_real, NULL},
    {PTX_OP_CVT, TF32,           F32,         "t=s",    RNA,           SATFINITE,                       round_away_to_tf32, NULL},
    {PTX_OP_CVT, F16X2 | BF16X2, F32,         "t=ss",   RN | RZ,       RELU | SATFINITE,                to_pair, NULL},
    {PTX_OP_CVT, TINY_PAIRS,     F32,         "t=ss",   SATFINITE,     RN | RELU,                       to_pair, NULL},
    {PTX_OP_CVT, TINY_PAIRS,     F16X2,       "t=s",    SATFINITE,     RN | RELU,                       to_pair, NULL},
    {PTX_OP_CVT, F16X2,          TINY_PAIRS,  "t=s",    RN,            RELU,                            to_pair, NULL},
    {PTX_OP_CVT, UE8M0X2,        F32,         "t=ss",   RZ | RP,       SATFINITE,                       to_scales, NULL},
    {PTX_OP_CVT, UE8M0X2,        BF16X2,      "t=s",    RZ | RP,       SATFINITE,                       to_scales, NULL},
    {PTX_OP_CVT, BF16X2,         UE8M0X2,     "t=s",    RN,            0,                               from_scales, NULL},
    {PTX_OP_CVT, U16,            S32,         "u=ss",   PACK,          SAT,                             pack_integers, NULL},
    {PTX_OP_CVT, S16,            S32,         "u=ss",   PACK,          SAT,                             pack_integers, NULL},
    {PTX_OP_CVT, U8,             S32,         "u=ssu",  PACK,          SAT,                             pack_integers, NULL},
    {PTX_OP_CVT, S8,             S32,         "u=ssu",  PACK,          SAT,                             pack_integers, NULL},
    {0},
};
// clang-format on
