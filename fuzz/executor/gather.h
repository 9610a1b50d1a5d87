// Fetches the elements of a warp with AVX-512. A warp is two vectors of 16 words. Offsets fit a word, since
// larger objects go the general way.
#pragma once

#include "executor/access.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX512 __attribute__((target(AVX512_FEATURES)))
#define FOR_HALVES(half) _Pragma("GCC unroll 2") for (uint32_t half = 0; half < 2; half++)
#define FOR_WORDS(word, width) _Pragma("GCC unroll 4") for (uint32_t word = 0; word * WORD < (width); word++)

enum { HALF = 16, WORD = 4, VECTOR_BYTES = HALF * WORD, MOST_WORDS = WIDEST_ROW / WORD };

typedef uint32_t words __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef uint64_t wide_words __attribute__((vector_size(VECTOR_BYTES), may_alias));

static const words POSITIONS = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

// Where the lanes of an access lie in their object. Each offset is a multiple of the access's width.
struct located {
    struct object *object;
    words offsets[2];
};

AVX512 INLINE words every(uint32_t word)
{
    return (words)_mm512_set1_epi32((int)word);
}

// The comparisons give those of `lanes` for which they hold.
AVX512 INLINE __mmask16 are_below(__mmask16 lanes, words a, words b)
{
    return _mm512_mask_cmplt_epu32_mask(lanes, (__m512i)a, (__m512i)b);
}

AVX512 INLINE __mmask16 are_at_most(__mmask16 lanes, words a, words b)
{
    return _mm512_mask_cmple_epu32_mask(lanes, (__m512i)a, (__m512i)b);
}

AVX512 INLINE __mmask16 differ(__mmask16 lanes, words a, words b)
{
    return _mm512_mask_cmpneq_epu32_mask(lanes, (__m512i)a, (__m512i)b);
}

AVX512 INLINE __mmask16 have_bits(__mmask16 lanes, words a, uint32_t bits)
{
    return _mm512_mask_test_epi32_mask(lanes, (__m512i)a, (__m512i)every(bits));
}

AVX512 INLINE words choose(__mmask16 lanes, words chosen, words others)
{
    return (words)_mm512_mask_mov_epi32((__m512i)others, lanes, (__m512i)chosen);
}

// Indices from 16 on are those of `second`.
AVX512 INLINE words pick(words first, words second, words indices)
{
    return (words)_mm512_permutex2var_epi32((__m512i)first, (__m512i)indices, (__m512i)second);
}

// These two take two vectors of 64-bit numbers.
AVX512 INLINE words low_words(words first, words second)
{
    return pick(first, second, POSITIONS * 2);
}

AVX512 INLINE words high_words(words first, words second)
{
    return pick(first, second, POSITIONS * 2 + 1);
}

// Whether each of the lanes lies right behind the one before. `start` is where the half's lane 0 would be.
AVX512 INLINE bool is_row(const struct located *located, uint32_t half, __mmask16 lanes, uint32_t width,
                          ptrdiff_t *start)
{
    *start = (ptrdiff_t)located->offsets[half][first_lane(lanes)] - (ptrdiff_t)(first_lane(lanes) * width);
    return !differ(lanes, located->offsets[half], POSITIONS * width + (uint32_t)*start);
}

// 16 words of an object, among which each lane of half a warp finds its own.
struct window {
    uint32_t start; // an offset
    words indices;
};

// `memory` is the object's, or any other that has a word for each of its words.
AVX512 INLINE words look_through(const struct window *window, const void *memory)
{
    return (words)_mm512_permutexvar_epi32((__m512i)window->indices,
                                           _mm512_loadu_si512((const uint8_t *)memory + window->start));
}

// `left` bytes lie behind `memory`, and no others are touched.
AVX512 INLINE words read_window(const uint8_t *memory, int64_t left)
{
    if (__builtin_expect(left >= VECTOR_BYTES, true))
        return (words)_mm512_loadu_si512(memory);
    return (words)_mm512_maskz_loadu_epi8(left > 0 ? (UINT64_C(1) << left) - 1 : 0, memory);
}

// Fills `fetched` with the words of each lane's `width` bytes. An element of less than a word has other bits
// above it, and the other lanes get anything.
//
// Most lanes find theirs within a few vectors behind that of the first, and one permutation serves them all.
// That is several times faster than a gather instruction.
AVX512 INLINE void gather_half(words *fetched, const words *offsets, __mmask16 lanes, const uint8_t *memory,
                               uint64_t bytes, uint32_t width)
{
    const uint32_t first = (*offsets)[first_lane(lanes)];
    const words distances = *offsets - first;
    words windows[MOST_WORDS];
    FOR_WORDS(i, width)
    windows[i] = read_window(memory + first + i * VECTOR_BYTES, (int64_t)(bytes - first) - i * VECTOR_BYTES);
    FOR_WORDS(i, width)
    {
        const words indices = distances / WORD + i;
        if (width <= WORD)
            fetched[i] = (words)_mm512_permutexvar_epi32((__m512i)indices, (__m512i)windows[0]);
        else
            fetched[i] = pick(windows[0], windows[1], indices);
        if (width < WORD)
            fetched[i] >>= distances % WORD * 8;
        if (width > 2 * WORD)
            fetched[i] = choose(have_bits(lanes, indices, 2 * HALF), pick(windows[2], windows[3], indices),
                                fetched[i]);
    }
    const __mmask16 far = are_at_most(lanes, every(HALF * MAX(width, WORD)), distances);
    if (__builtin_expect(!far, true))
        return;
    if (width >= WORD && lane_count(far) > FEW_LANES) {
        FOR_WORDS(i, width)
        fetched[i] = (words)_mm512_mask_i32gather_epi32((__m512i)fetched[i], far, (__m512i)*offsets,
                                                        memory + i * WORD, 1);
        return;
    }
    FOR_LANES (lane, far)
        FOR_WORDS(i, width)
    fetched[i] = choose(1U << lane,
                        every((uint32_t)read_element(memory + (*offsets)[lane] + i * WORD, MIN(width, WORD))),
                        fetched[i]);
}

#endif
