// Barriers that live in shared memory. To the checkers each change is an atomic; an arrival releases, and a
// wait acquires.
#include "executor/instructions/bounds.h"
#include "executor/instructions/instructions.h"

// The layout is opaque to programs.
union mbarrier {
    uint64_t bits;
    struct {
        int64_t pending : 21, expected : 21, transfer_bytes : 21;
        uint64_t phase : 1;
    };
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
    UNKNOWN
};

// `number` is the operation, and these flags.
enum { OPERATION_MASK = 15, EXPECTS_BYTES = 16, BY_PARITY = 32 };

enum { RESULT, ADDRESS, ARGUMENT };

uint64_t change_mbarrier(struct warp *warp, const struct step *step, uint32_t lane, uint64_t address,
                         struct mbarrier_change change)
{
    uint64_t addresses[WARP_LANES] = {0};
    struct access access;
    addresses[lane] = address;
    access_at(&access, warp, step, ACCESS_ATOMIC, 1U << lane, addresses, sizeof(union mbarrier));
    if (!access_next(&access))
        return 0;
    const uint64_t before = read_element(access_memory(&access, lane), sizeof before);
    union mbarrier state = {before};
    state.expected += change.expected;
    state.pending -= change.arrivals;
    state.transfer_bytes += change.transfer_bytes;
    if (!state.pending && !state.transfer_bytes) {
        state.phase ^= 1;
        state.pending = state.expected;
    }
    write_element(access_memory(&access, lane), sizeof before, state.bits);
    warp->executor->progress++;
    access.changed = access.lanes;
    access_announce(&access);
    return before;
}

static struct mbarrier_change change_of(uint32_t number, int32_t argument)
{
    const enum mbarrier_operation operation = number & OPERATION_MASK;
    if (operation == EXPECT_TX || operation == COMPLETE_TX)
        return (struct mbarrier_change){.transfer_bytes = operation == EXPECT_TX ? argument : -argument};
    const int32_t arrivals = number & EXPECTS_BYTES ? 1 : argument;
    return (struct mbarrier_change){.arrivals = arrivals,
                                    .transfer_bytes = number & EXPECTS_BYTES ? argument : 0,
                                    .expected = operation == ARRIVE_DROP ? -arrivals : 0};
}

static uint64_t run_lane(struct warp *warp, const struct step *step, uint32_t lane, uint64_t address)
{
    enum { COUNT_MASK = (1 << 20) - 1 };
    const enum mbarrier_operation operation = step->number & OPERATION_MASK;
    const uint64_t argument = operand_value(warp, step, ARGUMENT, lane);
    union mbarrier state = {0};
    if (operation <= COMPLETE_TX)
        return change_mbarrier(warp, step, lane, address,
                               change_of(step->number, (int32_t)(argument & COUNT_MASK)));
    if (operation >= INIT) {
        state.pending = state.expected = (int32_t)(argument & COUNT_MASK);
        return access_one(warp, step, lane, ACCESS_WRITE, address, &state, sizeof state);
    }
    access_one(warp, step, lane, ACCESS_READ, address, &state, sizeof state);
    const bool has_passed =
        state.phase != (step->number & BY_PARITY ? argument & 1 : (union mbarrier){argument}.phase);
    if (!has_passed)
        warp_polled(warp, address);
    return has_passed;
}

static const struct step *run_mbarrier(struct warp *warp, const struct step *step, uint32_t lanes)
{
    uint64_t addresses[WARP_LANES];
    generic_addresses(addresses, warp, step, ADDRESS, step->value, step->space);
    FOR_LANES (lane, lanes)
        set_operand_value(warp, step, RESULT, lane, run_lane(warp, step, lane, addresses[lane]));
    return next_step(warp, step);
}

void decode_mbarrier(struct decoder *decoder)
{
    static const char *const names[] = {"arrive",    "arrive_drop", "expect_tx", "complete_tx",
                                        "test_wait", "try_wait",    "init",      "inval"};
    static const struct ptx_operand one = {.kind = PTX_OPERAND_INTEGER, .value = 1};
    const enum mbarrier_operation operation = which_modifier(decoder, names, COUNT_OF(names));
    const bool waits = operation == TEST_WAIT || operation == TRY_WAIT,
               by_parity = has_modifier(decoder, "parity");
    const size_t address = waits || operation <= ARRIVE_DROP;
    if (operation == UNKNOWN)
        refuse_form(decoder);

    struct step step = {.run = run_mbarrier,
                        .space = decoder->instruction->space,
                        .scope = operation >= INIT ? SCOPE_NONE : SCOPE_BLOCK,
                        .semantics = operation >= INIT ? WEAK
                                     : waits           ? STRONG
                                                       : ATOMIC,
                        .element_bytes = sizeof(union mbarrier),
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
