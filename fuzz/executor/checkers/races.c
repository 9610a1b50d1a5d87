// Finds conflicting accesses that nothing orders. Each cell of memory remembers its last write, its latest
// read and one earlier read that is unordered with that.
//
// A store of the value that is already there changes nothing that a reader could see, so it is kept as a
// read. Cells are never cleared: the serial numbers in their stamps say whether they still matter.
#include "base/text.h"
#include "executor/checkers/state.h"
#include "executor/gather.h"
#include "executor/report.h"

enum trait {
    STORES = 1 << 0,
    ATOMIC = 1 << 1,
    STRONG = 1 << 2,
    BLOCK_SCOPE = 1 << 3,
    VOLATILE = 1 << 4,
    GUESS = 1 << 5,
    CHECKS_GUESS = 1 << 6,
    REPEATED = 1 << 7, // another thread has stored the same value, so a reader may owe it to either
    OBSERVED = 1 << 8, // a strong read has seen this strong write, which its reader therefore follows
    TRAIT_BITS = 9,
};

struct stamp {
    uint32_t thread, time;
    uint32_t site; // the step, above the traits
};

struct cell {
    struct stamp write, latest, earlier;
};

enum distance { SAME_WARP, SAME_BLOCK, FAR };

// What holds for all lanes of an access.
struct view {
    const struct access *access;
    const struct warp *warp;
    const struct checkers *checkers;
    uint32_t low, span; // only these threads can be unordered with it
    uint32_t warp_first, block_first, block_threads, barrier_time;
    uint32_t intervals[2]; // of the block, and of the launch
    uint32_t time, site;
    enum distance beyond_reach; // readers this far apart can never be ordered within the launch
    enum distance beyond_warp;  // nor these before the next barrier
};

static size_t cell_count(const struct object *object, uint32_t cell_bits)
{
    return (object->bytes >> cell_bits) + 1;
}

static void reserve_cells(struct history *history, size_t count)
{
    zeros_reserve(&history->cells, count * sizeof(struct cell));
    zeros_reserve(&history->settled, count * sizeof(uint32_t));
}

static void split_cells(struct object *object, uint32_t cell_bits, uint32_t low)
{
    struct history *history = &object->shadow.history, coarse = *history;
    history->cells = history->settled = (struct zeros){0};
    history->cell_bits = cell_bits;
    reserve_cells(history, cell_count(object, cell_bits));
    const struct cell *from = coarse.cells.memory;
    struct cell *to = history->cells.memory;
    for (size_t i = 0; i < cell_count(object, cell_bits); i++) {
        const struct cell *cell = &from[i >> (coarse.cell_bits - cell_bits)];
        if (MAX(cell->write.thread, MAX(cell->latest.thread, cell->earlier.thread)) >= low)
            to[i] = *cell;
    }
    zeros_release(&coarse.cells);
    zeros_release(&coarse.settled);
}

// Cells are as wide as the narrowest access to the object so far.
static struct history *prepare_history(const struct checkers *checkers, const struct access *access)
{
    struct object *object = access->object;
    struct history *history = &object->shadow.history;
    const uint32_t cell_bits = (uint32_t)__builtin_ctz(access->width | WIDEST_ROW);
    const uint64_t period = object->space == PTX_SHARED ? access->warp->launch->number : checkers->period;
    if (history->numbering != checkers->numbering) {
        zeros_release(&history->cells);
        zeros_release(&history->settled);
        *history = (struct history){.numbering = checkers->numbering};
    }
    if (history->period != period) {
        history->period = period;
        history->cell_bits = cell_bits;
        reserve_cells(history, cell_count(object, cell_bits));
    } else if (history->cell_bits > cell_bits) {
        split_cells(object, cell_bits, checkers->launches.items[0].first_thread);
    }
    return history;
}

INLINE bool is_behind_barrier(const struct view *view, struct stamp stamp)
{
    return stamp.thread - view->block_first < view->block_threads && stamp.time < view->barrier_time;
}

