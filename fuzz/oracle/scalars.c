#include "oracle/scalars.h"

#include "base/memory.h"
#include "base/text.h"

#include <float.h>
#include <inttypes.h>

#define INTEGER(name, type, lo, hi) [name] = {.id = name, .bytes = sizeof(type), .least = (lo), .most = (hi)}
#define FLOATING(name, size, largest, ...) \
    [name] = {.id = name, .bytes = (size), .least = -(largest), .most = (largest), __VA_ARGS__}

static const struct scalar scalars[] = {
    INTEGER(LF_BYTES, uint8_t, 0, UINT8_MAX),
    INTEGER(LF_BOOL, uint8_t, 0, 1),
    INTEGER(LF_INT8, int8_t, INT8_MIN, INT8_MAX),
    INTEGER(LF_UINT8, uint8_t, 0, UINT8_MAX),
    INTEGER(LF_INT16, int16_t, INT16_MIN, INT16_MAX),
    INTEGER(LF_UINT16, uint16_t, 0, UINT16_MAX),
    INTEGER(LF_INT32, int32_t, INT32_MIN, INT32_MAX),
    INTEGER(LF_UINT32, uint32_t, 0, UINT32_MAX),
    INTEGER(LF_INT64, int64_t, INT64_MIN, INT64_MAX),
    INTEGER(LF_UINT64, uint64_t, 0, UINT64_MAX),
    FLOATING(LF_HALF, 2, 65504, .tolerance = 2e-3, .digits = 11, .tiny = 0x1p-23),
    FLOATING(LF_BFLOAT16, 2, 0x1.fep127, .tolerance = 1.6e-2, .digits = 8, .tiny = FLT_MIN),
    FLOATING(LF_FLOAT, 4, FLT_MAX, .tolerance = 1e-4, .digits = 24, .tiny = FLT_MIN),
    FLOATING(LF_DOUBLE, 8, DBL_MAX, .tolerance = 1e-10, .digits = 53, .tiny = DBL_MIN),
};

const struct scalar *scalar_of(enum lf_scalar id)
{
    return &scalars[id];
}

union single {
    float number;
    uint32_t bits;
};

// The 16-bit conversions have no branches, so that loops over them become vector code.

static inline float widen_bfloat16(uint16_t bits)
{
    return (union single){.bits = (uint32_t)bits << 16}.number;
}

