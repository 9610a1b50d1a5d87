// Branches, loops, sleeps, exit and trap.
#include "base/text.h"
#include "executor/checkers/checkers.h"
#include "executor/instructions/instructions.h"
#include "executor/report.h"

// A loop that polls gives way after this many turns, even if it sees something new each time.
enum { POLLING_SLICE = 4096 };

const struct step *run_exit(struct warp *warp, const struct step *step, uint32_t lanes)
{
    if (lanes && is_checking(warp->executor))
        checkers_exit(warp, lanes);
    warp->live &= ~lanes;
    warp->active &= ~lanes;
    return warp->active ? step + 1 : NULL;
}

static bool is_waiting(struct turns *turns)
{
    const bool saw_the_same = turns->seen == turns->seen_before;
    turns->polled = false;
    turns->seen_before = turns->seen;
    turns->seen = 0;
    return saw_the_same || ++turns->polling_turns % POLLING_SLICE == 0;
}

const struct step *run_jump(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const struct step *target = warp->steps + step->target;
    if (target <= step) {
        struct turns *turns = &warp->turns;
        if (turns->lanes == lanes && turns->count < turns->limit)
            turns->count++;
        else if (!warp_charge_turn(warp, step, lanes))
            return NULL;
        if (turns->polled && is_waiting(turns))
            return warp_divert(warp, step, lanes, target, GROUP_SPINNING);
    }
    return lanes == warp->active ? target : warp_split(warp, step, lanes, target);
}

// The predicate is an operand and no guard, so that the step also runs when no lane takes the branch.
static uint32_t taking_lanes(const struct warp *warp, const struct step *step, uint32_t lanes)
{
    const uint32_t taking = lanes & (operand(warp, step, 0)->mask ^ (uint32_t)step->value);
    if (taking)
        mark_edge(warp, step->number);
    if (taking != lanes)
        mark_edge(warp, step->number + 1);
    return taking;
}

const struct step *run_branch(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const uint32_t taking = taking_lanes(warp, step, lanes);
    return taking ? run_jump(warp, step, taking) : step + 1;
}

// Lanes that are on their way out leave at once, and the rest of the warp counts as converged again.
const struct step *run_branch_to_exit(struct warp *warp, const struct step *step, uint32_t lanes)
{
    return run_exit(warp, step, taking_lanes(warp, step, lanes));
}

bool may_exit(const struct step *step)
{
    return step->run == run_exit || step->run == run_branch_to_exit;
}

static bool exits_at(const struct decoder *decoder, uint32_t index)
{
    const struct ptx_function *function = decoder->routine->function;
    if (index == function->instruction_count)
        return function == decoder->kernel;
    const struct ptx_instruction *instruction = &function->instructions[index];
    return !instruction->guard && (instruction->opcode == PTX_OP_EXIT ||
                                   (instruction->opcode == PTX_OP_RET && function == decoder->kernel));
}

bool falls_through(const struct ptx_instruction *instruction)
{
    const enum ptx_opcode opcode = instruction->opcode;
    return instruction->guard || (opcode != PTX_OP_BRA && opcode != PTX_OP_BRX && opcode != PTX_OP_RET &&
                                  opcode != PTX_OP_EXIT && opcode != PTX_OP_TRAP);
}

static struct step jump_step(uint32_t target)
{
    return (struct step){.run = run_jump, .ends_path = true, .jumps = true, .target = target};
}

void emit_jump(struct decoder *decoder, uint32_t target)
{
    emit_unguarded(decoder, jump_step(target));
}

static uint32_t label_target(struct decoder *decoder, const struct ptx_operand *label)
{
    if (label->kind == PTX_OPERAND_LABEL)
        return (uint32_t)label->value;
    refuse_form(decoder);
    return 0;
}

void decode_branch(struct decoder *decoder)
{
    const struct ptx_instruction *instruction = decoder->instruction;
    struct step step = jump_step(label_target(decoder, operand_at(decoder, 0)));
    if (instruction->guard) {
        add_source_register(decoder, decoder->first_register + instruction->guard->index);
        step.value = instruction->guard_negated ? ALL_LANES : 0;
        step.number = decoder->numbering.first_edge + instruction->edge;
        step.run = run_branch;
        step.ends_path = false;
        if (exits_at(decoder, step.target))
            step = (struct step){.run = run_branch_to_exit, .value = step.value, .number = step.number};
    }
    emit_unguarded(decoder, step);
}

static const struct step *run_case(struct warp *warp, const struct step *step, uint32_t lanes)
{
    lanes &= lanes_equal_to(operand(warp, step, 0), step->number);
    return lanes ? run_jump(warp, step, lanes) : step + 1;
}

static const struct step *run_trap(struct warp *warp, const struct step *step, uint32_t lanes)
{
    struct fault *fault = raise_fault(warp, step, first_lane(lanes), FAULT_ASSERT);
    TEXT_SET(fault->detail, "%s",
             step->instruction->opcode == PTX_OP_BRX ? "a jump past the end of its table"
                                                     : "the kernel trapped");
    return NULL;
}

void decode_trap(struct decoder *decoder)
{
    emit_step(decoder, (struct step){.run = run_trap, .ends_path = true});
}

void decode_indexed_branch(struct decoder *decoder)
{
    const uint32_t index = source_register(decoder, operand_at(decoder, 0), PTX_U32);
    const struct ptx_operand *table = operand_at(decoder, 1);
    for (uint32_t i = 0; i < table->item_count; i++) {
        add_source_register(decoder, index);
        emit_step(decoder, (struct step){.run = run_case,
                                         .jumps = true,
                                         .target = label_target(decoder, &table->items[i]),
                                         .number = i});
    }
    decode_trap(decoder);
}

static const struct step *run_nanosleep(struct warp *warp, const struct step *step, uint32_t lanes)
{
    warp_polled(warp, 0);
    warp->executor->nanoseconds += operand(warp, step, 0)->narrow[first_lane(lanes)];
    return step + 1;
}

void decode_nanosleep(struct decoder *decoder)
{
    add_source(decoder, operand_at(decoder, 0), PTX_U32);
    emit_step(decoder, (struct step){.run = run_nanosleep});
}
