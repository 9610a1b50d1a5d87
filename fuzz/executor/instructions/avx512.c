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
                                      uint64_t last, uint32_t halves)
{
    __mmask16 within[2] = {0};
    for (uint32_t half = 0; half < halves; half++) {
        set_offsets(located, half,
                    _mm512_add_epi32(_mm512_load_si512(addresses->narrow + half * HALF),
                                     _mm512_set1_epi32((int)bias)));
        within[half] = _mm512_cmple_epu32_mask(located->offsets[half], _mm512_set1_epi32((int)last));
    }
    return join_halves(within[0], within[1]);
}

AVX512 INLINE uint32_t measure_wide(struct located *located, const union lanes *addresses, uint64_t bias,
                                    uint64_t last, uint32_t halves)
{
    const __m512i biases = _mm512_set1_epi64((int64_t)bias), lasts = _mm512_set1_epi64((int64_t)last);
    __mmask16 within[2] = {0};
    for (uint32_t half = 0; half < halves; half++) {
        const __m512i low = _mm512_add_epi64(_mm512_load_si512(addresses->wide + half * HALF), biases);
        const __m512i high =
            _mm512_add_epi64(_mm512_load_si512(addresses->wide + half * HALF + HALF / 2), biases);
        set_offsets(located, half, low_words(low, high));
        within[half] =
            _mm512_kunpackb(_mm512_cmple_epu64_mask(high, lasts), _mm512_cmple_epu64_mask(low, lasts));
    }
    return join_halves(within[0], within[1]);
}

// False unless all the lanes make a good access to one slot or one shared variable. `halves` is 1 only if
// no lane is in the upper half of the warp.
AVX512 INLINE bool locate(struct located *located, const struct warp *warp, const struct step *step,
                          uint32_t lanes, uint32_t width, uint32_t halves)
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
    const uint32_t within = is_wide ? measure_wide(located, addresses, bias - object->start, last, halves)
                                    : measure_narrow(located, addresses, bias - object->start, last, halves);
    const __m512i unaligned = _mm512_set1_epi32((int)width - 1);
    const uint32_t aligned =
        join_halves(_mm512_testn_epi32_mask(located->offsets[0], unaligned),
                    halves > 1 ? _mm512_testn_epi32_mask(located->offsets[1], unaligned) : 0);
    return !(lanes & ~(within & aligned));
}

