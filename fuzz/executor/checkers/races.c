// Finds conflicting accesses that nothing orders. Each cell of memory remembers its last write, its latest
// read and one earlier read that is unordered with that.
//
// A store of the value that is already there changes nothing that a reader could see, so it is kept as a
// read. Cells are never cleared: the serial numbers in their stamps say whether they still matter.
#include "base/text.h"
#include "executor/checkers/async.h"
#include "executor/checkers/cells.h"
#include "executor/checkers/holdings.h"
#include "executor/checkers/order.h"
#include "executor/checkers/rows.h"
#include "executor/gather.h"
#include "executor/report.h"

// Keeps the rare paths out of the loop over cells.
#define NOINLINE __attribute__((noinline))

// What holds for all lanes of an access.
struct view {
    const struct access *access;
    const struct warp *warp;
    const struct checkers *checkers;
    struct plain_order plain;
    uint32_t warp_first;
    uint32_t intervals[2]; // of the block, and of the launch
    uint32_t time;
    struct site site;
    bool is_shared, is_in_one_block, observes;
    enum distance beyond_reach; // readers this far apart can never be ordered within the launch
    enum distance beyond_warp;  // nor these before the next barrier
};

static size_t cell_count(const struct object *object, uint32_t cell_bits)
{
    return (object->bytes >> cell_bits) + 1;
}

// The vector code for a row reads a whole warp's cells, even at the end of the object.
static void reserve_cells(struct history *history, size_t count)
{
    zeros_reserve(&history->cells, (count + WARP_LANES) * sizeof(struct cell));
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
    return stamp.thread - view->plain.block_first < view->plain.block_threads &&
           stamp.time < view->plain.barrier_time;
}

// Most accesses are ordered in one of these ways.
INLINE bool is_plainly_ordered(const struct view *view, uint32_t lane, struct stamp stamp)
{
    return stamp.thread - view->plain.low >= view->plain.span ||
           (stamp.thread == view->warp_first + lane && stamp.time < ASYNC_TIME) ||
           is_behind_barrier(view, stamp);
}

INLINE enum order order_of_read(const struct view *view, uint32_t lane, struct stamp stamp)
{
    return is_plainly_ordered(view, lane, stamp)
               ? FORMAL
               : order_of(view->warp, lane, stamp.thread, stamp.time, false, 0);
}

INLINE enum distance packed_distance(const struct view *view, struct stamp stamp)
{
    if (stamp.thread - view->plain.block_first >= view->plain.block_threads)
        return FAR;
    return stamp.thread - view->warp_first < WARP_LANES ? SAME_WARP : SAME_BLOCK;
}

// As on a device, where blocks are not packed.
static enum distance true_distance(const struct view *view, uint32_t lane, struct stamp stamp)
{
    const uint32_t first = view->checkers->first_thread, threads = view->warp->launch->block_threads;
    const uint32_t own = view->warp_first + lane - first, other = stamp.thread - first;
    const uint32_t cluster_threads = threads * view->warp->launch->cluster_blocks;
    if (stamp.thread < first || own / cluster_threads != other / cluster_threads)
        return FAR;
    if (own / threads != other / threads)
        return SAME_CLUSTER;
    return own % threads / WARP_LANES == other % threads / WARP_LANES ? SAME_WARP : SAME_BLOCK;
}

static void explain_race(const struct view *view, uint32_t lane, struct stamp other, struct fault *fault)
{
    static const char *const others[] = {"another lane of its warp", "another warp of its block",
                                         "another block of its cluster", "another block"};
    const struct checkers *checkers = view->checkers;
    if (other.thread < checkers->first_thread) {
        TEXT_APPEND(fault->detail, "unordered with %s",
                    timelines_overlap(checkers, launch_of(checkers, other.thread))
                        ? "the kernel that this dependent launch overlaps; cudaGridDependencySynchronize "
                          "(griddepcontrol.wait) must come first"
                        : "a kernel on another stream");
    } else if (other.time & ASYNC_TIME) {
        const struct async_words *words = &ASYNC_WORDS[async_kind_of(checkers, other.time & ~ASYNC_TIME)];
        TEXT_APPEND(fault->detail,
                    "while %s may still be in flight; %s must come first, here or before a barrier",
                    words->name, words->wait);
    } else {
        const struct ptx_instruction *earlier = view->warp->steps[other.site.step].instruction;
        TEXT_APPEND(fault->detail, "unordered with %s", others[true_distance(view, lane, other)]);
        if (earlier->opcode == PTX_OP_MBARRIER && ptx_has(earlier, "init") && is_strong(view->site))
            TEXT_APPEND(fault->detail, " that sets the mbarrier up; __syncthreads, or fence.mbarrier_init "
                                       "and a cluster barrier, must lie between");
    }
}

