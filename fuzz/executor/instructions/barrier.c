// Barriers of a block. A warp arrives when all its live lanes have; a thread that has exited counts as
// arrived.
#include "base/text.h"
#include "executor/checkers/checkers.h"
#include "executor/instructions/instructions.h"
#include "executor/report.h"

enum barrier_kind { BARRIER_ARRIVE, BARRIER_COUNT, BARRIER_AND, BARRIER_OR, BARRIER_SYNC };

enum { RESULT, NUMBER, THREADS, VOTE };

static uint32_t group_operand(const struct warp *warp, const struct group *group, uint32_t index)
{
    return operand(warp, group->step, index)->narrow[first_lane(group->lanes)];
}

static bool is_reduction(enum barrier_kind kind)
{
    return kind != BARRIER_SYNC && kind != BARRIER_ARRIVE;
}

__attribute__((noinline)) static void give_result(const struct warp *warp, const struct group *group,
                                                  const struct barrier *barrier)
{
    const enum barrier_kind kind = group->step->number;
    const uint32_t result = kind == BARRIER_COUNT ? barrier->votes
                            : kind == BARRIER_AND ? barrier->votes == barrier->voters
                                                  : barrier->votes != 0;
    FOR_LANES (lane, group->lanes)
        set_operand_value(warp, group->step, RESULT, lane, result);
}

INLINE void pass(struct warp *warp, const struct barrier *barrier)
{
    struct group *group = warp->groups;
    warp->state = WARP_RUNNABLE;
    for (uint32_t left = warp->group_count; left; left--, group++) {
        if (is_reduction(group->step->number))
            give_result(warp, group, barrier);
        group->step++;
        group->state = GROUP_READY;
    }
}

static bool is_complete(const struct block *block, const struct barrier *barrier)
{
    if (barrier->expected_warps && barrier->arrived_warps >= barrier->expected_warps)
        return true;
    if (barrier->waiting != block->live_warps)
        return false;
    const uint32_t exited_warps =
        (block->thread_count + WARP_LANES - 1) / WARP_LANES - lane_count(block->live_warps);
    return barrier->arrived_warps + exited_warps >= barrier->expected_warps;
}

static void announce_release(struct block *block, uint32_t number)
{
    const uint32_t waiting = block->barriers[number].waiting;
    struct warp *warp = block->warps[first_lane(waiting)];
    if (!is_checking(warp->executor))
        return;
    if (warp->groups->step->value)
        checkers_syncthreads(warp, warp->groups->step, first_lane(warp->groups->lanes));
    checkers_barrier_release(block, number, waiting);
    if (waiting == block->live_warps)
        checkers_block_meeting(block);
}

// Turns the warps that are held into ordinary arrivals.
static void end_hold(struct block *block)
{
    const struct hold *hold = &block->hold;
    const struct group first = {hold->behind - 1, hold->first->live, GROUP_AT_BARRIER};
    const uint32_t number = group_operand(hold->first, &first, NUMBER) % BARRIERS_A_BLOCK;
    struct barrier *barrier = &block->barriers[number];
    *barrier = (struct barrier){.arrived_warps = lane_count(hold->warps),
                                .waiting = hold->warps,
                                .step = first.step,
                                .thread = hold->first->first_thread + first_lane(first.lanes)};
    FOR_LANES (index, hold->warps) {
        struct warp *warp = block->warps[index];
        warp_park(warp, first.step, warp->live, GROUP_AT_BARRIER);
        warp->resume = NULL;
        warp->state = WARP_AT_BARRIER;
        barrier->voters += lane_count(warp->live);
    }
    block->barriers_in_use = 1U << number;
    block->hold.warps = 0;
}

void release_complete_barriers(struct block *block)
{
    if (block->hold.warps)
        end_hold(block);
    FOR_LANES (number, block->barriers_in_use) {
        const struct barrier *barrier = &block->barriers[number];
        if (!is_complete(block, barrier))
            continue;
        block->barriers_in_use &= ~(1U << number);
        if (barrier->waiting)
            announce_release(block, number);
        FOR_LANES (index, barrier->waiting)
            pass(block->warps[index], barrier);
    }
}

static void report_divergence(struct warp *warp, const struct group *group, const struct barrier *other)
{
    struct fault *fault = raise_fault(warp, group->step, first_lane(group->lanes), FAULT_DIVERGENCE);
    fault->other = thread_actor(warp->launch, other->thread, other->step);
    TEXT_SET(fault->detail, "threads of one block wait at different barriers");
}

// `value` is set for __syncthreads, which all threads must reach at one place. Other barriers go by their
// number.
static bool may_meet(const struct step *a, const struct step *b)
{
    return a == b || !a->value || !b->value || same_source_place(a->instruction, b->instruction);
}

