// Finds conflicting accesses that nothing orders, by the stamps in each cell of memory.
//
// A store of the value that is already there changes nothing that a reader could see, so it is kept as a
// read. Cells are never cleared: the serial numbers in their stamps say whether they still matter.
#include "base/text.h"
#include "executor/checkers/async.h"
#include "executor/checkers/cells.h"
#include "executor/checkers/holdings.h"
#include "executor/checkers/order.h"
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
    uint32_t time;
    struct site site;
    bool is_in_one_block, observes;
};

INLINE enum distance packed_distance(const struct plain_order *plain, struct stamp stamp)
{
    if (stamp.thread - plain->block->first_thread >= plain->block->thread_count)
        return FAR;
    return stamp.thread - plain->warp->first_thread < WARP_LANES ? SAME_WARP : SAME_BLOCK;
}

INLINE bool is_behind_barrier(const struct plain_order *plain, struct stamp stamp)
{
    return packed_distance(plain, stamp) != FAR && stamp.time < plain->block->barrier_time;
}

INLINE bool is_behind_meeting(const struct plain_order *plain, struct stamp stamp, enum warp_meeting meeting)
{
    return packed_distance(plain, stamp) == SAME_WARP && stamp.time < plain->warp->clocks[meeting].all;
}

// Most accesses are ordered in one of these ways.
INLINE bool is_plainly_ordered(const struct plain_order *plain, uint32_t lane, struct stamp stamp)
{
    return stamp.thread - plain->low >= plain->span ||
           (stamp.thread == plain->warp->first_thread + lane && stamp.time < ASYNC_TIME) ||
           is_behind_barrier(plain, stamp) || is_behind_meeting(plain, stamp, MEETING_SYNCWARP) ||
           (stamp.thread < plain->checkers->first_thread &&
            timelines_follow_launch(plain->checkers, launch_of(plain->checkers, stamp.thread)));
}

INLINE bool is_settled(const struct plain_order *plain, struct cell cell)
{
    if (!has_stamps(cell.history, EARLIER_READ, plain->low))
        return false;
    const uint32_t settled = *word_of(cell, SETTLED_PLANE);
    return settled == plain->block->interval || settled == plain->checkers->launch_interval;
}

INLINE void record_write(const struct plain_order *plain, struct cell cell, struct stamp stamp)
{
    set_stamp(plain, cell, LAST_WRITE, stamp);
    if (has_stamps(cell.history, EARLIER_READ, plain->low))
        *word_of(cell, SETTLED_PLANE) = 0;
}

// Two plain reads that no later access can both follow will catch any write. Returns the interval for which
// that holds, or 0.
INLINE uint32_t settled_interval(const struct plain_order *plain, struct site site, struct stamp write,
                                 struct stamp earlier)
{
    const struct checkers *checkers = plain->checkers;
    const enum distance distance = packed_distance(plain, earlier);
    const bool was_written =
        write.thread - plain->low < plain->span && write.thread >= checkers->first_thread;
    if (site.semantics != WEAK || earlier.site.semantics != WEAK)
        return 0;
    if (!was_written && distance >= checkers->beyond_reach)
        return plain->is_shared ? plain->block->interval : checkers->launch_interval;
    return distance >= checkers->beyond_warp && (!was_written || is_behind_barrier(plain, write))
               ? plain->block->interval
               : 0;
}

// Of two earlier reads, a cell keeps the one that a later write is less likely to follow. That is the one of
// the higher rank.
INLINE uint32_t rank_of_read(const struct plain_order *plain, struct stamp stamp, enum order order)
{
    return order * (FAR + 1) + packed_distance(plain, stamp);
}

INLINE struct stamp own_stamp(const struct view *view, uint32_t lane)
{
    return (struct stamp){view->warp_first + lane, view->time, view->site};
}