// NULL if there is nothing new to report. Else the detail says so far whose access it is, if not the thread's
// own.
static struct fault *raise_race(const struct view *view, uint32_t lane, struct stamp other,
                                enum severity severity)
{
    const struct access *access = view->access;
    struct checkers *checkers = access->warp->executor->checkers;
    const struct step *step = access->warp->steps + view->site.step;
    const bool is_warning = severity == SEVERITY_WARNING;
    if (!severity || has_faulted(access->warp->executor) || (is_warning && checkers->warned == step))
        return NULL;
    checkers->warned = step;
    struct fault *fault =
        is_warning ? raise_warning(access->warp, access->step, lane, FAULT_RACE, access->object->space)
                   : raise_fault(access->warp, access->step, lane, FAULT_RACE);
    if (!fault)
        return NULL;
    describe(fault, access, lane)->other = actor_of(checkers, other);
    if (suppress_fault(access->warp->executor))
        return NULL;
    if (access->async && access->async->kind)
        TEXT_SET(fault->detail, "by %s, ", ASYNC_WORDS[access->async->kind].name);
    return fault;
}

static void report_race(const struct view *view, uint32_t lane, struct stamp other, struct ruling ruling)
{
    struct fault *fault = raise_race(view, lane, other, ruling.severity);
    if (!fault)
        return;
    explain_race(view, lane, other, fault);
    const bool is_too_early =
        view->time & ASYNC_TIME && other.time < ASYNC_TIME && other.thread >= view->checkers->first_thread;
    TEXT_APPEND(fault->detail, "%s",
                is_too_early && !*ruling.remark
                    ? "; it is issued before a barrier says that this thread is done with the memory"
                    : ruling.remark);
}

// Where the element begins that a write has left in the cell.
static uint64_t location_of(const struct view *view, const struct cell *cell)
{
    const struct object *object = view->access->object;
    const struct history *history = &object->shadow.history;
    const uint64_t offset = (uint64_t)(cell - (const struct cell *)history->cells.memory)
                            << history->cell_bits;
    return object->start + (offset >> cell->write.site.size_bits << cell->write.site.size_bits);
}

static bool is_pipelined(const struct view *view, uint32_t lane, struct stamp other)
{
    return view->access->async && other.time & ASYNC_TIME && other.thread == view->warp_first + lane &&
           async_is_pipelined(async_kind_of(view->checkers, other.time & ~ASYNC_TIME),
                              view->access->async->kind);
}

// The number of a lane or a warp with a spare copy is that of the one which stores, with more bits set.
static bool may_be_spare(const struct view *view, uint32_t lane, struct stamp other)
{
    const struct launch *launch = view->warp->launch;
    if (!launch->program->is_from_triton || true_distance(view, lane, other) > SAME_BLOCK ||
        (other.time | view->time) & ASYNC_TIME)
        return false;
    const uint32_t first = view->checkers->first_thread;
    const uint32_t own = (view->warp_first + lane - first) % launch->block_threads,
                   others = (other.thread - first) % launch->block_threads;
    const uint32_t writer = view->site.stores ? own : others, missing_bits = writer & ~(own & others);
    return missing_bits < ((own ^ others) < WARP_LANES ? 1 : WARP_LANES);
}

