// Half a warp is taken at a time, in batches of lanes that share no cell. So the order within a batch does
// not matter, and 16 cells are checked at once. To record an access in a cell twice changes nothing, so the
// general code can do over a batch that has met a doubt midway.
#include "executor/checkers/rows.h"

#include "executor/checkers/order.h"

#ifdef __x86_64__

// What holds for all lanes of an access.
struct visitor {
    const struct warp *warp;
    struct plain_order plain;
    struct site site;
    bool only_reads;
};

// 16 cells: those from the first on, or those at the distances from it.
struct batch {
    struct cell first;
    bool is_scattered;
    words distances;
};

// Of one kind, in 16 cells.
struct stamps {
    words threads, times;
    __mmask16 doubtful; // is_plainly_ordered is false
};

// Whether the order of the warp's lanes with any access of the launch follows from the times alone.
INLINE bool has_only_times(const struct warp_order *order)
{
    return !order->has_holdings && !order->clocks[MEETING_EXCHANGE].has_pairs &&
           !order->clocks[MEETING_SYNCWARP].has_pairs;
}

AVX512 INLINE words load_plane(const struct batch *batch, uint32_t plane, __mmask16 cells)
{
    const uint32_t *first = word_of(batch->first, plane);
    if (batch->is_scattered)
        return (words)_mm512_mask_i32gather_epi32(_mm512_setzero_si512(), cells, (__m512i)batch->distances,
                                                  first, WORD);
    return (words)_mm512_maskz_loadu_epi32(cells, first);
}

AVX512 INLINE void store_plane(const struct batch *batch, uint32_t plane, __mmask16 cells, words values)
{
    if (batch->is_scattered)
        _mm512_mask_i32scatter_epi32(word_of(batch->first, plane), cells, (__m512i)batch->distances,
                                     (__m512i)values, WORD);
    else
        _mm512_mask_storeu_epi32(word_of(batch->first, plane), cells, (__m512i)values);
}

AVX512 INLINE void store_stamps(const struct plain_order *plain, const struct batch *batch,
                                enum stamp_kind kind, __mmask16 cells, words threads, words times,
                                words sites)
{
    store_plane(batch, kind * STAMP_PLANES + THREAD_PLANE, cells, threads);
    store_plane(batch, kind * STAMP_PLANES + TIME_PLANE, cells, times);
    store_plane(batch, kind * STAMP_PLANES + SITE_PLANE, cells, sites);
    batch->first.history->thread_ends[kind] = plain->checkers->next_thread;
}

AVX512 INLINE __mmask16 in_block(const struct plain_order *plain, __mmask16 cells, words threads)
{
    return are_below(cells, threads - plain->block->first_thread, every(plain->block->thread_count));
}

// Of cells for which the last holds.
AVX512 INLINE __mmask16 in_warp(const struct plain_order *plain, __mmask16 cells, words threads)
{
    return are_below(cells, threads - plain->warp->first_thread, every(WARP_LANES));
}

// Takes out the cells whose threads are of launches that the one in progress follows.
AVX512 __attribute__((noinline)) static __mmask16 without_followed(const struct checkers *checkers,
                                                                   __mmask16 cells, words threads)
{
    for (__mmask16 left = are_below(cells, threads, every(checkers->first_thread)), same; left;
         left &= ~same) {
        const struct past_launch *past = launch_of(checkers, threads[first_lane(left)]);
        same =
            are_below(left, threads - past->first_thread, every(past[1].first_thread - past->first_thread));
        cells &= timelines_follow_launch(checkers, past) ? ~same : cells;
    }
    return cells;
}

// `owners` are the threads that now access the cells.
AVX512 INLINE struct stamps load_stamps(const struct plain_order *plain, const struct batch *batch,
                                        enum stamp_kind kind, __mmask16 cells, words owners)
{
    struct stamps stamps = {0};
    if (!has_stamps(batch->first.history, kind, plain->low))
        return stamps;
    stamps.threads = load_plane(batch, kind * STAMP_PLANES + THREAD_PLANE, cells);
    cells = are_below(cells, stamps.threads - plain->low, every(plain->span));
    if (!cells)
        return stamps;
    stamps.times = load_plane(batch, kind * STAMP_PLANES + TIME_PLANE, cells);
    const __mmask16 near = in_block(plain, cells, stamps.threads);
    words ordered_until = choose(near, every(plain->block->barrier_time), every(0));
    if (plain->warp->clocks[MEETING_SYNCWARP].all > plain->block->barrier_time)
        ordered_until = choose(in_warp(plain, near, stamps.threads),
                               every(plain->warp->clocks[MEETING_SYNCWARP].all), ordered_until);
    ordered_until = choose(differ(cells, stamps.threads, owners), ordered_until, every(ASYNC_TIME));
    stamps.doubtful = are_at_most(cells, ordered_until, stamps.times);
    if (__builtin_expect(stamps.doubtful && plain->low < plain->checkers->first_thread, false))
        stamps.doubtful = without_followed(plain->checkers, stamps.doubtful, stamps.threads);
    return stamps;
}

