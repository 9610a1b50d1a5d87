// Finds the races of copies, memsets and the host's own accesses, with each other and with kernels.
#include "base/text.h"
#include "executor/checkers/cells.h"
#include "executor/checkers/holdings.h"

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
        if (overlaps(transfer, own_address(access, lane), access->width) &&
            !has_faulted(access->warp->executor)) {
            struct fault *fault =
                transfer->only_warns ? raise_warning(access->warp, access->step, lane, FAULT_RACE, PTX_GLOBAL)
                                     : raise_fault(access->warp, access->step, lane, FAULT_RACE);
            if (!fault)
                return;
            describe(fault, access, lane)->other = transfer_actor(transfer);
            TEXT_SET(fault->detail, "unordered with %s on another stream", transfer->call);
            suppress_fault(access->warp->executor);
        }
}

void transfers_check_access(const struct access *access, uint32_t writing)
{
    const struct checkers *checkers = access->warp->executor->checkers;
    for (size_t i = 0; i < checkers->concurrent_transfers.count; i++)
        check_against_transfer(access, writing, &checkers->concurrent_transfers.items[i]);
}

static void describe_race(const struct checkers *checkers, const struct transfer *transfer,
                          const struct actor *rival, struct fault *fault)
{
    *fault = (struct fault){.kind = FAULT_RACE, .actor = transfer_actor(transfer), .other = *rival};
    report_place(fault, global_object(checkers->executor, transfer->address), transfer->address,
                 transfer->bytes);
    TEXT_SET(fault->detail, "unordered with %s on another stream", rival->kernel ? "a kernel" : rival->call);
}

// The search goes on behind a suppressed race, which would otherwise hide the next. The host's own accesses
// have no call, and only the caller knows their lines.
static bool counts_as_rival(const struct checkers *checkers, const struct transfer *transfer,
                            const struct actor *rival)
{
    const struct executor_settings *settings = &checkers->executor->settings;
    if (!settings->is_suppressed || !transfer->call)
        return true;
    struct fault fault;
    describe_race(checkers, transfer, rival, &fault);
    return !settings->is_suppressed(settings->context, &fault);
}

struct threads {
    uint32_t first;
    uint64_t count;
};

// `followed` are those of the latest launch that was no rival, which need not be looked up for each cell.
static bool find_rival_in_cell(const struct checkers *checkers, const struct transfer *transfer,
                               struct cell cell, uint32_t low, struct threads *followed, struct actor *rival)
{
    for (enum stamp_kind kind = 0; kind < (transfer->access == ACCESS_WRITE ? STAMP_KINDS : LATEST_READ);
         kind++) {
        const struct stamp stamp = stamp_of(cell, kind, low);
        if (stamp.thread < low || (uint64_t)stamp.thread - followed->first < followed->count)
            continue;
        const struct past_launch *past = launch_of(checkers, stamp.thread);
        if (timelines_follow(checkers, past->work)) {
            *followed = (struct threads){past->first_thread, past->launch.thread_count};
            continue;
        }
        *rival = actor_of(checkers, stamp);
        if (counts_as_rival(checkers, transfer, rival))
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
            if (counts_as_rival(checkers, transfer, rival))
                return true;
        }
    }
    return false;
}

bool transfers_find_rival(const struct checkers *checkers, const struct transfer *transfer,
                          struct actor *rival)
{
    if (find_rival_transfer(checkers, transfer, false, rival))
        return true;
    struct object *object = global_object(checkers->executor, transfer->address);
    struct history *history = &object->shadow.history;
    const uint32_t low = MAX(checkers->horizon, history->first_thread);
    if (low == checkers->next_thread || history->period != checkers->period ||
        history->numbering != checkers->numbering)
        return false;
    const bool has_reads = has_stamps(history, LATEST_READ, low) || has_stamps(history, EARLIER_READ, low);
    if (!has_stamps(history, LAST_WRITE, low) && !(has_reads && transfer->access == ACCESS_WRITE))
        return false;
    const uint64_t offset = transfer->address - object->start, last = offset + transfer->bytes - 1;
    struct threads followed = {0};
    for (size_t i = offset >> history->cell_bits; i <= last >> history->cell_bits; i++)
        if (find_rival_in_cell(checkers, transfer, (struct cell){history, (ptrdiff_t)i}, low, &followed,
                               rival))
            return true;
    return false;
}

// Room for a warning, or NULL if the call has one.
static struct fault *warning_of_call(struct executor *executor, const char *call)
{
    for (size_t i = 0; i < executor->warnings.count; i++)
        if (executor->warnings.items[i].actor.call == call)
            return NULL;
    ARRAY_PUSH(executor->warnings, (struct fault){0});
    return &executor->warnings.items[executor->warnings.count - 1];
}

void transfers_check(struct checkers *checkers, const struct transfer *transfer)
{
    struct executor *executor = checkers->executor;
    struct actor rival;
    struct fault *fault = &executor->fault;
    if (has_faulted(executor) || (!transfers_find_rival(checkers, transfer, &rival) &&
                                  !(find_rival_transfer(checkers, transfer, true, &rival) &&
                                    (fault = warning_of_call(executor, transfer->call)))))
        return;
    describe_race(checkers, transfer, &rival, fault);
}
