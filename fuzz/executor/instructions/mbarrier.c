// Barriers that live in shared memory. To the race checker each change is an atomic, and each wait a strong
// read.
#include "base/text.h"
#include "executor/instructions/async.h"
#include "executor/instructions/instructions.h"
#include "executor/report.h"

#include <stdlib.h>

// The layout is opaque to programs.
union mbarrier {
    uint64_t bits;
    struct {
        int64_t pending : 21, expected : 21, transfer_bytes : 21;
        uint64_t phase : 1;
    };
};

enum { COUNT_MASK = (1 << 20) - 1 };

struct change {
    int32_t arrivals, transfer_bytes;
    int32_t expected; // added, for later phases
};

enum mbarrier_operation {
    ARRIVE,
    ARRIVE_DROP,
    EXPECT_TX,
    COMPLETE_TX,
    TEST_WAIT,
    TRY_WAIT,
    INIT,
    INVAL,
    PENDING_COUNT,
    UNKNOWN
};

// `number` is the operation, and these flags.
enum { OPERATION_MASK = 15, EXPECTS_BYTES = 16, BY_PARITY = 32 };

enum { RESULT, ADDRESS, ARGUMENT };

// All the lanes address one barrier. False after a fault.
static bool find_mbarrier(struct access *access, struct warp *warp, const struct step *step,
                          enum access_kind kind, uint32_t lanes, uint64_t address)
{
    access_at(access, warp, step, kind, lanes, access->widened.wide, sizeof(union mbarrier));
    fill_lanes(&access->widened, SHAPE_WIDE, address);
    access->space = PTX_SHARED;
    if (!access_next(access))
        return false;
    if (access->object->space != PTX_SHARED) {
        struct fault *fault = raise_fault(warp, step, first_lane(lanes), FAULT_OUT_OF_BOUNDS);
        TEXT_SET(fault->detail, "an mbarrier lies outside shared memory");
    }
    access->changed = kind == ACCESS_READ ? 0 : lanes;
    return !has_faulted(warp->executor);
}

static union mbarrier state_of(const struct access *access)
{
    return (union mbarrier){
        read_element(access_memory(access, first_lane(access->lanes)), sizeof(union mbarrier))};
}

static void set_state(const struct access *access, union mbarrier state)
{
    write_element(access_memory(access, first_lane(access->lanes)), sizeof state, state.bits);
    access->warp->executor->progress++;
}

static void announce_change(const struct access *access, bool releases, enum async_kind ended)
{
    access_announce(access);
    if (is_checking(access->warp->executor))
        checkers_mbarrier_change(access, releases, ended);
}

// Returns the earlier state.
static union mbarrier apply(const struct access *access, struct change change)
{
    const union mbarrier before = state_of(access);
    union mbarrier state = before;
    state.expected += change.expected;
    state.pending -= change.arrivals;
    state.transfer_bytes += change.transfer_bytes;
    if (!state.pending && !state.transfer_bytes) {
        state.phase ^= 1;
        state.pending = state.expected;
        if (is_checking(access->warp->executor))
            checkers_mbarrier_completion(access);
    }
    set_state(access, state);
    return before;
}

struct async async_begin_on(struct warp *warp, const struct step *step, uint32_t lanes, enum async_kind kind,
                            uint64_t mbarrier)
{
    struct access access;
    const bool is_checked =
        is_checking(warp->executor) && find_mbarrier(&access, warp, step, ACCESS_ATOMIC, lanes, mbarrier);
    return (struct async){kind,
                          .number = is_checked ? checkers_issue_on_mbarrier(&access, kind) : ASYNC_ENDED};
}

// It releases nothing of the thread's.
static void signal_end(struct warp *warp, const struct step *step, uint32_t lane, uint64_t mbarrier,
                       struct change change, enum async_kind ended)
{
    static const struct async atomic = {.semantics = ATOMIC, .element_bytes = sizeof(union mbarrier)};
    struct access access;
    if (!find_mbarrier(&access, warp, step, ACCESS_ATOMIC, 1U << lane, mbarrier))
        return;
    access.async = &atomic;
    announce_change(&access, false, ended);
    apply(&access, change);
}

