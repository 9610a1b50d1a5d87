// Half a warp is moved at a time, as up to four words of each lane. `width` is a constant wherever a function
// is inlined.
#include "executor/instructions/avx512.h"

#include "executor/checkers/rows.h"
#include "executor/instructions/bounds.h"
#include "executor/instructions/instructions.h"

#ifdef __x86_64__
#define NOINLINE __attribute__((noinline))

// A variable, a small slot or a block of the heap; NULL unless the step may access it.
NOINLINE static struct object *find_rarer_object(const struct warp *warp, const struct step *step,
                                                 uint64_t address)
{
    struct object *object = global_object(warp->executor, address);
    if (!object || !object->memory)
        return NULL;
    if (object->space == PTX_CONST)
        return step->destination_count ? object : NULL;
    return object->space == PTX_GLOBAL && step->space != PTX_CONST ? object : NULL;
}

INLINE struct object *find_shared_object(const struct warp *warp, uint64_t cell)
{
    return cell < warp->launch->program->shared.count ? &warp->block->shared.items[cell] : NULL;
}

// Sets the offsets of a half. Returns those of the lanes that are outside the object, or out of step.
AVX512 INLINE __mmask16 measure(words *offsets, const union lanes *addresses, bool is_wide, uint32_t half,
                                __mmask16 lanes, uint64_t bias, uint32_t last, uint32_t width)
{
    words wrong = {0};
    if (is_wide) {
        const wide_words *given = (const wide_words *)addresses + 2 * half;
        const words first = (words)(given[0] + bias), second = (words)(given[1] + bias);
        *offsets = low_words(first, second);
        wrong = high_words(first, second);
    } else {
        *offsets = ((const words *)addresses)[half] + (uint32_t)bias;
    }
    // A rotation turns what is out of step into a large number.
    const words elements =
        (words)_mm512_rorv_epi32((__m512i)*offsets, (__m512i)every((uint32_t)__builtin_ctz(width)));
    const __mmask16 outside = are_below(lanes, every(last / width), elements);
    return is_wide ? outside | have_bits(lanes, wrong, UINT32_MAX) : outside;
}

// False unless all the lanes make a good access to one object, other than a frame or another block's memory.
AVX512 INLINE bool locate(struct located *located, const struct warp *warp, const struct step *step,
                          uint32_t lanes, uint32_t width)
{
    const uint32_t number = step->operands[step->destination_count];
    const union lanes *addresses = &warp->registers[number];
    const bool is_wide = warp->shapes[number] == SHAPE_WIDE;
    const uint64_t bias = (uint64_t)step->value + (step->space == PTX_SHARED ? SHARED_REGION.base : 0);
    const uint64_t address =
        (is_wide ? addresses->wide[first_lane(lanes)] : addresses->narrow[first_lane(lanes)]) + bias;
    struct object *object;
    if (step->space == PTX_SHARED || (step->space == PTX_GENERIC && region_holds(SHARED_REGION, address)))
        object = find_shared_object(warp, cell_of(SHARED_REGION, address));
    else if (address_is_in_large_slot(address) && step->space != PTX_CONST)
        object = &warp->executor->slots[large_slot_of(address)];
    else
        object = find_rarer_object(warp, step, address);
    if (!object || object->bytes - width > INT32_MAX - width)
        return false;
    located->object = object;
    const uint32_t last = (uint32_t)object->bytes - width;
    if (measure(&located->offsets[0], addresses, is_wide, 0, lanes, bias - object->start, last, width))
        return false;
    if (lanes >> HALF)
        return !measure(&located->offsets[1], addresses, is_wide, 1, lanes >> HALF, bias - object->start,
                        last, width);
    located->offsets[1] = (words){0};
    return true;
}

