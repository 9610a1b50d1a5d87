// Floating arithmetic of every width, done in doubles and then rounded.
//
// Rounding twice does no harm: a directed mode goes the same way both times, and for the nearest a double
// has more than twice the digits of the narrower types. Only fma needs care. Approximate forms are computed
// as well as the host can, which is within the manual's bounds but not the hardware's very bits.
#include "executor/arithmetic/real.h"

#include <math.h>

static uint64_t each_element(const struct operation *operation, struct lane *lane)
{
    const enum ptx_type type = real_element(operation->types[0]);
    const uint32_t step = real_element_bits(operation->types[0]);
    const uint64_t modifiers = operation->modifiers;
    uint64_t result = 0;
    for (uint32_t shift = 0; shift < operation->bits; shift += step) {
        const double a = real_unpack(type, lane->a >> shift, modifiers);
        const double b = operation->source_count > 1 ? real_unpack(type, lane->b >> shift, modifiers) : 0;
        const double c = operation->source_count > 2 ? real_unpack(type, lane->c >> shift, modifiers) : 0;
        result |= real_pack(type, operation->form->real(operation, a, b, c), modifiers) << shift;
    }
    return result;
}

// The sum, with its last bit set if it is inexact, so that it can be rounded again.
static double sum_to_odd(double a, double b)
{
    const double sum = a + b, from_b = sum - a, error = (a - (sum - from_b)) + (b - from_b);
    if (!isfinite(sum) || error == 0)
        return sum;
    return REINTERPRET(double, uint64_t,
                       (REINTERPRET(uint64_t, double, sum) - ((error < 0) != (sum < 0))) | 1);
}

static double fused(const struct operation *operation, double a, double b, double c)
{
    return operation->types[0] == PTX_F64 || has(operation, DIRECTED) ? fma(a, b, c) : sum_to_odd(a * b, c);
}

// Negative zero is the lesser zero. A NaN loses to a number, unless .NaN asks otherwise.
static double extreme(const struct operation *operation, double a, double b, double c)
{
    (void)c;
    const bool signs_differ = !signbit(a) != !signbit(b);
    if (has(operation, ABS)) {
        a = fabs(a);
        b = fabs(b);
    }
    if (has(operation, KEEP_NAN) && isunordered(a, b))
        return NAN;
    const bool a_is_less = a < b || (a == b && signbit(a));
    const bool takes_a = !isnan(a) && (isnan(b) || a_is_less == (operation->form->opcode == PTX_OP_MIN));
    const double chosen = takes_a ? a : b;
    return has(operation, XORSIGN) && signs_differ ? -chosen : chosen;
}

static double extreme_of_three(const struct operation *operation, double a, double b, double c)
{
    return extreme(operation, extreme(operation, a, b, 0), c, 0);
}

// div.approx multiplies by a reciprocal, which it flushes to zero.
static double quotient(const struct operation *operation, double a, double b, double c)
{
    (void)c;
    return has(operation, APPROX) && fabs(b) > 0x1p126 ? a * copysign(0, b) : a / b;
}

// With .ftz, the approximate forms for doubles read and write only the upper word.
static double upper_word(const struct operation *operation, double value)
{
    if (operation->bits != 64 || !has(operation, FTZ))
        return value;
    const double upper = REINTERPRET(double, uint64_t, REINTERPRET(uint64_t, double, value) >> 32 << 32);
    if (isnan(upper))
        return REINTERPRET(double, uint64_t, (uint64_t)INT32_MAX << 32);
    return fpclassify(upper) == FP_SUBNORMAL ? copysign(0, upper) : upper;
}

#define REAL(name, expression)                                                          \
    static double name(const struct operation *operation, double a, double b, double c) \
    {                                                                                   \
        (void)operation, (void)b, (void)c;                                              \
        return expression;                                                              \
    }