// `other` is the cell's write or one of its reads. `changes` says whether the lane's access has changed the
// cell.
static struct ruling rule_on(const struct view *view, uint32_t lane, const struct cell *cell,
                             const struct stamp *other, bool changes)
{
    const bool wrote = other == &cell->write;
    const uint64_t location = wrote && other->site.semantics >= CACHE_HINTED ? location_of(view, cell) : 0;
    // cuda::pipeline takes a shuffle to wait for the arrivals of its lanes.
    const bool is_library_atomic =
        other->site.semantics >= ATOMIC && other->site.is_library && view->site.is_library;
    const enum order order = other->site.is_observed ? FORMAL
                                                     : order_of(view->warp, lane, other->thread, other->time,
                                                                wrote && !is_library_atomic, location);
    if (order == FORMAL || is_pipelined(view, lane, *other))
        return (struct ruling){SEVERITY_NONE};
    const struct conflict conflict = {.earlier = other->site,
                                      .later = view->site,
                                      .earlier_changed = wrote,
                                      .later_changed = changes,
                                      .later_reads = view->observes,
                                      .is_shared = view->is_shared,
                                      .looks_back = view->warp->launch->program->looks_back &&
                                                    other->thread >= view->checkers->first_thread,
                                      .is_from_triton = view->warp->launch->program->is_from_triton &&
                                                        other->thread >= view->checkers->first_thread,
                                      .may_be_spare = may_be_spare(view, lane, *other),
                                      .distance = true_distance(view, lane, *other)};
    return conflict_ruling(&conflict, order);
}

NOINLINE static void check_pair(const struct view *view, uint32_t lane, const struct cell *cell,
                                const struct stamp *other, bool changes)
{
    report_race(view, lane, *other, rule_on(view, lane, cell, other, changes));
}

INLINE void check_overwritten(const struct view *view, uint32_t lane, const struct cell *cell,
                              const struct stamp *other)
{
    if (!is_plainly_ordered(view, lane, *other) &&
        !are_plainly_atomic(view->site, other->site, view->is_in_one_block))
        check_pair(view, lane, cell, other, true);
}

INLINE void check_write(const struct view *view, uint32_t lane, struct cell *cell)
{
    check_overwritten(view, lane, cell, &cell->write);
    check_overwritten(view, lane, cell, &cell->latest);
    check_overwritten(view, lane, cell, &cell->earlier);
    cell->write = (struct stamp){view->warp_first + lane, view->time, view->site};
}

// For two accesses of which a store leaves the value as it is. Returns whether the two race.
NOINLINE static bool check_repetition(const struct view *view, uint32_t lane, const struct cell *cell,
                                      const struct stamp *other)
{
    const bool races = rule_on(view, lane, cell, other, false).severity;
    const bool is_library = view->site.is_library && other->site.is_library;
    const char *remark = view->site.stores && other->site.stores
                             ? " that stores the same value"
                             : "; this time the store leaves the value as it is";
    // Compilers such as Triton's leave copies of a value in several threads, and let each of them store it.
    const bool is_broadcast = view->is_shared && view->site.stores && view->site.step == other->site.step;
    if (races && !is_library && !is_broadcast)
        report_race(view, lane, *other, (struct ruling){SEVERITY_WARNING, remark});
    return races;
}

NOINLINE static void check_against_write(const struct view *view, uint32_t lane, struct cell *cell)
{
    struct stamp *write = &cell->write;
    if (!are_plainly_atomic(view->site, write->site, view->is_in_one_block)) {
        if (view->access->kind == ACCESS_WRITE)
            write->site.is_stored |= check_repetition(view, lane, cell, write);
        else if (!write->site.is_stored)
            check_pair(view, lane, cell, write, false);
    }
    if (!view->observes || write->site.semantics < CACHE_HINTED || write->site.is_observed)
        return;
    const enum order order = is_strong(view->site) && is_strong(write->site) ? FORMAL : IN_PRACTICE;
    write->site.is_observed =
        !order_observe(view->warp, lane, write->thread, write->time, location_of(view, cell), order);
}

// Two plain reads that no later access can both follow will catch any write. Returns the interval for which
// that holds, or 0.
INLINE uint32_t settled_interval(const struct view *view, const struct cell *cell)
{
    const enum distance distance = packed_distance(view, cell->earlier);
    const bool was_written = cell->write.thread - view->plain.low < view->plain.span &&
                             cell->write.thread >= view->checkers->first_thread;
    if (view->site.semantics != WEAK || cell->earlier.site.semantics != WEAK)
        return 0;
    if (!was_written && distance >= view->beyond_reach)
        return view->intervals[1];
    return distance >= view->beyond_warp && (!was_written || is_behind_barrier(view, cell->write))
               ? view->intervals[0]
               : 0;
}