INLINE bool is_ordered(const struct view *view, uint32_t lane, struct stamp stamp, bool wrote)
{
    return stamp.thread - view->low >= view->span || stamp.thread == view->warp_first + lane ||
           is_behind_barrier(view, stamp) || lane_follows(view->warp, lane, stamp.thread, stamp.time, wrote);
}

INLINE enum distance packed_distance(const struct view *view, struct stamp stamp)
{
    if (stamp.thread - view->block_first >= view->block_threads)
        return FAR;
    return stamp.thread - view->warp_first < WARP_LANES ? SAME_WARP : SAME_BLOCK;
}

// As on a device, where blocks are not packed.
static enum distance true_distance(const struct view *view, uint32_t lane, struct stamp stamp)
{
    const uint32_t first = view->checkers->first_thread, threads = view->warp->launch->block_threads;
    const uint32_t own = view->warp_first + lane - first, other = stamp.thread - first;
    if (stamp.thread < first || own / threads != other / threads)
        return FAR;
    return own % threads / WARP_LANES == other % threads / WARP_LANES ? SAME_WARP : SAME_BLOCK;
}

// Whether two accesses need no order.
static bool are_compatible(const struct view *view, uint32_t lane, struct stamp other)
{
    const uint32_t either = view->site | other.site;
    if (!(view->site & other.site & STRONG))
        return other.site & OBSERVED || (either & GUESS && either & CHECKS_GUESS);
    if (view->access->object->space == PTX_SHARED)
        return !(either & VOLATILE) || packed_distance(view, other) != SAME_WARP;
    return !(either & BLOCK_SCOPE) || true_distance(view, lane, other) != FAR;
}

INLINE bool conflicts(const struct view *view, uint32_t lane, struct stamp other, bool wrote)
{
    return !is_ordered(view, lane, other, wrote) && !are_compatible(view, lane, other);
}

static struct actor actor_of(const struct checkers *checkers, struct stamp stamp)
{
    const struct past_launch *past = launch_of(checkers, stamp.thread);
    const struct step *step = &past->launch.program->steps.items[stamp.site >> TRAIT_BITS];
    struct actor actor = thread_actor(&past->launch, stamp.thread - past->first_thread, step);
    actor.access = stamp.site & ATOMIC ? ACCESS_ATOMIC : stamp.site & STORES ? ACCESS_WRITE : ACCESS_READ;
    return actor;
}

static struct fault *describe(struct fault *fault, const struct access *access, uint32_t lane)
{
    fault->actor.access = access->kind;
    report_place(fault, access->variable, access_address(access, lane), access->width);
    return fault;
}

static void report_race(const struct view *view, uint32_t lane, struct stamp other, bool is_harmless)
{
    static const char *const others[] = {"another lane of its warp", "another warp of its block",
                                         "another block"};
    const struct access *access = view->access;
    // Only the toolkit's own code uses reserved shared memory, so a warning about it would help nobody.
    const bool is_reserved = access->object->start == cell_start(SHARED_REGION, SHARED_RESERVED);
    if (has_faulted(access->warp->executor) || (is_harmless && is_reserved))
        return;
    struct fault *fault =
        is_harmless ? raise_suspicion(access->warp, access->step, lane, FAULT_RACE, access->object->space)
                    : raise_fault(access->warp, access->step, lane, FAULT_RACE);
    if (!fault)
        return;
    describe(fault, access, lane)->other = actor_of(view->checkers, other);
    TEXT_SET(fault->detail, "unordered with %s%s",
             other.thread < view->checkers->first_thread ? "a kernel on another stream"
                                                         : others[true_distance(view, lane, other)],
             is_harmless ? " that stores the same value" : "");
}

INLINE void check_write(const struct view *view, uint32_t lane, struct cell *cell)
{
    if (conflicts(view, lane, cell->write, true))
        report_race(view, lane, cell->write, false);
    else if (conflicts(view, lane, cell->latest, false))
        report_race(view, lane, cell->latest, false);
    else if (conflicts(view, lane, cell->earlier, false))
        report_race(view, lane, cell->earlier, false);
    cell->write = (struct stamp){view->warp_first + lane, view->time, view->site};
}

