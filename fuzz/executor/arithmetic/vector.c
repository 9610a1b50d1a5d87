// Turns the tables of vector_forms.h into loops that the compiler vectorizes. LOOPS names this build's table.
#include "executor/arithmetic/vector.h"

#include "base/memory.h"
#include "executor/arithmetic/real.h"

#include <float.h>
#include <math.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#define ALL_IF(condition) (-(uint32_t)(condition))

enum { NARROW_INTEGERS = INTEGERS_16 | INTEGERS_32 };

INLINE uint32_t bits_of(float value)
{
    return REINTERPRET(uint32_t, float, value);
}

INLINE float single_of(uint32_t bits)
{
    return REINTERPRET(float, uint32_t, bits);
}

INLINE float canonical(float value)
{
    return isnan(value) ? single_of(INT32_MAX) : value;
}

INLINE float flush(float value)
{
    return single_of(bits_of(value) & 0x7f800000 ? bits_of(value) : bits_of(value) & 0x80000000);
}

// Directed rounding can hold a doubled source at the largest number, so the result has to be small too.
INLINE float flush_result(float result, float doubled)
{
    const uint32_t is_tiny = ALL_IF(fabsf(doubled) < 2 * FLT_MIN) & ALL_IF(fabsf(result) <= FLT_MIN);
    return flush(single_of(bits_of(result) & ~(is_tiny >> 1)));
}

// Equal operands can differ only in the sign of zero.
INLINE float minimum(float a, float b)
{
    return a == b ? single_of(bits_of(a) | bits_of(b)) : ALL_IF(a < b) | ALL_IF(isnan(b)) ? a : b;
}

INLINE double least_double(double a, double b)
{
    const double either =
        REINTERPRET(double, uint64_t, REINTERPRET(uint64_t, double, a) | REINTERPRET(uint64_t, double, b));
    return a == b ? either : (a < b) | (isnan(b) & !isnan(a)) ? a : b;
}

// A double divides words exactly, and vector units divide nothing else. These are for b other than zero.
INLINE uint32_t signed_quotient(int32_t a, int32_t b)
{
    const uint32_t quotient = (uint32_t)(int32_t)((double)a / (b | (b == 0)) * (b == -1 ? 0 : 1));
    return b == -1 ? -(uint32_t)a : quotient;
}

INLINE uint32_t unsigned_quotient(uint32_t a, uint32_t b)
{
    const uint32_t quotient = (uint32_t)(int32_t)((double)a / MAX(b, 2));
    return b == 1 ? a : quotient;
}

INLINE int32_t to_s32(float value)
{
    const int32_t inside = (int32_t)(fabsf(value) < 0x1p31F ? value : 0);
    return value >= 0x1p31F ? INT32_MAX : value <= -0x1p31F ? INT32_MIN : inside;
}

// A subnormal is its fraction times the unit; all else needs only a new bias.
INLINE float from_half(uint32_t bits)
{
    const uint32_t magnitude = bits & 0x7fff, bias = magnitude < 0x7c00 ? 0x38000000 : 0x70000000;
    const uint32_t subnormal = bits_of((float)(int32_t)magnitude * 0x1p-24F);
    return single_of((bits & 0x8000) << 16 | (magnitude < 0x400 ? subnormal : (magnitude << 13) + bias));
}

// Adding one half leaves a subnormal's units in the lowest bits, rounded by the host.
INLINE uint32_t to_half(float value)
{
    const uint32_t magnitude = bits_of(fabsf(value));
    const uint32_t subnormal = bits_of(fabsf(value) + 0.5F) - bits_of(0.5F);
    const uint32_t normal = (magnitude - 0x38000000 + 0xfff + (magnitude >> 13 & 1)) >> 13;
    const uint32_t rounded = magnitude < 0x38800000 ? subnormal : MIN(normal, 0x7c00);
    return isnan(value) ? 0x7fff : (bits_of(value) >> 16 & 0x8000) | rounded;
}

INLINE float from_single(uint64_t bits)
{
    return single_of((uint32_t)bits);
}

INLINE float from_bfloat(uint32_t bits)
{
    return single_of(bits << 16);
}

INLINE uint32_t to_bfloat(float value)
{
    return isnan(value) ? 0x7fff : (bits_of(value) + 0x7fff + (bits_of(value) >> 16 & 1)) >> 16;
}

// The sum, with its last bit set if it is inexact, so that it can be rounded again.
INLINE float sum_to_odd(float a, float b)
{
    const float sum = a + b, from_b = sum - a, error = (a - (sum - from_b)) + (b - from_b);
    const uint32_t odd = (bits_of(sum) - ((bits_of(error) ^ bits_of(sum)) >> 31)) | 1;
    return fabsf(error) > 0 ? single_of(odd) : sum;
}