// For what the checkers' shortcut leaves. `changed` is as in struct access.
AVX512 NOINLINE static const struct step *announce(struct warp *warp, const struct step *step, uint32_t lanes,
                                                   const struct located *located, uint32_t width,
                                                   uint32_t changed, uint32_t recorded)
{
    struct access access;
    access_at(&access, warp, step, step->destination_count ? ACCESS_READ : ACCESS_WRITE, 0, access.offsets,
              width);
    for (uint32_t lane = 0; lane < WARP_LANES; lane += HALF / 2)
        _mm512_store_si512(access.offsets + lane,
                           _mm512_maskz_cvtepu32_epi64(
                               lanes >> lane, ((const __m256i *)located->offsets)[lane / (HALF / 2)]));
    access.displacement = located->object->start;
    access.lanes = lanes;
    access.changed = changed;
    access.is_contiguous = false;
    access.variable = access.object = located->object;
    if (located->object->whole)
        checkers_access(&access);
    else
        checkers_finish_access(&access, changed, recorded);
    return next_step(warp, step);
}

// A load tells the checkers last, as they have the offsets apart from the address that it may overwrite.
AVX512 NOINLINE static const struct step *check_load(struct warp *warp, const struct step *step,
                                                     uint32_t lanes, struct object *object, uint32_t width,
                                                     words low, words high)
{
    const struct located located = {object, {low, high}};
    const uint32_t recorded = object->whole ? 0 : rows_check_load(warp, step, lanes, &located, width);
    return recorded == lanes ? step + 1 : announce(warp, step, lanes, &located, width, 0, recorded);
}

AVX512 NOINLINE static const struct step *check_store(struct warp *warp, const struct step *step,
                                                      uint32_t lanes, struct object *object, uint32_t width,
                                                      uint32_t changed, words low, words high)
{
    const struct located located = {object, {low, high}};
    const uint32_t recorded =
        object->whole ? 0 : rows_check_store(warp, step, lanes, &located, width, &changed);
    return recorded == lanes ? step + 1 : announce(warp, step, lanes, &located, width, changed, recorded);
}

AVX512 const struct step *check_windows(struct warp *warp, const struct step *step, uint32_t lanes,
                                        struct object *object, uint32_t low_start, uint32_t high_start,
                                        words low, words high)
{
    if (rows_are_settled(warp, object, (struct window[]){{low_start, low}, {high_start, high}}, lanes))
        return step + 1;
    return check_load(warp, step, lanes, object, WORD, low * WORD + low_start, high * WORD + high_start);
}

// The words of the two in turn, from the first or the second half of each.
AVX512 INLINE words zip(words even, words odd, uint32_t part)
{
    return pick(even, odd, POSITIONS / 2 + POSITIONS % 2 * HALF + part * HALF / 2);
}

// The other lanes become zero, unless they are kept.
AVX512 INLINE void set_words(words *to, words values, __mmask16 lanes, bool keeps_others)
{
    *to = choose(lanes, values, keeps_others ? *to : (words){0});
}

AVX512 INLINE void deliver(const struct warp *warp, const struct step *step, uint32_t half, __mmask16 lanes,
                           const words *fetched, bool keeps_others)
{
    typedef int32_t signed_words __attribute__((vector_size(VECTOR_BYTES)));
    const uint32_t bytes = step->element_bytes;
    for (uint32_t i = 0; i < step->destination_count; i++) {
        words *to = (words *)operand(warp, step, i), low = fetched[i * bytes / WORD];
        if (bytes < WORD) {
            low <<= 32 - 8 * (i * bytes % WORD + bytes);
            low = step->is_signed ? (words)((signed_words)low >> (32 - 8 * bytes)) : low >> (32 - 8 * bytes);
        }
        if (operand_shape(warp, step, i) != SHAPE_WIDE) {
            set_words(to + half, low, lanes, keeps_others);
            continue;
        }
        const words high = bytes > WORD      ? fetched[2 * i + 1]
                           : step->is_signed ? (words)((signed_words)low >> 31)
                                             : (words){0};
        const uint32_t doubled = _pdep_u32(lanes, 0x55555555) * 3;
        FOR_HALVES(part)
        set_words(to + 2 * half + part, zip(low, high, part), doubled >> part * HALF, keeps_others);
    }
}