static void read_races_with(const struct view *view, uint32_t lane, struct stamp *write)
{
    const bool repeats = (view->site & (STORES | ATOMIC)) == STORES;
    if (repeats || !(write->site & REPEATED))
        report_race(view, lane, *write, repeats);
    write->site |= REPEATED;
}

// Two plain reads that no later access can both follow will catch any write. Returns the interval for which
// that holds, or 0.
INLINE uint32_t settled_interval(const struct view *view, const struct cell *cell)
{
    const enum distance distance = packed_distance(view, cell->earlier);
    const bool was_written =
        cell->write.thread - view->low < view->span && cell->write.thread >= view->checkers->first_thread;
    if ((view->site | cell->earlier.site) & (STRONG | GUESS))
        return 0;
    if (!was_written && distance >= view->beyond_reach)
        return view->intervals[1];
    return distance >= view->beyond_warp && (!was_written || is_behind_barrier(view, cell->write))
               ? view->intervals[0]
               : 0;
}

INLINE void check_read(const struct view *view, uint32_t lane, struct cell *cell, uint32_t *settled)
{
    if (conflicts(view, lane, cell->write, true))
        read_races_with(view, lane, &cell->write);
    else if (view->site & cell->write.site & STRONG && cell->write.thread != view->warp_first + lane)
        cell->write.site |= OBSERVED;
    const struct stamp latest = cell->latest;
    cell->latest = (struct stamp){view->warp_first + lane, view->time, view->site};
    if (is_ordered(view, lane, latest, false))
        return;
    if (view->site & latest.site & STORES && !are_compatible(view, lane, latest))
        report_race(view, lane, latest, true);
    if (is_ordered(view, lane, cell->earlier, false) ||
        packed_distance(view, latest) > packed_distance(view, cell->earlier))
        cell->earlier = latest;
    *settled = settled_interval(view, cell);
}

static uint32_t site_of(const struct access *access)
{
    const struct step *step = access->step;
    return (uint32_t)(blamed_step(access->warp, step, first_lane(access->lanes)) - access->warp->steps)
               << TRAIT_BITS |
           (access->kind != ACCESS_READ ? STORES : 0) | (access->kind == ACCESS_ATOMIC ? ATOMIC : 0) |
           (step->scope != SCOPE_NONE ? STRONG : 0) | (step->scope == SCOPE_BLOCK ? BLOCK_SCOPE : 0) |
           (step->is_volatile ? VOLATILE : 0) | (step->is_guess ? GUESS : 0) |
           (step->checks_guess ? CHECKS_GUESS : 0);
}

static struct view view_of(const struct access *access, const struct history *history)
{
    static const enum distance beyond[] = {
        [REACH_THREAD] = SAME_WARP, [REACH_WARP] = SAME_BLOCK, [REACH_BLOCK] = FAR, [REACH_GRID] = FAR + 1};
    const struct warp *warp = access->warp;
    const struct program *program = warp->launch->program;
    const struct block_order *block = warp->block->order;
    const struct checkers *checkers = block->checkers;
    const bool is_shared = access->object->space == PTX_SHARED;
    const uint32_t low = is_shared ? block->first_thread : MAX(checkers->horizon, history->first_thread);
    return (struct view){
        .access = access,
        .warp = warp,
        .checkers = checkers,
        .low = low,
        .span = is_shared ? warp->block->thread_count : checkers->next_thread - low,
        .warp_first = warp->order->first_thread,
        .block_first = block->first_thread,
        .block_threads = warp->block->thread_count,
        .barrier_time = block->barrier_time,
        .intervals = {block->interval, is_shared ? block->interval : checkers->launch_interval},
        .time = block->now,
        .site = site_of(access),
        .beyond_reach = beyond[program->reach],
        .beyond_warp = beyond[program->reach == REACH_GRID ? REACH_GRID : program->syncs_warps]};
}

