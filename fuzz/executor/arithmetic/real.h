// Every floating type of PTX as a double, which holds each of their values exactly.
#pragma once

#include "executor/arithmetic/form.h"

static const struct real_format {
    int exponent_bits, fraction_bits;
    int padding_bits; // unused, below the fraction
    uint64_t largest; // the encoding above it is infinity, if the format has one
} real_formats[PTX_TYPE_COUNT] = {
    [PTX_F32] = {8, 23, 0, 0x7f7fffff}, [PTX_TF32] = {8, 10, 13, 0x3fbff}, [PTX_F16] = {5, 10, 0, 0x7bff},
    [PTX_BF16] = {8, 7, 0, 0x7f7f},     [PTX_E4M3] = {4, 3, 0, 0x7e},      [PTX_E5M2] = {5, 2, 0, 0x7b},
    [PTX_E3M2] = {3, 2, 0, 0x1f},       [PTX_E2M3] = {2, 3, 0, 0x1f},      [PTX_E2M1] = {2, 1, 0, 0x7},
};

// The type of each half of a pair; any other type itself.
enum ptx_type real_element(enum ptx_type type);

// The bits that each half of a pair takes up; or all those of any other type.
static inline uint32_t real_element_bits(enum ptx_type type)
{
    return type_bits(type) / (real_element(type) == type ? 1 : 2);
}

// Heeds FTZ among the modifiers. A NaN keeps its payload.
double real_unpack(enum ptx_type type, uint64_t bits, uint64_t modifiers);
// Of ue8m0 or ue4m3, which scale the blocks of a matrix.
double real_unpack_scale(enum ptx_type type, uint8_t bits);
// Heeds the rounding, FTZ, SAT, SATFINITE and RELU. A NaN narrower than a double becomes the canonical one.
uint64_t real_pack(enum ptx_type type, double value, uint64_t modifiers);

// Makes a NaN quiet, and keeps its sign and as much of its payload as fits.
uint64_t real_pack_nan(enum ptx_type type, double nan);

// That of the type's smallest normal number. Not for a double.
int real_lowest_exponent(enum ptx_type type);

// The bits of the significand, with the hidden one.
static inline int real_digits(enum ptx_type type)
{
    return type == PTX_F64 ? 53 : real_formats[type].fraction_bits + 1;
}

// Within the range of normal doubles.
static inline double real_power_of_two(int exponent)
{
    return REINTERPRET(double, uint64_t, (uint64_t)(exponent + 1023) << 52);
}
