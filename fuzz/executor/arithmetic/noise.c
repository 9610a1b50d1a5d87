// The noise is a function of the number and the seed, so equal results stay equal: a kernel gets no excuse
// for what it does with a tie.
#include "executor/arithmetic/noise.h"

#include "base/memory.h"
#include "base/random.h"
#include "executor/arithmetic/real.h"

#include <float.h>
#include <math.h>

// In units in the last place. A whole number of them leaves rounding to the nearest without bias.
enum { AMPLITUDE = 2, STALLING_STEP = 64 };

static uint64_t bits_of(double number)
{
    return REINTERPRET(uint64_t, double, number);
}

// In [-1, 1).
static double draw(const struct noise *noise, uint64_t key)
{
    return (double)(int64_t)hash_mix(key + noise->seed * 0x9e3779b97f4a7c15) * 0x1p-63;
}

double noise_of_operand(const struct noise *noise, enum ptx_type type, double operand)
{
    const int digits = real_digits(type);
    const double size = fabs(operand);
    const bool is_short = !low_bits(bits_of(size), DBL_MANT_DIG - digits / 2);
    if (is_short || (size < real_power_of_two(digits) && size == (double)(int64_t)size))
        return 0;
    return operand * real_power_of_two(1 - digits) * draw(noise, ~bits_of(size));
}

static double unit_in_last_place(enum ptx_type type, uint64_t modifiers, double value)
{
    const double binade = REINTERPRET(double, uint64_t, bits_of(value) & bits_of(INFINITY));
    const double least_normal = type == PTX_F64   ? DBL_MIN
                                : type == PTX_F32 ? FLT_MIN
                                                  : real_power_of_two(real_lowest_exponent(type));
    if (binade < least_normal && (modifiers & FTZ))
        return least_normal;
    return MAX(binade, least_normal) * real_power_of_two(1 - real_digits(type));
}

// A sum that creeps forward comes back to the same number, where the same noise would hold it for ever.
static bool may_stall(const struct unrounded *result, double unit)
{
    for (size_t i = 0; i < COUNT_OF(result->operands); i++)
        if (fabs(result->value - result->operands[i]) < STALLING_STEP * unit)
            return true;
    return false;
}

uint64_t noise_round(struct noise *noise, enum ptx_type type, uint64_t modifiers,
                     const struct unrounded *result, uint64_t usual)
{
    const double value = result->value;
    if (!isfinite(value + result->rest + result->error))
        return usual;
    const double rounded =
        type == PTX_F32 ? REINTERPRET(float, uint32_t, usual) : real_unpack(type, usual, 0);
    const bool is_inexact = rounded != value || result->rest != 0 || result->reach > 0;
    if (!is_inexact && result->error == 0)
        return usual;
    noise->inexact = true;
    if (real_digits(type) < noise->least_digits || (modifiers & DIRECTED))
        return usual;

    const double unit = unit_in_last_place(type, modifiers, value);
    const uint64_t key = is_inexact && may_stall(result, unit)
                             ? noise->draws++
                             : bits_of(fabs(value)) ^ bits_of(fabs(result->rest)) >> 1;
    const double own = copysign(AMPLITUDE * unit + result->reach, value) * draw(noise, key);
    const double moved = value + (result->rest + result->error + own);
    // Underflow leaves a zero, never the other sign.
    const bool has_crossed = fabs(value) < unit && result->reach == 0 && signbit(moved) != signbit(value);
    if (has_crossed)
        return usual;
    if (type == PTX_F32 && !(modifiers & (FTZ | SAT)))
        return REINTERPRET(uint32_t, float, (float)moved);
    return real_pack(type, moved, modifiers);
}

// Each of the log2(count) stages rounds numbers of about the size of the whole result.
void noise_perturb_transform(struct noise *noise, enum ptx_type type, double *values, size_t count)
{
    if (!noise)
        return;
    noise->inexact = true;
    if (real_digits(type) < noise->least_digits)
        return;
    double mean_square = 0;
    for (size_t i = 0; i < count; i++)
        mean_square += isfinite(values[i] * values[i]) ? values[i] * values[i] / (double)count : 0;
    const double reach = AMPLITUDE * real_power_of_two(1 - real_digits(type)) * sqrt(log2((double)count + 1));
    for (size_t i = 0; i < count; i++)
        values[i] += reach * (sqrt(mean_square) + fabs(values[i])) * draw(noise, noise->draws++);
}
