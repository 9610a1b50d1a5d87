// Each index is hashed to a 32-bit position in the range, which the type then turns into a number. Nothing is
// carried from one index to the next, so any part can be made on its own, in vector code.
#include "oracle/data.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/random.h"

#include <fenv.h>
#include <float.h>
#include <math.h>

struct filling {
    const struct recipe *recipe;
    uint64_t key;
    size_t first; // the index of the scalar at `to`
    uint8_t *to;
    uint8_t *copy; // or NULL
};

#define INDEX_FACTOR 0x9e3779b9U

// Of an index that has been multiplied by INDEX_FACTOR.
static inline uint32_t hash_product(uint64_t key, uint32_t product)
{
    uint32_t bits = product + (uint32_t)key;
    bits = (bits ^ bits >> 16) * 0x21f0aaadU;
    bits ^= (uint32_t)(key >> 32);
    bits = (bits ^ bits >> 15) * 0x735a2d97U;
    return bits ^ bits >> 15;
}

static inline uint32_t hash_index(uint64_t key, uint32_t index)
{
    return hash_product(key, index * INDEX_FACTOR);
}

VECTORIZED static void find_positions(enum pattern pattern, uint64_t key, uint32_t first, uint32_t count,
                                      uint32_t *positions)
{
    if (pattern == PATTERN_SORTED) {
        // The count is unknown, so the positions rise for ever, and are halfway at an index from 4 to 8192.
        const double halfway = 4 << key % 12, offset = (double)(key >> 40) * 0x1p-24;
        for (uint32_t i = 0; i < count; i++) {
            const double index = (first + i) + offset;
            positions[i] = (uint32_t)(index / (index + halfway) * 0x1p32);
        }
        return;
    }
    const uint32_t step = pattern == PATTERN_CONSTANT ? 0 : INDEX_FACTOR;
    for (uint32_t i = 0, product = first * step; i < count; i++, product += step)
        positions[i] = hash_product(key, product);
}

// Gives 64-bit types digits all the way down, and keeps the order.
static inline uint64_t widen(uint32_t position)
{
    return (uint64_t)position << 32 | hash_index(0, position);
}

static inline bool is_in_upper_half(uint32_t position)
{
    return position >> 31;
}

// Sparse data is as near to zero as the range allows, but for one scalar in eight.
static inline bool is_sparse_gap(uint32_t position)
{
    return position % 8 != 0;
}

static long double nearest_to_zero(const struct recipe *recipe)
{
    return MIN(MAX(recipe->lo, 0), recipe->hi);
}

#define APPLY_PATTERN(pattern, position, number, lo, hi, gap)                                              \
    ((pattern) == PATTERN_BOUNDS                              ? (is_in_upper_half(position) ? (hi) : (lo)) \
     : (pattern) == PATTERN_SPARSE && is_sparse_gap(position) ? (gap)                                      \
                                                              : (number))

#define DEFINE_MAKE_FLOATING(name, type, fraction)                                                    \
    VECTORIZED static void name(const struct recipe *recipe, const uint32_t *restrict positions,      \
                                size_t count, type *restrict to)                                      \
    {                                                                                                 \
        const enum pattern pattern = recipe->pattern;                                                 \
        const type lo = (type)recipe->lo, hi = (type)recipe->hi, gap = (type)nearest_to_zero(recipe); \
        const type middle = lo / 2 + hi / 2, reach = hi / 2 - lo / 2;                                 \
        for (size_t i = 0; i < count; i++) {                                                          \
            const uint32_t position = positions[i];                                                   \
            const type rounded = middle + reach * (fraction), raised = MAX(rounded, lo);              \
            to[i] = APPLY_PATTERN(pattern, position, MIN(raised, hi), lo, hi, gap);                   \
        }                                                                                             \
    }

DEFINE_MAKE_FLOATING(make_floats, float, (float)(int32_t)(position ^ 1U << 31) * 0x1p-31f)
DEFINE_MAKE_FLOATING(make_doubles, double, (double)(int64_t)(widen(position) ^ UINT64_C(1) << 63) * 0x1p-63)

static uint64_t integer_bits(long double number)
{
    return number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
}