// Of two earlier reads, the cell keeps the one that a later write is less likely to follow.
INLINE void check_read(const struct view *view, uint32_t lane, struct cell *cell, uint32_t *settled)
{
    if (!is_plainly_ordered(view, lane, cell->write))
        check_against_write(view, lane, cell);
    const struct stamp latest = cell->latest;
    cell->latest = (struct stamp){view->warp_first + lane, view->time, view->site};
    if (is_plainly_ordered(view, lane, latest))
        return;
    if ((view->site.stores || latest.site.stores) && !(is_strong(view->site) && is_strong(latest.site)))
        check_repetition(view, lane, cell, &latest);
    const enum order order = order_of(view->warp, lane, latest.thread, latest.time, false, 0);
    if (order == FORMAL)
        return;
    const enum order earlier_order = order_of_read(view, lane, cell->earlier);
    if (order > earlier_order ||
        (order == earlier_order && packed_distance(view, latest) > packed_distance(view, cell->earlier)))
        cell->earlier = latest;
    *settled = settled_interval(view, cell);
}

// Only the toolkit's own code uses reserved shared memory.
static struct site site_of(const struct access *access)
{
    const struct step *step = access->step;
    return (struct site){
        .step = (uint32_t)(blamed_step(access->warp, step, first_lane(access->lanes)) - access->warp->steps),
        .semantics = step->semantics,
        .stores = access->kind != ACCESS_READ,
        .has_block_scope = step->scope == SCOPE_BLOCK,
        .has_cluster_scope = step->scope == SCOPE_CLUSTER,
        .size_bits = (uint32_t)__builtin_ctz(step->element_bytes | 8),
        .decides = (step->uses & USE_DECIDES) != 0,
        .is_stored = access->kind == ACCESS_READ && (step->uses & USE_STORED),
        .is_library =
            step->is_library || access->object->start == cell_start(SHARED_REGION, SHARED_RESERVED)};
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
    const uint32_t blocks = warp->launch->cluster_blocks;
    // Only some threads of a dependent launch may have waited.
    const enum reach reach =
        checkers->first_overlapped < checkers->first_thread ? REACH_GRID : program->reach;
    const uint32_t low = is_shared ? first_of_cluster(warp) : MAX(checkers->horizon, history->first_thread);
    return (struct view){
        .access = access,
        .warp = warp,
        .checkers = checkers,
        .plain = {.low = low,
                  .span = is_shared ? warp->block->thread_count * blocks : checkers->next_thread - low,
                  .block_first = block->first_thread,
                  .block_threads = warp->block->thread_count,
                  .barrier_time = block->barrier_time},
        .warp_first = warp->order->first_thread,
        .intervals = {block->interval, is_shared ? block->interval : checkers->launch_interval},
        .time = block->now,
        .site = site_of(access),
        .is_shared = is_shared,
        .is_in_one_block = is_shared && blocks == 1,
        .observes = access->step->scope != SCOPE_NONE && order_reads(access),
        .beyond_reach = beyond[reach],
        .beyond_warp = beyond[reach == REACH_GRID ? REACH_GRID : program->syncs_warps]};
}

