#include "executor/instructions/avx512.h"

#include "executor/gather.h"
#include "executor/instructions/bounds.h"
#include "executor/instructions/instructions.h"

#ifdef __x86_64__
AVX512 INLINE uint32_t join_halves(__mmask16 low, __mmask16 high)
{
    return _mm512_kunpackw(high, low);
}

// Both return the lanes that are within the object.
AVX512 INLINE uint32_t measure_narrow(struct located *located, const union lanes *addresses, uint64_t bias,
                                      uint64_t last)
{
    __mmask16 within[2];
    for (uint32_t half = 0; half < 2; half++) {
        set_offsets(located, half,
                    _mm512_add_epi32(_mm512_load_si512(addresses->narrow + half * HALF),
                                     _mm512_set1_epi32((int)bias)));
        within[half] = _mm512_cmple_epu32_mask(located->offsets[half], _mm512_set1_epi32((int)last));
    }
    return join_halves(within[0], within[1]);
}

AVX512 INLINE uint32_t measure_wide(struct located *located, const union lanes *addresses, uint64_t bias,
                                    uint64_t last)
{
    const __m512i biases = _mm512_set1_epi64((int64_t)bias), lasts = _mm512_set1_epi64((int64_t)last);
    __mmask16 within[2];
    for (uint32_t half = 0; half < 2; half++) {
        const __m512i low = _mm512_add_epi64(_mm512_load_si512(addresses->wide + half * HALF), biases);
        const __m512i high =
            _mm512_add_epi64(_mm512_load_si512(addresses->wide + half * HALF + HALF / 2), biases);
        set_offsets(located, half, low_words(low, high));
        within[half] =
            _mm512_kunpackb(_mm512_cmple_epu64_mask(high, lasts), _mm512_cmple_epu64_mask(low, lasts));
    }
    return join_halves(within[0], within[1]);
}

// False unless all the lanes make a good access to one slot or one shared variable.
AVX512 INLINE bool locate(struct located *located, const struct warp *warp, const struct step *step,
                          uint32_t lanes, uint32_t width)
{
    const union lanes *addresses = operand(warp, step, step->destination_count);
    const bool is_wide = operand_shape(warp, step, step->destination_count) == SHAPE_WIDE;
    const uint64_t bias = (uint64_t)step->value + (step->space == PTX_SHARED ? SHARED_REGION.base : 0);
    const uint64_t address =
        lane_value(addresses, is_wide ? SHAPE_WIDE : SHAPE_NARROW, first_lane(lanes)) + bias;
    struct object *object;
    if (address_is_in_large_slot(address) && step->space != PTX_SHARED)
        object = &warp->executor->slots[large_slot_of(address)];
    else if (cell_of(SHARED_REGION, address) < warp->launch->program->shared.count &&
             step->space != PTX_GLOBAL)
        object = &warp->block->shared.items[cell_of(SHARED_REGION, address)];
    else
        return false;
    const uint64_t last = object->bytes - width;
    if (last > INT32_MAX)
        return false;

    located->object = object;
    const uint32_t within = is_wide ? measure_wide(located, addresses, bias - object->start, last)
                                    : measure_narrow(located, addresses, bias - object->start, last);
    const __m512i unaligned = _mm512_set1_epi32((int)width - 1);
    const uint32_t aligned = join_halves(_mm512_testn_epi32_mask(located->offsets[0], unaligned),
                                         _mm512_testn_epi32_mask(located->offsets[1], unaligned));
    return !(lanes & ~(within & aligned));
}

AVX512 INLINE void gather(union lanes *to, const struct located *located, uint32_t lanes,
                          const uint8_t *memory, uint64_t bytes)
{
    for (uint32_t half = 0; half < 2; half++) {
        uint32_t *words = to->narrow + half * HALF;
        const __m512i others = lanes == ALL_LANES ? _mm512_setzero_si512() : _mm512_load_si512(words);
        _mm512_store_si512(words, gather_half(located, half, lanes >> half * HALF, memory, bytes, others));
    }
}