static void make_wide_integers(const struct recipe *recipe, const uint32_t *positions, size_t count,
                               uint64_t *to)
{
    const uint64_t lo = integer_bits(recipe->lo), hi = integer_bits(recipe->hi);
    const uint64_t gap = integer_bits(nearest_to_zero(recipe));
    const __uint128_t choices = (__uint128_t)(hi - lo) + 1;
    for (size_t i = 0; i < count; i++) {
        const uint64_t number = lo + (uint64_t)(widen(positions[i]) * choices >> 64);
        to[i] = APPLY_PATTERN(recipe->pattern, positions[i], number, lo, hi, gap);
    }
}

VECTORIZED static void make_integers(const struct recipe *recipe, uint32_t *restrict positions, size_t count,
                                     void *restrict to)
{
    const enum pattern pattern = recipe->pattern;
    const uint32_t lo = integer_bits(recipe->lo), hi = integer_bits(recipe->hi);
    const uint32_t gap = integer_bits(nearest_to_zero(recipe)), span = hi - lo;
    uint32_t *numbers = positions;
    for (size_t i = 0; i < count; i++) {
        const uint32_t position = positions[i];
        const uint32_t number = lo + (uint32_t)(((uint64_t)position * span + position) >> 32);
        numbers[i] = APPLY_PATTERN(pattern, position, number, lo, hi, gap);
    }
    if (recipe->scalar->bytes == 4)
        memcpy(to, numbers, 4 * count);
    else if (recipe->scalar->bytes == 2)
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)to)[i] = numbers[i];
    else
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)to)[i] = numbers[i];
}

static void make_numbers(const struct recipe *recipe, uint32_t *positions, size_t count, void *to)
{
    const struct scalar *scalar = recipe->scalar;
    if (scalar->id == LF_FLOAT) {
        make_floats(recipe, positions, count, to);
    } else if (scalar->id == LF_DOUBLE) {
        make_doubles(recipe, positions, count, to);
    } else if (scalar_is_floating(scalar)) {
        float floats[SCALAR_BLOCK];
        make_floats(recipe, positions, count, floats);
        scalars_narrow(scalar, floats, count, to);
    } else if (scalar->bytes == 8) {
        make_wide_integers(recipe, positions, count, to);
    } else {
        make_integers(recipe, positions, count, to);
    }
}

// The pattern picks each scalar's bin.
static void crowd(const struct filling *filling, uint32_t first, size_t count, uint32_t *positions)
{
    const uint32_t within_bin = (1U << filling->recipe->bin_bits) - 1;
    for (size_t i = 0; i < count; i++) {
        const uint32_t bin = (uint64_t)positions[i] * filling->recipe->bins >> 32;
        positions[i] = (hash_index(~filling->key, bin) & ~within_bin) |
                       (hash_index(filling->key + 1, first + i) & within_bin);
    }
}

static uint8_t *place_of(const struct filling *filling, size_t index)
{
    return filling->to + (index - filling->first) * filling->recipe->scalar->bytes;
}

static void fill_range(const struct filling *filling, const struct recipe *recipe, size_t first, size_t count)
{
    uint32_t positions[SCALAR_BLOCK];
    // Data that repeated after 2^32 scalars would hide an index that wraps there.
    const uint64_t lap = recipe->pattern == PATTERN_CONSTANT ? 0 : first >> 32;
    find_positions(recipe->pattern, filling->key + hash_mix(lap), first, count, positions);
    if (recipe->bins)
        crowd(filling, first, count, positions);
    make_numbers(recipe, positions, count, place_of(filling, first));
}

// CUDA's hosts are all little-endian, so a narrower number is the start of a wider one.
static void store_bits(const struct filling *filling, size_t index, uint64_t bits)
{
    memcpy(place_of(filling, index), &bits, filling->recipe->scalar->bytes);
}

static void fill_structure(const struct filling *filling, size_t first, size_t count)
{
    uint64_t numbers[SCALAR_BLOCK];
    structure_fill(&filling->recipe->structure, filling->key, first, count, numbers);
    const uint64_t lo = integer_bits(filling->recipe->lo);
    for (size_t i = 0; i < count; i++)
        store_bits(filling, first + i, lo + numbers[i]);
}

// The range keeps its signs.
static void fill_large(const struct filling *filling, size_t first, size_t end)
{
    struct recipe large = *filling->recipe;
    const long double power = ldexpl(1, (int)MIN(large.large.amount, DBL_MAX_EXP));
    large.hi = MAX(large.hi, MIN(power, large.scalar->most));
    large.lo = large.lo < 0 ? -large.hi : 0;
    fill_range(filling, &large, first, end - first);
}