REAL(add, a + b)
REAL(subtract, a - b)
REAL(multiply, (a * b))
REAL(negate, -a)
REAL(absolute, fabs(a))
REAL(reciprocal, upper_word(operation, 1 / upper_word(operation, a)))
REAL(root, sqrt(a))
REAL(reciprocal_root, upper_word(operation, 1 / sqrt(upper_word(operation, a))))
REAL(sine, sin(a))
REAL(cosine, cos(a))
REAL(logarithm, log2(a))
REAL(power_of_two, exp2(a))
REAL(hyperbolic_tangent, tanh(a))

static uint64_t copy_sign(const struct operation *operation, struct lane *lane)
{
    const uint64_t sign = BIT(operation->bits - 1);
    return (lane->a & sign) | (lane->b & ~sign);
}

enum {
    NARROW = F32 | HALVES | BFLOATS,
    REALS = NARROW | F64,
    EXTREMES = FTZ | KEEP_NAN | XORSIGN | ABS,
};

#define ON_REALS(function) each_element, function

// clang-format off
const struct form floating_forms[] = {
    // opcode         types             second signature one of                    optional
    {PTX_OP_ADD,      REALS | F32X2,    0,     "t=tt",   0,                        ROUNDING | FTZ | SAT, ON_REALS(add)},
    {PTX_OP_SUB,      REALS | F32X2,    0,     "t=tt",   0,                        ROUNDING | FTZ | SAT, ON_REALS(subtract)},
    {PTX_OP_MUL,      REALS | F32X2,    0,     "t=tt",   0,                        ROUNDING | FTZ | SAT, ON_REALS(multiply)},
    {PTX_OP_FMA,      REALS | F32X2,    0,     "t=ttt",  ROUNDING,                 FTZ | SAT | RELU,     ON_REALS(fused)},
    {PTX_OP_MAD,      F32 | F64,        0,     "t=ttt",  ROUNDING,                 FTZ | SAT,            ON_REALS(fused)},
    {PTX_OP_DIV,      F32 | F64,        0,     "t=tt",   ROUNDING | APPROX | FULL, FTZ,                  ON_REALS(quotient)},
    {PTX_OP_RCP,      F32 | F64,        0,     "t=t",    ROUNDING | APPROX,        FTZ,                  ON_REALS(reciprocal)},
    {PTX_OP_SQRT,     F32 | F64,        0,     "t=t",    ROUNDING | APPROX,        FTZ,                  ON_REALS(root)},
    {PTX_OP_RSQRT,    F32 | F64,        0,     "t=t",    APPROX,                   FTZ,                  ON_REALS(reciprocal_root)},
    {PTX_OP_SIN,      F32,              0,     "t=t",    APPROX,                   FTZ,                  ON_REALS(sine)},
    {PTX_OP_COS,      F32,              0,     "t=t",    APPROX,                   FTZ,                  ON_REALS(cosine)},
    {PTX_OP_LG2,      F32,              0,     "t=t",    APPROX,                   FTZ,                  ON_REALS(logarithm)},
    {PTX_OP_EX2,      NARROW,           0,     "t=t",    APPROX,                   FTZ,                  ON_REALS(power_of_two)},
    {PTX_OP_TANH,     NARROW,           0,     "t=t",    APPROX,                   0,                    ON_REALS(hyperbolic_tangent)},
    {PTX_OP_NEG,      REALS,            0,     "t=t",    0,                        FTZ,                  ON_REALS(negate)},
    {PTX_OP_ABS,      REALS,            0,     "t=t",    0,                        FTZ,                  ON_REALS(absolute)},
    {PTX_OP_MIN,      REALS,            0,     "t=tt",   0,                        EXTREMES,             ON_REALS(extreme)},
    {PTX_OP_MAX,      REALS,            0,     "t=tt",   0,                        EXTREMES,             ON_REALS(extreme)},
    {PTX_OP_MIN,      F32,              0,     "t=ttt",  0,                        FTZ | KEEP_NAN | ABS, ON_REALS(extreme_of_three)},
    {PTX_OP_MAX,      F32,              0,     "t=ttt",  0,                        FTZ | KEEP_NAN | ABS, ON_REALS(extreme_of_three)},
    {PTX_OP_COPYSIGN, F32 | F64,        0,     "t=tt",   0,                        0,                    copy_sign, NULL},
    {0},
};
// clang-format on