// As packed_distance, plus 1; or 0 for a read that is ordered in practice. So they compare as rank_of_read
// does.
AVX512 INLINE words ranks_of(const struct plain_order *plain, __mmask16 cells, struct stamps reads)
{
    const __mmask16 near = in_block(plain, cells, reads.threads),
                    nearest = in_warp(plain, near, reads.threads);
    const words ranks =
        choose(nearest, every(SAME_WARP + 1), choose(near, every(SAME_BLOCK + 1), every(FAR + 1)));
    return choose(are_below(nearest, reads.times, every(plain->warp->clocks[MEETING_EXCHANGE].all)), every(0),
                  ranks);
}

// As settled_interval.
AVX512 INLINE words settled_intervals(const struct visitor *visitor, __mmask16 cells, struct stamps writes,
                                      words ranks, words sites)
{
    const struct plain_order *plain = &visitor->plain;
    const struct checkers *checkers = plain->checkers;
    const uint32_t low = MAX(plain->low, checkers->first_thread);
    const words distances = choose(differ(cells, ranks, every(0)), ranks - 1, every(SAME_WARP));
    cells &= ~have_bits(cells, sites, word_of_site((struct site){.semantics = 7}));
    cells = visitor->site.semantics == WEAK ? cells : 0;
    const __mmask16 unwritten =
        are_at_most(cells, every(plain->low + plain->span - low), writes.threads - low);
    const __mmask16 behind_barrier =
        are_below(in_block(plain, cells, writes.threads), writes.times, every(plain->block->barrier_time));
    return choose(are_at_most(unwritten, every(checkers->beyond_reach), distances),
                  every(plain->is_shared ? plain->block->interval : checkers->launch_interval),
                  choose(are_at_most(unwritten | behind_barrier, every(checkers->beyond_warp), distances),
                         every(plain->block->interval), every(0)));
}

// As the end of check_read.
AVX512 INLINE bool keep_reads(const struct visitor *visitor, const struct batch *batch, words owners,
                              struct stamps writes, struct stamps latest)
{
    const struct plain_order *plain = &visitor->plain;
    const __mmask16 cells = latest.doubtful;
    const struct stamps earlier = load_stamps(plain, batch, EARLIER_READ, cells, owners);
    const words launch_first = every(plain->checkers->first_thread);
    words sites = load_plane(batch, LATEST_READ * STAMP_PLANES + SITE_PLANE, cells);
    if (visitor->site.stores || !has_only_times(plain->warp) ||
        (have_bits(cells, sites, word_of_site((struct site){.stores = true})) |
         are_below(cells, latest.threads, launch_first) |
         are_below(earlier.doubtful, earlier.threads, launch_first)))
        return false;
    words ranks = ranks_of(plain, cells, latest);
    __mmask16 kept = 0;
    if (earlier.doubtful) {
        const words earlier_ranks = ranks_of(plain, earlier.doubtful, earlier);
        kept = are_at_most(earlier.doubtful, ranks, earlier_ranks);
        ranks = choose(kept, earlier_ranks, ranks);
        sites = choose(kept, load_plane(batch, EARLIER_READ * STAMP_PLANES + SITE_PLANE, kept), sites);
    }
    if (cells & ~kept)
        store_stamps(plain, batch, EARLIER_READ, cells & ~kept, latest.threads, latest.times, sites);
    store_plane(batch, SETTLED_PLANE, cells, settled_intervals(visitor, cells, writes, ranks, sites));
    return true;
}

