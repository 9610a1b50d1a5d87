#include "executor/trace.h"

#include "case/calculations.h"
#include "executor/warp.h"
#include "ptx/signs.h"

#include <stdlib.h>

// A constant is as it is written, so that adding -1 is no wrap.
static int64_t source_of(const struct warp *warp, const struct step *step, uint32_t index, uint32_t lane,
                         bool is_signed)
{
    if (index >= step->operand_count)
        return 0;
    const uint64_t bits = operand_value(warp, step, index, lane);
    return calculation_operand(bits,
                               is_signed || step->instruction->operands[index].kind == PTX_OPERAND_INTEGER);
}

static struct calculation calculate(const struct warp *warp, const struct step *step, uint32_t lane,
                                    bool is_signed)
{
    const enum ptx_opcode opcode = step->instruction->opcode;
    struct calculation calculation = {.site = (uint64_t)step->value + is_signed,
                                      .is_signed = is_signed,
                                      .left = source_of(warp, step, 1, lane, is_signed),
                                      .right = source_of(warp, step, 2, lane, is_signed),
                                      .addend = source_of(warp, step, 3, lane, is_signed)};
    if (opcode == PTX_OP_CVT) {
        calculation.kind = CALCULATION_NARROWING;
        calculation.left = (int64_t)operand_value(warp, step, 1, lane);
    } else if (opcode == PTX_OP_SHL) {
        calculation.right = INT64_C(1) << MIN((uint32_t)calculation.right, 32);
    } else if (opcode == PTX_OP_ADD || opcode == PTX_OP_SUB) {
        calculation.kind = CALCULATION_SUM;
        calculation.right *= opcode == PTX_OP_SUB ? -1 : 1;
    }
    return calculation;
}

static void record_largest(const struct warp *warp, const struct step *step, uint32_t lanes, bool is_signed)
{
    struct calculation largest = {0};
    double most = 0;
    FOR_LANES (lane, lanes) {
        const struct calculation calculation = calculate(warp, step, lane, is_signed);
        const double fullness = calculation_fullness(&calculation);
        if (fullness > most)
            largest = calculation;
        most = MAX(most, fullness);
    }
    calculations_add(warp->executor->settings.calculations, &largest, step->instruction);
}

static const struct step *run_traced(struct warp *warp, const struct step *step, uint32_t lanes)
{
    if (step->number & USED_UNSIGNED)
        record_largest(warp, step, lanes, false);
    if (step->number & USED_SIGNED)
        record_largest(warp, step, lanes, true);
    FOR_LANES (lane, lanes) {
        const struct calculation calculation = calculate(warp, step, lane, false);
        const uint64_t left = calculation.left, right = calculation.right;
        set_operand_value(warp, step, 0, lane,
                          (uint32_t)(calculation.kind == CALCULATION_PRODUCT
                                         ? left * right + calculation.addend
                                         : left + right));
    }
    return step + 1;
}

// Moves that fit an operand to its register have no form.
static bool is_worth_tracing(const struct step *step)
{
    const struct ptx_instruction *instruction = step->instruction;
    if (!step->compute || !step->operation->form || !instruction || !ptx_may_wrap(instruction) ||
        step->operand_count != instruction->operand_count)
        return false;
    const bool is_product = instruction->opcode == PTX_OP_MUL || instruction->opcode == PTX_OP_MAD;
    return !is_product || instruction->operands[2].kind != PTX_OPERAND_INTEGER ||
           !is_hash_constant(instruction->operands[2].value);
}

static void trace_steps(struct step *steps, size_t count, const struct ptx_function *function,
                        const uint8_t *signs)
{
    for (struct step *step = steps; step < steps + count; step++) {
        if (!is_worth_tracing(step) || step->instruction->function != function)
            continue;
        step->number = signs[step->instruction->operands[0].variable->index];
        if (!step->number)
            continue;
        step->value =
            (int64_t)(hash_mix(hash_text(function->name) + (step->instruction - function->instructions)) >>
                      2 << 1);
        step->compute = NULL;
        step->directness = NEVER_DIRECT;
        step->run = run_traced;
    }
}

void trace_arithmetic(struct program *program)
{
    for (size_t i = 0; i < program->routines.count; i++) {
        const struct routine *routine = &program->routines.items[i];
        uint8_t *signs = ptx_find_signs(routine->function);
        trace_steps(program->prologue.items, program->prologue.count, routine->function, signs);
        trace_steps(program->steps.items + routine->entry, routine->end - routine->entry, routine->function,
                    signs);
        free(signs);
    }
}