// A product of bfloats may leave the range of a single, so both steps round to odd from a double.
INLINE float fused_to_odd(float a, float b, float c)
{
    const double product = (double)a * b, sum = product + c, from_c = sum - product;
    const float near = (float)sum;
    const double error = (sum - near) + ((product - (sum - from_c)) + (c - from_c));
    const uint32_t odd = (bits_of(near) - ((error < 0) != (bits_of(near) >> 31))) | 1;
    return fabs(error) > 0 ? single_of(odd) : near;
}

// Adding the shifter leaves the nearest whole number in the lowest bits. A series does the rest.
INLINE float power_of_two(float power)
{
    const double shifter = 0x1.8p52, clamped = power < -160 ? -160 : power > 160 ? 160 : power;
    const double shifted = clamped + shifter, rest = (clamped - (shifted - shifter)) * M_LN2;
    double series = 1;
#pragma GCC unroll 7
    for (int term = 7; term > 0; term--)
        series = 1 + rest * (1.0 / term) * series;
    return (float)(series *
                   REINTERPRET(double, uint64_t, (REINTERPRET(uint64_t, double, shifted) + 1023) << 52));
}

INLINE uint32_t permute_bytes(uint32_t a, uint32_t b, uint32_t selectors)
{
    uint32_t result = 0;
#pragma GCC unroll 4
    for (uint32_t shift = 0; shift < 32; shift += 8, selectors >>= 4) {
        const uint32_t byte = (selectors & 4 ? b : a) >> 8 * (selectors & 3) & 0xff;
        result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << shift;
    }
    return result;
}

INLINE uint32_t field_of(uint32_t word, uint32_t position, uint32_t length)
{
    return word >> (position & 31) & ALL_IF(position < 32) &
           ~(UINT32_MAX << (length & 31) & ALL_IF(length < 32));
}

INLINE uint32_t dot_of_bytes(uint32_t a, uint32_t b)
{
    int32_t sum = 0;
#pragma GCC unroll 4
    for (uint32_t shift = 0; shift < 32; shift += 8)
        sum += ((int32_t)(a << shift) >> 24) * ((int32_t)(b << shift) >> 24);
    return (uint32_t)sum;
}

// Each truth is all ones or zero.
INLINE uint32_t mask_of(const union lanes *truths)
{
    uint32_t mask = 0;
#if defined(__AVX512DQ__)
    for (uint32_t lane = 0; lane < WARP_LANES; lane += 16)
        mask |= (uint32_t)_mm512_movepi32_mask(_mm512_load_si512(&truths->narrow[lane])) << lane;
#elif defined(__AVX2__)
    for (uint32_t lane = 0; lane < WARP_LANES; lane += 8)
        mask |= (uint32_t)_mm256_movemask_ps(_mm256_load_ps((const void *)&truths->narrow[lane])) << lane;
#else
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        mask |= truths->narrow[lane] & 1U << lane;
#endif
    return mask;
}

// In whole vectors, where memcpy would use narrower ones: a load stalls if it spans two recent stores.
INLINE void store(union lanes *to, const void *from, size_t bytes)
{
    typedef uint32_t vector __attribute__((vector_size(__BIGGEST_ALIGNMENT__), may_alias));
#pragma GCC unroll 16
    for (size_t i = 0; i < bytes / sizeof(vector); i++)
        ((vector *)to)[i] = ((const vector *)from)[i];
}

// How a lane is read as each kind of source.
#define READER(name, type, expression)                              \
    INLINE type read_##name(const union lanes *from, uint32_t lane) \
    {                                                               \
        return (type)(expression);                                  \
    }

READER(int16_t, int16_t, from->narrow[lane])
READER(uint16_t, uint16_t, from->narrow[lane])
READER(int32_t, int32_t, from->narrow[lane])
READER(uint32_t, uint32_t, from->narrow[lane])
READER(int64_t, int64_t, from->wide[lane])
READER(uint64_t, uint64_t, from->wide[lane])
READER(float, float, single_of(from->narrow[lane]))
READER(flushed, float, flush(single_of(from->narrow[lane])))
READER(double, double, REINTERPRET(double, uint64_t, from->wide[lane]))

#define BITS_4(first) 1U << (first), 2U << (first), 4U << (first), 8U << (first)
static const uint32_t lane_bits[WARP_LANES] = {BITS_4(0),  BITS_4(4),  BITS_4(8),  BITS_4(12),
                                               BITS_4(16), BITS_4(20), BITS_4(24), BITS_4(28)};