// As check_read and check_write. False if there is a doubt.
AVX512 INLINE bool record_cells(const struct visitor *visitor, const struct batch *batch, __mmask16 cells,
                                __mmask16 writing, words owners)
{
    const struct plain_order *plain = &visitor->plain;
    const bool may_be_settled = has_stamps(batch->first.history, EARLIER_READ, plain->low);
    if (visitor->only_reads && may_be_settled &&
        !(cells = unsettled(plain->block, cells, load_plane(batch, SETTLED_PLANE, cells))))
        return true;
    const struct stamps writes = load_stamps(plain, batch, LAST_WRITE, cells, owners),
                        latest = load_stamps(plain, batch, LATEST_READ, cells, owners);
    if (writes.doubtful || (writing && load_stamps(plain, batch, EARLIER_READ, writing, owners).doubtful) ||
        (latest.doubtful && !(visitor->only_reads && keep_reads(visitor, batch, owners, writes, latest))))
        return false;
    const words times = every(plain->block->now), sites = every(word_of_site(visitor->site));
    if (cells & ~writing)
        store_stamps(plain, batch, LATEST_READ, cells & ~writing, owners, times, sites);
    if (writing)
        store_stamps(plain, batch, LAST_WRITE, writing, owners, times, sites);
    if (writing && may_be_settled)
        store_plane(batch, SETTLED_PLANE, writing, every(0));
    return true;
}

// Gives each of the first lanes 2^`bits` cells.
AVX512 INLINE __mmask16 cells_of_lanes(uint32_t lanes, uint32_t bits)
{
    static const uint16_t firsts[] = {0xffff, 0x5555, 0x1111, 0x0101, 0x0001};
    return bits ? _pdep_u32(lanes, firsts[bits]) * lanes_below(1U << bits) : lanes;
}

// For lanes of one cell each that rise with gaps, as those of a stride of 2 to 4 do. The cells from the first
// on are taken as rows. Returns the lanes that it has recorded, or UINT32_MAX if they are no such lanes.
AVX512 INLINE uint32_t record_with_gaps(const struct visitor *visitor, struct history *history, words indices,
                                        __mmask16 lanes, __mmask16 writing, uint32_t first_thread)
{
    const uint32_t first = indices[first_lane(lanes)], count = lane_count(lanes);
    const words distances = (words)_mm512_maskz_compress_epi32(lanes, (__m512i)(indices - first));
    const __mmask16 used = (__mmask16)lanes_below(count);
    if (are_at_most(used, every(4 * HALF), distances) |
        are_at_most(used & ~1U, distances, pick(distances, distances, POSITIONS - 1)))
        return UINT32_MAX;
    const __m512i one = _mm512_set1_epi64(1);
    const uint64_t cells = (uint64_t)_mm512_reduce_or_epi64(
        _mm512_maskz_sllv_epi64(used, one,
                                _mm512_cvtepu32_epi64(_mm512_castsi512_si256((__m512i)distances))) |
        _mm512_maskz_sllv_epi64(used >> 8, one,
                                _mm512_cvtepu32_epi64(_mm512_extracti64x4_epi64((__m512i)distances, 1))));
    const uint64_t written = _pdep_u64(_pext_u32(writing, lanes), cells);
    for (uint32_t start = 0, left = lanes; left; start += HALF) {
        const __mmask16 own = (__mmask16)(cells >> start);
        const words owners = (words)_mm512_maskz_expand_epi32(
            own, _mm512_maskz_compress_epi32(left, (__m512i)(POSITIONS + first_thread)));
        if (own && !record_cells(visitor, &(struct batch){.first = {history, first + start}}, own,
                                 written >> start, owners))
            return lanes & ~left;
        left &= ~_pdep_u32(lanes_below(lane_count(own)), left);
    }
    return lanes;
}

// For lanes that form no row. Each round takes those that are the first to come to their cells. A few are
// cheaper one by one than through gathers. Lanes are renumbered here by the order in which they act.
AVX512 __attribute__((noinline)) static uint32_t
record_scattered(const struct visitor *given, const struct located *located, uint32_t half, __mmask16 lanes,
                 __mmask16 writing, uint32_t cell_bits, uint32_t bits)
{
    enum { FEW_CELLS = 4 };
    const struct visitor visitor = *given;
    struct history *history = &located->object->shadow.history;
    const uint32_t flip = visitor.warp->lane_flip % HALF,
                   first_thread = visitor.plain.warp->first_thread + half * HALF;
    if (!bits && lane_count(lanes) > FEW_CELLS) {
        const uint32_t recorded = record_with_gaps(&visitor, history, located->offsets[half] >> cell_bits,
                                                   lanes, writing, first_thread);
        if (recorded != UINT32_MAX)
            return recorded;
    }
    const words indices = pick(located->offsets[half], located->offsets[half], POSITIONS ^ flip) >> cell_bits;
    uint32_t left = flip_lanes(lanes, flip);
    writing = (__mmask16)flip_lanes(writing, flip);
    if (lane_count(left) > (uint32_t)FEW_CELLS << bits) {
        const words rivals = (words)_mm512_conflict_epi32((__m512i)indices);
        for (__mmask16 round;
             lane_count(round = left & ~have_bits(left, rivals, left)) > (uint32_t)FEW_CELLS << bits;
             left &= ~round)
            for (ptrdiff_t i = 0; i < 1 << bits; i++)
                if (!record_cells(&visitor, &(struct batch){{history, i}, true, indices}, round,
                                  writing & round, (POSITIONS ^ flip) + first_thread))
                    return lanes & ~flip_lanes(left, flip);
    }
    const __mmask16 cells = (__mmask16)lanes_below(1U << bits);
    for (; left; left &= left - 1) {
        const uint32_t lane = first_lane(left) ^ flip;
        const struct batch own = {.first = {history, located->offsets[half][lane] >> cell_bits}};
        if (!record_cells(&visitor, &own, cells, has_lane(writing, lane ^ flip) ? cells : 0,
                          every(first_thread + lane)))
            break;
    }
    return lanes & ~flip_lanes(left, flip);
}