static void fill_special(const struct filling *filling, size_t first, size_t end)
{
    const struct scalar *scalar = filling->recipe->scalar;
    const int fraction_bits = scalar->digits - 1;
    const uint64_t sign = UINT64_C(1) << (8 * scalar->bytes - 1),
                   fraction = (UINT64_C(1) << fraction_bits) - 1;
    const uint64_t infinity = (sign - 1) & ~fraction;
    for (size_t i = first; i < end; i++) {
        struct random random = {filling->key ^ hash_mix(i)};
        const uint64_t bits = random_next(&random);
        const uint64_t specials[SPECIAL_MIXED] = {
            [SPECIAL_NAN] = infinity | (fraction + 1) / 2,
            [SPECIAL_INFINITY] = infinity,
            [SPECIAL_NEGATIVE_INFINITY] = sign | infinity,
            [SPECIAL_NEGATIVE_ZERO] = sign,
            [SPECIAL_DENORMAL] =
                (bits & sign) | (bits & fraction) >> random_below(&random, fraction_bits) | 1,
        };
        const unsigned asked = filling->recipe->special.amount;
        const uint64_t special =
            asked == SPECIAL_MIXED ? random_below(&random, 2UL * SPECIAL_DENORMAL) : asked;
        if (special != SPECIAL_NONE && (special < SPECIAL_DENORMAL || asked == SPECIAL_DENORMAL))
            store_bits(filling, i, specials[special]);
    }
}

static void fill_stretch(const struct filling *filling, const struct stretch *stretch, size_t first,
                         size_t end, void (*fill)(const struct filling *filling, size_t first, size_t end))
{
    if (MAX(first, stretch->first) < MIN(end, stretch->end))
        fill(filling, MAX(first, stretch->first), MIN(end, stretch->end));
}

static void fill_part(void *context, size_t first, size_t end)
{
    const struct filling *filling = context;
    const struct recipe *recipe = filling->recipe;
    const uint32_t targets_rounding = host_begin_rounding(FE_TONEAREST);
    first += filling->first;
    end += filling->first;
    for (size_t count; first < end; first += count) {
        count = MIN(end - first, SCALAR_BLOCK - first % SCALAR_BLOCK);
        if (recipe->structure.kind)
            fill_structure(filling, first, count);
        else
            fill_range(filling, recipe, first, count);
        fill_stretch(filling, &recipe->large, first, first + count, fill_large);
        fill_stretch(filling, &recipe->special, first, first + count, fill_special);
        const uint8_t *block = place_of(filling, first);
        if (filling->copy)
            memcpy(filling->copy + (block - filling->to), block, count * recipe->scalar->bytes);
    }
    host_end_rounding(targets_rounding);
}

static uint64_t key_of(const struct recipe *recipe)
{
    return hash_mix(hash_mix(recipe->seed) ^ hash_text(recipe->name));
}

static void fill_all(const struct recipe *recipe, size_t first, void *to, void *copy, size_t count)
{
    scalars_share_out(count, fill_part, &(struct filling){recipe, key_of(recipe), first, to, copy});
}

void data_fill(const struct recipe *recipe, void *to, size_t count)
{
    fill_all(recipe, 0, to, NULL, count);
}

void data_fill_from(const struct recipe *recipe, size_t first, void *to, size_t count)
{
    fill_all(recipe, first, to, NULL, count);
}

static bool is_plain(const struct recipe *recipe)
{
    return !recipe->special.end && !recipe->large.end && !recipe->structure.kind && !recipe->bins;
}

static bool is_same_bound(long double a, long double b)
{
    return a == b && !signbit(a) == !signbit(b);
}

void data_fill_both(const struct recipe *recipe, void *to, void *copy, size_t count, struct data_memo *memo)
{
    const struct recipe *last = &memo->recipe;
    const uint64_t key = key_of(recipe);
    const bool is_same = memo->count && key == memo->key && recipe->pattern == last->pattern &&
                         recipe->scalar == last->scalar && is_same_bound(recipe->lo, last->lo) &&
                         is_same_bound(recipe->hi, last->hi) && is_plain(recipe) && is_plain(last);
    if (!is_same)
        *memo = (struct data_memo){*recipe, key, 0};
    const size_t held = MIN(memo->count, count), held_bytes = held * recipe->scalar->bytes;
    memcpy(to, copy, held_bytes);
    fill_all(recipe, held, (uint8_t *)to + held_bytes, (uint8_t *)copy + held_bytes, count - held);
    memo->count = MAX(memo->count, count);
}
