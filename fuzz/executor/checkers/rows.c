// No two lanes of a row share a cell, so the order in which they act does not matter. Half a warp's cells are
// three groups of 16 stamps, and each group is three vectors.
#include "executor/checkers/rows.h"

#include "executor/gather.h"

#ifdef __x86_64__

enum { GROUPS = 3, GROUP_VECTORS = 3 };
enum { WRITE_STAMP = 1, LATEST_STAMP = 2, EARLIER_STAMP = 4, ALL_THREE = 7 };

_Static_assert(sizeof(struct stamp) == GROUP_VECTORS * WORD && offsetof(struct stamp, time) == WORD &&
                   sizeof(struct cell) == GROUPS * sizeof(struct stamp) &&
                   offsetof(struct cell, write) == 0 && offsetof(struct cell, latest) == sizeof(struct stamp),
               "the vector code knows the layout of a cell");

typedef uint32_t words __attribute__((vector_size(HALF * WORD)));

static const words POSITIONS = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
static const uint64_t EVERY_THIRD = 0x249249249249;

// Gives each of 16 members three bits: from lanes to their stamps, or from stamps to their words.
AVX512 INLINE uint64_t spread(uint64_t members, uint32_t bits)
{
    return _pdep_u64(members, EVERY_THIRD) * bits;
}

// One word of each stamp of a group.
AVX512 INLINE words field_of(const __m512i *group, uint32_t word)
{
    const __m512i indices = (__m512i)(POSITIONS * GROUP_VECTORS + word);
    const __m512i near =
        _mm512_permutex2var_epi32(_mm512_loadu_si512(group), indices, _mm512_loadu_si512(group + 1));
    const __mmask16 is_far = (__mmask16)(UINT16_MAX << (2 * HALF - word + GROUP_VECTORS - 1) / GROUP_VECTORS);
    return (words)_mm512_mask_permutexvar_epi32(near, is_far, indices, _mm512_loadu_si512(group + 2));
}

// The thread that each stamp of a group is checked for.
AVX512 INLINE words owners_of(uint32_t first_thread, uint32_t group)
{
    return (POSITIONS + group * HALF) / GROUPS + first_thread;
}

// The stamps of a group for which is_plainly_ordered is false.
AVX512 INLINE uint64_t doubtful_stamps(const struct plain_order *order, const __m512i *group, words owners)
{
    const words threads = field_of(group, 0), times = field_of(group, 1);
    const __m512i foreign = (__m512i)((threads ^ owners) | (times & ASYNC_TIME));
    const __mmask16 others = _mm512_mask_test_epi32_mask(
        _mm512_cmplt_epu32_mask((__m512i)(threads - order->low), _mm512_set1_epi32((int)order->span)),
        foreign, foreign);
    const __mmask16 behind_barrier =
        _mm512_mask_cmplt_epu32_mask(_mm512_cmplt_epu32_mask((__m512i)(threads - order->block_first),
                                                             _mm512_set1_epi32((int)order->block_threads)),
                                     (__m512i)times, _mm512_set1_epi32((int)order->barrier_time));
    return (uint32_t)others & ~(uint32_t)behind_barrier;
}

// The second and third words of `rest` are the time and the site.
AVX512 INLINE void store_stamps(__m512i *group, uint64_t stamps, words owners, __m512i rest)
{
    const uint64_t stored = spread(stamps, ALL_THREE);
    for (uint32_t i = 0; i < GROUP_VECTORS; i++) {
        const words places = POSITIONS + i * HALF, fields = places % GROUP_VECTORS,
                    is_thread = (words)(fields == 0);
        const words indices = (places / GROUP_VECTORS & is_thread) | ((HALF + fields) & ~is_thread);
        _mm512_mask_storeu_epi32(group + i, (__mmask16)(stored >> i * HALF),
                                 _mm512_permutex2var_epi32((__m512i)owners, (__m512i)indices, rest));
    }
}

// Returns the lanes that it has recorded. Only a write looks at the earlier read.
AVX512 INLINE uint32_t record_half(const struct plain_order *order, struct cell *cells, uint32_t first_thread,
                                   __m512i rest, __mmask16 lanes, __mmask16 writing)
{
    __m512i *vectors = (void *)cells;
    uint64_t doubtful = 0;
    for (uint32_t i = 0; i < GROUPS; i++)
        doubtful |= doubtful_stamps(order, vectors + i * GROUP_VECTORS, owners_of(first_thread, i))
                    << i * HALF;
    const uint32_t plain = lanes & ~(_pext_u64(doubtful | doubtful >> 1, EVERY_THIRD) |
                                     (_pext_u64(doubtful, EVERY_THIRD * EARLIER_STAMP) & writing));
    const uint64_t stored = spread(plain & writing, WRITE_STAMP) | spread(plain & ~writing, LATEST_STAMP);
    for (uint32_t i = 0; i < GROUPS; i++)
        store_stamps(vectors + i * GROUP_VECTORS, stored >> i * HALF, owners_of(first_thread, i), rest);
    return plain;
}

AVX512 INLINE bool is_row(const struct access *access, uint32_t lanes, uint64_t start)
{
    const __m512i steps =
        _mm512_mul_epu32(_mm512_set_epi64(7, 6, 5, 4, 3, 2, 1, 0), _mm512_set1_epi64(access->width));
    uint32_t out_of_step = 0;
    for (uint64_t lane = 0; lane < WARP_LANES; lane += HALF / 2)
        out_of_step |=
            (uint32_t)_mm512_cmpneq_epu64_mask(
                _mm512_load_si512(access->offsets + lane),
                _mm512_add_epi64(steps, _mm512_set1_epi64((int64_t)(start + lane * access->width))))
            << lane;
    return !(lanes & out_of_step);
}

AVX512 static uint32_t record_row(const struct access *access, const struct plain_order *order,
                                  const struct stamp *stamp, uint32_t lanes, uint32_t writing)
{
    const struct history *history = &access->object->shadow.history;
    const uint32_t leader = first_lane(lanes);
    const uint64_t lead = (uint64_t)leader * access->width, start = access->offsets[leader] - lead;
    if (access->width >> history->cell_bits != 1 || access->offsets[leader] < lead ||
        !(access->is_contiguous || is_row(access, lanes, start)))
        return lanes;
    struct cell *cells = (struct cell *)history->cells.memory + (start >> history->cell_bits);
    uint32_t *settled = (uint32_t *)history->settled.memory + (start >> history->cell_bits);
    uint32_t site;
    memcpy(&site, &stamp->site, sizeof site);
    const __m512i rest = (__m512i)(words){0, stamp->time, site};
    for (uint32_t lane = 0; lane < WARP_LANES && lanes >> lane; lane += HALF) {
        const uint32_t plain =
            record_half(order, cells + lane, stamp->thread + lane, rest, lanes >> lane, writing >> lane);
        if (plain & writing >> lane)
            _mm512_mask_storeu_epi32(settled + lane, plain & writing >> lane, _mm512_setzero_si512());
        lanes &= ~(plain << lane);
    }
    return lanes;
}

#endif

uint32_t rows_record_plain(const struct access *access, const struct plain_order *order,
                           const struct stamp *stamp, uint32_t lanes, uint32_t writing)
{
#ifdef __x86_64__
    if (vector_level() == VECTOR_AVX512)
        return record_row(access, order, stamp, lanes, writing);
#else
    (void)access, (void)order, (void)stamp, (void)writing;
#endif
    return lanes;
}