AVX512 INLINE void gather(union lanes *to, const struct located *located, uint32_t lanes, bool keeps_others,
                          const uint8_t *memory, uint64_t bytes)
{
    for (uint32_t half = 0; half < 2; half++) {
        uint32_t *words = to->narrow + half * HALF;
        const __m512i others = keeps_others ? _mm512_load_si512(words) : _mm512_setzero_si512();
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

// `changed` is as in struct access.
AVX512 __attribute__((noinline)) static const struct step *announce(struct warp *warp,
                                                                    const struct step *step, uint32_t lanes,
                                                                    const struct located *located,
                                                                    uint32_t changed)
{
    struct access access;
    const uint32_t words = MAX(step->destination_count, 1U);
    access_at(&access, warp, step, step->destination_count ? ACCESS_READ : ACCESS_WRITE, 0, access.offsets,
              WORD * words);
    for (uint32_t lane = 0; lane < WARP_LANES; lane += HALF / 2)
        _mm512_store_si512(
            access.offsets + lane,
            _mm512_maskz_cvtepu32_epi64(lanes >> lane,
                                        _mm256_load_si256((const __m256i *)(located->lane_offsets + lane))));
    access.displacement = located->object->start;
    access.lanes = lanes;
    access.changed = changed;
    access.is_contiguous =
        lanes == ALL_LANES && words == 1 && is_contiguous(located, lanes, located->lane_offsets[0]);
    access.variable = access.object = located->object;
    checkers_access(&access);
    return next_step(warp, step);
}

AVX512 __attribute__((noinline)) static const struct step *load_words(struct warp *warp,
                                                                      const struct step *step, uint32_t lanes)
{
    struct located located;
    const uint32_t count = step->destination_count;
    if (!locate(&located, warp, step, lanes, WORD * count, 2))
        return run_load(warp, step, lanes);
    const bool keeps_others = lanes != ALL_LANES && !clears_idle_lanes(warp, step);
    for (uint32_t i = 0; i < count; i++)
        gather(operand(warp, step, i), &located, lanes, keeps_others, located.object->memory + i * WORD,
               located.object->bytes - i * WORD);
    return is_checking(warp->executor) ? announce(warp, step, lanes, &located, 0) : step + 1;
}

AVX512 INLINE const struct step *load_unchecked(struct warp *warp, const struct step *step, uint32_t lanes,
                                                uint32_t halves)
{
    struct located located;
    if (!locate(&located, warp, step, lanes, WORD, halves))
        return run_load(warp, step, lanes);
    gather(operand(warp, step, 0), &located, lanes, lanes != ALL_LANES && !clears_idle_lanes(warp, step),
           located.object->memory, located.object->bytes);
    return step + 1;
}

// The commonest load is compiled apart, for a whole warp and for its lower half.
AVX512 static const struct step *load_word(struct warp *warp, const struct step *step, uint32_t lanes)
{
    if (is_checking(warp->executor))
        return load_words(warp, step, lanes);
    return lanes >> HALF ? load_unchecked(warp, step, lanes, 2)
                         : load_unchecked(warp, step, (uint16_t)lanes, 1);
}

// Returns the lanes that have changed memory, if that is asked.
AVX512 INLINE uint32_t store_half(uint8_t *memory, const uint32_t *words, __mmask16 lanes, bool tells_changes)
{
    const __m512i stored = _mm512_load_si512(words);
    const uint32_t changed =
        tells_changes ? _mm512_mask_cmpneq_epu32_mask(lanes, stored, _mm512_maskz_loadu_epi32(lanes, memory))
                      : 0;
    _mm512_mask_storeu_epi32(memory, lanes, stored);
    return changed;
}

AVX512 INLINE const struct step *store(struct warp *warp, const struct step *step, uint32_t lanes,
                                       bool is_checked)
{
    struct located located;
    if (!locate(&located, warp, step, lanes, WORD, 2))
        return run_store(warp, step, lanes);
    const uint32_t *words = operand(warp, step, 1)->narrow, leader = first_lane(lanes);
    const uint32_t start = located.lane_offsets[leader] - leader * WORD;
    uint8_t *memory = located.object->memory;
    uint32_t changed = 0;
    if (start <= INT32_MAX && is_contiguous(&located, lanes, start)) {
        changed = store_half(memory + start, words, lanes, is_checked);
        if (lanes >> HALF)
            changed |= store_half(memory + start + HALF * WORD, words + HALF, lanes >> HALF, is_checked)
                       << HALF;
    } else {
        const uint32_t flip = warp->lane_flip;
        FOR_LANES (turn, flip_lanes(lanes, flip))
            changed |=
                (uint32_t)write_element(memory + located.lane_offsets[turn ^ flip], WORD, words[turn ^ flip])
                << (turn ^ flip);
    }
    if (is_checked)
        return announce(warp, step, lanes, &located, changed);
    warp->executor->effects++;
    return step + 1;
}

AVX512 static const struct step *store_word(struct warp *warp, const struct step *step, uint32_t lanes)
{
    return is_checking(warp->executor) ? store(warp, step, lanes, true) : store(warp, step, lanes, false);
}

step_function *fastest_access(const struct step *step, uint32_t count, bool fits_words)
{
    const bool is_usual_space =
        step->space == PTX_GENERIC || step->space == PTX_GLOBAL || step->space == PTX_SHARED;
    if (vector_level() != VECTOR_AVX512 || !fits_words || step->element_bytes != WORD ||
        step->scope != SCOPE_NONE || step->number || !is_usual_space)
        return step->run;
    if (step->run != run_load)
        return count == 1 ? store_word : step->run;
    return count == 1 ? load_word : load_words;
}

#else

step_function *fastest_access(const struct step *step, uint32_t count, bool fits_words)
{
    (void)count, (void)fits_words;
    return step->run;
}

#endif