// What the tables' expressions can name. A source that an expression leaves out is never touched.
#define OPERAND(index) (&registers[operands[index]])
#define A read(OPERAND(1), lane)
#define B read(OPERAND(2), lane)
#define C read(OPERAND(3), lane)
#define COUNT read_uint32_t(OPERAND(2), lane)
#define WIDE_C read_uint64_t(OPERAND(3), lane)
#define MASK(index) (OPERAND(index)->mask)
#define CHOOSE(a, b) ((b) ^ (((a) ^ (b)) & -(__typeof__(a))((MASK(3) & lane_bits[lane]) != 0)))

#define FUNCTION(name)                                                                                  \
    static void name(__attribute__((unused)) const struct operation *operation, union lanes *registers, \
                     const uint32_t *operands)

// Results wait in a local array, as the destination may be a source. It stays in vector registers.
#define EACH_LANE(results, source, expression)             \
    __typeof__(read_##source) *const read = read_##source; \
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)     \
    (results)[lane] = (__typeof__(*(results)))(expression)

// Singles divide most indices exactly, and sooner than anything else: those of 23 bits, by more than 0. False
// unless this is a division of integers, and all are such.
INLINE bool divides_quickly(enum ptx_opcode opcode, uint64_t types, union lanes *registers,
                            const uint32_t *operands)
{
    const bool is_wide = types & INTEGERS_64;
    union lanes results;
    uint64_t wide_bits = 0;
    uint32_t bits = 0;
    if ((opcode != PTX_OP_DIV && opcode != PTX_OP_REM) || !(types & (INTEGERS_32 | INTEGERS_64)))
        return false;
    const union lanes *dividends = OPERAND(1), *divisors = OPERAND(2);
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        if (is_wide)
            wide_bits |= dividends->wide[lane] | (divisors->wide[lane] - 1);
        else
            bits |= dividends->narrow[lane] | (divisors->narrow[lane] - 1);
    if ((wide_bits | bits) >> 23)
        return false;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
        const int32_t a = (int32_t)(is_wide ? dividends->wide[lane] : dividends->narrow[lane]),
                      b = (int32_t)(is_wide ? divisors->wide[lane] : divisors->narrow[lane]);
        const int32_t quotient = (int32_t)((float)a / (float)b);
        const uint32_t result = (uint32_t)(opcode == PTX_OP_REM ? a - quotient * b : quotient);
        if (is_wide)
            results.wide[lane] = result;
        else
            results.narrow[lane] = result;
    }
    store(OPERAND(0), &results, is_wide ? sizeof results.wide : sizeof results.narrow);
    return true;
}

#define X(name, opcode, types, second_types, required, optional, result, source, expression) \
    FUNCTION(name)                                                                           \
    {                                                                                        \
        if (divides_quickly(PTX_OP_##opcode, types, registers, operands))                    \
            return;                                                                          \
        alignas(union lanes) result results[WARP_LANES];                                     \
        EACH_LANE(results, source, expression);                                              \
        store(OPERAND(0), results, sizeof results);                                          \
    }
VALUE_LOOPS(X)
#undef X

#define X(name, opcode, types, second_types, required, optional, result, source, expression) \
    FUNCTION(name)                                                                           \
    {                                                                                        \
        union lanes low, high;                                                               \
        EACH_LANE(high.narrow, source, (low.narrow[lane] = (result)B, expression));          \
        store(OPERAND(0), low.narrow, sizeof low.narrow);                                    \
        store(OPERAND(1), high.narrow, sizeof high.narrow);                                  \
    }
UNPACKING_LOOPS(X)
#undef X

#define X(name, opcode, types, second_types, required, optional, result, source, expression) \
    FUNCTION(name)                                                                           \
    {                                                                                        \
        union lanes truths;                                                                  \
        EACH_LANE(truths.narrow, source, ALL_IF(expression));                                \
        MASK(0) = mask_of(&truths);                                                          \
    }
TEST_LOOPS(X)
#undef X

#define X(name, opcode, types, second_types, required, optional, result, source, expression) \
    FUNCTION(name)                                                                           \
    {                                                                                        \
        MASK(0) = (expression);                                                              \
    }
PREDICATE_FORMS(X)
#undef X

#define X(name, opcode, types, second_types, required, optional, ...) \
    {PTX_OP_##opcode, types, second_types, required, optional, name},
const struct vector_loop LOOPS[] = {ALL_LOOPS(X){0}};
#undef X