INLINE bool is_settled(const struct view *view, uint32_t settled)
{
    return (settled == view->intervals[0]) | (settled == view->intervals[1]);
}

// Whether lanes of the warp may differ in what they follow.
static bool is_uneven(const struct warp_order *order)
{
    return order->has_holdings || order->clocks[0].has_pairs || order->clocks[1].has_pairs;
}

// The lanes of a read, one cell wide, that could teach something. Of neighbours that read the same cell, only
// the first and the last would be remembered.
VECTOR_FUNCTION(uint32_t, telling_lanes, (const struct access *access, const struct history *history),
                (access, history))
{
    const struct block_order *block = access->warp->block->order;
    const uint32_t *settled = history->settled.memory;
    const uint64_t *offsets = access->offsets;
    union lanes found;
    if (history->cell_bits != 2 ||
        !gather_words(&found, history->settled.memory, history->settled.bytes, offsets, access->lanes))
        FOR_ALL_LANES (lane)
            found.narrow[lane] = settled[offsets[lane] >> history->cell_bits];
    const uint32_t lanes =
        access->lanes & ~lanes_equal_to_either(&found, block->interval, block->checkers->launch_interval);
    if (!lanes || access->is_contiguous || is_uneven(access->warp->order))
        return lanes;
    uint32_t repeats = 0;
    for (uint32_t lane = 1; lane < WARP_LANES; lane++)
        repeats |= (uint32_t)(offsets[lane] == offsets[lane - 1]) << lane;
    repeats &= lanes & lanes << 1;
    return lanes & ~(repeats & repeats >> 1);
}

static void check_cells(const struct access *access, const struct history *history, uint32_t lanes,
                        uint32_t writing)
{
    const struct view view = view_of(access, history);
    struct cell *cells = history->cells.memory;
    uint32_t *settled = history->settled.memory;
    const uint32_t cell_bits = history->cell_bits, count = access->width >> cell_bits,
                   flip = access->warp->lane_flip;
    const bool only_reads = access->kind == ACCESS_READ;
    FOR_LANES (turn, flip_lanes(lanes, flip)) {
        const uint32_t lane = turn ^ flip;
        for (size_t i = access->offsets[lane] >> cell_bits, end = i + count; i < end; i++) {
            if (has_lane(writing, lane)) {
                check_write(&view, lane, &cells[i]);
                settled[i] = 0;
            } else if (!only_reads || !is_settled(&view, settled[i])) {
                check_read(&view, lane, &cells[i], &settled[i]);
            }
        }
    }
}

static bool overlaps(const struct transfer *transfer, uint64_t address, uint64_t bytes)
{
    return address < transfer->address + transfer->bytes && transfer->address < address + bytes;
}

static struct actor transfer_actor(const struct transfer *transfer)
{
    return (struct actor){
        .call = transfer->call, .access = transfer->access, .operation = transfer->operation};
}

static void check_against_transfer(const struct access *access, uint32_t writing,
                                   const struct transfer *transfer)
{
    if (!overlaps(transfer, access->object->start, access->object->bytes))
        return;
    FOR_LANES (lane, transfer->access == ACCESS_WRITE ? access->lanes : writing)
        if (overlaps(transfer, access_address(access, lane), access->width) &&
            !has_faulted(access->warp->executor)) {
            struct fault *fault =
                transfer->only_warns
                    ? raise_suspicion(access->warp, access->step, lane, FAULT_RACE, PTX_GLOBAL)
                    : raise_fault(access->warp, access->step, lane, FAULT_RACE);
            if (!fault)
                return;
            describe(fault, access, lane)->other = transfer_actor(transfer);
            TEXT_SET(fault->detail, "unordered with %s on another stream", transfer->call);
        }
}

