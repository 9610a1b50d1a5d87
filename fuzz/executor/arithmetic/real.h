// Every floating type of PTX as a double, which holds each of their values exactly.
#pragma once

#include "executor/arithmetic/form.h"

// The value of a cast that keeps the bits.
#define REINTERPRET(to, from, value) \
    ((union {                        \
         from in;                    \
         to out;                     \
     }){(value)}                     \
         .out)

// The type of each half of a pair; any other type itself.
enum ptx_type real_element(enum ptx_type type);

// Heeds FTZ among the modifiers. A NaN keeps its payload.
double real_unpack(enum ptx_type type, uint64_t bits, uint64_t modifiers);
// Heeds the rounding, FTZ, SAT, SATFINITE and RELU. A NaN narrower than a double becomes the canonical one.
uint64_t real_pack(enum ptx_type type, double value, uint64_t modifiers);

// Makes a NaN quiet, and keeps its sign and as much of its payload as fits.
uint64_t real_pack_nan(enum ptx_type type, double nan);

// That of the type's smallest normal number. Not for a double.
int real_lowest_exponent(enum ptx_type type);

// The bits of the significand, with the hidden one.
static inline int real_digits(enum ptx_type type)
{
    static const uint8_t digits[PTX_TYPE_COUNT] = {
        [PTX_F64] = 53, [PTX_F32] = 24, [PTX_TF32] = 11, [PTX_F16] = 11,
        [PTX_BF16] = 8, [PTX_E4M3] = 4, [PTX_E5M2] = 3};
    return digits[type];
}

// Within the range of normal doubles.
static inline double real_power_of_two(int exponent)
{
    return REINTERPRET(double, uint64_t, (uint64_t)(exponent + 1023) << 52);
}