// Returns the lanes of the half that it has recorded. Each has 2^`bits` cells.
AVX512 INLINE uint32_t record_half(const struct visitor *visitor, const struct located *located,
                                   uint32_t half, __mmask16 lanes, __mmask16 writing, uint32_t width,
                                   uint32_t bits)
{
    const uint32_t cell_bits = (uint32_t)__builtin_ctz(width) - bits;
    ptrdiff_t start;
    if (!is_row(located, half, lanes, width, &start)) {
        const struct visitor copy = *visitor; // so that the original need not lie in memory
        return record_scattered(&copy, located, half, lanes, writing, cell_bits, bits);
    }
    const words owners = (POSITIONS >> bits) + visitor->plain.warp->first_thread + half * HALF;
    for (uint32_t lane = 0; lane < HALF; lane += HALF >> bits) {
        const struct batch row = {
            .first = {&located->object->shadow.history, (start >> cell_bits) + (lane << bits)}};
        if (!record_cells(visitor, &row, cells_of_lanes(lanes >> lane, bits),
                          cells_of_lanes(writing >> lane, bits), owners + lane))
            return 0;
    }
    return lanes;
}

AVX512 INLINE uint32_t unsettled_lanes(const struct plain_order *plain, const struct located *located,
                                       uint32_t lanes, uint32_t width, uint32_t bits)
{
    struct history *history = &located->object->shadow.history;
    const uint8_t *plane = (const uint8_t *)word_of((struct cell){history, 0}, SETTLED_PLANE);
    uint32_t found = 0;
    FOR_HALVES(half)
    {
        const __mmask16 own = (__mmask16)(lanes >> half * HALF);
        const words offsets = (located->offsets[half] >> (__builtin_ctz(width) - bits)) * WORD;
        for (uint32_t i = 0; own && i < 1U << bits; i++) {
            words intervals;
            gather_half(&intervals, &offsets, own, plane + i * WORD, (history->plane_words - i) * WORD, WORD);
            found |= (uint32_t)unsettled(plain->block, own, intervals) << half * HALF;
        }
    }
    return found;
}

// As its namesake in races.c.
AVX512 INLINE uint32_t telling_lanes(const struct warp *warp, const struct step *step,
                                     const struct plain_order *plain, const struct located *located,
                                     uint32_t lanes, uint32_t width, uint32_t bits)
{
    const struct history *history = &located->object->shadow.history;
    if (lane_count(lanes) <= FEW_LANES)
        return lanes;
    if (has_stamps(history, EARLIER_READ, plain->low) && history->plane_words <= INT32_MAX / WORD)
        lanes = unsettled_lanes(plain, located, lanes, width, bits);
    if (!lanes || bits || step->scope != SCOPE_NONE)
        return lanes;
    const words low = located->offsets[0], high = located->offsets[1];
    const uint32_t repeats =
        ~(differ(UINT16_MAX, low, pick(low, low, POSITIONS - 1)) |
          (uint32_t)differ(UINT16_MAX, high, pick(low, high, POSITIONS + HALF - 1)) << HALF);
    const uint32_t telling = without_inner_repeats(lanes, repeats);
    return telling == lanes || order_is_uneven(warp) ? lanes : telling;
}

