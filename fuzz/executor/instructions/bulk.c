// cp.async.bulk and cp.reduce.async.bulk. One to shared memory ends on an mbarrier, and one to global memory
// in a group.
#include "executor/instructions/bulk.h"

#include "base/text.h"
#include "executor/instructions/instructions.h"
#include "executor/report.h"

// Of a step's `number`. Its space is that of the side other than BULK_SHARED.
enum { LOADS = 1, MULTICASTS = 2, HAS_MAP = 4 };

static uint32_t copy_range(const struct bulk_copy *copy)
{
    const struct step *step = copy->step;
    const enum ptx_type type = step->instruction->types[0];
    const uint32_t bytes = (uint32_t)operand_value(copy->warp, step, BULK_BYTES, copy->lane);
    if (bytes % WIDEST_ROW && !has_faulted(copy->warp->executor)) {
        struct fault *fault = raise_fault(copy->warp, step, copy->lane, FAULT_MISALIGNED);
        TEXT_SET(fault->detail, "a bulk copy of %u bytes, which is no multiple of 16", bytes);
    }
    const uint8_t *from = bytes ? bulk_source(copy, copy->loads ? copy->other : copy->shared, bytes) : NULL;
    uint8_t *to =
        from ? bulk_destination(copy, copy->loads ? copy->shared : copy->other, bytes, type, from) : NULL;
    if (to)
        async_deliver(copy->warp->executor, to, from, bytes, step->update, type);
    return bytes;
}

static uint32_t carry_out(const struct bulk_copy *copy)
{
    return copy->step->number & HAS_MAP ? copy_tensor(copy) : copy_range(copy);
}

static void load(struct bulk_copy *copy, uint64_t mbarrier)
{
    copy->reading = copy->writing =
        async_begin_on(copy->warp, copy->step, 1U << copy->lane, ASYNC_BULK_COPY, mbarrier);
    async_complete(copy->warp, copy->step, copy->lane, mbarrier, carry_out(copy));
}

// CUTLASS lets a whole warp issue one and the same store.
static uint32_t without_repeats(const struct warp *warp, const struct step *step, uint32_t lanes)
{
    const uint32_t first = first_lane(lanes);
    FOR_LANES (lane, step->number & LOADS || step->semantics == ATOMIC ? 0 : lanes & (lanes - 1)) {
        bool repeats = true;
        for (uint32_t i = 0; i < step->operand_count; i++)
            repeats &= operand_value(warp, step, i, lane) == operand_value(warp, step, i, first);
        lanes &= ~((uint32_t)repeats << lane);
    }
    return lanes;
}

static const struct step *run_bulk_copy(struct warp *warp, const struct step *step, uint32_t lanes)
{
    FOR_LANES (lane, without_repeats(warp, step, lanes)) {
        const uint64_t shared = lane_address(warp, step, BULK_SHARED, lane, PTX_SHARED);
        const uint64_t mbarrier = lane_address(warp, step, BULK_MBARRIER, lane, PTX_SHARED);
        struct bulk_copy copy = {warp,   step,
                                 lane,   step->number & LOADS,
                                 shared, .other = lane_address(warp, step, BULK_OTHER, lane, step->space)};
        if (step->number & MULTICASTS) {
            FOR_LANES (rank, (uint16_t)operand_value(warp, step, BULK_RANKS, lane)) {
                copy.shared = peer_address(warp->launch, shared, rank);
                load(&copy, peer_address(warp->launch, mbarrier, rank));
            }
        } else if (copy.loads) {
            load(&copy, mbarrier);
        } else {
            copy.reading = async_begin(warp, lane, ASYNC_BULK_READ);
            copy.writing = async_begin(warp, lane, ASYNC_BULK_WRITE);
            carry_out(&copy);
        }
    }
    return next_step(warp, step);
}

static const struct step *run_bulk_commit(struct warp *warp, const struct step *step, uint32_t lanes)
{
    async_commit(warp, lanes, ASYNC_BULK_READ);
    async_commit(warp, lanes, ASYNC_BULK_WRITE);
    return step + 1;
}

// `number` says whether it waits for the writes too.
static const struct step *run_bulk_wait(struct warp *warp, const struct step *step, uint32_t lanes)
{
    async_wait(warp, lanes, ASYNC_BULK_READ, (uint32_t)step->value);
    if (step->number)
        async_wait(warp, lanes, ASYNC_BULK_WRITE, (uint32_t)step->value);
    return step + 1;
}

// Its callers do not know that it may use another proxy.
static bool is_from_memcpy_async(const struct ptx_instruction *instruction)
{
    const struct ptx_location *own = ptx_own_location(instruction);
    for (const struct ptx_location *at = instruction->location; at != own; at = at->inlined_at)
        if (strstr(at->file, "memcpy_async") || text_ends_with(at->file, "/barrier.h"))
            return true;
    return false;
}

// [to], [from], size, [mbarrier], im2col offsets, ranks, cache policy; of which each form has some.
static void decode_bulk_copy(struct decoder *decoder)
{
    const struct ptx_instruction *instruction = decoder->instruction;
    const bool loads = instruction->space == PTX_SHARED, has_map = has_modifier(decoder, "tensor");
    const bool reduces = has_modifier(decoder, "reduce"),
               multicasts = has_modifier(decoder, "multicast::cluster");
    struct step step = {.run = run_bulk_copy,
                        .space = has_modifier(decoder, "global") ? PTX_GLOBAL : PTX_SHARED,
                        .is_library = is_from_memcpy_async(instruction),
                        .semantics = reduces ? ATOMIC : WEAK,
                        .number =
                            (loads ? LOADS : 0) | (multicasts ? MULTICASTS : 0) | (has_map ? HAS_MAP : 0),
                        .update = reduces && !has_map ? atomic_decode(instruction) : NULL};
    if ((reduces && !has_map && !step.update) || has_modifier(decoder, "cp_mask") ||
        has_modifier(decoder, "cta_group::2"))
        refuse_form(decoder);
    use_async_proxy(decoder);
    if (multicasts)
        use_clusters(decoder);

    size_t next = has_map ? 2 : 3;
    add_whole_address(decoder, operand_at(decoder, !loads));
    add_whole_address(decoder, operand_at(decoder, loads));
    add_whole_address(decoder, operand_at(decoder, loads ? next++ : 1));
    add_source_register(decoder, TRUE_REGISTER);
    if (has_map)
        step.value = add_tensor_sources(decoder, operand_at(decoder, loads), &next);
    else
        add_source(decoder, operand_at(decoder, 2), PTX_U32);
    if (multicasts)
        decoder->operands[BULK_RANKS] = source_register(decoder, operand_at(decoder, next), PTX_U16);
    emit_step(decoder, step);
}

void decode_bulk(struct decoder *decoder)
{
    if (has_modifier(decoder, "commit_group"))
        emit_step(decoder, (struct step){.run = run_bulk_commit});
    else if (has_modifier(decoder, "wait_group"))
        emit_step(decoder, (struct step){.run = run_bulk_wait,
                                         .number = !has_modifier(decoder, "read"),
                                         .value = operand_at(decoder, 0)->value});
    else if (!has_modifier(decoder, "prefetch"))
        decode_bulk_copy(decoder);
}
