#include "executor/gather.h"

#ifdef __x86_64__

AVX512 static void gather_at(union lanes *words, const uint8_t *memory, uint64_t bytes,
                             const uint64_t *offsets, uint32_t lanes)
{
    struct located located;
    for (uint32_t half = 0; half < 2; half++)
        set_offsets(&located, half,
                    low_words(_mm512_load_si512(offsets + half * HALF),
                              _mm512_load_si512(offsets + half * HALF + HALF / 2)));
    for (uint32_t half = 0; half < 2; half++)
        _mm512_store_si512(words->narrow + half * HALF, gather_half(&located, half, lanes >> half * HALF,
                                                                    memory, bytes, _mm512_setzero_si512()));
}

bool gather_words(union lanes *words, const uint8_t *memory, uint64_t bytes, const uint64_t *offsets,
                  uint32_t lanes)
{
    if (vector_level() != VECTOR_AVX512 || bytes > INT32_MAX)
        return false;
    gather_at(words, memory, bytes, offsets, lanes);
    return true;
}

#else

bool gather_words(union lanes *words, const uint8_t *memory, uint64_t bytes, const uint64_t *offsets,
                  uint32_t lanes)
{
    (void)words, (void)memory, (void)bytes, (void)offsets, (void)lanes;
    return false;
}

#endif