AVX512 INLINE uint32_t record_lanes(const struct warp *warp, const struct step *step, uint32_t lanes,
                                    const struct located *located, enum access_kind kind, uint32_t writing,
                                    uint32_t width, uint32_t bits)
{
    const struct plain_order plain = plain_order_of(warp, located->object);
    uint32_t left =
        kind == ACCESS_READ ? telling_lanes(warp, step, &plain, located, lanes, width, bits) : lanes;
    if (!left)
        return lanes;
    const struct visitor visitor = {warp, plain, site_of(warp, step, lanes, kind, located->object),
                                    kind == ACCESS_READ};
    if (kind != ACCESS_READ)
        note_store(warp, warp->steps + visitor.site.step, lanes);
    for (uint32_t turn = 0; turn < 2 && left; turn++) {
        const uint32_t half = turn ^ warp->lane_flip / HALF;
        const __mmask16 own = (__mmask16)(left >> half * HALF);
        if (!own)
            continue;
        const uint32_t recorded =
            record_half(&visitor, located, half, own, writing >> half * HALF, width, bits);
        left &= ~(recorded << half * HALF);
        if (recorded != own)
            break;
    }
    return lanes & ~left;
}

AVX512 INLINE bool is_all_written(const struct located *located, const uint8_t *map, uint32_t lanes,
                                  uint32_t width)
{
    FOR_HALVES(half)
    {
        const __mmask16 own = (__mmask16)(lanes >> half * HALF);
        words marks[MOST_WORDS];
        if (!own)
            continue;
        gather_half(marks, &located->offsets[half], own, map, located->object->bytes, width);
        FOR_WORDS(i, width)
        if (have_bits(own, ~marks[i], lanes_below(8 * width)))
            return false;
    }
    return true;
}

// As written_note_write.
AVX512 INLINE uint32_t note_write(const struct warp *warp, const struct located *located, uint8_t *map,
                                  uint32_t lanes, uint32_t width)
{
    uint32_t first_writers = 0;
    for (uint32_t turn = 0; turn < 2; turn++) {
        const uint32_t half = turn ^ warp->lane_flip / HALF, flip = warp->lane_flip % HALF;
        const __mmask16 own = (__mmask16)(lanes >> half * HALF);
        ptrdiff_t start;
        if (own && width == WORD && is_row(located, half, own, WORD, &start)) {
            const words marks = (words)_mm512_maskz_loadu_epi32(own, map + start);
            const __mmask16 first = differ(own, marks, every(UINT32_MAX));
            if (!first)
                continue;
            _mm512_mask_storeu_epi32(map + start, first, (__m512i)every(UINT32_MAX));
            located->object->shadow.written.missing -= WORD * lane_count(are_at_most(first, marks, every(0)));
            first_writers |= (uint32_t)first << half * HALF;
            continue;
        }
        FOR_LANES (place, flip_lanes(own, flip))
            if (mark_written(located->object, map + located->offsets[half][place ^ flip], width))
                first_writers |= 1U << (half * HALF + (place ^ flip));
    }
    return first_writers;
}

// Each lane's `width` bytes begin below the transfer's end, and end above its start.
AVX512 __attribute__((noinline)) static bool
meets_transfer(const struct checkers *checkers, const struct located *located, uint32_t lanes, uint32_t width)
{
    for (size_t i = 0; i < checkers->concurrent_transfers.count; i++) {
        const struct transfer *transfer = &checkers->concurrent_transfers.items[i];
        const uint64_t start = transfer->address - located->object->start;
        if (start >= located->object->bytes)
            continue;
        FOR_HALVES(half)
        if (are_below(lanes >> half * HALF, located->offsets[half] + (width - 1 - (uint32_t)start),
                      every((uint32_t)transfer->bytes + width - 1)))
            return true;
    }
    return false;
}

// Returns the lanes that wrote some byte for the first time; or those that read a byte that is unwritten.
AVX512 INLINE uint32_t visit_map(const struct warp *warp, const struct located *located,
                                 enum access_kind kind, uint32_t lanes, uint32_t width)
{
    uint8_t *map = written_map(warp->executor->checkers, located->object);
    if (kind != ACCESS_READ)
        return note_write(warp, located, map, lanes, width);
    return is_all_written(located, map, lanes, width) ? 0 : lanes;
}

AVX512 INLINE uint32_t visit_map_at_any_width(const struct warp *warp, const struct located *located,
                                              enum access_kind kind, uint32_t lanes, uint32_t width)
{
    switch (width) {
    case 1:
        return visit_map(warp, located, kind, lanes, 1);
    case 2:
        return visit_map(warp, located, kind, lanes, 2);
    case WORD:
        return visit_map(warp, located, kind, lanes, WORD);
    case 2 * WORD:
        return visit_map(warp, located, kind, lanes, 2 * WORD);
    default:
        return visit_map(warp, located, kind, lanes, WIDEST_ROW);
    }
}

