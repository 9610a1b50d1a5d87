#include "ptx/signs.h"

#include "base/memory.h"

enum { MOST_PASSES = 8 };

static bool is_integer(enum ptx_type type, uint32_t bytes)
{
    return ptx_type_bytes(type) == bytes && ptx_type_class(type) != PTX_FLOATING;
}

bool ptx_may_wrap(const struct ptx_instruction *instruction)
{
    if (!is_integer(instruction->types[0], 4) || instruction->operand_count < 2 ||
        instruction->operands[0].kind != PTX_OPERAND_REGISTER)
        return false;
    switch (instruction->opcode) {
    case PTX_OP_ADD:
    case PTX_OP_SUB:
    case PTX_OP_SHL:
        return instruction->modifier_count == 1 &&
               (instruction->types[0] == PTX_S32 || instruction->types[0] == PTX_U32 ||
                instruction->types[0] == PTX_B32);
    case PTX_OP_MUL:
    case PTX_OP_MAD:
        return instruction->modifier_count == 2 && ptx_has(instruction, "lo");
    case PTX_OP_CVT:
        return instruction->modifier_count == 2 && is_integer(instruction->types[1], 8);
    default:
        return false;
    }
}

static uint8_t sign_of(enum ptx_type type)
{
    return type == PTX_S32 ? USED_SIGNED : type == PTX_U32 ? USED_UNSIGNED : 0;
}

// A constant this large is the reciprocal by which the compiler takes a remainder.
static bool has_reciprocal(const struct ptx_instruction *instruction)
{
    const struct ptx_operand *factor = &instruction->operands[2];
    return factor->kind == PTX_OPERAND_INTEGER && (factor->value > 1 << 24 || factor->value < -(1 << 24));
}

// What the instruction makes of its sources.
static uint8_t use_by(const struct ptx_instruction *instruction, const uint8_t *signs)
{
    const struct ptx_operand *result = instruction->operands;
    const uint8_t of_result = result->kind == PTX_OPERAND_REGISTER ? signs[result->variable->index] : 0;
    switch (instruction->opcode) {
    case PTX_OP_CVT:
        return ptx_type_bytes(instruction->types[0]) >= 4 ? sign_of(instruction->types[1]) : 0;
    case PTX_OP_MUL:
    case PTX_OP_MAD:
        if (ptx_has(instruction, "wide"))
            return has_reciprocal(instruction) ? 0 : sign_of(instruction->types[0]);
        return ptx_may_wrap(instruction) ? of_result : 0;
    case PTX_OP_SETP:
        return ptx_has(instruction, "eq") || ptx_has(instruction, "ne") ? 0 : sign_of(instruction->types[0]);
    case PTX_OP_DIV:
    case PTX_OP_MIN:
    case PTX_OP_MAX:
        return sign_of(instruction->types[0]);
    // Unoptimized code keeps variables in memory, and any code passes arguments through it.
    case PTX_OP_ST:
        return instruction->space == PTX_GLOBAL || instruction->space == PTX_SHARED
                   ? 0
                   : USED_SIGNED | USED_UNSIGNED;
    case PTX_OP_ADD:
    case PTX_OP_SUB:
    case PTX_OP_SHL:
    case PTX_OP_OR:
    case PTX_OP_MOV:
    case PTX_OP_SELP:
        return of_result;
    default:
        return 0;
    }
}

uint8_t *ptx_find_signs(const struct ptx_function *function)
{
    uint8_t *signs = memory_allocate(function->register_count, 1);
    bool changed = true;
    for (int pass = 0; changed && pass < MOST_PASSES; pass++) {
        changed = false;
        for (size_t i = function->instruction_count; i-- > 0;) {
            const struct ptx_instruction *instruction = &function->instructions[i];
            const uint8_t use = instruction->operand_count > 1 ? use_by(instruction, signs) : 0;
            for (size_t k = 1; use && k < instruction->operand_count; k++) {
                const struct ptx_operand *source = &instruction->operands[k];
                if (source->kind != PTX_OPERAND_REGISTER)
                    continue;
                changed |= use & ~signs[source->variable->index];
                signs[source->variable->index] |= use;
            }
        }
    }
    return signs;
}