void async_complete(struct warp *warp, const struct step *step, uint32_t lane, uint64_t mbarrier,
                    uint32_t bytes)
{
    signal_end(warp, step, lane, mbarrier, (struct change){.transfer_bytes = -(int32_t)(bytes & COUNT_MASK)},
               ASYNC_NONE);
}

void async_arrive(struct warp *warp, const struct step *step, uint32_t lane, enum async_kind kind,
                  uint64_t mbarrier)
{
    signal_end(warp, step, lane, mbarrier, (struct change){.arrivals = 1}, kind);
}

static int32_t count_of(const struct access *access, uint32_t lane)
{
    return (int32_t)(operand_value(access->warp, access->step, ARGUMENT, lane) & COUNT_MASK);
}

static struct change change_of(uint32_t number, int32_t count)
{
    const enum mbarrier_operation operation = number & OPERATION_MASK;
    if (operation == EXPECT_TX || operation == COMPLETE_TX)
        return (struct change){.transfer_bytes = operation == EXPECT_TX ? count : -count};
    const int32_t arrivals = number & EXPECTS_BYTES ? 1 : count;
    return (struct change){.arrivals = arrivals,
                           .transfer_bytes = number & EXPECTS_BYTES ? count : 0,
                           .expected = operation == ARRIVE_DROP ? -arrivals : 0};
}

static void change_by_lanes(const struct access *access)
{
    announce_change(access, access->step->releases, ASYNC_NONE);
    FOR_ACCESS_LANES (lane, access)
        set_operand_value(access->warp, access->step, RESULT, lane,
                          apply(access, change_of(access->step->number, count_of(access, lane))).bits);
}

// Lanes that set a barrier up together all store the same.
static void reset(struct access *access)
{
    union mbarrier state = {0};
    if ((access->step->number & OPERATION_MASK) == INIT)
        state.pending = state.expected = count_of(access, first_lane(access->lanes));
    access->lanes &= -access->lanes;
    access->changed = state.bits == state_of(access).bits ? 0 : access->lanes;
    set_state(access, state);
    access_announce(access);
    if (is_checking(access->warp->executor))
        checkers_mbarrier_init(access);
}

static void test_phase(struct access *access)
{
    struct warp *warp = access->warp;
    const struct step *step = access->step;
    const union mbarrier state = state_of(access);
    const uint32_t lanes = access->lanes;
    uint32_t passed = 0;
    FOR_LANES (lane, lanes) {
        const uint64_t given = operand_value(warp, step, ARGUMENT, lane);
        passed |=
            (uint32_t)(state.phase != (step->number & BY_PARITY ? given & 1 : (union mbarrier){given}.phase))
            << lane;
    }
    merge_mask(operand(warp, step, RESULT), passed, lanes);
    warp->failed_wait = passed == lanes ? NULL : step;
    warp->awaited_state = state.bits;
    if (passed != lanes)
        warp_polled(warp, access_address(access, first_lane(lanes)));
    // A cell would remember only the first and the last.
    access->lanes = (lanes & -lanes) | 1U << (WARP_LANES - 1 - __builtin_clz(lanes));
    access_announce(access);
    if (passed && is_checking(warp->executor))
        checkers_mbarrier_pass(access, passed);
}

static const struct step *run_mbarrier(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const enum mbarrier_operation operation = step->number & OPERATION_MASK;
    const enum access_kind kind = operation <= COMPLETE_TX ? ACCESS_ATOMIC
                                  : operation >= INIT      ? ACCESS_WRITE
                                                           : ACCESS_READ;
    uint64_t addresses[WARP_LANES];
    generic_addresses(addresses, warp, step, ADDRESS, step->value, step->space);
    while (lanes) {
        struct access access;
        const uint64_t address = addresses[first_lane(lanes)];
        uint32_t alike = 0;
        FOR_ALL_LANES (lane)
            alike |= (uint32_t)(addresses[lane] == address) << lane;
        if (!find_mbarrier(&access, warp, step, kind, lanes & alike, address))
            return NULL;
        if (kind == ACCESS_ATOMIC)
            change_by_lanes(&access);
        else
            (kind == ACCESS_WRITE ? reset : test_phase)(&access);
        lanes &= ~alike;
    }
    return next_step(warp, step);
}