void arrive_at_barrier(struct warp *warp)
{
    struct block *block = warp->block;
    const struct group *first = warp->groups;
    const uint32_t number = group_operand(warp, first, NUMBER) % BARRIERS_A_BLOCK;
    struct barrier *barrier = &block->barriers[number];
    if (block->hold.warps)
        end_hold(block);
    if (!has_lane(block->barriers_in_use, number))
        *barrier = (struct barrier){.expected_warps =
                                        (group_operand(warp, first, THREADS) + WARP_LANES - 1) / WARP_LANES,
                                    .step = first->step,
                                    .thread = warp->first_thread + first_lane(first->lanes)};
    block->barriers_in_use |= 1U << number;

    for (const struct group *group = first; group < first + warp->group_count; group++) {
        const bool has_other_number =
            group != first && group_operand(warp, group, NUMBER) % BARRIERS_A_BLOCK != number;
        if (has_other_number || !may_meet(group->step, barrier->step)) {
            report_divergence(warp, group, barrier);
            // Hardware goes by the number alone.
            if (has_other_number || !suppress_fault(warp->executor))
                return;
        }
        if (is_reduction(group->step->number))
            barrier->votes += lane_count(operand(warp, group->step, VOTE)->mask & group->lanes);
        barrier->voters += group->lanes == ALL_LANES ? WARP_LANES : lane_count(group->lanes);
    }
    if (barrier->expected_warps && is_checking(warp->executor))
        checkers_barrier_arrival(warp, number);
    barrier->arrived_warps++;
    warp->executor->effects += barrier->expected_warps != 0;
    if (first->step->number == BARRIER_ARRIVE) {
        pass(warp, barrier);
    } else {
        warp->state = WARP_AT_BARRIER;
        barrier->waiting |= 1U << warp->index;
    }
    release_complete_barriers(block);
}

// A warp that comes as one arrives at once.
__attribute__((noinline)) static const struct step *run_barrier(struct warp *warp, const struct step *step,
                                                                uint32_t lanes)
{
    if (lanes != warp->live)
        return warp_divert(warp, step, lanes, step, GROUP_AT_BARRIER);
    warp_park(warp, step, lanes, GROUP_AT_BARRIER);
    arrive_at_barrier(warp);
    return NULL;
}

__attribute__((noinline)) static void announce_end_of_hold(const struct warp *warp, const struct step *step)
{
    struct block *block = warp->block;
    struct warp *first = block->warps[first_lane(block->live_warps)];
    if (step->value)
        checkers_syncthreads(first, step, first_lane(first->live));
    checkers_barrier_release(block, operand(warp, step, NUMBER)->narrow[0] % BARRIERS_A_BLOCK,
                             block->live_warps);
    checkers_block_meeting(block);
}

// The last warp to come goes on at once, as it would after release_complete_barriers.
const struct step *run_sync(struct warp *warp, const struct step *step, uint32_t lanes)
{
    struct block *block = warp->block;
    struct hold *hold = &block->hold;
    if (lanes != warp->live || block->barriers_in_use || (hold->warps && hold->behind != step + 1))
        return run_barrier(warp, step, lanes);
    if (!hold->warps)
        *hold = (struct hold){.behind = step + 1, .first = warp};
    hold->warps |= 1U << warp->index;
    if (hold->warps != block->live_warps) {
        warp->resume = step + 1;
        return NULL;
    }
    hold->warps = 0;
    if (is_checking(warp->executor))
        announce_end_of_hold(warp, step);
    return step + 1;
}

void report_stuck_barrier(struct block *block)
{
    struct warp *warp = block->warps[first_lane(block->live_warps)];
    const struct barrier *own =
        &block->barriers[group_operand(warp, warp->groups, NUMBER) % BARRIERS_A_BLOCK];
    FOR_LANES (number, block->barriers_in_use)
        if (&block->barriers[number] != own && block->barriers[number].waiting) {
            report_divergence(warp, warp->groups, &block->barriers[number]);
            return;
        }
    struct fault *fault = raise_fault(warp, warp->groups->step, first_lane(warp->live), FAULT_DEADLOCK);
    TEXT_SET(fault->detail, "a barrier waits for %u threads, and only %u can come",
             own->expected_warps * WARP_LANES, own->arrived_warps * WARP_LANES);
}

void decode_barrier(struct decoder *decoder)
{
    static const char *const names[] = {"arrive", "popc", "and", "or"};
    static const struct ptx_operand zero = {.kind = PTX_OPERAND_INTEGER};
    const struct ptx_instruction *instruction = decoder->instruction;
    if (has_modifier(decoder, "warp")) {
        decode_warp_sync(decoder);
        return;
    }
    if (has_modifier(decoder, "cluster")) {
        decode_cluster_barrier(decoder);
        return;
    }

    const enum barrier_kind kind = which_modifier(decoder, names, COUNT_OF(names));
    const size_t reduces = is_reduction(kind);
    const bool is_counted = instruction->operand_count == 2 + 2 * reduces;
    add_destination(decoder, reduces ? operand_at(decoder, 0) : &SINK_OPERAND,
                    kind == BARRIER_COUNT ? PTX_U32 : PTX_PRED);
    add_source(decoder, operand_at(decoder, reduces), PTX_U32);
    add_source(decoder, is_counted ? operand_at(decoder, reduces + 1) : &zero, PTX_U32);
    add_source(decoder, reduces ? operand_at(decoder, instruction->operand_count - 1) : &zero, PTX_PRED);
    decoder->program->reach = MAX(decoder->program->reach, is_counted ? REACH_GRID : REACH_BLOCK);
    const bool is_aligned =
        !is_counted && (instruction->opcode == PTX_OP_BAR || has_modifier(decoder, "aligned"));
    const bool may_hold =
        !is_counted && kind == BARRIER_SYNC && operand_at(decoder, 0)->kind == PTX_OPERAND_INTEGER;
    emit_step(decoder, (struct step){.run = may_hold ? run_sync : run_barrier,
                                     .may_park = true,
                                     .number = kind,
                                     .value = is_aligned});
}
