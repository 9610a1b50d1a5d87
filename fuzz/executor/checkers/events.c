// Hands each event to the checkers that it concerns.
#include "executor/checkers/cells.h"
#include "executor/checkers/holdings.h"
#include "executor/checkers/order.h"
#include "executor/checkers/rows.h"
#include "executor/checkers/written.h"
#include "executor/report.h"

#include <stdlib.h>

// Serial 0 marks a cell that nobody has touched.
static void restart_numbering(struct checkers *checkers)
{
    checkers->numbering++;
    checkers->next_thread = checkers->next_interval = 1;
    checkers->launches.count = checkers->finished_launches = checkers->issued.count = 0;
    checkers->first_issued = ASYNC_FIRST_ISSUED;
}

struct checkers *checkers_create(struct executor *executor)
{
    struct checkers *checkers = memory_allocate(1, sizeof *checkers);
    checkers->executor = executor;
    checkers->era = 1;
    restart_numbering(checkers);
    return checkers;
}

void checkers_destroy(struct checkers *checkers)
{
    holdings_forget(checkers);
    free(checkers->issued.items);
    free(checkers->launches.items);
    free(checkers->transfers.items);
    free(checkers->concurrent_transfers.items);
    free(checkers);
}

void checkers_begin_run(struct checkers *checkers)
{
    checkers->era += !is_checking(checkers->executor);
    checkers->period++;
    timelines_reset(checkers);
}

static void forget_transfers(struct checkers *checkers, const struct object *object)
{
    timelines_drop_finished(checkers);
    for (size_t i = checkers->transfers.count; i-- > 0;)
        if (global_object(checkers->executor, checkers->transfers.items[i].address) == object)
            checkers->transfers.items[i] = checkers->transfers.items[--checkers->transfers.count];
}

void checkers_fresh_object(struct checkers *checkers, struct object *object)
{
    if (address_is_in_slot(object->start)) {
        shadow_trim(&object->shadow);
        object->shadow.history.period = object->shadow.history.launch = 0;
        object->shadow.history.first_thread = checkers->next_thread;
        if (!object->memory)
            forget_transfers(checkers, object);
    }
    object->shadow.written.era = checkers->era;
    object->shadow.written.missing = object->bytes;
    object->shadow.written.map_is_stale = true;
}

static bool is_same_transfer(const struct transfer *a, const struct transfer *b)
{
    return a->work.timeline == b->work.timeline && a->address == b->address && a->bytes == b->bytes &&
           a->access == b->access && a->only_warns == b->only_warns && a->call == b->call;
}

// It replaces the same transfer before it on its timeline, since whatever races with that also races with it.
// But a suppression might name only the line of the later one.
static void remember_transfer(struct checkers *checkers, const struct transfer *transfer)
{
    for (size_t i = 0; i < checkers->transfers.count && !checkers->executor->settings.is_suppressed; i++)
        if (is_same_transfer(&checkers->transfers.items[i], transfer)) {
            checkers->transfers.items[i] = *transfer;
            return;
        }
    ARRAY_PUSH(checkers->transfers, *transfer);
}

void checkers_transfer(struct checkers *checkers, const struct executor_transfer *made)
{
    const struct work work = timelines_begin_work(checkers, made->timeline);
    const uint64_t from = address_in_whole(checkers->executor, made->from),
                   to = address_in_whole(checkers->executor, made->to);
    const struct transfer sides[] = {
        {work, from, made->bytes, made->call, ACCESS_READ, made->operation, made->only_warns},
        {work, to, made->bytes, made->call, ACCESS_WRITE, made->operation, made->only_warns}};
    // A copy onto itself is a mere write.
    for (size_t i = to == from; i < COUNT_OF(sides); i++) {
        if (!global_memory(checkers->executor, sides[i].address, made->bytes))
            continue;
        global_object(checkers->executor, sides[i].address)->shadow.version +=
            sides[i].access == ACCESS_WRITE;
        transfers_check(checkers, &sides[i]);
        if (made->timeline != HOST_TIMELINE)
            remember_transfer(checkers, &sides[i]);
    }
    if (to != from)
        written_note_transfer(checkers, to, from, made->bytes);
}

bool checkers_is_in_use(struct checkers *checkers, const struct object *object)
{
    timelines_begin_work(checkers, HOST_TIMELINE);
    for (size_t i = 0; i < checkers->concurrent_transfers.count; i++)
        if (checkers->concurrent_transfers.items[i].address - object->start < object->bytes)
            return true;
    return checkers->horizon < checkers->next_thread && object->shadow.history.period == checkers->period;
}

bool checkers_host_conflicts(struct checkers *checkers, uint64_t address, uint64_t bytes,
                             enum access_kind access, struct actor *other)
{
    const struct transfer touch = {timelines_begin_work(checkers, HOST_TIMELINE), address, bytes,
                                   .access = access};
    return transfers_find_rival(checkers, &touch, other);
}