AVX512 INLINE const struct step *load(struct warp *warp, const struct step *step, uint32_t lanes,
                                      uint32_t width)
{
    struct located located;
    if (!locate(&located, warp, step, lanes, width))
        return run_load(warp, step, lanes);
    const struct object *object = located.object;
    const bool keeps_others = !clears_idle_lanes(warp, step);
    const bool is_one_word =
        width == WORD && step->destination_count == 1 && operand_shape(warp, step, 0) == SHAPE_NARROW;
    words *const to = (words *)operand(warp, step, 0);
    FOR_HALVES(half)
    {
        const __mmask16 own = (__mmask16)(lanes >> half * HALF);
        words fetched[MOST_WORDS];
        FOR_WORDS(i, width)
        fetched[i] = (words){0};
        if (own)
            gather_half(fetched, &located.offsets[half], own, object->memory, object->bytes, width);
        if (is_one_word)
            set_words(to + half, fetched[0], own, keeps_others);
        else
            deliver(warp, step, half, own, fetched, keeps_others);
    }
    if (!is_checking(warp->executor))
        return step + 1;
    return check_load(warp, step, lanes, located.object, width, located.offsets[0], located.offsets[1]);
}

// The words that each lane of the half stores.
AVX512 INLINE void collect(words *stored, const struct warp *warp, const struct step *step, uint32_t half,
                           uint32_t width)
{
    const uint32_t bytes = step->element_bytes;
    FOR_WORDS(i, width)
    {
        const uint32_t element = bytes == WORD ? i : i * WORD >> __builtin_ctz(bytes);
        const words *from = (const words *)operand(warp, step, 1 + element);
        if (width > WORD && bytes > WORD) {
            stored[i] = pick(from[2 * half], from[2 * half + 1], POSITIONS * 2 + i % 2);
            continue;
        }
        stored[i] = from[half];
        for (uint32_t byte = bytes, next = element + 2; byte < MIN(width, WORD); byte += bytes, next++)
            stored[i] = (stored[i] & lanes_below(8 * byte)) | ((const words *)operand(warp, step, next))[half]
                                                                  << 8 * byte;
    }
}

AVX512 INLINE void store_row(uint8_t *memory, const words *stored, __mmask16 lanes, uint32_t width)
{
    if (width == 1) {
        _mm512_mask_cvtepi32_storeu_epi8(memory, lanes, (__m512i)stored[0]);
    } else if (width == 2) {
        _mm512_mask_cvtepi32_storeu_epi16(memory, lanes, (__m512i)stored[0]);
    } else if (width == WORD) {
        _mm512_mask_storeu_epi32(memory, lanes, (__m512i)stored[0]);
    } else if (width == 2 * WORD) {
        FOR_HALVES(part)
        _mm512_mask_storeu_epi64(memory + part * VECTOR_BYTES, lanes >> part * 8,
                                 (__m512i)zip(stored[0], stored[1], part));
    } else {
        const uint32_t doubled = _pdep_u32(lanes, 0x55555555) * 3;
        FOR_WORDS(part, width)
        _mm512_mask_storeu_epi64(
            memory + part * VECTOR_BYTES, doubled >> part * 8,
            (__m512i)zip(zip(stored[0], stored[2], part / 2), zip(stored[1], stored[3], part / 2), part % 2));
    }
}