static inline uint16_t narrow_to_bfloat16(float number)
{
    const uint32_t bits = (union single){number}.bits;
    const bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
    return is_nan ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

static inline float widen_half(uint16_t bits)
{
    const uint32_t magnitude = bits & 0x7fff;
    const uint32_t subnormal = (union single){(float)(int32_t)magnitude * 0x1p-24f}.bits;
    const uint32_t normal = (magnitude << 13) + ((magnitude >= 0x7c00 ? 224U : 112U) << 23);
    return (union single){.bits = (magnitude < 0x400 ? subnormal : normal) | (bits & 0x8000U) << 16}.number;
}

static inline uint16_t narrow_to_half(float number)
{
    const uint32_t bits = (union single){number}.bits, magnitude = bits & 0x7fffffff;
    // Floats in [0.5, 1) are 2^-24 apart, as subnormal halves are, so the addition does the rounding.
    const uint32_t subnormal = (union single){fabsf(number) + 0.5f}.bits - 0x3f000000;
    const uint32_t normal = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    const uint32_t finite = magnitude < 113U << 23 ? subnormal : MIN(normal, 0x7c00);
    return (magnitude > 0x7f800000 ? 0x7fff : finite) | (bits >> 16 & 0x8000);
}

// Elements of packed structs, and host copies that end at a guard page, need not be aligned.
#define LOAD(name, type, convert)                                                   \
    case name:                                                                      \
        for (size_t i = 0; i < count; i++) {                                        \
            type number;                                                            \
            memcpy(&number, (const char *)from + i * sizeof number, sizeof number); \
            to[i] = convert(number);                                                \
        }                                                                           \
        break;

VECTORIZED static void load(enum lf_scalar id, const void *restrict from, size_t count, double *restrict to)
{
    switch (id) {
    case LF_BYTES:
    case LF_BOOL:
        LOAD(LF_UINT8, uint8_t, (double))
        LOAD(LF_INT8, int8_t, (double))
        LOAD(LF_INT16, int16_t, (double))
        LOAD(LF_UINT16, uint16_t, (double))
        LOAD(LF_INT32, int32_t, (double))
        LOAD(LF_UINT32, uint32_t, (double))
        LOAD(LF_INT64, int64_t, (double))
        LOAD(LF_UINT64, uint64_t, (double))
        LOAD(LF_HALF, uint16_t, widen_half)
        LOAD(LF_BFLOAT16, uint16_t, widen_bfloat16)
        LOAD(LF_FLOAT, float, (double))
        LOAD(LF_DOUBLE, double, (double))
    }
}

void scalars_load(const struct scalar *scalar, const void *from, size_t count, double *to)
{
    load(scalar->id, from, count, to);
}

double scalar_at(const struct scalar *scalar, const void *array, size_t index)
{
    double number;
    load(scalar->id, (const uint8_t *)array + index * scalar->bytes, 1, &number);
    return number;
}

VECTORIZED static void narrow(bool to_half, const float *restrict from, size_t count, uint16_t *restrict to)
{
    for (size_t i = 0; i < count; i++)
        to[i] = to_half ? narrow_to_half(from[i]) : narrow_to_bfloat16(from[i]);
}

void scalars_narrow(const struct scalar *scalar, const float *from, size_t count, uint16_t *to)
{
    narrow(scalar->id == LF_HALF, from, count, to);
}

void scalars_store(const struct scalar *scalar, const double *from, size_t count, void *to)
{
    for (size_t i = 0; i < count; i++) {
        const float single = (float)from[i];
        if (scalar->id == LF_DOUBLE)
            ((double *)to)[i] = from[i];
        else if (scalar->id == LF_FLOAT)
            ((float *)to)[i] = single;
        else
            scalars_narrow(scalar, &single, 1, (uint16_t *)to + i);
    }
}

union stored {
    uint16_t narrow;
    float single;
    double wide;
};

static double nearest_floating(const struct scalar *scalar, double number, union stored *stored)
{
    scalars_store(scalar, &number, 1, stored);
    scalars_load(scalar, stored, 1, &number);
    return number;
}

// The least number of the type that is not below `bound`, which lies within the type's range.
static double round_up(const struct scalar *scalar, double bound)
{
    union stored stored = {0};
    double nearest = nearest_floating(scalar, bound, &stored);
    if (nearest >= bound)
        return nearest;
    if (scalar->id == LF_FLOAT)
        return nextafterf(stored.single, INFINITY);
    stored.narrow += nearest < 0 ? -1 : 1;
    scalars_load(scalar, &stored, 1, &nearest);
    return nearest;
}

bool scalar_narrow_range(const struct scalar *scalar, long double *lo, long double *hi)
{
    if (!(*lo <= *hi) || *lo > scalar->most || *hi < scalar->least)
        return false;
    const long double from = MAX(*lo, scalar->least), to = MIN(*hi, scalar->most);
    if (!scalar_is_floating(scalar)) {
        *lo = ceill(from);
        *hi = floorl(to);
        return *lo <= *hi;
    }
    *lo = round_up(scalar, (double)from);
    *hi = 0 - round_up(scalar, (double)-to);
    // A range between two neighbours, such as [0.1, 0.1], means the nearest number.
    if (*lo > *hi)
        *lo = *hi = nearest_floating(scalar, (double)from, &(union stored){0});
    return true;
}

struct scalar_text scalar_text(const struct scalar *scalar, const void *at)
{
    struct scalar_text result;
    uint64_t bits = 0;
    double number;
    memcpy(&bits, at, scalar->bytes);
    scalars_load(scalar, at, 1, &number);
    const int digits = scalar->bytes == 8 ? 17 : scalar->bytes == 4 ? 9 : 5;
    if (scalar_is_floating(scalar))
        TEXT_SET(result.text, "%.*g (0x%0*" PRIx64 ")", digits, isnan(number) ? NAN : number,
                 2 * (int)scalar->bytes, bits);
    else if (scalar->id == LF_INT64)
        TEXT_SET(result.text, "%" PRId64, (int64_t)bits);
    else if (scalar->id == LF_UINT64)
        TEXT_SET(result.text, "%" PRIu64, bits);
    else
        TEXT_SET(result.text, "%.0f", number);
    return result;
}

void scalars_share_out(size_t count, void (*work)(void *context, size_t first, size_t end), void *context)
{
    // Waking the other threads costs more than a smaller buffer does.
    enum { SHARE = 256 * SCALAR_BLOCK, WORTH_SHARING = 16 * SHARE };
    if (count < WORTH_SHARING) {
        work(context, 0, count);
        return;
    }
#pragma omp parallel for schedule(dynamic)
    for (size_t first = 0; first < count; first += SHARE)
        work(context, first, MIN(first + SHARE, count));
}