INLINE bool is_settled(const struct view *view, uint32_t settled)
{
    return (settled == view->intervals[0]) | (settled == view->intervals[1]);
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
    if (access->is_contiguous)
        read_lanes(&found, (const uint8_t *)(settled + (offsets[0] >> history->cell_bits)), SHAPE_NARROW);
    else if (history->cell_bits != 2 ||
             !gather_words(&found, history->settled.memory, history->settled.bytes, offsets, access->lanes))
        FOR_ALL_LANES (lane)
            found.narrow[lane] = settled[offsets[lane] >> history->cell_bits];
    const uint32_t lanes =
        access->lanes & ~lanes_equal_to_either(&found, block->interval, block->checkers->launch_interval);
    if (!lanes || access->is_contiguous || access->step->scope != SCOPE_NONE || order_is_uneven(access->warp))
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
    // Of so many lanes, telling_lanes has left out those that read one settled cell.
    if (lane_count(lanes) > FEW_LANES)
        lanes = rows_record_plain(access, &view.plain, &(struct stamp){view.warp_first, view.time, view.site},
                                  lanes, writing);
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

// Without the fence the other proxy may read a stale value. A write through it seldom overtakes an earlier
// access, and compilers leave the fence out behind cp.async.
static void check_proxy(const struct view *view, uint32_t lane, struct stamp other)
{
    const struct access *access = view->access;
    const uint32_t low = MAX(view->plain.low, view->checkers->first_thread);
    if (other.time & ASYNC_TIME || other.thread - low >= view->plain.low + view->plain.span - low)
        return;
    const enum ptx_opcode opcode = access->warp->steps[other.site.step].instruction->opcode;
    if (opcode == PTX_OP_MBARRIER || opcode == PTX_OP_CP || opcode == PTX_OP_TCGEN05 ||
        order_is_fenced(view->warp, lane, other.thread, other.time, access->object->space))
        return;
    // CUTLASS pads a tile with ordinary stores, which are long done when the cp.async beside them signals.
    const bool may_be_padding = view->is_shared && access->warp->launch->program->signals_copies;
    const bool may_be_stale = access->kind != ACCESS_WRITE && other.site.stores && !may_be_padding;
    struct fault *fault = raise_race(view, lane, other, may_be_stale ? SEVERITY_FINDING : SEVERITY_WARNING);
    if (fault)
        TEXT_APPEND(fault->detail,
                    "which does not follow ordinary accesses by itself; %s is missing behind the earlier %s",
                    ASYNC_WORDS[access->async->kind].fence, other.site.stores ? "write" : "read");
}

static void check_async_cell(const struct view *view, uint32_t lane, struct cell *cell, bool changes)
{
    const struct async *work = view->access->async;
    const struct cell before = *cell;
    if (work->lands)
        cell->write = (struct stamp){view->warp_first + lane, view->time, view->site};
    else if (changes)
        check_write(view, lane, cell);
    else
        check_read(view, lane, cell, &(uint32_t){0});
    if (ASYNC_WORDS[work->kind].fence && !view->site.is_library) {
        check_proxy(view, lane, before.write);
        if (view->site.stores && view->is_shared) {
            check_proxy(view, lane, before.latest);
            check_proxy(view, lane, before.earlier);
        }
    }
    // The end of the work says nothing of what came before it, so those reads would seem unordered again.
    if (view->access->kind == ACCESS_WRITE && changes)
        cell->latest = cell->earlier = (struct stamp){0};
}

// Such accesses are long, and most of their cells have the same past as the one before.
NOINLINE static void check_async_cells(const struct access *access, const struct history *history,
                                       uint32_t writing)
{
    const struct async *work = access->async;
    struct view view = view_of(access, history);
    view.time = work->number == ASYNC_ENDED ? view.time : ASYNC_TIME | work->number;
    view.site.semantics = work->semantics;
    view.site.size_bits = (uint32_t)__builtin_ctz(work->element_bytes | 8);
    const size_t count = access->width >> history->cell_bits;
    FOR_ACCESS_LANES (lane, access) {
        const size_t first = access->offsets[lane] >> history->cell_bits;
        struct cell *cells = (struct cell *)history->cells.memory + first, before;
        for (size_t i = 0; i < count; i++) {
            if (i && memcmp(&cells[i], &before, sizeof before) == 0) {
                cells[i] = cells[i - 1];
            } else {
                before = cells[i];
                check_async_cell(&view, lane, &cells[i], has_lane(writing, lane));
            }
        }
        if (view.site.stores)
            memset((uint32_t *)history->settled.memory + first, 0, count * sizeof(uint32_t));
    }
}

void races_check_access(const struct access *access, uint32_t writing)
{
    const struct checkers *checkers = access->warp->executor->checkers;
    // Only a launch of over 2^32 threads has any that go unnumbered.
    if (access->warp->block->first_thread + access->warp->block->thread_count >
        checkers->next_thread - checkers->first_thread)
        return;
    if (checkers->concurrent_transfers.count)
        transfers_check_access(access, writing);
    const struct history *history = prepare_history(checkers, access);
    if (access->async) {
        check_async_cells(access, history, writing);
        return;
    }
    const bool is_simple_read = access->kind == ACCESS_READ && access->width >> history->cell_bits == 1;
    const uint32_t lanes = is_simple_read && lane_count(access->lanes) > FEW_LANES
                               ? telling_lanes(access, history)
                               : access->lanes;
    if (lanes)
        check_cells(access, history, lanes, writing);
}
