// Unpacks and rounds the floating formats in software.
#include "executor/arithmetic/real.h"

#include "base/memory.h"

#include <math.h>

enum { DOUBLE_FRACTION_BITS = 52, DOUBLE_BIAS = 1023 };

enum ptx_type real_element(enum ptx_type type)
{
    static const enum ptx_type elements[PTX_TYPE_COUNT] = {
        [PTX_F16X2] = PTX_F16,   [PTX_BF16X2] = PTX_BF16, [PTX_E4M3X2] = PTX_E4M3, [PTX_E5M2X2] = PTX_E5M2,
        [PTX_E2M1X2] = PTX_E2M1, [PTX_E2M3X2] = PTX_E2M3, [PTX_E3M2X2] = PTX_E3M2, [PTX_F32X2] = PTX_F32};
    return elements[type] ? elements[type] : type;
}

static int magnitude_bits(const struct real_format *format)
{
    return format->exponent_bits + format->fraction_bits;
}

int real_lowest_exponent(enum ptx_type type)
{
    return 2 - (1 << (real_formats[type].exponent_bits - 1));
}

double real_unpack(enum ptx_type type, uint64_t bits, uint64_t modifiers)
{
    if (type == PTX_F64)
        return REINTERPRET(double, uint64_t, bits);
    const struct real_format *format = &real_formats[type];
    bits >>= format->padding_bits;
    const uint64_t sign = bits >> magnitude_bits(format) << 63,
                   magnitude = low_bits(bits, magnitude_bits(format));
    const uint64_t fraction = low_bits(bits, format->fraction_bits);
    if (magnitude > format->largest)
        return REINTERPRET(double, uint64_t,
                           sign | UINT64_C(0x7ff) << DOUBLE_FRACTION_BITS |
                               fraction << (DOUBLE_FRACTION_BITS - format->fraction_bits));

    const int field = (int)(magnitude >> format->fraction_bits);
    const uint64_t significand = field             ? fraction | BIT(format->fraction_bits)
                                 : modifiers & FTZ ? 0
                                                   : fraction;
    const int exponent = real_lowest_exponent(type) + MAX(field - 1, 0) - format->fraction_bits;
    const double unit = real_power_of_two(exponent);
    return (double)(int64_t)significand * (sign ? -unit : unit);
}

double real_unpack_scale(enum ptx_type type, uint8_t bits)
{
    if (type == PTX_UE4M3)
        return fabs(real_unpack(PTX_E4M3, bits, 0));
    return bits == UINT8_MAX ? NAN : real_power_of_two(bits - INT8_MAX);
}

static bool rounds_towards_zero(uint64_t modifiers, bool is_negative)
{
    return modifiers & (RZ | (is_negative ? RP : RM));
}

// Drops the lowest `count` bits, 1 to 63.
static uint64_t round_off(uint64_t significand, int count, uint64_t modifiers, bool is_negative)
{
    const uint64_t kept = significand >> count, dropped = low_bits(significand, count), half = BIT(count - 1);
    if (modifiers & DIRECTED)
        return kept + (dropped && !rounds_towards_zero(modifiers, is_negative));
    return kept + (dropped > half || (dropped == half && (kept & 1)));
}

static uint64_t pack_magnitude(enum ptx_type type, double value, uint64_t modifiers)
{
    const struct real_format *format = &real_formats[type];
    const uint64_t bits = REINTERPRET(uint64_t, double, fabs(value));
    const int exponent = (int)(bits >> DOUBLE_FRACTION_BITS) - DOUBLE_BIAS,
              lowest = real_lowest_exponent(type);
    const uint64_t significand =
        low_bits(bits, DOUBLE_FRACTION_BITS) | (bits ? BIT(DOUBLE_FRACTION_BITS) : 0);
    const int spare = DOUBLE_FRACTION_BITS - format->fraction_bits,
              excess = spare + MAX(lowest - exponent, 0);
    // What is flushed is decided after rounding to all digits, as if the exponent had no limit.
    if ((modifiers & FTZ) &&
        exponent + (int)(round_off(significand, spare, modifiers, value < 0) >> (format->fraction_bits + 1)) <
            lowest)
        return 0;
    // A significand that rounds up to the next power of two carries into the exponent.
    const uint64_t magnitude = ((uint64_t)MAX(exponent - lowest, 0) << format->fraction_bits) +
                               round_off(significand, MIN(excess, 63), modifiers, value < 0);
    if (magnitude > format->largest) {
        const bool stays_finite =
            (modifiers & SATFINITE) || (!isinf(value) && rounds_towards_zero(modifiers, value < 0));
        return format->largest + !stays_finite;
    }
    return magnitude;
}

uint64_t real_pack_nan(enum ptx_type type, double nan)
{
    const uint64_t bits = REINTERPRET(uint64_t, double, nan) | BIT(DOUBLE_FRACTION_BITS - 1);
    if (type == PTX_F64)
        return bits;
    const struct real_format *format = &real_formats[type];
    return bits >> 63 << magnitude_bits(format) |
           low_bits(bits >> (DOUBLE_FRACTION_BITS - format->fraction_bits), magnitude_bits(format));
}

uint64_t real_pack(enum ptx_type type, double value, uint64_t modifiers)
{
    if (modifiers & SAT)
        value = value > 0 ? MIN(value, 1) : 0;
    if ((modifiers & RELU) && value <= 0)
        value = 0;
    if (type == PTX_F64)
        return REINTERPRET(uint64_t, double, value);
    const struct real_format *format = &real_formats[type];
    const uint64_t sign = BIT(magnitude_bits(format));
    const uint64_t bits =
        isnan(value) ? sign - 1 : (signbit(value) ? sign : 0) | pack_magnitude(type, value, modifiers);
    return bits << format->padding_bits;
}
