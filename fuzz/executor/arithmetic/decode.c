// From an instruction to the function that runs it. Whatever no table lists is refused.
#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"
#include "executor/arithmetic/vector.h"
#include "executor/arithmetic/video.h"

#include <fenv.h>

static const char *const modifier_names[] = {
#define X(id, spelling) spelling,
    MODIFIERS(X)
#undef X
};

static uint64_t modifier_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(modifier_names); i++)
        if (text_equal(name, modifier_names[i]))
            return BIT(i);
    return 0;
}

// False if one is neither known nor a type.
static bool read_modifiers(const struct ptx_instruction *instruction, uint64_t *modifiers)
{
    size_t understood = 0;
    while (understood < PTX_MAX_TYPES && instruction->types[understood] != PTX_NO_TYPE)
        understood++;
    for (size_t i = 0; i < instruction->modifier_count; i++) {
        const uint64_t modifier = modifier_named(instruction->modifiers[i]);
        understood += modifier != 0;
        *modifiers |= modifier;
    }
    return understood == instruction->modifier_count;
}

static bool types_match(const struct ptx_instruction *instruction, uint64_t types, uint64_t second_types)
{
    return (types & BIT(instruction->types[0])) &&
           (second_types ? second_types & BIT(instruction->types[1]) : instruction->types[1] == PTX_NO_TYPE);
}

static bool modifiers_match(uint64_t modifiers, uint64_t one_of, uint64_t optional)
{
    return !(modifiers & ~(one_of | optional)) &&
           (!one_of || __builtin_popcountll(modifiers & one_of) == 1) &&
           __builtin_popcountll(modifiers & (ROUNDING | INTEGRAL)) <= 1;
}

static enum ptx_type type_of_letter(const struct ptx_instruction *instruction, char letter)
{
    static const enum ptx_type widened[PTX_TYPE_COUNT] = {
        [PTX_U16] = PTX_U32, [PTX_S16] = PTX_S32, [PTX_U32] = PTX_U64, [PTX_S32] = PTX_S64};
    switch (letter) {
    case 't':
        return instruction->types[0];
    case 's':
        return instruction->types[1];
    case 'w':
        return widened[instruction->types[0]];
    case 'u':
        return PTX_U32;
    default:
        return PTX_PRED;
    }
}

// False if the instruction has other operands than the signature.
static bool lay_out(const struct ptx_instruction *instruction, const char *signature,
                    struct operation *operation)
{
    const size_t destinations = strcspn(signature, "=");
    const char *sources = signature + destinations + 1;
    operation->destination_count = (uint8_t)destinations;
    operation->source_count = (uint8_t)strlen(sources);
    operation->writes_carry = signature[destinations - 1] == 'c';
    operation->reads_carry = text_ends_with(sources, "c");
    for (size_t i = 0; i < destinations + operation->source_count; i++)
        operation->types[i] = type_of_letter(instruction, signature[i + (i >= destinations)]);
    operation->bits = (uint8_t)type_bits(operation->types[destinations]);
    operation->is_signed = type_is_signed(operation->types[destinations]);

    const bool is_pair = instruction->operands[0].kind == PTX_OPERAND_PAIR;
    return destinations == 1U + is_pair + operation->writes_carry &&
           operation->source_count == instruction->operand_count - 1 + operation->reads_carry;
}

static const struct form *find_form(const struct ptx_instruction *instruction, struct operation *operation)
{
    static const struct form *const tables[] = {integer_forms, bit_forms, floating_forms, comparison_forms,
                                                conversion_forms};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct form *form = tables[i]; form->opcode; form++)
            if (form->opcode == instruction->opcode &&
                types_match(instruction, form->types, form->second_types) &&
                modifiers_match(operation->modifiers, form->one_of, form->optional) &&
                lay_out(instruction, form->signature, operation))
                return form;
    return NULL;
}

static enum loop find_loop(const struct ptx_instruction *instruction, const struct operation *operation)
{
    const struct vector_loop *const loops = vector_loops();
    for (const struct vector_loop *loop = loops; loop->run && operation->destination_count == 1; loop++)
        if (loop->opcode == instruction->opcode &&
            types_match(instruction, loop->types, loop->second_types) &&
            (operation->modifiers & ~loop->optional) == loop->required)
            return (enum loop)(loop - loops + 1);
    return NO_LOOP;
}

static void run_with_directed_rounding(const struct operation *operation, union lanes *registers,
                                       const uint32_t *operands)
{
    const uint32_t saved = host_begin_rounding(has(operation, RZ)   ? FE_TOWARDZERO
                                               : has(operation, RM) ? FE_DOWNWARD
                                                                    : FE_UPWARD);
    operation->rounded(operation, registers, operands);
    host_end_rounding(saved);
}

static bool has_vector_operand(const struct ptx_instruction *instruction)
{
    for (size_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == PTX_OPERAND_VECTOR)
            return true;
    return false;
}

bool operation_decode(const struct ptx_instruction *instruction, struct operation *operation)
{
    *operation = (struct operation){0};
    if (video_decode(instruction, operation))
        return true;
    if (has_vector_operand(instruction))
        return packing_decode(instruction, operation);
    if (instruction->operand_count < 2 || !read_modifiers(instruction, &operation->modifiers))
        return false;
    operation->form = find_form(instruction, operation);
    if (!operation->form)
        return false;
    operation->relations = comparison_relations(operation->modifiers);
    operation->loop = find_loop(instruction, operation);
    operation->run = operation->loop ? vector_loops()[operation->loop - 1].run : run_each_lane;
    if (has(operation, DIRECTED)) {
        operation->rounded = operation->run;
        operation->run = run_with_directed_rounding;
    }
    return true;
}