INLINE enum order order_of_read(const struct view *view, uint32_t lane, struct stamp stamp)
{
    return is_plainly_ordered(&view->plain, lane, stamp)
               ? FORMAL
               : order_of(view->warp, lane, stamp.thread, stamp.time, false, 0);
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

static void keep_spare_read(const struct view *view, uint32_t lane, struct stamp other)
{
    const struct warp *warp = view->warp;
    struct block_order *block = warp->block->order;
    const uint32_t reader =
        view->site.stores ? (other.thread - block->first_thread) / WARP_LANES : warp->index;
    if (has_lane(block->spare_readers, reader))
        return;
    block->spare_readers |= 1U << reader;
    struct fault *fault = &block->spare_reads[reader];
    *fault = (struct fault){
        .kind = FAULT_RACE,
        .actor = thread_actor(warp->launch, warp->first_thread + lane, warp->steps + view->site.step),
        .other = actor_of(view->checkers, other)};
    explain_race(view, lane, other, describe(fault, view->access, lane));
}

void races_check_spare_reads(const struct warp *warp)
{
    struct block_order *block = warp->block->order;
    FOR_LANES (reader, block->spare_readers & block->storing_warps) {
        if (has_faulted(warp->executor))
            return;
        warp->executor->fault = block->spare_reads[reader];
        block->spare_readers &= ~(1U << reader);
        suppress_fault(warp->executor);
    }
}

static void report_race(const struct view *view, uint32_t lane, struct stamp other, struct ruling ruling)
{
    if (ruling.severity == SEVERITY_IF_READER_STORES) {
        const struct block_order *block = view->warp->block->order;
        keep_spare_read(view, lane, other);
        if (!view->site.stores || block->spare_readers & block->storing_warps)
            return;
        ruling.severity = SEVERITY_WARNING; // the cell may have forgotten a read that does matter
    }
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
static uint64_t location_of(const struct view *view, struct cell cell, struct stamp write)
{
    const uint64_t offset = (uint64_t)cell.index << cell.history->cell_bits;
    return view->access->object->start + (offset >> write.site.size_bits << write.site.size_bits);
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

// `changes` says whether the lane's access has changed the cell.
static struct ruling rule_on(const struct view *view, uint32_t lane, struct cell cell, enum stamp_kind kind,
                             struct stamp other, bool changes)
{
    const bool wrote = kind == LAST_WRITE;
    const uint64_t location =
        wrote && other.site.semantics >= CACHE_HINTED ? location_of(view, cell, other) : 0;
    // cuda::pipeline takes a shuffle to wait for the arrivals of its lanes.
    const bool is_library_atomic =
        other.site.semantics >= ATOMIC && other.site.is_library && view->site.is_library;
    const enum order order = other.site.is_observed ? FORMAL
                                                    : order_of(view->warp, lane, other.thread, other.time,
                                                               wrote && !is_library_atomic, location);
    if (order == FORMAL || is_pipelined(view, lane, other))
        return (struct ruling){SEVERITY_NONE};
    const struct conflict conflict = {.earlier = other.site,
                                      .later = view->site,
                                      .earlier_changed = wrote,
                                      .later_changed = changes,
                                      .later_reads = view->observes,
                                      .is_shared = view->plain.is_shared,
                                      .looks_back = view->warp->launch->program->looks_back &&
                                                    other.thread >= view->checkers->first_thread,
                                      .is_from_triton = view->warp->launch->program->is_from_triton &&
                                                        other.thread >= view->checkers->first_thread,
                                      .may_be_spare = may_be_spare(view, lane, other),
                                      .distance = true_distance(view, lane, other)};
    return conflict_ruling(&conflict, order);
}

NOINLINE static void check_pair(const struct view *view, uint32_t lane, struct cell cell,
                                enum stamp_kind kind, struct stamp other, bool changes)
{
    report_race(view, lane, other, rule_on(view, lane, cell, kind, other, changes));
}

INLINE void check_write(const struct view *view, uint32_t lane, struct cell cell)
{
    for (enum stamp_kind kind = 0; kind < STAMP_KINDS; kind++) {
        const struct stamp other = stamp_of(cell, kind, view->plain.low);
        if (!is_plainly_ordered(&view->plain, lane, other) &&
            !are_plainly_atomic(view->site, other.site, view->is_in_one_block))
            check_pair(view, lane, cell, kind, other, true);
    }
    record_write(&view->plain, cell, own_stamp(view, lane));
}

// For two accesses of which a store leaves the value as it is. Returns whether the two race.
NOINLINE static bool check_repetition(const struct view *view, uint32_t lane, struct cell cell,
                                      enum stamp_kind kind, struct stamp other)
{
    const bool races = rule_on(view, lane, cell, kind, other, false).severity;
    const bool is_library = view->site.is_library && other.site.is_library;
    const char *remark = view->site.stores && other.site.stores
                             ? " that stores the same value"
                             : "; this time the store leaves the value as it is";
    // Compilers such as Triton's leave copies of a value in several threads, and let each of them store it.
    const bool is_broadcast =
        view->plain.is_shared && view->site.stores && view->site.step == other.site.step;
    if (races && !is_library && !is_broadcast)
        report_race(view, lane, other, (struct ruling){SEVERITY_WARNING, remark});
    return races;
}

NOINLINE static void check_against_write(const struct view *view, uint32_t lane, struct cell cell,
                                         struct stamp write)
{
    if (!are_plainly_atomic(view->site, write.site, view->is_in_one_block)) {
        if (view->access->kind == ACCESS_WRITE)
            write.site.is_stored |= check_repetition(view, lane, cell, LAST_WRITE, write);
        else if (!write.site.is_stored)
            check_pair(view, lane, cell, LAST_WRITE, write, false);
    }
    if (view->observes && write.site.semantics >= CACHE_HINTED && !write.site.is_observed) {
        const enum order order = is_strong(view->site) && is_strong(write.site) ? FORMAL : IN_PRACTICE;
        write.site.is_observed =
            !order_observe(view->warp, lane, write.thread, write.time, location_of(view, cell, write), order);
    }
    set_stamp(&view->plain, cell, LAST_WRITE, write);
}

INLINE void check_read(const struct view *view, uint32_t lane, struct cell cell, bool may_settle)
{
    const struct plain_order *plain = &view->plain;
    const struct stamp write = stamp_of(cell, LAST_WRITE, plain->low),
                       latest = stamp_of(cell, LATEST_READ, plain->low);
    if (!is_plainly_ordered(plain, lane, write))
        check_against_write(view, lane, cell, write);
    set_stamp(plain, cell, LATEST_READ, own_stamp(view, lane));
    if (is_plainly_ordered(plain, lane, latest))
        return;
    if ((view->site.stores || latest.site.stores) && !(is_strong(view->site) && is_strong(latest.site)))
        check_repetition(view, lane, cell, LATEST_READ, latest);
    const enum order order = order_of(view->warp, lane, latest.thread, latest.time, false, 0);
    if (order == FORMAL)
        return;
    struct stamp earlier = stamp_of(cell, EARLIER_READ, plain->low);
    if (rank_of_read(plain, latest, order) > rank_of_read(plain, earlier, order_of_read(view, lane, earlier)))
        set_stamp(plain, cell, EARLIER_READ, earlier = latest);
    if (may_settle)
        *word_of(cell, SETTLED_PLANE) = settled_interval(plain, view->site, write, earlier);
}

static struct view view_of(const struct access *access)
{
    const struct warp *warp = access->warp;
    const struct plain_order plain = plain_order_of(warp, access->object);
    return (struct view){.access = access,
                         .warp = warp,
                         .checkers = plain.checkers,
                         .plain = plain,
                         .warp_first = warp->order->first_thread,
                         .time = plain.block->now,
                         .site = site_of(warp, access->step, access->lanes, access->kind, access->object),
                         .is_in_one_block = plain.is_shared && warp->launch->cluster_blocks == 1,
                         .observes = access->step->scope != SCOPE_NONE && order_reads(access)};
}

// The lanes of a read, one cell wide, that could teach something.
VECTOR_FUNCTION(uint32_t, telling_lanes, (const struct view *view, struct history *history), (view, history))
{
    const struct access *access = view->access;
    const uint32_t *settled = word_of((struct cell){history, 0}, SETTLED_PLANE);
    const uint64_t *offsets = access->offsets;
    uint32_t lanes = access->lanes, repeats = 0;
    if (has_stamps(history, EARLIER_READ, view->plain.low)) {
        union lanes found;
        if (access->is_contiguous)
            read_lanes(&found, (const uint8_t *)(settled + (offsets[0] >> history->cell_bits)), SHAPE_NARROW);
        else
            FOR_ALL_LANES (lane)
                found.narrow[lane] = settled[offsets[lane] >> history->cell_bits];
        lanes &= ~lanes_equal_to_either(&found, view->plain.block->interval, view->checkers->launch_interval);
    }
    if (!lanes || access->is_contiguous || access->step->scope != SCOPE_NONE || order_is_uneven(access->warp))
        return lanes;
    for (uint32_t lane = 1; lane < WARP_LANES; lane++)
        repeats |= (uint32_t)(offsets[lane] == offsets[lane - 1]) << lane;
    return without_inner_repeats(lanes, repeats);
}

static void check_cells(const struct access *access, struct history *history, uint32_t writing,
                        uint32_t recorded)
{
    const struct view view = view_of(access);
    const uint32_t count = access->width >> history->cell_bits, flip = access->warp->lane_flip;
    const bool only_reads = access->kind == ACCESS_READ;
    const uint32_t lanes = only_reads && count == 1 && lane_count(access->lanes) > FEW_LANES
                               ? telling_lanes(&view, history)
                               : access->lanes;
    FOR_LANES (turn, flip_lanes(lanes & ~recorded, flip)) {
        const uint32_t lane = turn ^ flip;
        struct cell cell = {history, (ptrdiff_t)(access->offsets[lane] >> history->cell_bits)};
        for (uint32_t i = 0; i < count; i++, cell.index++) {
            if (has_lane(writing, lane))
                check_write(&view, lane, cell);
            else if (!only_reads || !is_settled(&view.plain, cell))
                check_read(&view, lane, cell, true);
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
    const bool may_be_padding = view->plain.is_shared && access->warp->launch->program->signals_copies;
    const bool may_be_stale = access->kind != ACCESS_WRITE && other.site.stores && !may_be_padding;
    struct fault *fault = raise_race(view, lane, other, may_be_stale ? SEVERITY_FINDING : SEVERITY_WARNING);
    if (fault)
        TEXT_APPEND(fault->detail,
                    "which does not follow ordinary accesses by itself; %s is missing behind the earlier %s",
                    ASYNC_WORDS[access->async->kind].fence, other.site.stores ? "write" : "read");
}

struct past {
    struct stamp stamps[STAMP_KINDS];
};

INLINE struct past past_of(const struct view *view, struct cell cell)
{
    struct past past;
    for (enum stamp_kind kind = 0; kind < STAMP_KINDS; kind++)
        past.stamps[kind] = stamp_of(cell, kind, view->plain.low);
    return past;
}

static void check_async_cell(const struct view *view, uint32_t lane, struct cell cell, bool changes)
{
    const struct async *work = view->access->async;
    const struct past before = past_of(view, cell);
    if (work->lands)
        set_stamp(&view->plain, cell, LAST_WRITE, own_stamp(view, lane));
    else if (changes)
        check_write(view, lane, cell);
    else
        check_read(view, lane, cell, false);
    if (ASYNC_WORDS[work->kind].fence && !view->site.is_library)
        for (enum stamp_kind kind = 0;
             kind < (view->site.stores && view->plain.is_shared ? STAMP_KINDS : LATEST_READ); kind++)
            check_proxy(view, lane, before.stamps[kind]);
    // The end of the work says nothing of what came before it, so those reads would seem unordered again.
    if (view->access->kind == ACCESS_WRITE && changes)
        for (enum stamp_kind kind = LATEST_READ; kind < STAMP_KINDS; kind++)
            if (before.stamps[kind].thread)
                set_stamp(&view->plain, cell, kind, (struct stamp){0});
}

// How many cells have the same past as the first.
INLINE size_t count_alike(const struct view *view, struct cell cell, size_t most)
{
    for (uint32_t plane = 0; plane < SETTLED_PLANE && most > 1; plane++) {
        const uint32_t *words = word_of(cell, plane);
        size_t alike = has_stamps(cell.history, plane / STAMP_PLANES, view->plain.low) ? 1 : most;
        while (alike < most && words[alike] == words[0])
            alike++;
        most = alike;
    }
    return most;
}

// Such accesses are long, and most of their cells have the same past as the one before.
NOINLINE static void check_async_cells(const struct access *access, struct history *history, uint32_t writing)
{
    const struct async *work = access->async;
    struct view view = view_of(access);
    view.time = work->number == ASYNC_ENDED ? view.time : ASYNC_TIME | work->number;
    view.site.semantics = work->semantics;
    view.site.size_bits = (uint32_t)__builtin_ctz(work->element_bytes | 8);
    FOR_ACCESS_LANES (lane, access) {
        struct cell cell = {history, (ptrdiff_t)(access->offsets[lane] >> history->cell_bits)};
        for (size_t left = access->width >> history->cell_bits, alike; left; left -= alike) {
            alike = count_alike(&view, cell, left);
            check_async_cell(&view, lane, cell, has_lane(writing, lane));
            for (uint32_t plane = 0; plane < SETTLED_PLANE && alike > 1; plane++) {
                uint32_t *words = word_of(cell, plane);
                for (size_t i = 1; i < alike && has_stamps(history, plane / STAMP_PLANES, view.plain.low);
                     i++)
                    words[i] = words[0];
            }
            if (view.site.stores && has_stamps(history, EARLIER_READ, view.plain.low))
                memset(word_of(cell, SETTLED_PLANE), 0, alike * sizeof(uint32_t));
            cell.index += (ptrdiff_t)alike;
        }
    }
}

void races_check_access(const struct access *access, uint32_t writing, uint32_t recorded)
{
    struct footprint *footprint = &access->warp->executor->footprint;
    footprint->accesses++;
    if (!is_numbered(access->warp->block))
        return;
    if (access->warp->executor->checkers->concurrent_transfers.count)
        transfers_check_access(access, writing);
    struct history *history = history_for(access->warp, access->object, access->width);
    if (access->kind == ACCESS_ATOMIC)
        history->atomic_launch = history->launch;
    if (access->async)
        check_async_cells(access, history, writing);
    else
        check_cells(access, history, writing, recorded);
}