bool checkers_transfer_covers(struct checkers *checkers, uint64_t address, uint64_t bytes)
{
    timelines_drop_finished(checkers);
    for (size_t i = 0; i < checkers->transfers.count; i++) {
        const struct transfer *transfer = &checkers->transfers.items[i];
        if (transfer->access == ACCESS_WRITE && transfer->address <= address &&
            address + bytes <= transfer->address + transfer->bytes)
            return true;
    }
    return false;
}

void checkers_forget_program(struct checkers *checkers, const struct program *program)
{
    for (size_t i = 0; i < checkers->launches.count; i++)
        if (checkers->launches.items[i].launch.program == program)
            checkers->launches.items[i].work.tick = 0;
}

// Under an era of its own, all the memory that it finds counts as written and keeps its marks.
void checkers_begin_making_up(struct checkers *checkers, uint32_t tick)
{
    checkers->late_tick = tick;
    checkers->era = ~checkers->era;
}

void checkers_end_making_up(struct checkers *checkers)
{
    checkers->late_tick = 0;
    checkers->era = ~checkers->era;
}

// Only some threads of a dependent launch may have waited.
static void find_reach(struct checkers *checkers, const struct program *program)
{
    static const enum distance beyond[] = {
        [REACH_THREAD] = SAME_WARP, [REACH_WARP] = SAME_BLOCK, [REACH_BLOCK] = FAR, [REACH_GRID] = FAR + 1};
    const enum reach reach =
        checkers->first_overlapped < checkers->first_thread ? REACH_GRID : program->reach;
    checkers->beyond_reach = beyond[reach];
    checkers->beyond_warp = beyond[reach == REACH_GRID ? REACH_GRID : program->syncs_warps];
}

void checkers_begin_launch(struct checkers *checkers, const struct launch *launch)
{
    if (launch->thread_count > UINT32_MAX - checkers->next_thread || checkers->next_interval > INT32_MAX ||
        next_issued(checkers) > ASYNC_TIME / 2)
        restart_numbering(checkers);
    timelines_begin_launch(checkers, launch);
    checkers->firmest = launch->program->uses_async_proxy ? SHARED_FENCED : FORMAL;
    checkers->first_thread = checkers->next_thread;
    checkers->next_thread += (uint32_t)MIN(launch->thread_count, UINT32_MAX - checkers->next_thread);
    checkers->launch_interval = checkers->next_interval++;
    checkers->executor->footprint.is_incomplete |= checkers->next_thread == UINT32_MAX;
    find_reach(checkers, launch->program);
    checkers->observations = 0;
    checkers->warned = checkers->examined[0] = NULL;
    if (checkers->horizon == checkers->first_thread)
        holdings_forget(checkers);
}

// It is checked as an access to the whole, so that all the addresses of a byte share its past.
__attribute__((noinline)) static void check_in_whole(const struct access *access)
{
    const struct object *piece = access->object;
    struct executor *executor = access->warp->executor;
    struct access moved = *access;
    executor->footprint.is_incomplete = true;
    moved.object = piece->whole;
    FOR_ALL_LANES (lane)
        moved.offsets[lane] = has_lane(access->lanes, lane)
                                  ? access->offsets[lane] + (uint64_t)(piece->memory - piece->whole->memory)
                                  : 0;
    moved.is_contiguous &= access->lanes == ALL_LANES;
    FOR_LANES (lane, piece->lead_bytes ? access->lanes : 0)
        if (access->offsets[lane] < piece->lead_bytes && !has_faulted(executor)) {
            describe(raise_fault(access->warp, access->step, lane, FAULT_OUT_OF_BOUNDS), access, lane);
            suppress_fault(executor);
        }
    checkers_access(&moved);
}

void checkers_access(const struct access *access)
{
    const enum ptx_space space = access->variable->space;
    if (access->object->whole) {
        check_in_whole(access);
    } else if (space != PTX_PARAM) {
        if (access->step->scope != SCOPE_NONE && space != PTX_LOCAL)
            order_synchronize(access);
        rows_check_access(access);
    }
}

void checkers_finish_access(const struct access *access, uint32_t changed, uint32_t recorded)
{
    const enum ptx_space space = access->variable->space;
    if (access->kind != ACCESS_WRITE)
        written_check_read(access);
    const uint32_t writing = access->kind == ACCESS_READ ? 0 : changed | written_note_write(access);
    if (space == PTX_LOCAL)
        return;
    struct warp *warp = access->warp;
    if (access->kind != ACCESS_READ)
        note_store(warp, blamed_step(warp, access->step, first_lane(access->lanes)), access->lanes);
    if (space == PTX_SHARED && (access->async || access->variable != access->object))
        lifetimes_note_visit(access);
    races_check_access(access, writing, recorded);
}

void checkers_exit(struct warp *warp, uint32_t lanes)
{
    divergence_note_exit(warp, lanes);
    if (warp->block->order->open_visits)
        lifetimes_check_exit(warp, lanes);
    if (warp->block->order->spare_readers)
        races_check_spare_reads(warp);
}