// Returns the lanes that have changed memory, at least if the checkers will ask.
AVX512 INLINE uint32_t store_half(const struct warp *warp, const struct step *step,
                                  const struct located *located, uint32_t half, __mmask16 lanes,
                                  uint32_t width)
{
    const struct object *object = located->object;
    words stored[MOST_WORDS], found[MOST_WORDS];
    uint32_t changed = 0;
    ptrdiff_t start;
    collect(stored, warp, step, half, width);
    if (is_row(located, half, lanes, width, &start)) {
        if (is_checking(warp->executor)) {
            gather_half(found, &located->offsets[half], lanes, object->memory, object->bytes, width);
            FOR_WORDS(i, width)
            changed |= have_bits(lanes, found[i] ^ stored[i], lanes_below(8 * width));
        }
        store_row(object->memory + start, stored, lanes, width);
        return changed;
    }
    uint8_t *const memory = object->memory;
    const uint32_t flip = warp->lane_flip % HALF;
    FOR_LANES (turn, flip_lanes(lanes, flip)) {
        const uint32_t lane = turn ^ flip;
        FOR_WORDS(i, width)
        changed |= (uint32_t)write_element(memory + located->offsets[half][lane] + i * WORD, MIN(width, WORD),
                                           stored[i][lane])
                   << lane;
    }
    return changed;
}

AVX512 INLINE const struct step *store(struct warp *warp, const struct step *step, uint32_t lanes,
                                       uint32_t width)
{
    struct located located;
    if (!locate(&located, warp, step, lanes, width))
        return run_store(warp, step, lanes);
    uint32_t changed = 0;
    FOR_HALVES(turn)
    {
        const uint32_t half = turn ^ warp->lane_flip / HALF;
        const __mmask16 own = (__mmask16)(lanes >> half * HALF);
        if (own)
            changed |= store_half(warp, step, &located, half, own, width) << half * HALF;
    }
    warp->executor->effects++;
    if (!is_checking(warp->executor))
        return step + 1;
    return check_store(warp, step, lanes, located.object, width, changed, located.offsets[0],
                       located.offsets[1]);
}

#define WIDTHS(X) X(1) X(2) X(4) X(8) X(16)

#define X(width)                                                                                        \
    AVX512 NOINLINE static const struct step *load_##width(struct warp *warp, const struct step *step,  \
                                                           uint32_t lanes)                              \
    {                                                                                                   \
        return load(warp, step, lanes, width);                                                          \
    }                                                                                                   \
    AVX512 NOINLINE static const struct step *store_##width(struct warp *warp, const struct step *step, \
                                                            uint32_t lanes)                             \
    {                                                                                                   \
        return store(warp, step, lanes, width);                                                         \
    }
WIDTHS(X)
#undef X

// The rest is for the commonest stores of all: of one word, to shared memory through a narrow address or to a
// large slot through a wide one. `is_shared` is a constant, and so is `lanes` for a whole warp.

INLINE uint64_t address_of(const union lanes *addresses, uint32_t lane, bool is_shared)
{
    return is_shared ? addresses->narrow[lane] : addresses->wide[lane];
}

// NULL unless there is one, which holds a word and whose offsets fit a word.
INLINE struct object *find_usual_object(const struct warp *warp, uint64_t address, bool is_shared)
{
    struct object *object = is_shared ? find_shared_object(warp, (uint32_t)address >> SHARED_REGION.cell_bits)
                            : address_is_in_large_slot(address)
                                ? &warp->executor->slots[large_slot_of(address)]
                                : NULL;
    return object && object->bytes - WORD <= INT32_MAX - WORD ? object : NULL;
}

// Counts the words from the object's start. An address that is out of step gives a large number, to which
// a warp's lanes can still be added.
INLINE uint64_t word_index(const struct object *object, uint64_t address, bool is_shared)
{
    const uint64_t offset = is_shared ? (uint32_t)(address - object->start) : address - object->start;
    return offset / WORD | offset % WORD << 60;
}

// The same for the lanes of a half, from an address. Returns those of `lanes` that are 4 GiB or more from it.
AVX512 INLINE __mmask16 word_indices(words *indices, const union lanes *addresses, uint32_t half,
                                     __mmask16 lanes, uint64_t from, bool is_shared)
{
    if (is_shared) {
        *indices = (words)_mm512_ror_epi32((__m512i)(((const words *)addresses)[half] - (uint32_t)from), 2);
        return 0;
    }
    const wide_words *given = (const wide_words *)addresses + 2 * half;
    const words first = (words)(given[0] - from), second = (words)(given[1] - from);
    *indices = (words)_mm512_ror_epi32((__m512i)low_words(first, second), 2);
    return have_bits(lanes, high_words(first, second), UINT32_MAX);
}