// Whether the lanes' words follow each other from `start`, which is where lane 0's would be.
AVX512 INLINE bool is_contiguous(const struct located *located, uint32_t lanes, uint32_t start)
{
    const __m512i low =
        _mm512_add_epi32(_mm512_set1_epi32((int)start),
                         _mm512_set_epi32(60, 56, 52, 48, 44, 40, 36, 32, 28, 24, 20, 16, 12, 8, 4, 0));
    const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(HALF * WORD));
    return !(lanes & join_halves(_mm512_cmpneq_epu32_mask(located->offsets[0], low),
                                 _mm512_cmpneq_epu32_mask(located->offsets[1], high)));
}

AVX512 __attribute__((noinline)) static void announce_load(struct warp *warp, const struct step *step,
                                                           uint32_t lanes, const struct located *located)
{
    struct access access;
    access_at(&access, warp, step, ACCESS_READ, 0, access.offsets, WORD * step->destination_count);
    for (uint32_t lane = 0; lane < WARP_LANES; lane += HALF / 2)
        _mm512_store_si512(
            access.offsets + lane,
            _mm512_maskz_cvtepu32_epi64(lanes >> lane,
                                        _mm256_load_si256((const __m256i *)(located->lane_offsets + lane))));
    access.displacement = located->object->start;
    access.lanes = lanes;
    access.is_contiguous = lanes == ALL_LANES && step->destination_count == 1 &&
                           is_contiguous(located, lanes, located->lane_offsets[0]);
    access.variable = access.object = located->object;
    checkers_access(&access);
}

AVX512 static const struct step *load_words(struct warp *warp, const struct step *step, uint32_t lanes)
{
    struct located located;
    const uint32_t count = step->destination_count;
    if (!locate(&located, warp, step, lanes, WORD * count))
        return run_load(warp, step, lanes);
    for (uint32_t i = 0; i < count; i++)
        gather(operand(warp, step, i), &located, lanes, located.object->memory + i * WORD,
               located.object->bytes - i * WORD);
    if (!is_checking(warp->executor))
        return step + 1;
    announce_load(warp, step, lanes, &located);
    return next_step(warp, step);
}

AVX512 static const struct step *store_word(struct warp *warp, const struct step *step, uint32_t lanes)
{
    struct located located;
    if (is_checking(warp->executor) || !locate(&located, warp, step, lanes, WORD))
        return run_store(warp, step, lanes);
    warp->executor->effects++;
    const uint32_t *words = operand(warp, step, 1)->narrow, leader = first_lane(lanes);
    const uint32_t start = located.lane_offsets[leader] - leader * WORD;
    uint8_t *memory = located.object->memory;
    if (start <= INT32_MAX && is_contiguous(&located, lanes, start)) {
        _mm512_mask_storeu_epi32(memory + start, lanes, _mm512_load_si512(words));
        if (lanes >> HALF)
            _mm512_mask_storeu_epi32(memory + start + HALF * WORD, lanes >> HALF,
                                     _mm512_load_si512(words + HALF));
        return step + 1;
    }
    FOR_LANES (turn, flip_lanes(lanes, warp->lane_flip))
        write_element(memory + located.lane_offsets[turn ^ warp->lane_flip], WORD,
                      words[turn ^ warp->lane_flip]);
    return step + 1;
}

step_function *fastest_access(const struct step *step, bool fits_words)
{
    const bool is_usual_space =
        step->space == PTX_GENERIC || step->space == PTX_GLOBAL || step->space == PTX_SHARED;
    if (vector_level() != VECTOR_AVX512 || !fits_words || step->element_bytes != WORD ||
        step->scope != SCOPE_NONE || step->number || !is_usual_space)
        return step->run;
    return step->run == run_load ? load_words : store_word;
}

#else

step_function *fastest_access(const struct step *step, bool fits_words)
{
    (void)fits_words;
    return step->run;
}

#endif