void races_check_access(const struct access *access, uint32_t writing)
{
    const struct checkers *checkers = access->warp->executor->checkers;
    // Only a launch of over 2^32 threads has any that go unnumbered.
    if (access->warp->block->first_thread + access->warp->block->thread_count >
        checkers->next_thread - checkers->first_thread)
        return;
    for (size_t i = 0; i < checkers->concurrent_transfers.count; i++)
        check_against_transfer(access, writing, &checkers->concurrent_transfers.items[i]);
    const struct history *history = prepare_history(checkers, access);
    const bool is_simple_read = access->kind == ACCESS_READ && access->width >> history->cell_bits == 1;
    const uint32_t lanes = is_simple_read && lane_count(access->lanes) > FEW_LANES
                               ? telling_lanes(access, history)
                               : access->lanes;
    if (lanes)
        check_cells(access, history, lanes, writing);
}

static bool find_rival_in_cell(const struct checkers *checkers, const struct transfer *transfer,
                               const struct cell *cell, uint32_t low, struct actor *rival)
{
    const struct stamp stamps[] = {cell->write, cell->latest, cell->earlier};
    for (size_t i = 0; i < (transfer->access == ACCESS_WRITE ? COUNT_OF(stamps) : 1); i++)
        if (stamps[i].thread >= low &&
            !timelines_follow(checkers, launch_of(checkers, stamps[i].thread)->work)) {
            *rival = actor_of(checkers, stamps[i]);
            return true;
        }
    return false;
}

static bool find_rival_transfer(const struct checkers *checkers, const struct transfer *transfer,
                                bool only_warns, struct actor *rival)
{
    for (size_t i = 0; i < checkers->concurrent_transfers.count; i++) {
        const struct transfer *other = &checkers->concurrent_transfers.items[i];
        if ((transfer->access == ACCESS_WRITE || other->access == ACCESS_WRITE) &&
            other->only_warns == only_warns && overlaps(other, transfer->address, transfer->bytes)) {
            *rival = transfer_actor(other);
            return true;
        }
    }
    return false;
}

bool races_find_rival(const struct checkers *checkers, const struct transfer *transfer, struct actor *rival)
{
    if (find_rival_transfer(checkers, transfer, false, rival))
        return true;
    const struct object *object = global_object(checkers->executor, transfer->address);
    const struct history *history = &object->shadow.history;
    const uint32_t low = MAX(checkers->horizon, history->first_thread);
    if (low == checkers->next_thread || history->period != checkers->period ||
        history->numbering != checkers->numbering)
        return false;
    const struct cell *cells = history->cells.memory;
    const uint64_t offset = transfer->address - object->start, last = offset + transfer->bytes - 1;
    for (size_t i = offset >> history->cell_bits; i <= last >> history->cell_bits; i++)
        if (find_rival_in_cell(checkers, transfer, &cells[i], low, rival))
            return true;
    return false;
}

// Room for a warning, or NULL if the call has one.
static struct fault *suspicion_of_call(struct executor *executor, const char *call)
{
    for (size_t i = 0; i < executor->suspicions.count; i++)
        if (executor->suspicions.items[i].actor.call == call)
            return NULL;
    ARRAY_PUSH(executor->suspicions, (struct fault){0});
    return &executor->suspicions.items[executor->suspicions.count - 1];
}

void races_check_transfer(struct checkers *checkers, const struct transfer *transfer)
{
    struct executor *executor = checkers->executor;
    struct actor rival;
    struct fault *fault = &executor->fault;
    if (has_faulted(executor) || (!races_find_rival(checkers, transfer, &rival) &&
                                  !(find_rival_transfer(checkers, transfer, true, &rival) &&
                                    (fault = suspicion_of_call(executor, transfer->call)))))
        return;
    *fault = (struct fault){.kind = FAULT_RACE, .actor = transfer_actor(transfer), .other = rival};
    report_place(fault, global_object(executor, transfer->address), transfer->address, transfer->bytes);
    TEXT_SET(fault->detail, "unordered with %s on another stream", rival.kernel ? "a kernel" : rival.call);
}