// The lanes must form one row.
AVX512 INLINE const struct step *store_word(struct warp *warp, const struct step *step, uint32_t lanes,
                                            bool is_shared)
{
    const union lanes *addresses = operand(warp, step, 0);
    const uint32_t leader = first_lane(lanes), span = WARP_LANES - (uint32_t)__builtin_clz(lanes) - leader;
    const uint64_t from = address_of(addresses, leader, is_shared), address = from + (uint64_t)step->value;
    struct object *object = find_usual_object(warp, address, is_shared);
    if (!object || word_index(object, address, is_shared) + span > object->bytes / WORD)
        return store_4(warp, step, lanes);
    FOR_HALVES(half)
    {
        words indices;
        const __mmask16 own = (__mmask16)(lanes >> half * HALF);
        const __mmask16 far = word_indices(&indices, addresses, half, own, from - leader * WORD, is_shared);
        if (!_kortestz_mask16_u8(far, differ(own, indices, POSITIONS + half * HALF)))
            return store_4(warp, step, lanes);
    }
    const ptrdiff_t start = ((ptrdiff_t)word_index(object, address, is_shared) - leader) * WORD;
    const words *const stored = (const words *)operand(warp, step, 1);
    uint8_t *const memory = object->memory + start;
    const bool is_checked = is_checking(warp->executor);
    uint32_t changed = 0;
    warp->executor->effects++;
    FOR_HALVES(half)
    {
        const __mmask16 own = (__mmask16)(lanes >> half * HALF);
        if (own && is_checked)
            changed |= (uint32_t)differ(own, stored[half],
                                        (words)_mm512_maskz_loadu_epi32(own, memory + half * VECTOR_BYTES))
                       << half * HALF;
        if (own)
            _mm512_mask_storeu_epi32(memory + half * VECTOR_BYTES, own, (__m512i)stored[half]);
    }
    const words offsets = POSITIONS * WORD + (uint32_t)start;
    return is_checked ? check_store(warp, step, lanes, object, WORD, changed, offsets, offsets + VECTOR_BYTES)
                      : step + 1;
}

#define WORD_STORE(name, is_shared)                                                                   \
    AVX512 static const struct step *name(struct warp *warp, const struct step *step, uint32_t lanes) \
    {                                                                                                 \
        return lanes == ALL_LANES ? store_word(warp, step, ALL_LANES, is_shared)                      \
                                  : store_word(warp, step, lanes, is_shared);                         \
    }
WORD_STORE(store_shared_word, true)
WORD_STORE(store_global_word, false)

bool is_word_access(const struct step *step)
{
    return (step->run == load_4 && step->destination_count == 1) || step->run == store_shared_word ||
           step->run == store_global_word;
}

step_function *fastest_access(const struct decoder *decoder, const struct step *step, uint32_t count)
{
    const bool is_load = step->run == run_load,
               is_global = step->space == PTX_GENERIC || step->space == PTX_GLOBAL;
    if (vector_level() != VECTOR_AVX512 || step->scope != SCOPE_NONE || step->number ||
        !(is_global || step->space == PTX_SHARED || step->space == PTX_CONST))
        return step->run;
    if (!is_load && count == 1 && step->element_bytes == WORD) {
        const enum shape of_address = decoder->program->shapes.items[decoder->operands[0]];
        if (step->space == PTX_SHARED && of_address == SHAPE_NARROW)
            return store_shared_word;
        if (is_global && of_address == SHAPE_WIDE)
            return store_global_word;
    }
#define X(width)                                \
    if (step->element_bytes * count == (width)) \
        return is_load ? load_##width : store_##width;
    WIDTHS(X)
#undef X
    return step->run;
}

#else

step_function *fastest_access(const struct decoder *decoder, const struct step *step, uint32_t count)
{
    (void)decoder, (void)count;
    return step->run;
}

#endif
