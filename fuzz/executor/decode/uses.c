// Finds what becomes of the values that strong accesses read. The race checker tells a flag from data by it.
#include "executor/decode/passes.h"

#include <stdlib.h>

// What a step does with its sources, given what becomes of its results.
static uint8_t use_of_sources(const struct step *step, uint8_t results)
{
    const struct ptx_instruction *instruction = step->instruction;
    if (step->compute)
        return results;
    switch (instruction->opcode) {
    case PTX_OP_BRA:
    case PTX_OP_BRX:
    case PTX_OP_CALL: // and so out of sight
    case PTX_OP_RET:
        return USE_ANY | USE_DECIDES;
    case PTX_OP_ST:
        return USE_ANY | (instruction->space == PTX_PARAM || instruction->space == PTX_LOCAL ? USE_DECIDES
                                                                                             : USE_STORED);
    case PTX_OP_LD:
        return USE_ANY;
    default:
        return USE_ANY | results;
    }
}

// Returns whether it marked anything new.
static bool mark_sources(struct step *step, uint8_t *uses)
{
    bool changed = !(uses[step->guard] & USE_DECIDES);
    uses[step->guard] |= USE_ANY | USE_DECIDES;
    step->uses = 0;
    for (uint32_t i = 0; i < step->destination_count; i++)
        step->uses |= uses[step->operands[i]];
    const uint8_t use = use_of_sources(step, step->uses);
    for (uint32_t i = step->destination_count; i < step->operand_count; i++) {
        changed |= (use & ~uses[step->operands[i]]) != 0;
        uses[step->operands[i]] |= use;
    }
    return changed;
}

void find_uses(struct program *program)
{
    bool changed = false;
    for (size_t i = 0; i < program->steps.count; i++)
        changed |= program->steps.items[i].scope != SCOPE_NONE;
    uint8_t *uses = memory_allocate(program->shapes.count, sizeof *uses);
    while (changed) {
        changed = false;
        for (size_t i = program->steps.count; i-- > 0;)
            changed |= mark_sources(&program->steps.items[i], uses);
    }
    free(uses);
}