// `is_one_cell` says that cells are known to be as wide as the access.
AVX512 INLINE uint32_t check(const struct warp *warp, const struct step *step, uint32_t lanes,
                             const struct located *located, enum access_kind kind, uint32_t *changed,
                             uint32_t width, bool is_one_cell)
{
    const struct checkers *checkers = warp->executor->checkers;
    struct object *object = located->object;
    warp->executor->footprint.accesses++;
    if (!is_numbered(warp->block) ||
        (checkers->concurrent_transfers.count && meets_transfer(checkers, located, lanes, width)))
        return 0;
    const uint32_t unwritten =
        is_tracked(checkers, object) ? visit_map_at_any_width(warp, located, kind, lanes, width) : 0;
    if (kind == ACCESS_READ && unwritten)
        return 0;
    const uint32_t bits =
        is_one_cell ? 0 : (uint32_t)__builtin_ctz(width) - history_for(warp, object, width)->cell_bits;
    return record_lanes(warp, step, lanes, located, kind, kind == ACCESS_READ ? 0 : (*changed |= unwritten),
                        width, bits);
}

AVX512 __attribute__((noinline)) static uint32_t check_any_load(const struct warp *warp,
                                                                const struct step *step, uint32_t lanes,
                                                                const struct located *located, uint32_t width)
{
    return check(warp, step, lanes, located, ACCESS_READ, NULL, width, false);
}

AVX512 __attribute__((noinline)) static uint32_t check_any_store(const struct warp *warp,
                                                                 const struct step *step, uint32_t lanes,
                                                                 const struct located *located,
                                                                 uint32_t width, uint32_t *changed)
{
    return check(warp, step, lanes, located, ACCESS_WRITE, changed, width, false);
}

// The commonest case is compiled apart.
INLINE bool is_word_in_words(const struct warp *warp, const struct object *object, uint32_t width)
{
    return width == WORD && history_is_current(warp, object) &&
           1U << object->shadow.history.cell_bits == WORD;
}

AVX512 uint32_t rows_check_load(const struct warp *warp, const struct step *step, uint32_t lanes,
                                const struct located *located, uint32_t width)
{
    return is_word_in_words(warp, located->object, width)
               ? check(warp, step, lanes, located, ACCESS_READ, NULL, WORD, true)
               : check_any_load(warp, step, lanes, located, width);
}

AVX512 uint32_t rows_check_store(const struct warp *warp, const struct step *step, uint32_t lanes,
                                 const struct located *located, uint32_t width, uint32_t *changed)
{
    return is_word_in_words(warp, located->object, width)
               ? check(warp, step, lanes, located, ACCESS_WRITE, changed, WORD, true)
               : check_any_store(warp, step, lanes, located, width, changed);
}

static bool has_shortcut(const struct access *access)
{
    const struct object *object = access->object;
    return access->kind != ACCESS_ATOMIC && !access->async &&
           (object == access->variable ? object->space != PTX_LOCAL
                                       : access->variable->space == PTX_GLOBAL) &&
           is_power_of_two(access->width) && access->width <= WIDEST_ROW && object->bytes <= INT32_MAX &&
           vector_level() == VECTOR_AVX512;
}

AVX512 static void take_shortcut(const struct access *access)
{
    const words *offsets = (const words *)access->offsets;
    const struct located located = {access->object,
                                    {low_words(offsets[0], offsets[1]), low_words(offsets[2], offsets[3])}};
    uint32_t recorded = 0, changed = access->changed;
    if (!have_bits(access->lanes, located.offsets[0], access->width - 1) &&
        !have_bits(access->lanes >> HALF, located.offsets[1], access->width - 1))
        recorded = access->kind == ACCESS_READ
                       ? rows_check_load(access->warp, access->step, access->lanes, &located, access->width)
                       : rows_check_store(access->warp, access->step, access->lanes, &located, access->width,
                                          &changed);
    if (recorded != access->lanes)
        checkers_finish_access(access, changed, recorded);
}

#endif

void rows_check_access(const struct access *access)
{
#ifdef __x86_64__
    if (has_shortcut(access)) {
        take_shortcut(access);
        return;
    }
#endif
    checkers_finish_access(access, access->changed, 0);
}
