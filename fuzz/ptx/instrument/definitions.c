// Finds the registers that are a constant apart. Compilers give each tile of an unrolled loop a register of
// its own, and one test can serve them all.
#include "ptx/instrument/definitions.h"

#include "base/memory.h"

// Sums of such constants stay far from wrapping around in 32 bits.
enum { LARGEST_FOLDED = 1 << 20 };

static bool is_small(int64_t number)
{
    return number > -LARGEST_FOLDED && number < LARGEST_FOLDED;
}

static void note_write(struct definition *definitions, const struct ptx_operand *result,
                       const struct ptx_instruction *instruction)
{
    if (result->kind == PTX_OPERAND_REGISTER) {
        struct definition *definition = &definitions[result->variable->index];
        const bool is_only =
            !definition->is_written && !instruction->guard && !result->variable->is_parameter;
        *definition = (struct definition){.instruction = is_only ? instruction : NULL, .is_written = true};
    }
    for (size_t i = 0; i < result->item_count; i++)
        note_write(definitions, &result->items[i], instruction);
}

bool is_settled(const struct definition *definitions, const struct ptx_operand *operand,
                const struct ptx_instruction *instruction)
{
    if (operand->kind != PTX_OPERAND_REGISTER)
        return false;
    const struct ptx_instruction *writer = definitions[operand->variable->index].instruction;
    return writer && writer < instruction;
}

// mov to, from; add to, from, constant
static bool adds_constant(const struct ptx_instruction *instruction)
{
    const struct ptx_operand *operands = instruction->operands;
    const bool is_move = instruction->opcode == PTX_OP_MOV && instruction->operand_count == 2;
    const bool is_sum = instruction->opcode == PTX_OP_ADD && instruction->operand_count == 3 &&
                        operands[2].kind == PTX_OPERAND_INTEGER;
    return (is_move || is_sum) && instruction->modifier_count == 1 &&
           ptx_type_class(instruction->types[0]) != PTX_FLOATING &&
           operands[0].kind == PTX_OPERAND_REGISTER && !operands[1].selector &&
           (operands[1].kind == PTX_OPERAND_INTEGER || !operands[1].value);
}

// The source must not get a new value while the result keeps its old one. So it is written outside all
// loops, or in the straight line that begins at `line_start`.
static void find_source(struct definition *definitions, const struct ptx_instruction *instruction,
                        size_t line_start, const bool *is_in_loop)
{
    struct definition *result = &definitions[instruction->operands[0].variable->index];
    const struct ptx_operand *source = &instruction->operands[1];
    const int64_t offset = instruction->opcode == PTX_OP_ADD ? instruction->operands[2].value : 0;
    if (!result->instruction || !is_small(offset))
        return;
    if (source->kind != PTX_OPERAND_INTEGER) {
        if (!is_settled(definitions, source, instruction))
            return;
        const size_t at =
            definitions[source->variable->index].instruction - instruction->function->instructions;
        if (is_in_loop[at] && at < line_start)
            return;
    }
    result->source = source;
    result->offset = offset;
}

struct definition *definitions_find(const struct ptx_function *function, const bool *is_label,
                                    const bool *is_in_loop)
{
    struct definition *definitions = memory_allocate(function->register_count, sizeof *definitions);
    for (size_t i = 0; i < function->instruction_count; i++)
        if (ptx_writes_first_operand(&function->instructions[i]))
            note_write(definitions, function->instructions[i].operands, &function->instructions[i]);
    for (size_t i = 0, line_start = 0; i < function->instruction_count; i++) {
        const struct ptx_instruction *instruction = &function->instructions[i];
        if (is_label[i] || instruction->opcode == PTX_OP_BRA || instruction->opcode == PTX_OP_BRX)
            line_start = i;
        if (adds_constant(instruction))
            find_source(definitions, instruction, line_start, is_in_loop);
    }
    return definitions;
}

static void fold_distance(const struct definition *definitions, struct access *access)
{
    const struct ptx_operand *distance = access->distance;
    if (is_settled(definitions, distance, access->instruction) &&
        !definitions[distance->variable->index].offset)
        distance = definitions[distance->variable->index].source;
    if (!distance || distance->kind != PTX_OPERAND_INTEGER || !is_small(distance->value))
        return;
    access->offset += distance->value * access->unit_bits >> 3;
    access->distance = NULL;
}

void fold_constants(const struct definition *definitions, struct access *access)
{
    // A peer's address is translated before its offset is added.
    if (access->is_in_cluster || !is_small(access->offset))
        return;
    while (is_settled(definitions, access->base, access->instruction)) {
        const struct definition *base = &definitions[access->base->variable->index];
        if (!base->source || base->source->kind != PTX_OPERAND_REGISTER ||
            !is_small(access->offset + base->offset))
            break;
        access->base = base->source;
        access->offset += base->offset;
    }
    if (access->distance && !access->limit)
        fold_distance(definitions, access);
}