// A barrier with a wrong count of bytes is the likeliest cause of the others' waiting.
bool report_stuck_mbarrier(const struct executor *executor)
{
    struct warp *stuck = NULL;
    for (size_t i = 0; i < executor->resident_blocks.count; i++)
        FOR_LANES (index, executor->resident_blocks.items[i]->live_warps) {
            struct warp *warp = executor->resident_blocks.items[i]->warps[index];
            if (warp && warp->state == WARP_STALLED && warp->failed_wait &&
                (!stuck || (!(union mbarrier){stuck->awaited_state}.transfer_bytes &&
                            (union mbarrier){warp->awaited_state}.transfer_bytes)))
                stuck = warp;
        }
    if (!stuck)
        return false;
    const union mbarrier state = {stuck->awaited_state};
    struct fault *fault = raise_fault(stuck, stuck->failed_wait, first_lane(stuck->live), FAULT_BUDGET);
    TEXT_SET(fault->detail,
             "a wait on an mbarrier never ends: its phase of parity %d lacks %d of %d arrivals",
             (int)state.phase, (int)state.pending, (int)state.expected);
    if (state.transfer_bytes)
        TEXT_APPEND(fault->detail, ", and expect_tx has announced %d bytes %s than were copied",
                    abs((int)state.transfer_bytes), state.transfer_bytes > 0 ? "more" : "fewer");
    return true;
}

static const struct step *run_pending_count(struct warp *warp, const struct step *step, uint32_t lanes)
{
    FOR_LANES (lane, lanes)
        set_operand_value(warp, step, 0, lane,
                          (uint64_t)(union mbarrier){operand_value(warp, step, 1, lane)}.pending);
    return step + 1;
}

void decode_mbarrier(struct decoder *decoder)
{
    static const char *const names[] = {"arrive",   "arrive_drop", "expect_tx", "complete_tx",  "test_wait",
                                        "try_wait", "init",        "inval",     "pending_count"};
    static const struct ptx_operand one = {.kind = PTX_OPERAND_INTEGER, .value = 1};
    const enum mbarrier_operation operation = which_modifier(decoder, names, COUNT_OF(names));
    const bool waits = operation == TEST_WAIT || operation == TRY_WAIT,
               by_parity = has_modifier(decoder, "parity");
    const size_t address = waits || operation <= ARRIVE_DROP;
    if (operation == UNKNOWN)
        refuse_form(decoder);
    if (operation == PENDING_COUNT) {
        add_destination(decoder, operand_at(decoder, 0), PTX_U32);
        add_source(decoder, operand_at(decoder, 1), PTX_B64);
        emit_step(decoder, (struct step){.run = run_pending_count});
        return;
    }

    struct step step = {.run = run_mbarrier,
                        .space = decoder->instruction->space,
                        .semantics = operation >= INIT ? WEAK
                                     : waits           ? STRONG
                                                       : ATOMIC,
                        .element_bytes = sizeof(union mbarrier),
                        .is_library = ptx_is_library_code(decoder->instruction),
                        .acquires = waits && !has_modifier(decoder, "relaxed"),
                        .releases = operation <= ARRIVE_DROP && !has_modifier(decoder, "relaxed"),
                        .number = operation | (has_modifier(decoder, "expect_tx") ? EXPECTS_BYTES : 0) |
                                  (by_parity ? BY_PARITY : 0)};
    add_destination(decoder, address ? operand_at(decoder, 0) : &SINK_OPERAND, waits ? PTX_PRED : PTX_B64);
    step.value = add_address(decoder, operand_at(decoder, address));
    add_source(decoder,
               address + 1 < decoder->instruction->operand_count ? operand_at(decoder, address + 1) : &one,
               waits && !by_parity ? PTX_B64 : PTX_U32);
    decoder->program->reach = REACH_GRID;
    emit_step(decoder, step);
}
